#include "alerts/alert_list.h"

#include "alerts/rules/policy.h"
#include "common/clock.h"
#include "common/hash.h"

#include <inttypes.h>

struct current_alert {
    struct alert_subject subject; /* the key; zero after the end of each text */
    struct alert *alert;          /* owned */
    UT_hash_handle hh;
};

struct alert_list {
    struct current_alert *current; /* pending and firing, in the order in which they came */
    struct alerts resolved;        /* oldest first */
    struct alert_list_counters counters;
    struct links links;
    alert_listener *listener; /* may be NULL */
    void *context;
};

static struct current_alert *find_current(const struct alert_list *list, const struct alert_subject *subject)
{
    struct current_alert *found;
    HASH_FIND(hh, list->current, subject, sizeof *subject, found);
    return found;
}

/* It takes the place of an earlier alert about the same subject. */
static void put_current(struct alert_list *list, struct alert *taken)
{
    struct current_alert *entry = find_current(list, &taken->subject);
    if (!entry) {
        entry = must_zalloc(sizeof *entry);
        entry->subject = taken->subject;
        HASH_ADD(hh, list->current, subject, sizeof entry->subject, entry);
    }
    shared_unref(entry->alert);
    entry->alert = taken;
}

static void free_entry(struct current_alert *entry)
{
    shared_unref(entry->alert);
    free(entry);
}

static void remove_current(struct alert_list *list, struct current_alert *entry)
{
    HASH_DEL(list->current, entry);
    free_entry(entry);
}

static void put_resolved(struct alert_list *list, struct alert *taken)
{
    alerts_append(&list->resolved, taken);
    if (list->resolved.count > MAX_RESOLVED_ALERTS) {
        alerts_remove_first(&list->resolved);
        list->counters.forgotten++;
    }
}

static void tell_listener(const struct alert_list *list, struct alert *alert)
{
    if (list->listener)
        list->listener(list->context, alert);
}

static void fire(struct alert_list *list, struct alert *alert)
{
    alert->state = ALERT_FIRING;
    list->counters.fired++;
    tell_listener(list, alert);
}

/* The id comes from the events alone, so a run that reads them again gives the same one. */
static void add_id_and_links(const struct alert_list *list, struct alert *alert)
{
    const char *rule = alert->subject.rule, *process_id = alert->subject.process_id;
    AUTO_FREE char *key = must_format("%s/%s/%s", rule, process_id, time_format(alert->started_unix_ns).text);
    FORMAT(alert->id, "%016" PRIx64, (uint64_t)XXH3_64bits(key, strlen(key)));

    AUTO_FREE char *url = link_to_process(&list->links, process_id);
    AUTO_FREE char *runbook =
        link_to_manual(&list->links, "runbook.md", rule_is_built_in(rule) ? rule : "other-alerts");
    alert_set_text(&alert->url, url);
    if (!*alert->runbook)
        alert_set_text(&alert->runbook, runbook);
}

static void add_raised(struct alert_list *list, struct alert *alert)
{
    add_id_and_links(list, alert);
    put_current(list, shared_ref(alert));
    if (alert->state == ALERT_FIRING)
        fire(list, alert);
}

static void update_value(struct alert *alert, const struct notice *notice)
{
    alert->current_value = notice->value;
    alert->peak_value = MAX(alert->peak_value, notice->value);
    alert->is_complete = notice->is_complete;
}

static void apply_to_pending(struct alert_list *list, struct current_alert *entry, const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_RAISED:
        add_raised(list, notice->alert);
        break;
    case NOTICE_STILL_PENDING:
        update_value(entry->alert, notice);
        break;
    case NOTICE_STILL_FIRING:
        update_value(entry->alert, notice);
        fire(list, entry->alert);
        break;
    case NOTICE_WITHDRAWN:
    case NOTICE_RESOLVED:
        remove_current(list, entry);
        break;
    }
}

static void apply_to_firing(struct alert_list *list, struct current_alert *entry, const struct notice *notice)
{
    struct alert *alert = entry->alert;
    switch (notice->kind) {
    case NOTICE_STILL_FIRING:
        update_value(alert, notice);
        if (notice->alert)
            alert_renew_evidence(alert, notice->alert);
        if (notice->has_abated)
            alert_mark_abated(alert, true);
        break;
    case NOTICE_RESOLVED:
        update_value(alert, notice);
        alert_mark_abated(alert, false);
        alert->state = ALERT_RESOLVED;
        alert->resolution = notice->resolution;
        alert->ended_unix_ns = MAX(notice->unix_ns, alert->started_unix_ns);
        put_resolved(list, shared_ref(alert));
        remove_current(list, entry);
        tell_listener(list, alert);
        break;
    case NOTICE_RAISED:
    case NOTICE_STILL_PENDING:
    case NOTICE_WITHDRAWN:
        /* After a restart, a rule can come to a state that its alert already has, or has passed. */
        break;
    }
}

void alert_list_take(struct alert_list *list, struct notice *taken)
{
    struct current_alert *entry = find_current(list, &taken->subject);
    alert_list_mark_changed(list);
    if (entry && entry->alert->state == ALERT_FIRING)
        apply_to_firing(list, entry, taken);
    else if (entry)
        apply_to_pending(list, entry, taken);
    else if (taken->kind == NOTICE_RAISED)
        add_raised(list, taken->alert);
    notice_free(taken);
}

void alert_list_restore(struct alert_list *list, struct alert *taken)
{
    if (taken->state == ALERT_RESOLVED)
        put_resolved(list, taken);
    else
        put_current(list, taken);
}

void alert_list_link_incident(struct alert_list *list, struct alert *alert)
{
    AUTO_FREE char *url = link_to_incident(&list->links, alert->id);
    alert_set_text(&alert->url, url);
    alert->has_incident = true;
    alert_list_mark_changed(list);
}

static void append_current(const struct alert_list *list, struct alerts *alerts)
{
    for (const struct current_alert *entry = list->current; entry; entry = entry->hh.next)
        alerts_append(alerts, shared_ref(entry->alert));
}

struct alerts alert_list_current(const struct alert_list *list)
{
    struct alerts current = { 0 };
    append_current(list, &current);
    return current;
}

struct alerts alert_list_all(const struct alert_list *list)
{
    struct alerts all = { 0 };
    for (size_t i = 0; i < list->resolved.count; i++)
        alerts_append(&all, shared_ref(list->resolved.items[i]));
    append_current(list, &all);
    return all;
}

static int most_urgent_first(const void *left, const void *right)
{
    static const int rank[] = { [ALERT_FIRING] = 0, [ALERT_PENDING] = 1, [ALERT_RESOLVED] = 2 };
    const struct alert *a = *(struct alert *const *)left, *b = *(struct alert *const *)right;
    if (a->state != b->state)
        return rank[a->state] - rank[b->state];

    /* Times are shown and stored in microseconds, and a restart must not change the order. */
    uint64_t a_us = a->started_unix_ns / MICROSECOND, b_us = b->started_unix_ns / MICROSECOND;
    if (a_us != b_us)
        return a_us > b_us ? -1 : 1;
    return strcmp(a->id, b->id);
}

struct alerts alert_list_by_urgency(const struct alert_list *list)
{
    struct alerts all = alert_list_all(list);
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, most_urgent_first);
    return all;
}

void alert_list_mark_changed(struct alert_list *list)
{
    list->counters.generation++;
}

struct alert_list_counters alert_list_counters(const struct alert_list *list)
{
    return list->counters;
}

void alert_list_set_base_url(struct alert_list *list, const char *url)
{
    links_set_base_url(&list->links, url);
}

const struct links *alert_list_links(const struct alert_list *list)
{
    return &list->links;
}

void alert_list_set_listener(struct alert_list *list, alert_listener *listener, void *context)
{
    list->listener = listener;
    list->context = context;
}

struct alert_list *alert_list_new(void)
{
    return must_zalloc(sizeof(struct alert_list));
}

void alert_list_free(struct alert_list *list)
{
    HASH_RELEASE_ALL(list->current, free_entry);
    alerts_clear(&list->resolved);
    free(list);
}
