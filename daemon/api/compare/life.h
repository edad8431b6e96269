/* Reads the API's answers about a process into the plain structs that a comparison takes. What an answer lacks counts
 * as not measured. These borrow the JSON and keep no state. */
#pragma once

#include "analysis/phases.h"
#include "common/json.h"
#include "stats/identity.h"

/* Fills in only what selects and names a process. */
struct identity identity_from_json(const json_t *process);

/* From a process and its views of those names. `jit` may be NULL. The caller frees the rows. */
struct life life_from_json(const json_t *process, const json_t *history, const json_t *jit);
