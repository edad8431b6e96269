/* Prints heap graphs and their growth for people, from their JSON, which may come from a file. For the main thread. */
#pragma once

#include "common/json.h"

/* Each shows up to `rows` types. */
void heap_print_graph(const json_t *graph, size_t rows);
void heap_print_growth(const json_t *growth, size_t rows);
