/* The latest results of captures, for each process and kind, so that they can be asked for again. They are held as
 * compressed JSON within one ceiling, and the oldest give way. The daemon owns the store, and any thread may call it.
 */
#pragma once

#include "common/json.h"

#define KEPT_RESULTS_BYTES (8 * MIB)

struct kept_results;

struct kept_results *kept_results_new(size_t max_bytes);
void kept_results_free(struct kept_results *kept); /* accepts NULL */

/* Copies the result, and keeps the newest `count` of that process and kind. */
void kept_results_put(struct kept_results *kept, const char *process_id, const char *kind, unsigned count,
                      const json_t *result);

/* A new value, or NULL if there is none. An `age` of 0 is the newest, and 1 the one before it. A large result takes a
 * while, so this is not for the main thread. */
json_t *kept_results_get(struct kept_results *kept, const char *process_id, const char *kind, unsigned age);

struct kept_results_counters {
    uint64_t bytes, evicted;
};
struct kept_results_counters kept_results_counters(struct kept_results *kept);
