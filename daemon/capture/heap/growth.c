#include "capture/heap/growth.h"

#include "common/base.h"

bool heap_is_graph(const json_t *value)
{
    return json_is_array(json_object_get(value, "types")) && json_is_array(json_object_get(value, "roots")) &&
           json_is_integer(json_object_get(value, "objects"));
}

/* A saved file may hold anything, and the difference of two negative numbers could overflow. */
static json_int_t number_at(const json_t *object, const char *key)
{
    return MAX(json_integer_value(json_object_get(object, key)), 0);
}

static json_t *value_at(const json_t *object, const char *key)
{
    return json_object_get(object, key) ?: json_null();
}

/* A type goes by its name, and a root or a holder by the root. The caller frees the key. */
static char *key_of(const json_t *entry)
{
    const json_t *root = json_object_get(entry, "root");
    return must_format("%s\n%s\n%s\n%s", json_text_at(entry, "name"), json_text_at(root, "kind"),
                       json_text_at(root, "field"), json_text_at(root, "type"));
}

static json_t *index_by_key(const json_t *entries)
{
    json_t *index = json_object(), *entry;
    size_t i;
    json_array_foreach(entries, i, entry) {
        AUTO_FREE char *key = key_of(entry);
        json_object_set(index, key, entry);
    }
    return index;
}

/* A holder that was not listed before held no more than what the listed ones left over. */
static json_t *most_grown_holder(const json_t *before, const json_t *after)
{
    json_auto_t *earlier = index_by_key(json_object_get(before, "holders"));
    json_t *holder, *best = json_null();
    json_int_t unlisted = number_at(before, "bytes"), most = 0;
    size_t i;
    json_array_foreach(json_object_get(before, "holders"), i, holder)
        unlisted = MAX(unlisted - number_at(holder, "bytes"), 0);
    json_array_foreach(json_object_get(after, "holders"), i, holder) {
        AUTO_FREE char *key = key_of(holder);
        const json_t *was = json_object_get(earlier, key);
        json_int_t change = number_at(holder, "bytes") - (was ? number_at(was, "bytes") : unlisted);
        if (!i || change > most) {
            best = holder;
            most = change;
        }
    }
    return best;
}

static json_t *change_json(const json_t *before, const json_t *after, const char *key)
{
    bool is_known = !json_is_null(json_object_get(before, key)) && !json_is_null(json_object_get(after, key));
    return json_if(is_known, json_integer(number_at(after, key) - number_at(before, key)));
}

/* Either entry may be NULL. */
static void add_change(json_t *changes, const json_t *before, const json_t *after, bool is_exact)
{
    if (number_at(before, "bytes") == number_at(after, "bytes") &&
        number_at(before, "count") == number_at(after, "count") &&
        number_at(before, "retained_bytes") == number_at(after, "retained_bytes"))
        return;
    const json_t *either = after ?: before;
    json_t *change = json_pack("{s:I, s:I, s:o, s:o, s:b}", "count", number_at(after, "count"), "bytes",
                               number_at(after, "bytes"), "count_change", change_json(before, after, "count"),
                               "bytes_change", change_json(before, after, "bytes"), "exact", is_exact);
    if (json_object_get(either, "root")) {
        json_object_set(change, "root", value_at(either, "root"));
    } else {
        json_object_set(change, "name", value_at(either, "name"));
        json_object_set_new(change, "retained_bytes_change", change_json(before, after, "retained_bytes"));
        json_object_set(change, "holder", most_grown_holder(before, after));
    }
    json_array_append_new(changes, change);
}

static int by_growth(const void *left, const void *right)
{
    const json_t *a = *(json_t *const *)left, *b = *(json_t *const *)right;
    json_int_t of_a = json_integer_value(json_object_get(a, "bytes_change"));
    json_int_t of_b = json_integer_value(json_object_get(b, "bytes_change"));
    if (of_a != of_b)
        return of_a > of_b ? -1 : 1;
    return strcmp(json_text_at(a, "name"), json_text_at(b, "name"));
}

static json_t *sorted_by_growth(const json_t *changes)
{
    size_t count = json_array_size(changes);
    AUTO_FREE json_t **order = must_zalloc((count + 1) * sizeof(json_t *));
    for (size_t i = 0; i < count; i++)
        order[i] = json_array_get(changes, i);
    qsort(order, count, sizeof(json_t *), by_growth);
    json_t *sorted = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append(sorted, order[i]);
    return sorted;
}

static json_t *changes_json(const json_t *before, const json_t *after, const char *list, const char *omitted)
{
    json_auto_t *earlier = index_by_key(json_object_get(before, list));
    json_auto_t *later = index_by_key(json_object_get(after, list));
    json_auto_t *changes = json_array();
    const char *key;
    json_t *entry;
    json_object_foreach(later, key, entry) {
        const json_t *was = json_object_get(earlier, key);
        add_change(changes, was, entry, was || !number_at(before, omitted));
    }
    /* What is missing from a list that was cut may only have been overtaken. */
    json_object_foreach(earlier, key, entry)
        if (!json_object_get(later, key) && !number_at(after, omitted))
            add_change(changes, entry, NULL, true);
    return sorted_by_growth(changes);
}

static json_t *side_json(const json_t *graph)
{
    return json_pack("{s:O, s:O, s:I, s:I}", "process", value_at(graph, "process"), "taken_at",
                     value_at(graph, "taken_at"), "objects", number_at(graph, "objects"), "bytes",
                     number_at(graph, "bytes"));
}

static void add_notes(json_t *notes, const json_t *graph, const char *which)
{
    const json_t *note;
    size_t i;
    json_array_foreach(json_object_get(graph, "notes"), i, note)
        json_array_append_new(notes, json_sprintf("In the %s graph: %s", which, json_string_value(note) ?: ""));
}

json_t *heap_growth_json(const json_t *before, const json_t *after)
{
    json_t *notes = json_array();
    add_notes(notes, before, "earlier");
    add_notes(notes, after, "later");
    bool have_roots =
        json_array_size(json_object_get(before, "roots")) && json_array_size(json_object_get(after, "roots"));
    /* clang-format off */
    return json_pack("{s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}",
        "before", side_json(before),
        "after", side_json(after),
        "complete", !json_array_size(notes),
        "notes", notes,
        "objects_change", change_json(before, after, "objects"),
        "bytes_change", change_json(before, after, "bytes"),
        "roots", have_roots ? changes_json(before, after, "roots", "roots_omitted") : json_array(),
        "types", changes_json(before, after, "types", "types_omitted"));
    /* clang-format on */
}
