/* The events in which a process describes its heap, and all that is made of them.
 *
 * Input: any number of u8 event id, u16 length, and the payload.
 * Needs: capture/heap/dump.c capture/heap/graph.c capture/heap/retained.c capture/heap/paths.c
 * Needs: capture/heap/summary.c capture/heap/growth.c
 */
#include "harness.h"

#include "capture/heap/growth.h"
#include "capture/heap/summary.h"

#define GRAPH_BYTES (4 * KIB) /* so that an input can pass it */

static json_int_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void check_sums(const json_t *summary)
{
    json_int_t total = number_at(summary, "bytes"), of_types = 0, of_roots = 0;
    const json_t *item;
    size_t i;
    json_array_foreach(json_object_get(summary, "types"), i, item) {
        of_types += number_at(item, "bytes");
        if (!json_is_null(json_object_get(item, "retained_bytes")))
            assert(number_at(item, "bytes") <= number_at(item, "retained_bytes") &&
                   number_at(item, "retained_bytes") <= total);
    }
    json_array_foreach(json_object_get(summary, "roots"), i, item)
        of_roots += number_at(item, "bytes");
    assert(of_types == total || number_at(summary, "types_omitted"));
    assert(of_roots == total || !json_is_true(json_object_get(summary, "complete")));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(heap_dump_clear) struct heap_dump dump = { .max_bytes = GRAPH_BYTES };
    for (struct cursor input = cursor_over(data, size); cursor_left(&input);) {
        uint32_t id = (uint32_t)cursor_uint(&input, 1);
        struct cursor chunk = take_chunk(&input);
        AUTO_FREE uint8_t *payload = exact_copy(chunk.data, chunk.size);
        heap_dump_add(&dump, &(struct nettrace_event){ .provider = PROVIDER_RUNTIME,
                                                       .id = id,
                                                       .time_ns = input.offset,
                                                       .payload = cursor_over(payload, chunk.size) });
    }
    assert(heap_dump_pause_ns(&dump) <= size);
    json_auto_t *summary = heap_summary_json(&dump, NULL);
    assert(heap_is_graph(summary));
    check_sums(summary);
    json_auto_t *growth = heap_growth_json(summary, summary);
    assert(growth && !json_array_size(json_object_get(growth, "types")));
    return 0;
}
