/* Analyses a dump into the JSON of the schema HeapGraph, less what only its taker knows. For any thread. */
#pragma once

#include "capture/heap/dump.h"
#include "common/json.h"

/* `shortfall` is a sentence on why the stream was not whole, or NULL. The dump is left without its graph. */
json_t *heap_summary_json(struct heap_dump *dump, const char *shortfall);
