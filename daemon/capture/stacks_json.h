/* Turns a capture into the answer that the API shows, with its stacks merged by name. It runs on the capture's thread,
 * and the answer borrows nothing. */
#pragma once

#include "capture/symbols.h"

/* Takes over `callers`, which callers_json() has made. */
json_t *stacks_json(const struct capture *capture, struct symbols *symbols, json_t *callers,
                    const struct identity *identity, bool has_asked_for_rundown);
