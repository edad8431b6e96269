#include "alerts/callers.h"

#include "alerts/advice.h"
#include "capture/stacks_job.h"
#include "capture/stacks_text.h"
#include "common/buffer_text.h"

#define MAX_IN_ALERT 3
#define DYNAMIC_PREFIX "dynamicClass." /* the runtime puts every dynamic method there */

struct awaited_capture {
    const struct caller_search *search;
    struct alert *alert; /* owned */
};

char *callers_sentences(const json_t *all)
{
    CLEANUP(buffer_clear) struct buffer text = { 0 };
    for (size_t i = 0; i < MIN(json_array_size(all), MAX_IN_ALERT); i++) {
        buffer_append_text(&text, i ? ", " : "Called from ");
        caller_append_text(&text, json_array_get(all, i));
    }
    buffer_append_text(&text, ".");
    caller_append_problem(&text, json_array_get(all, 0));
    return buffer_take_text(&text);
}

static void set_callers(struct alert *alert, const json_t *all)
{
    json_t *callers = json_array();
    for (size_t i = 0; i < MIN(json_array_size(all), MAX_IN_ALERT); i++)
        json_array_append(callers, json_array_get(all, i));
    AUTO_FREE char *summary = callers_sentences(all);
    json_decref(alert->callers);
    alert->callers = callers;
    alert_set_text(&alert->callers_summary, summary);
    alert_set_text(&alert->callers_problem, "");
}

static void sharpen_advice(struct alert *alert)
{
    const char *library = json_text_at(json_array_get(alert->callers, 0), "library");
    const char *advice = alert->cause_count ? advice_for_library(alert->causes[0].cause, library) : NULL;
    if (advice && !alert->has_rules_advice)
        alert_set_text(&alert->advice, advice);
}

void callers_give(struct alert *alert, const json_t *callers)
{
    set_callers(alert, callers);
    sharpen_advice(alert);
}

static void on_captured(void *context, json_t *taken, const char *problem)
{
    json_auto_t *result = taken;
    AUTO_FREE struct awaited_capture *awaited = context;
    const struct caller_search *search = awaited->search;
    AUTO_UNREF struct alert *alert = awaited->alert;
    const json_t *callers = json_object_get(result, "callers");
    if (json_array_size(callers)) {
        callers_give(alert, callers);
        if (alert->state == ALERT_FIRING && alert->is_notified)
            notifiers_tell(search->notifiers, alert);
    } else {
        AUTO_FREE char *sentence =
            problem ? must_format("The capture found no callers: %s.", problem)
                    : must_format("The capture found no callers. %s", json_text_at(result, "callers_problem"));
        alert_set_text(&alert->callers_problem, sentence);
    }
    alert_list_mark_changed(search->list);
    search->on_amended(search->context, alert);
}

bool callers_explain(const struct alert *alert)
{
    const char *rule = alert->subject.rule;
    return text_equal(rule, "JitStorm") || text_equal(rule, "JitChurn") || text_equal(rule, "EndlessJit");
}

enum compilations callers_compilations(const struct alert *alert)
{
    bool is_dynamic = !alert->cause_count || text_starts_with(alert->causes[0].sample, DYNAMIC_PREFIX);
    return is_dynamic ? DYNAMIC_COMPILATIONS : OTHER_COMPILATIONS;
}

void callers_seek(const struct caller_search *search, struct alert *alert)
{
    if (alert->state != ALERT_FIRING || !callers_explain(alert))
        return;
    if (alert->lives) {
        alert_set_text(&alert->callers_problem,
                       "The process has ended. For the callers, run `clrwatch stacks` on the next one of its service.");
        return;
    }
    /* Whoever has a process watched has already agreed to the use of its diagnostics socket. */
    if (!search->settings->captures_on_alert && !watchlist_is_watching(search->watchlist, alert->subject.process_id)) {
        AUTO_FREE char *hint =
            must_format("For the callers, run `clrwatch stacks %s` on its host, or set on_alert under [stacks].",
                        alert->subject.process_id);
        alert_set_text(&alert->callers_problem, hint);
        return;
    }
    struct awaited_capture *awaited = must_zalloc(sizeof *awaited);
    *awaited = (struct awaited_capture){ search, shared_ref(alert) };
    alert_set_text(&alert->callers_problem, "A capture of the callers has been started.");
    stacks_submit(search->capturer, alert->subject.process_id,
                  (struct capture_order){ .kind = STACKS_JIT,
                                          .is_unrequested = true,
                                          .rundown = RUNDOWN_IF_BRIEF,
                                          .compilations = callers_compilations(alert) },
                  on_captured, awaited);
}
