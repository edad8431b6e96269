/* Puts parts of a capture's JSON into words, for alerts, the API and the command line. The JSON is borrowed, and may
 * lack any field, since it can come from a checkpoint or from another daemon. Any thread may call these. */
#pragma once

#include "common/json.h"

/* "Shop.Orders.Search at /src/Orders.cs:42 through Dapper (75 %)". It is not yet safe for a terminal. */
void caller_append_text(struct buffer *out, const json_t *caller);

/* Why it is uncertain, or else why it has no line, as sentences after a space. Nothing if all is well. */
void caller_append_problem(struct buffer *out, const json_t *caller);

/* One line of the input of flamegraph.pl. */
void stack_append_folded(struct buffer *out, const json_t *stack);
