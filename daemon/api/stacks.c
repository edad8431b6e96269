/* Call stacks on query, and the latest ones again, as JSON, folded stacks or a speedscope profile. */
#include "api/routes.h"
#include "capture/speedscope.h"
#include "capture/stacks_job.h"
#include "capture/stacks_text.h"

enum { FORMAT_JSON, FORMAT_FOLDED, FORMAT_SPEEDSCOPE };
static const char *const formats[] = { "json", "folded", "speedscope", NULL };

static const struct parameter kind = { "kind", PARAMETER_CHOICE, "jit", 0, 0, stack_kind_names, "Whose stacks." };
static const struct parameter duration = { "duration", PARAMETER_DURATION,          NULL, MIN_CAPTURE, MAX_CAPTURE,
                                           NULL,       "By default, as configured." };
static const struct parameter format = {
    "format", PARAMETER_CHOICE, "json", 0, 0, formats, "folded is the input of flamegraph.pl."
};
static const struct parameter rundown = {
    "rundown",
    PARAMETER_SWITCH,
    NULL,
    0,
    0,
    NULL,
    "Also name precompiled frames, and recover what a late attach has missed. It can freeze a large process for "
    "seconds and add 100 MB to it, so it needs the token. By default one is taken only where it is needed and the "
    "process is small enough for it to be brief."
};

static void reply_folded(struct query *query, const json_t *result)
{
    struct buffer out = { 0 };
    size_t i;
    const json_t *stack;
    json_array_foreach(json_object_get(result, "stacks"), i, stack) {
        stack_append_folded(&out, stack);
        query_claim(query, &out, 0);
    }
    reply_buffer(query, "text/plain; charset=utf-8", &out);
}

static void reply_capture(struct query *query, json_t *result)
{
    uint64_t how = query_argument(query, &format).number;
    if (how == FORMAT_FOLDED)
        reply_folded(query, result);
    else
        reply_json(query, how == FORMAT_JSON ? json_incref(result) : speedscope_json(result));
    if (how != FORMAT_JSON && !json_is_true(json_object_get(result, "complete")))
        query->reply.caveat = "the capture was cut short, lost events or lacks names; the format json says which";
    if (how == FORMAT_SPEEDSCOPE)
        query->reply.file_name = "stacks.speedscope.json";
}

static void show_capture(struct query *query)
{
    reply_capture(query, query->input);
}

static void show_latest(struct query *query)
{
    struct kept_results *kept = query->api->kept_results;
    const char *name = stack_kind_names[query_argument(query, &kind).number];
    json_auto_t *result = kept ? kept_results_get(kept, query->path_word, name, 0) : NULL;
    if (result)
        reply_capture(query, result);
    else
        reply_problem(query, REFUSAL_NOT_FOUND, "no capture of %s stacks is kept for this process", name);
}

static void on_captured(void *context, json_t *result, const char *problem)
{
    struct query *query = context;
    if (problem)
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "cannot capture stacks: %s", problem);
    else
        query->input = result;
    query->resume(query);
}

static enum rundown_wish wish_for_rundown(const struct query *query)
{
    struct argument argument = query_argument(query, &rundown);
    if (!argument.text)
        return RUNDOWN_IF_BRIEF;
    return argument.number ? RUNDOWN_ALWAYS : RUNDOWN_NEVER;
}

static void start_capture(struct query *query)
{
    struct capturer *capturer = query->api->capturer;
    struct capture_order order = { .kind = query_argument(query, &kind).number,
                                   .duration_ns = query_argument(query, &duration).number,
                                   .rundown = wish_for_rundown(query) };
    struct error error;
    if (!capturer) {
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "stacks come only from a running process of this host");
    } else if (order.rundown == RUNDOWN_ALWAYS && !query->has_token) {
        reply_problem(query, REFUSAL_FORBIDDEN,
                      "a rundown can freeze the process for seconds, so it needs a token; set token_file");
    } else if (!capturer_is_free_for(capturer, query->path_word, &error)) {
        reply_problem(query, REFUSAL_BUSY, "%s", error.text);
    } else {
        stacks_submit(capturer, query->path_word, order, on_captured, query);
        return;
    }
    query->resume(query);
}

const struct route route_stacks = {
    .path = VIEW_PATH("stacks"),
    .start = start_capture,
    .handle = show_capture,
    .summary = "Captures call stacks from a local process, and answers when that has ended.",
    .parameters = { &kind, &duration, &format, &rundown },
    .schema = "StacksOrProfile",
    .other_types = "text/plain",
    .is_post = true,
};

const struct route route_latest_stacks = {
    .path = VIEW_PATH("stacks/latest"),
    .handle = show_latest,
    .summary = "The latest capture of that kind, whether a person or an alert has asked for it.",
    .parameters = { &kind, &format },
    .schema = "StacksOrProfile",
    .other_types = "text/plain",
};
