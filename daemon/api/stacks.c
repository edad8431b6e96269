/* Call stacks on query, as JSON, folded stacks or a speedscope profile. */
#include "api/routes.h"
#include "capture/stacks_job.h"
#include "capture/stacks_text.h"

enum { FORMAT_JSON, FORMAT_FOLDED, FORMAT_SPEEDSCOPE };
static const char *const formats[] = { "json", "folded", "speedscope", NULL };

static const struct parameter kind = { "kind", PARAMETER_CHOICE, "jit", 0, 0, stack_kind_names, "Whose stacks." };
static const struct parameter duration = {
    "duration", PARAMETER_DURATION, NULL, 100 * MILLISECOND, MAX_CAPTURE, NULL, "By default, as configured."
};
static const struct parameter format = {
    "format", PARAMETER_CHOICE, "json", 0, 0, formats, "folded is the input of flamegraph.pl."
};
static const struct parameter rundown = {
    "rundown",
    PARAMETER_SWITCH,
    "false",
    0,
    0,
    NULL,
    "Also name precompiled frames, and recover what a late attach has missed. It can freeze a large process for "
    "seconds and add 100 MB to it, so it needs the token."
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

static json_t *speedscope_json(const json_t *result)
{
    json_auto_t *positions = json_object();
    json_t *frames = json_array(), *samples = json_array(), *weights = json_array(), *stack, *frame;
    size_t i, depth;
    double total = 0;
    json_array_foreach(json_object_get(result, "stacks"), i, stack) {
        json_t *sample = json_array();
        json_array_foreach(json_object_get(stack, "frames"), depth, frame) {
            const char *name = json_string_value(json_object_get(frame, "name"));
            if (!json_object_get(positions, name)) {
                json_object_set_new(positions, name, json_count(json_array_size(frames)));
                json_array_append_new(frames, json_pack("{s:s, s:s*}", "name", name, "file",
                                                        json_string_value(json_object_get(frame, "module"))));
            }
            json_array_append(sample, json_object_get(positions, name));
        }
        json_array_append_new(samples, sample);
        json_array_append(weights, json_object_get(stack, "weight"));
        total += json_number_value(json_object_get(stack, "weight"));
    }
    const char *name = json_string_value(json_object_get(result, "kind"));
    const char *unit = json_string_value(json_object_get(result, "unit"));
    /* clang-format off */
    return json_pack("{s:s, s:s, s:s, s:{s:o}, s:[{s:s, s:s, s:s, s:i, s:f, s:o, s:o}]}",
        "$schema", "https://www.speedscope.app/file-format-schema.json",
        "exporter", "clrwatch " CLRWATCH_VERSION,
        "name", name,
        "shared", "frames", frames,
        "profiles",
            "type", "sampled",
            "name", name,
            "unit", text_equal(unit, "bytes") || text_equal(unit, "microseconds") ? unit : "none",
            "startValue", 0,
            "endValue", total,
            "samples", samples,
            "weights", weights);
    /* clang-format on */
}

static void show_capture(struct query *query)
{
    json_t *result = query->input;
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

static void on_captured(void *context, json_t *result, const char *problem)
{
    struct query *query = context;
    if (problem)
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "cannot capture stacks: %s", problem);
    else
        query->input = result;
    query->resume(query);
}

static void start_capture(struct query *query)
{
    struct capturer *capturer = query->api->capturer;
    struct capture_order order = { .kind = query_argument(query, &kind).number,
                                   .duration_ns = query_argument(query, &duration).number,
                                   .wants_rundown = query_argument(query, &rundown).number };
    struct error error;
    if (!capturer) {
        reply_problem(query, REFUSAL_NOT_POSSIBLE, "stacks come only from a running process of this host");
    } else if (order.wants_rundown && !query->has_token) {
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
