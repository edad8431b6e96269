#include "ingest/positions.h"

#include "common/text.h"

static void remove_at(struct trace_positions *positions, size_t index)
{
    positions->count--;
    memmove(&positions->all[index], &positions->all[index + 1], (positions->count - index) * sizeof *positions->all);
}

uint64_t trace_positions_take(struct trace_positions *positions, const char *uuid)
{
    for (size_t i = 0; i < positions->count; i++)
        if (text_equal(positions->all[i].uuid, uuid)) {
            uint64_t time_ns = positions->all[i].time_ns;
            remove_at(positions, i);
            return time_ns;
        }
    return 0;
}

void trace_positions_put(struct trace_positions *positions, const char *uuid, uint64_t time_ns)
{
    uint64_t earlier_ns = trace_positions_take(positions, uuid);
    struct trace_position position = { .time_ns = MAX(time_ns, earlier_ns) };
    FORMAT(position.uuid, "%s", uuid);
    if (positions->count == MAX_TRACE_POSITIONS)
        remove_at(positions, 0);
    APPEND(positions->all, positions->count, position);
}
