#include "alerts/alert_json.h"

#include "common/clock.h"

#include <math.h>

#define LONGEST_SECONDS 1e10 /* whose nanoseconds still fit in 64 bits */

json_t *alert_cause_json(const struct alert_cause *cause)
{
    /* clang-format off */
    return json_pack("{s:s, s:o, s:o, s:o, s:o}",
        "cause", cause_name(cause->cause),
        "family", json_text(cause->family),
        "methods", json_count(cause->methods),
        "seconds", json_if(cause->jit_ns, json_seconds(cause->jit_ns)),
        "sample", json_text(cause->sample));
    /* clang-format on */
}

json_t *alert_json(const struct alert *alert)
{
    bool is_resolved = alert->state == ALERT_RESOLVED;
    json_t *causes = json_array();
    for (size_t i = 0; i < alert->cause_count; i++)
        json_array_append_new(causes, alert_cause_json(&alert->causes[i]));
    /* clang-format off */
    json_t *json = json_pack("{s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:f, s:f, s:f, s:s, s:o, s:o, s:o, s:o,"
                             " s:b, s:b, s:s, s:o, s:b, s:o, s:o}",
        "rule", alert->subject.rule,
        "severity", json_text(alert->severity),
        "state", alert_state_names[alert->state],
        "process_id", json_text(alert->subject.process_id),
        "pid", json_if(alert_is_about_process(alert), json_count(alert->pid)),
        "name", json_text(alert->name),
        "host", json_text(alert->host),
        "started", json_time(alert->started_unix_ns),
        "ended", json_if(is_resolved, json_time(alert->ended_unix_ns)),
        "resolution", json_if(is_resolved, json_string(resolution_names[alert->resolution])),
        "value", alert->value,
        "current_value", alert->current_value,
        "peak_value", alert->peak_value,
        "threshold", alert->threshold,
        "unit", alert->unit,
        "summary", json_text(alert->summary),
        "causes", causes,
        "advice", json_text(alert->advice),
        "runbook", json_text(alert->runbook),
        "complete", alert->is_complete,
        "confirmed", alert->is_confirmed,
        "id", alert->id,
        "url", json_text(alert->url),
        "notified", alert->is_notified,
        "service", json_text(alert->service),
        "version", json_text(alert->version));
    /* clang-format on */
    if (alert->lives)
        json_object_set_new(json, "lives", json_count(alert->lives));
    json_object_set_new(json, "incident_id", json_if(alert->has_incident, json_string(alert->id)));
    if (alert->callers || *alert->callers_problem)
        json_object_set_new(json, "callers_problem", json_text(alert->callers_problem));
    if (alert->callers) {
        json_object_set(json, "callers", alert->callers);
        json_object_set_new(json, "callers_summary", json_text(alert->callers_summary));
    }
    return json;
}

json_t *alerts_json(const struct alerts *alerts)
{
    json_t *array = json_array();
    for (size_t i = 0; i < alerts->count; i++)
        json_array_append_new(array, alert_json(alerts->items[i]));
    return array;
}

static double number_at(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

static uint64_t count_at(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

static bool flag_at(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* Negative if the text is none of the names. */
static int index_of(const char *const *names, const char *text)
{
    for (int i = 0; names[i]; i++)
        if (text_equal(names[i], text))
            return i;
    return -1;
}

static enum cause cause_named(const char *name)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (text_equal(cause_name(cause), name))
            return cause;
    return CAUSE_OTHER_DYNAMIC;
}

static void read_causes(const json_t *causes, struct alert *alert)
{
    for (size_t i = 0; i < MIN(json_array_size(causes), MAX_ALERT_CAUSES); i++) {
        const json_t *row = json_array_get(causes, i);
        double seconds = MIN(MAX(number_at(row, "seconds"), 0), LONGEST_SECONDS);
        alert_add_cause(alert, cause_named(json_text_at(row, "cause")), json_text_at(row, "family"),
                        json_text_at(row, "sample"), count_at(row, "methods"), (uint64_t)round(seconds * SECOND));
    }
}

static bool read_state(const json_t *json, struct alert *alert)
{
    int state = index_of(alert_state_names, json_text_at(json, "state"));
    if (state < 0 || !time_parse(json_text_at(json, "started"), &alert->started_unix_ns))
        return false;
    alert->state = (enum alert_state)state;
    if (alert->state != ALERT_RESOLVED)
        return true;

    int resolution = index_of(resolution_names, json_text_at(json, "resolution"));
    if (resolution < 0)
        return false;
    alert->resolution = (enum resolution)resolution;
    return time_parse(json_text_at(json, "ended"), &alert->ended_unix_ns);
}

struct alert *alert_from_json(const json_t *json)
{
    AUTO_UNREF struct alert *alert = alert_new();
    alert->subject = alert_subject_of(json_text_at(json, "rule"), json_text_at(json, "process_id"));
    if (!*alert->subject.rule || !read_state(json, alert))
        return NULL;

    TEXT_DECODE(alert->id, raw_text_of(json_text_at(json, "id")));
    alert->pid = (uint32_t)count_at(json, "pid");
    alert->lives = (uint32_t)count_at(json, "lives");
    alert->value = number_at(json, "value");
    alert->current_value = number_at(json, "current_value");
    alert->peak_value = number_at(json, "peak_value");
    alert->threshold = number_at(json, "threshold");
    alert->is_complete = flag_at(json, "complete");
    alert->is_confirmed = flag_at(json, "confirmed");
    alert->has_incident = *json_text_at(json, "incident_id");
    alert->is_notified = flag_at(json, "notified");
    alert_set_text(&alert->name, json_text_at(json, "name"));
    alert_set_text(&alert->service, json_text_at(json, "service"));
    alert_set_text(&alert->version, json_text_at(json, "version"));
    alert_set_text(&alert->host, json_text_at(json, "host"));
    alert_set_text(&alert->unit, json_text_at(json, "unit"));
    alert_set_text(&alert->severity, json_text_at(json, "severity"));
    alert_set_text(&alert->summary, json_text_at(json, "summary"));
    alert_set_text(&alert->advice, json_text_at(json, "advice"));
    alert_set_text(&alert->runbook, json_text_at(json, "runbook"));
    alert_set_text(&alert->url, json_text_at(json, "url"));
    alert_set_text(&alert->callers_summary, json_text_at(json, "callers_summary"));
    alert_set_text(&alert->callers_problem, json_text_at(json, "callers_problem"));
    read_causes(json_object_get(json, "causes"), alert);
    json_t *callers = json_object_get(json, "callers");
    if (json_array_size(callers))
        alert->callers = json_incref(callers);
    return shared_ref(alert);
}

bool alerts_from_json(const json_t *array, struct alerts *alerts)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        struct alert *alert = alert_from_json(json_array_get(array, i));
        if (!alert)
            return false;
        alerts_append(alerts, alert);
    }
    return true;
}
