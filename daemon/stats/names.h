/* Tables of names from events. A name is decoded only when it enters a table. A table belongs to one process, and
 * only its worker adds to it. */
#pragma once

#include "common/hash.h"
#include "common/topk.h"
#include "stats/entry.h"

#define MAX_TABLE_NAME 400 /* bytes */

/* `variant` keeps equal names apart. */
static inline struct topk_row *name_row(struct topk *table, struct raw_text name, unsigned variant, uint32_t limit)
{
    struct topk_row *row = topk_row(table, hash_bytes(name.data, name.size) + variant, limit);
    if (!row->name)
        row->name = text_decoded(name, MAX_TABLE_NAME);
    return row;
}

static inline struct topk_row *count_name(struct topk *table, struct raw_text name, unsigned variant, uint32_t limit)
{
    struct topk_row *row = name_row(table, name, variant, limit);
    row->sums[0]++;
    return row;
}
