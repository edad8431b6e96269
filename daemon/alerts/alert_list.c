#include "alerts/alert_list.h"

#include "alerts/rules/policy.h"
#include "common/hash.h"

#include <ctype.h>
#include <inttypes.h>

const char *alert_text(const json_t *alert, const char *field)
{
    return json_string_value(json_object_get(alert, field)) ?: "";
}

bool alert_is(const json_t *alert, const char *state)
{
    return text_equal(alert_text(alert, "state"), state);
}

static char *subject_of(const json_t *alert)
{
    return must_format("%s/%s", alert_text(alert, "rule"), alert_text(alert, "process_id"));
}

bool alerts_have_same_subject(const json_t *a, const json_t *b)
{
    AUTO_FREE char *first = subject_of(a);
    AUTO_FREE char *second = subject_of(b);
    return text_equal(first, second);
}

void alert_list_set_base_url(struct alert_list *list, const char *url)
{
    TEXT_DECODE(list->base_url, raw_text_of(url));
    while (text_ends_with(list->base_url, "/"))
        list->base_url[strlen(list->base_url) - 1] = '\0';
}

json_t *alert_list_manual_link(const struct alert_list *list, const char *page, const char *heading)
{
    AUTO_FREE char *anchor = must_strdup(heading);
    for (char *c = anchor; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return json_sprintf("%s%sdocs/%s#%s", list->base_url, *list->base_url ? "/" : "", page, anchor);
}

static void add_links(const struct alert_list *list, json_t *alert, const char *subject)
{
    AUTO_FREE char *key = must_format("%s/%s", subject, alert_text(alert, "started"));
    const char *process = alert_text(alert, "process_id"), *rule = alert_text(alert, "rule");
    json_object_set_new(alert, "id", json_sprintf("%016" PRIx64, (uint64_t)XXH3_64bits(key, strlen(key))));
    if (!*alert_text(alert, "runbook"))
        json_object_set_new(alert, "runbook",
                            alert_list_manual_link(list, "runbook.md", rule_is_built_in(rule) ? rule : "other-alerts"));
    json_object_set_new(
        alert, "url",
        json_if(*list->base_url, json_sprintf("%s/#/%s%s", list->base_url, *process ? "process/" : "", process)));
    json_object_set_new(alert, "notified", json_false());
}

static void update(json_t *alert, json_t *notice)
{
    json_object_update(alert, notice);
    json_t *current = json_object_get(alert, "current_value");
    if (json_number_value(current) > json_number_value(json_object_get(alert, "peak_value")))
        json_object_set(alert, "peak_value", current);
}

static void file_as_resolved(struct alert_list *list, json_t *alert)
{
    if (strcmp(alert_text(alert, "ended"), alert_text(alert, "started")) < 0)
        json_object_set(alert, "ended", json_object_get(alert, "started"));
    json_array_append(list->resolved, alert);
    if (json_array_size(list->resolved) > MAX_RESOLVED_ALERTS) {
        json_array_remove(list->resolved, 0);
        list->forgotten++;
    }
}

void alert_list_take(struct alert_list *list, json_t *taken)
{
    json_auto_t *notice = taken;
    AUTO_FREE char *subject = subject_of(notice);
    json_auto_t *alert = json_incref(json_object_get(list->current, subject));
    bool was_firing = alert_is(alert, "firing");
    list->generation++;

    /* After a restart, a rule can come to a state that its alert already has, or has passed. */
    if (json_object_get(notice, "started") && !was_firing) {
        json_decref(alert);
        alert = json_incref(notice);
        add_links(list, alert, subject);
        json_object_set(list->current, subject, alert);
    } else if (!alert || json_object_get(notice, "started") || (was_firing && alert_is(notice, "pending")) ||
               (was_firing && alert_is(notice, "inactive"))) {
        return;
    } else {
        update(alert, notice);
    }

    if (alert_is(alert, "inactive") || alert_is(alert, "resolved"))
        json_object_del(list->current, subject);
    if (was_firing == alert_is(alert, "firing"))
        return;
    if (was_firing)
        file_as_resolved(list, alert);
    else
        list->fired++;
    if (list->on_change)
        list->on_change(list->context, alert);
}

static int most_urgent_first(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    return strcmp(alert_text(a, "state"), alert_text(b, "state")) /* which is alphabetical by luck */
               ?: strcmp(alert_text(b, "started"), alert_text(a, "started"))
                      ?: strcmp(alert_text(a, "id"), alert_text(b, "id"));
}

json_t *alert_list_all(const struct alert_list *list)
{
    AUTO_FREE json_t **all =
        must_zalloc((json_object_size(list->current) + json_array_size(list->resolved)) * sizeof *all);
    size_t count = 0, index;
    const char *subject;
    json_t *alert, *sorted = json_array();
    json_object_foreach(list->current, subject, alert)
        all[count++] = alert;
    json_array_foreach(list->resolved, index, alert)
        all[count++] = alert;
    qsort(all, count, sizeof *all, most_urgent_first);
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, all[i]);
    return sorted;
}

void alert_list_init(struct alert_list *list)
{
    *list = (struct alert_list){ .current = json_object(), .resolved = json_array() };
}

void alert_list_destroy(struct alert_list *list)
{
    json_decref(list->current);
    json_decref(list->resolved);
}
