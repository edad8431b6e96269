#include "stats/holds.h"

#include <string.h>

#define MOST_AT_ONCE 2 /* collections: a background one and a blocking one */

bool holds_go_on(const struct holds *holds)
{
    return holds->count && holds->until_ns[holds->count - 1] == UINT64_MAX;
}

static void end_hold(struct holds *holds, uint64_t time_ns)
{
    if (holds_go_on(holds))
        holds->until_ns[holds->count - 1] = time_ns;
}

static void merge_oldest(struct holds *holds)
{
    holds->count--;
    memmove(holds->from_ns + 1, holds->from_ns + 2, (holds->count - 1) * sizeof *holds->from_ns);
    memmove(holds->until_ns, holds->until_ns + 1, holds->count * sizeof *holds->until_ns);
}

void holds_note_report(struct holds *holds, enum hold_reason reason, uint64_t time_ns)
{
    if (reason == HOLD_NONE) {
        end_hold(holds, time_ns);
        return;
    }
    holds->reason = reason;
    holds->silent_collections = 0;
    if (holds_go_on(holds))
        return;
    if (holds->count == MAX_HOLDS)
        merge_oldest(holds);
    holds->from_ns[holds->count] = time_ns;
    holds->until_ns[holds->count++] = UINT64_MAX;
}

void holds_note_collection(struct holds *holds)
{
    holds->silent_collections++;
}

void holds_note_tick(struct holds *holds, uint64_t time_ns)
{
    if (holds->silent_collections > MOST_AT_ONCE && holds->reason != HOLD_LIGHT_PROFILE)
        end_hold(holds, time_ns);
}

bool holds_touch(const struct holds *holds, uint64_t from_ns, uint64_t to_ns)
{
    for (size_t i = 0; i < holds->count; i++)
        if (holds->from_ns[i] < to_ns && holds->until_ns[i] > from_ns)
            return true;
    return false;
}
