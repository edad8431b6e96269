#include "alerts/alert.h"

#include <assert.h>

#define ABATED " It has since fallen below the threshold."

const char *const alert_state_names[] = {
    [ALERT_PENDING] = "pending", [ALERT_FIRING] = "firing", [ALERT_RESOLVED] = "resolved", NULL
};

const char *const resolution_names[] = { [RESOLUTION_CALM] = "calm",
                                         [RESOLUTION_PROCESS_EXITED] = "process_exited",
                                         [RESOLUTION_RULE_DISABLED] = "rule_disabled",
                                         NULL };

static void for_each_text(struct alert *alert, void (*visit)(char **text))
{
    char **texts[] = { &alert->name,    &alert->service,  &alert->version,         &alert->host,
                       &alert->unit,    &alert->severity, &alert->summary,         &alert->advice,
                       &alert->runbook, &alert->url,      &alert->callers_summary, &alert->callers_problem };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        visit(texts[i]);
    for (size_t i = 0; i < alert->cause_count; i++) {
        visit(&alert->causes[i].family);
        visit(&alert->causes[i].sample);
    }
}

static void own_text(char **text)
{
    *text = must_strdup(*text ?: "");
}

static void free_text(char **text)
{
    free(*text);
}

static void release_alert(void *block)
{
    struct alert *alert = block;
    for_each_text(alert, free_text);
    json_decref(alert->callers);
}

struct alert *alert_copy(const struct alert *alert)
{
    struct alert *copy = shared_new(sizeof *copy, release_alert);
    *copy = *alert;
    for_each_text(copy, own_text);
    copy->callers = json_deep_copy(alert->callers); /* no JSON value is shared between threads */
    return copy;
}

struct alert *alert_new(void)
{
    return alert_copy(&(struct alert){ 0 });
}

void alert_set_text(char **field, const char *text)
{
    struct raw_text raw = raw_text_of(text ?: "");
    size_t size = 3 * (size_t)raw.size + 1; /* each broken byte becomes a character of three */
    AUTO_FREE char *repaired = must_zalloc(size);
    text_decode(raw, repaired, size);
    free(*field);
    *field = must_strdup(repaired);
}

void alert_add_cause(struct alert *alert, enum cause cause, const char *family, const char *sample, uint64_t methods,
                     uint64_t jit_ns)
{
    assert(alert->cause_count < MAX_ALERT_CAUSES);
    struct alert_cause *added = &alert->causes[alert->cause_count++];
    *added = (struct alert_cause){ .cause = cause, .methods = methods, .jit_ns = jit_ns };
    alert_set_text(&added->family, family);
    alert_set_text(&added->sample, sample);
}

void alert_renew_evidence(struct alert *alert, const struct alert *newer)
{
    alert_set_text(&alert->summary, newer->summary);
    alert->is_confirmed = newer->is_confirmed;
    alert->lives = newer->lives;
    /* Just after a restart there is no detail to find causes in, and the known ones are better than none. */
    if (alert->cause_count && !newer->cause_count)
        return;
    /* Callers may have sharpened the advice, which holds for as long as the cause does. */
    if (!alert->callers || !text_equal(alert_main_cause(alert), alert_main_cause(newer)))
        alert_set_text(&alert->advice, newer->advice);
    alert->has_rules_advice = newer->has_rules_advice;
    while (alert->cause_count) {
        struct alert_cause *cause = &alert->causes[--alert->cause_count];
        free(cause->family);
        free(cause->sample);
    }
    for (const struct alert_cause *cause = newer->causes; cause < newer->causes + newer->cause_count; cause++)
        alert_add_cause(alert, cause->cause, cause->family, cause->sample, cause->methods, cause->jit_ns);
}

void alert_mark_abated(struct alert *alert, bool has_abated)
{
    size_t length = strlen(alert->summary);
    if (length >= strlen(ABATED) && text_equal(alert->summary + length - strlen(ABATED), ABATED))
        length -= strlen(ABATED);
    AUTO_FREE char *summary = must_format("%.*s%s", (int)length, alert->summary, has_abated ? ABATED : "");
    alert_set_text(&alert->summary, summary);
}

const char *alert_main_cause(const struct alert *alert)
{
    return alert->cause_count ? cause_name(alert->causes[0].cause) : "";
}

const char *alert_service(const struct alert *alert)
{
    return *alert->service ? alert->service : alert->name;
}

bool alert_is_about_process(const struct alert *alert)
{
    return *alert->subject.process_id;
}

struct alert_subject alert_subject_of(const char *rule, const char *process_id)
{
    struct alert_subject subject = { 0 };
    TEXT_DECODE(subject.rule, raw_text_of(rule));
    TEXT_DECODE(subject.process_id, raw_text_of(process_id));
    return subject;
}

bool alert_subjects_equal(const struct alert_subject *a, const struct alert_subject *b)
{
    return text_equal(a->rule, b->rule) && text_equal(a->process_id, b->process_id);
}

void alerts_append(struct alerts *alerts, struct alert *taken)
{
    APPEND(alerts->items, alerts->count, taken);
}

void alerts_remove_first(struct alerts *alerts)
{
    shared_unref(alerts->items[0]);
    alerts->count--;
    memmove(alerts->items, alerts->items + 1, alerts->count * sizeof *alerts->items);
}

struct alerts alerts_copy(const struct alerts *alerts)
{
    struct alerts copy = { 0 };
    for (size_t i = 0; i < alerts->count; i++)
        alerts_append(&copy, alert_copy(alerts->items[i]));
    return copy;
}

void alerts_clear(struct alerts *alerts)
{
    for (size_t i = 0; i < alerts->count; i++)
        shared_unref(alerts->items[i]);
    free(alerts->items);
    *alerts = (struct alerts){ 0 };
}
