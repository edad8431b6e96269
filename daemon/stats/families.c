#include "stats/families.h"

#include "common/base.h"
#include "common/hash.h"
#include "stats/tally.h"

#define MAX_IN_BUCKET 32
#define KEPT_OF_CROWDED_BUCKET 8
#define MAX_IN_LIFE 64
#define MAX_SAMPLE_BYTES 400
#define NAMELESS "(no name)"

static struct topk *bucket_at(struct families *families, uint64_t time_ns)
{
    uint64_t number = time_ns / HISTORY_BUCKET;
    size_t at = number % RECENT_FAMILY_BUCKETS;
    if (number > families->bucket_numbers[at]) {
        /* Most rows of a table that has overflowed are names that came once. */
        uint32_t cap = families->earlier.cap, kept = MIN(KEPT_OF_CROWDED_BUCKET, cap / 4 ?: UINT32_MAX);
        for (struct topk *ended = families->buckets; ended < families->buckets + RECENT_FAMILY_BUCKETS; ended++)
            if (ended->others[SUM_METHODS])
                topk_shorten(ended, kept);
        topk_merge(&families->earlier, &families->buckets[at], MAX_IN_LIFE);
        topk_clear(&families->buckets[at]);
        topk_cap(&families->buckets[at], cap);
        families->bucket_numbers[at] = number;
    }
    return &families->buckets[at];
}

static char *sample_of(const struct clr_method *method)
{
    AUTO_FREE char *name = method_full_name(&method->name);
    return text_decoded(raw_text_of(name), MAX_SAMPLE_BYTES);
}

static struct topk_row *row_for(struct families *families, uint64_t time_ns, uint64_t key, const uint64_t *sums)
{
    struct topk_row *row = topk_row(bucket_at(families, time_ns), key, MAX_IN_BUCKET);
    topk_add_sums(row->sums, sums);
    return row;
}

static struct topk_row *add_by_name(struct families *families, uint64_t time_ns, const struct clr_method *method,
                                    const struct family *family, const uint64_t *sums)
{
    struct topk_row *row = row_for(families, time_ns, hash_bytes(family->units, 2 * (size_t)family->length), sums);
    if (!row->name) {
        row->name = family->length ? text_decoded(family_text(family), MAX_SAMPLE_BYTES) : must_strdup(NAMELESS);
        row->sample = sample_of(method);
        row->tag = family->cause;
    }
    return row;
}

static void add_by_module(struct families *families, uint64_t time_ns, const struct clr_method *method,
                          const struct module *module, enum cause cause, const uint64_t *sums)
{
    struct topk_row *row = row_for(families, time_ns, module->family_key + cause, sums);
    if (!row->name) {
        row->name = must_strdup(module->family && *module->family ? module->family : NAMELESS);
        row->sample = sample_of(method);
        row->tag = cause;
    }
}

enum cause families_add_unbounded(struct families *families, uint64_t time_ns, const struct clr_method *method,
                                  const struct modules *modules, const struct module *module, const uint64_t *sums)
{
    /* A stylesheet's methods have many names, but a module of their own. */
    if (!(method->flags & METHOD_DYNAMIC) || module->cause == CAUSE_XSLT) {
        add_by_module(families, time_ns, method, module, module->cause, sums);
        return module->cause;
    }
    struct family family;
    family_of_method(method->name.name, &family);
    struct topk_row *row = add_by_name(families, time_ns, method, &family, sums);
    bool is_new = row->sums[SUM_METHODS] == 1;
    if (is_new && row->tag == CAUSE_OTHER_DYNAMIC && is_named_like_accessor(method->name.name) &&
        modules_include(modules, "Newtonsoft.Json.dll"))
        row->tag = CAUSE_CONTRACT_RESOLVER;
    return row->tag;
}

void families_add_first(struct families *families, uint64_t time_ns, const struct clr_method *method,
                        const struct module *module, enum cause cause, const uint64_t *sums)
{
    if (cause != CAUSE_GENERIC_INSTANTIATION) {
        add_by_module(families, time_ns, method, module, cause, sums);
        return;
    }
    struct family family;
    family_of_instantiation(&method->name, &family);
    add_by_name(families, time_ns, method, &family, sums);
}

struct topk families_since(const struct families *families, uint64_t since_ns)
{
    struct topk sum = since_ns ? (struct topk){ 0 } : topk_copy(&families->earlier);
    for (size_t i = 0; i < RECENT_FAMILY_BUCKETS; i++)
        if (families->bucket_numbers[i] >= since_ns / HISTORY_BUCKET)
            topk_merge(&sum, &families->buckets[i], UINT32_MAX);
    topk_sort(&sum, SUM_METHODS);
    return sum;
}

void families_cap(struct families *families, uint32_t rows)
{
    topk_cap(&families->earlier, rows);
    for (size_t i = 0; i < RECENT_FAMILY_BUCKETS; i++)
        topk_cap(&families->buckets[i], rows);
}

size_t families_bytes(const struct families *families)
{
    size_t bytes = topk_bytes(&families->earlier);
    for (size_t i = 0; i < RECENT_FAMILY_BUCKETS; i++)
        bytes += topk_bytes(&families->buckets[i]);
    return bytes;
}

void families_clear(struct families *families)
{
    topk_clear(&families->earlier);
    for (size_t i = 0; i < RECENT_FAMILY_BUCKETS; i++)
        topk_clear(&families->buckets[i]);
}
