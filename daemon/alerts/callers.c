#include "alerts/callers.h"

#include "common/buffer_text.h"

#define MAX_IN_ALERT 3

struct inquiry {
    const struct caller_search *search;
    json_t *alert; /* owned */
};

static void set_problem(json_t *alert, const char *problem)
{
    json_object_set_new(alert, "callers_problem", json_text(problem));
}

static void set_callers(json_t *alert, const json_t *all)
{
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    json_t *callers = json_array();
    for (size_t i = 0; i < MIN(json_array_size(all), MAX_IN_ALERT); i++) {
        json_t *caller = json_array_get(all, i);
        const char *module = alert_text(caller, "module");
        json_array_append(callers, caller);
        buffer_format(&text, "%s %s%s%s (%.0f %%%s)", i ? "," : "Called from", alert_text(caller, "method"),
                      *module ? " in " : "", module, 100 * json_number_value(json_object_get(caller, "share")),
                      json_is_true(json_object_get(caller, "uncertain")) ? ", uncertain" : "");
    }
    buffer_append_text(&text, ".");
    AUTO_FREE char *summary = buffer_take_text(&text);
    json_object_update_new(alert, json_pack("{s:o, s:o, s:n}", "callers", callers, "callers_summary",
                                            json_text(summary), "callers_problem"));
}

static void on_captured(void *context, json_t *result, const char *problem)
{
    AUTO_FREE struct inquiry *inquiry = context;
    const struct caller_search *search = inquiry->search;
    json_auto_t *alert = inquiry->alert;
    const json_t *callers = json_object_get(result, "callers");
    if (json_array_size(callers)) {
        set_callers(alert, callers);
        if (alert_is(alert, "firing") && json_is_true(json_object_get(alert, "notified")))
            notifiers_tell(search->notifiers, alert);
    } else {
        AUTO_FREE char *sentence =
            must_format("The capture found no callers: %s.",
                        problem
                            ?: json_array_size(json_object_get(result, "stacks"))
                               ? "no stack held a frame of the application; `clrwatch stacks` shows them whole"
                               : "nothing of the kind was compiled while it ran");
        set_problem(alert, sentence);
    }
    search->list->generation++;
    search->on_amended(search->context);
}

void callers_seek(const struct caller_search *search, json_t *alert)
{
    const char *rule = alert_text(alert, "rule");
    if (!alert_is(alert, "firing") || (!text_equal(rule, "JitStorm") && !text_equal(rule, "JitChurn")))
        return;
    if (!search->settings->captures_on_alert) {
        AUTO_FREE char *hint =
            must_format("For the callers, run `clrwatch stacks %s` on its host, or set on_alert under [stacks].",
                        alert_text(alert, "process_id"));
        set_problem(alert, hint);
        return;
    }
    const char *cause = alert_text(json_array_get(json_object_get(alert, "causes"), 0), "cause");
    bool is_assembly =
        text_equal(cause, cause_name(CAUSE_XML_SERIALIZER)) || text_equal(cause, cause_name(CAUSE_GENERATED_ASSEMBLY));
    struct inquiry *inquiry = must_zalloc(sizeof *inquiry);
    *inquiry = (struct inquiry){ search, json_incref(alert) };
    set_problem(alert, "A capture of the callers has been started.");
    capturer_submit(search->capturer, alert_text(alert, "process_id"),
                    (struct capture_order){ .kind = STACKS_JIT,
                                            .compilations = is_assembly ? OTHER_COMPILATIONS : DYNAMIC_COMPILATIONS },
                    on_captured, inquiry);
}
