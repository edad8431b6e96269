#include "alerts/notify/messages.h"

#include "alerts/alert_list.h"
#include "common/buffer_text.h"
#include "common/clock.h"

static const struct {
    const char *name, *field;
} own_labels[] = { { "alertname", "rule" }, { "severity", "severity" }, { "host", "host" },
                   { "app", "name" },       { "pid", "pid" },           { "process_id", "process_id" } };

const char *label_that_clashes(const char *labels)
{
    AUTO_FREE char *lines = must_format("\n%s", labels);
    for (size_t i = 0; i < COUNT_OF(own_labels); i++) {
        AUTO_FREE char *start = must_format("\n%s=", own_labels[i].name);
        if (strstr(lines, start))
            return own_labels[i].name;
    }
    return NULL;
}

static void set_if_known(json_t *object, const char *name, const char *text)
{
    if (*text)
        json_object_set_new(object, name, json_text(text));
}

/* The label set is the alert's identity, so nothing in it may change while it fires. */
static json_t *labels_json(const json_t *alert, const char *operator_labels)
{
    json_t *labels = json_object();
    AUTO_FREE char *lines = must_strdup(operator_labels);
    char *rest;
    for (char *value = strtok_r(lines, "\n", &rest); value; value = strtok_r(NULL, "\n", &rest)) {
        const char *name = strsep(&value, "=");
        set_if_known(labels, name, value);
    }
    for (size_t i = 0; i < COUNT_OF(own_labels); i++) {
        const json_t *field = json_object_get(alert, own_labels[i].field);
        if (json_is_integer(field))
            json_object_set_new(labels, own_labels[i].name,
                                json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(field)));
        else
            set_if_known(labels, own_labels[i].name, json_string_value(field) ?: "");
    }
    return labels;
}

static char *causes_text(const json_t *alert)
{
    struct buffer out = { 0 };
    size_t index;
    const json_t *cause;
    json_array_foreach(json_object_get(alert, "causes"), index, cause)
        buffer_format(&out, "%s%s (%s): %" JSON_INTEGER_FORMAT " methods, such as %s", index ? "\n" : "",
                      alert_text(cause, "family"), alert_text(cause, "cause"),
                      json_integer_value(json_object_get(cause, "methods")), alert_text(cause, "sample"));
    return buffer_take_text(&out);
}

static const char *callers_text(const json_t *alert)
{
    return json_string_value(json_object_get(alert, "callers_summary")) ?: alert_text(alert, "callers_problem");
}

static json_t *number_text(const json_t *alert, const char *field)
{
    return json_string(number_format(json_number_value(json_object_get(alert, field))).text);
}

json_t *alertmanager_message(const json_t *alert, const char *labels, uint64_t now_unix_ns, uint64_t expires_unix_ns)
{
    json_t *annotations = json_pack("{s:o, s:o, s:o}", "value", number_text(alert, "value"), "current_value",
                                    number_text(alert, "current_value"), "threshold", number_text(alert, "threshold"));
    AUTO_FREE char *causes = causes_text(alert);
    set_if_known(annotations, "summary", alert_text(alert, "summary"));
    set_if_known(annotations, "description", alert_text(alert, "advice"));
    set_if_known(annotations, "runbook_url", alert_text(alert, "runbook"));
    set_if_known(annotations, "unit", alert_text(alert, "unit"));
    set_if_known(annotations, "cause", alert_text(json_array_get(json_object_get(alert, "causes"), 0), "cause"));
    set_if_known(annotations, "causes", causes);
    set_if_known(annotations, "callers", callers_text(alert));

    /* The traced host's clock may be ahead of ours, and an end before the start is invalid. */
    uint64_t started_ns = now_unix_ns, ended_ns = expires_unix_ns;
    time_parse(alert_text(alert, "started"), &started_ns);
    started_ns = MIN(started_ns, now_unix_ns);
    if (time_parse(alert_text(alert, "ended"), &ended_ns))
        ended_ns = MAX(started_ns, MIN(ended_ns, now_unix_ns));
    json_t *message = json_pack("{s:o, s:o, s:o, s:o}", "labels", labels_json(alert, labels), "annotations",
                                annotations, "startsAt", json_time(started_ns), "endsAt", json_time(ended_ns));
    set_if_known(message, "generatorURL", alert_text(alert, "url"));
    return message;
}

char *notification_key(const json_t *alert)
{
    bool has_callers = alert_is(alert, "firing") && json_array_size(json_object_get(alert, "callers"));
    return must_format("%s-%s", alert_text(alert, "id"), has_callers ? "callers" : alert_text(alert, "state"));
}

char *alert_line(const json_t *alert)
{
    if (alert_is(alert, "resolved"))
        return must_format("[RESOLVED] %s (%s): %s", alert_text(alert, "rule"), alert_text(alert, "resolution"),
                           alert_text(alert, "summary"));
    const char *callers = callers_text(alert), *advice = alert_text(alert, "advice");
    return must_format("[FIRING] %s (%s): %s%s%s%s%s Runbook: %s", alert_text(alert, "rule"),
                       alert_text(alert, "severity"), alert_text(alert, "summary"), *callers ? " " : "", callers,
                       *advice ? " " : "", advice, alert_text(alert, "runbook"));
}

/* Chat services read <...> as a mention or a link, and a method's name must not become one. */
static char *chat_text(const char *text)
{
    struct buffer out = { 0 };
    for (; *text; text++)
        buffer_append_text(&out, *text == '<'   ? "&lt;"
                                 : *text == '>' ? "&gt;"
                                 : *text == '&' ? "&amp;"
                                                : (const char[]){ *text, '\0' });
    return buffer_take_text(&out);
}

json_t *webhook_message(const json_t *alert, const char *labels)
{
    AUTO_FREE char *line = alert_line(alert);
    AUTO_FREE char *printable = text_printable(line);
    AUTO_FREE char *text = chat_text(printable);
    return json_pack("{s:o, s:s, s:o, s:o}", "text", json_text(text), "status", alert_text(alert, "state"), "labels",
                     labels_json(alert, labels), "alert", json_deep_copy(alert));
}
