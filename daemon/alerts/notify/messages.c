#include "alerts/notify/messages.h"

#include "alerts/alert_json.h"
#include "common/buffer_text.h"
#include "common/clock.h"

#include <inttypes.h>

enum own_label { LABEL_RULE, LABEL_SEVERITY, LABEL_HOST, LABEL_APP, LABEL_PID, LABEL_PROCESS_ID, OWN_LABELS };

static const char *const own_labels[OWN_LABELS] = {
    [LABEL_RULE] = "alertname", [LABEL_SEVERITY] = "severity", [LABEL_HOST] = "host",
    [LABEL_APP] = "app",        [LABEL_PID] = "pid",           [LABEL_PROCESS_ID] = "process_id"
};

const char *label_that_clashes(const char *labels)
{
    AUTO_FREE char *lines = must_format("\n%s", labels);
    for (size_t i = 0; i < OWN_LABELS; i++) {
        AUTO_FREE char *start = must_format("\n%s=", own_labels[i]);
        if (strstr(lines, start))
            return own_labels[i];
    }
    return NULL;
}

static void set_if_known(json_t *object, const char *name, const char *text)
{
    if (*text)
        json_object_set_new(object, name, json_text(text));
}

/* The label set is the alert's identity, so nothing in it may change while it fires. */
static json_t *labels_json(const struct alert *alert, const char *operator_labels)
{
    json_t *labels = json_object();
    set_if_known(labels, "service", alert->service); /* an operator's label of this name replaces it */
    AUTO_FREE char *lines = must_strdup(operator_labels);
    char *rest;
    for (char *value = strtok_r(lines, "\n", &rest); value; value = strtok_r(NULL, "\n", &rest)) {
        const char *name = strsep(&value, "=");
        set_if_known(labels, name, value);
    }
    char pid[16] = "";
    if (alert_is_about_process(alert))
        FORMAT(pid, "%" PRIu32, alert->pid);
    const char *values[OWN_LABELS] = { [LABEL_RULE] = alert->subject.rule,
                                       [LABEL_SEVERITY] = alert->severity,
                                       [LABEL_HOST] = alert->host,
                                       [LABEL_APP] = alert->name,
                                       [LABEL_PID] = pid,
                                       [LABEL_PROCESS_ID] = alert->subject.process_id };
    for (size_t i = 0; i < OWN_LABELS; i++)
        set_if_known(labels, own_labels[i], values[i]);
    return labels;
}

static char *causes_text(const struct alert *alert)
{
    struct buffer out = { 0 };
    for (size_t i = 0; i < alert->cause_count; i++) {
        const struct alert_cause *cause = &alert->causes[i];
        buffer_format(&out, "%s%s (%s): %" PRIu64 " methods, such as %s", i ? "\n" : "", cause->family,
                      cause_name(cause->cause), cause->methods, cause->sample);
    }
    return buffer_take_text(&out);
}

static const char *callers_text(const struct alert *alert)
{
    return alert->callers ? alert->callers_summary : alert->callers_problem;
}

static json_t *number_text(double number)
{
    return json_string(number_format(number).text);
}

json_t *alertmanager_message(const struct alert *alert, const char *labels, uint64_t now_unix_ns,
                             uint64_t expires_unix_ns)
{
    json_t *annotations = json_pack("{s:o, s:o, s:o}", "value", number_text(alert->value), "current_value",
                                    number_text(alert->current_value), "threshold", number_text(alert->threshold));
    AUTO_FREE char *causes = causes_text(alert);
    set_if_known(annotations, "summary", alert->summary);
    set_if_known(annotations, "description", alert->advice);
    set_if_known(annotations, "runbook_url", alert->runbook);
    set_if_known(annotations, "version", alert->version);
    set_if_known(annotations, "incident_id", alert->has_incident ? alert->id : "");
    set_if_known(annotations, "unit", alert->unit);
    set_if_known(annotations, "cause", alert_main_cause(alert));
    set_if_known(annotations, "causes", causes);
    set_if_known(annotations, "callers", callers_text(alert));

    /* The traced host's clock may be ahead of ours, and an end before the start is invalid. */
    uint64_t started_ns = MIN(alert->started_unix_ns, now_unix_ns), ended_ns = expires_unix_ns;
    if (alert->state == ALERT_RESOLVED)
        ended_ns = MAX(started_ns, MIN(alert->ended_unix_ns, now_unix_ns));
    json_t *message = json_pack("{s:o, s:o, s:o, s:o}", "labels", labels_json(alert, labels), "annotations",
                                annotations, "startsAt", json_time(started_ns), "endsAt", json_time(ended_ns));
    set_if_known(message, "generatorURL", alert->url);
    return message;
}

char *notification_key(const struct alert *alert)
{
    bool has_callers = alert->state == ALERT_FIRING && alert->callers;
    return must_format("%s-%s", alert->id, has_callers ? "callers" : alert_state_names[alert->state]);
}

char *alert_line(const struct alert *alert)
{
    AUTO_FREE char *link = alert->has_incident ? must_format(" Incident: %s", alert->url) : must_strdup("");
    if (alert->state == ALERT_RESOLVED)
        return must_format("[RESOLVED] %s (%s): %s%s", alert->subject.rule, resolution_names[alert->resolution],
                           alert->summary, link);
    const char *callers = callers_text(alert), *advice = alert->advice;
    return must_format("[FIRING] %s (%s): %s%s%s%s%s%s Runbook: %s", alert->subject.rule, alert->severity,
                       alert->summary, *callers ? " " : "", callers, *advice ? " " : "", advice, link, alert->runbook);
}

/* Chat services read <...> as a mention or a link, and a method's name must not become one. */
static char *chat_text(const char *text)
{
    struct buffer out = { 0 };
    for (; *text; text++) {
        if (*text == '<')
            buffer_append_text(&out, "&lt;");
        else if (*text == '>')
            buffer_append_text(&out, "&gt;");
        else if (*text == '&')
            buffer_append_text(&out, "&amp;");
        else
            buffer_append(&out, text, 1);
    }
    return buffer_take_text(&out);
}

json_t *webhook_message(const struct alert *alert, const char *labels)
{
    AUTO_FREE char *line = alert_line(alert);
    AUTO_FREE char *printable = text_printable(line);
    AUTO_FREE char *text = chat_text(printable);
    return json_pack("{s:o, s:s, s:o, s:o}", "text", json_text(text), "status", alert_state_names[alert->state],
                     "labels", labels_json(alert, labels), "alert", alert_json(alert));
}
