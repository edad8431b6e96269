/* Turns a capture into named stacks, and finds the application's frame in each. */
#pragma once

#include "capture/symbols.h"

/* The object that the API shows. */
json_t *stacks_json(const struct capture *capture, struct symbols *symbols, const struct identity *identity,
                    bool has_asked_for_rundown);
