/* CTF 2 metadata that is valid JSON and wrong in any other way. Changed bytes seldom get past the JSON parser, so this
 * edits the tree of a recording's metadata.
 *
 * Input: u16 count of edits; for each, u16 kind, u16 place, u16 other place and a chunk of JSON; then a packet.
 * Needs: ctf
 */
#include "harness.h"

#include "common/json.h"
#include "ctf/ctf2_declare.h"

#define MAX_EDITS 5 /* each can double the tree */

struct place {
    json_t *parent, *value;
    const char *key; /* NULL in an array */
    size_t index;
};

struct places {
    struct place *all; /* owned */
    size_t count;
};

static void find_places(json_t *parent, struct places *places)
{
    const char *key;
    size_t index;
    json_t *value;
    json_object_foreach(parent, key, value) {
        APPEND(places->all, places->count, (struct place){ parent, value, key, 0 });
        find_places(value, places);
    }
    json_array_foreach(parent, index, value) {
        APPEND(places->all, places->count, (struct place){ parent, value, NULL, index });
        find_places(value, places);
    }
}

/* Takes over the value. NULL removes what is there. */
static void put(struct place place, json_t *value)
{
    if (place.key && value)
        json_object_set_new(place.parent, place.key, value);
    else if (place.key)
        json_object_del(place.parent, place.key);
    else if (value)
        json_array_set_new(place.parent, place.index, value);
    else
        json_array_remove(place.parent, place.index);
}

/* The first from `start` on with the same key, since a value means most under its own key. */
static struct place similar_place(const struct places *places, size_t start, struct place place)
{
    for (size_t i = 0; i < places->count; i++) {
        struct place other = places->all[(start + i) % places->count];
        if (text_equal(other.key ?: "", place.key ?: ""))
            return other;
    }
    return place;
}

static void edit(json_t *fragments, struct cursor *input)
{
    struct places places = { 0 };
    find_places(fragments, &places);
    assert(places.count > 0); /* there are more fragments than edits */
    size_t kind = cursor_u16(input) % 4, at = cursor_u16(input), other = cursor_u16(input);
    struct cursor text = take_chunk(input);
    size_t text_size = cursor_left(&text);
    struct place place = places.all[at % places.count];
    if (kind == 0)
        put(place, json_loadb((const char *)cursor_take(&text, text_size), text_size, JSON_DECODE_ANY, NULL));
    else if (kind == 1)
        put(place, json_integer((int16_t)other));
    else if (kind == 2)
        put(place, json_deep_copy(places.all[other % places.count].value));
    else
        put(place, json_deep_copy(similar_place(&places, other, place).value));
    free(places.all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static json_t *recorded;
    if (!recorded)
        recorded = json_load_file(FUZZ_FRAGMENTS, 0, NULL);
    assert(json_array_size(recorded) > MAX_EDITS);

    json_auto_t *fragments = json_deep_copy(recorded);
    struct cursor input = cursor_over(data, size);
    for (size_t left = cursor_u16(&input) % (MAX_EDITS + 1); left; left--)
        edit(fragments, &input);

    struct ctf_trace *trace = ctf_trace_new();
    for (size_t i = 0; i < json_array_size(fragments); i++) {
        AUTO_FREE char *text = must(json_dumps(json_array_get(fragments, i), JSON_COMPACT | JSON_ENCODE_ANY));
        ctf_trace_add_metadata(trace, &(char){ CTF2_SEPARATOR }, 1);
        ctf_trace_add_metadata(trace, text, strlen(text));
    }
    ctf_trace_finish_metadata(trace);
    assert(trace->verdict != CTF_REFUSED || *trace->problem.text);
    size_t packet_size = cursor_left(&input);
    if (trace->verdict == CTF_READABLE)
        read_packet(trace, data + size - packet_size, packet_size);
    ctf_trace_free(trace);
    return 0;
}
