/* Takes new processes in, and decides when one has exited and when it is let go: because it has been kept long enough,
 * has been silent for a day, or must make room. It borrows one worker's table, traces and context and the shared quota,
 * and only that worker's thread calls it. Any of these calls may drop processes from the table. */
#pragma once

#include "tracker/table.h"

struct lifetime;

struct lifetime *lifetime_new(struct table *table, const struct traces *traces, const struct quota *quota,
                              struct process_context *context);
void lifetime_free(struct lifetime *lifetime);

/* False if living processes fill the quota. If the exited process that must go is another worker's, that worker drops
 * it in lifetime_make_room_for_others(), at its next watermark. */
bool lifetime_make_room(struct lifetime *lifetime);
void lifetime_make_room_for_others(struct lifetime *lifetime);

/* Adds a process that was first seen in that trace at that time. NULL if there is no room. The start may be 0. */
struct tracked *lifetime_admit(struct lifetime *lifetime, const struct trace *trace, const struct process_key *key,
                               uint64_t start_ticks, uint64_t time_ns);

/* Time has moved from `before_ns` to `now_ns` for the processes in one list of the table. */
void lifetime_age(struct lifetime *lifetime, struct tracked *list, uint64_t before_ns, uint64_t now_ns);

/* Drops exited processes that are too old or too many. A recording keeps all of them. */
void lifetime_expire(struct lifetime *lifetime, const struct host *host);

/* How many exited processes were dropped before their time, and how often a new one found no room. */
uint64_t lifetime_evictions(const struct lifetime *lifetime);
uint64_t lifetime_refusals(const struct lifetime *lifetime);
