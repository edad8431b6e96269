/* What grew from one heap graph to a later one. It works on their JSON, so saved results will do. For any thread. */
#pragma once

#include "common/json.h"

/* Whether the value has what heap_growth_json() compares. */
bool heap_is_graph(const json_t *value);

/* Of the schema HeapGrowth. It shares values with the two graphs. */
json_t *heap_growth_json(const json_t *before, const json_t *after);
