#include "capture/file_callers.h"

#include "capture/callers.h"

#define MAX_SAMPLED_BYTES (8 * MIB) /* some ten thousand compilations */
#define NO_RUNDOWN "The file lacks a whole rundown, so methods that it does not show being compiled have no names."

/* The remedies of a live capture are of no use for a file. */
static void drop_remedies(json_t *callers, bool has_whole_rundown)
{
    for (size_t i = 0; i < json_array_size(callers); i++) {
        json_t *caller = json_array_get(callers, i);
        json_object_set_new(caller, "remedy", json_null());
        if (!has_whole_rundown && json_is_true(json_object_get(caller, "uncertain")))
            json_object_set_new(caller, "uncertain_because", json_string(NO_RUNDOWN));
    }
}

json_t *file_callers_json(const struct file_caller_query *query, struct error *error)
{
    CLEANUP(capture_clear)
    struct capture capture = { .samples = { .kind = STACKS_JIT, .compilations = query->compilations },
                               .started_ns = query->since_ns,
                               .ended_ns = query->until_ns };
    nettrace_file_sample(query->file, query->since_ns, query->until_ns, MAX_SAMPLED_BYTES, samples_add,
                         &capture.samples);
    if (!capture.samples.table) {
        fail(error, "The file has no stacks of these compilations.");
        return NULL;
    }
    nettrace_file_read_rundown(query->file, samples_add, &capture.samples);

    const struct mappings none = { 0 };
    CLEANUP(symbols_free_at)
    struct symbols *symbols = symbols_new(query->detail, &capture, &none, query->framework_modules);
    json_auto_t *callers = callers_json(&capture.samples, symbols, query->files, -1);
    if (!json_array_size(callers)) {
        fail(error, "The file's stacks of these compilations hold no frame of the application.");
        return NULL;
    }
    drop_remedies(callers, capture.samples.has_whole_rundown);
    return json_incref(callers);
}
