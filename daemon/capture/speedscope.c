#include "capture/speedscope.h"

json_t *speedscope_json(const json_t *result)
{
    json_auto_t *positions = json_object();
    json_t *frames = json_array(), *samples = json_array(), *weights = json_array(), *stack, *frame;
    size_t i, depth;
    double total = 0;
    json_array_foreach(json_object_get(result, "stacks"), i, stack) {
        json_t *sample = json_array();
        json_array_foreach(json_object_get(stack, "frames"), depth, frame) {
            const char *name = json_text_at(frame, "name");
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
    const char *name = json_text_at(result, "kind");
    const char *unit = json_text_at(result, "unit");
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
