#include "lttng/live/stream_pace.h"

#include "common/clock.h"

/* The merge stops waiting for a stream early, which costs little if the host was only busy. Calling it stalled costs a
 * session. */
#define STALL_BEYOND_DOUBT (3 * SECOND)

void pace_note_move(struct stream_pace *pace, uint64_t now_ns)
{
    pace->moved_ns = now_ns;
    pace->excused_ns = 0;
}

void pace_note_events(struct stream_pace *pace)
{
    pace->stall = STALL_NONE;
}

void pace_note_quiet(struct stream_pace *pace, uint64_t now_ns)
{
    pace->quiet_ns = now_ns;
}

bool pace_note_standstill(struct stream_pace *pace, uint64_t now_ns, uint64_t patience_ns)
{
    if (now_ns - pace->moved_ns <= patience_ns)
        return false;
    pace->excused_ns = pace->excused_ns ?: now_ns;
    return true;
}

bool pace_note_queue(struct stream_pace *pace, size_t queued_bytes, bool others_are_current, uint64_t now_ns,
                     uint64_t patience_ns)
{
    if (!pace->queued_bytes || queued_bytes < pace->queued_bytes || !others_are_current)
        pace->waiting_since_ns = now_ns;
    pace->queued_bytes = queued_bytes;
    return queued_bytes && now_ns - pace->waiting_since_ns > 2 * patience_ns;
}

void pace_judge_stall(struct stream_pace *pace, bool others_move, uint64_t watermark_ns)
{
    if (pace->stall == STALL_WITH_ALL && !pace->excused_ns)
        pace->stall = STALL_NONE;
    if (pace->stall == STALL_NONE && pace->excused_ns && pace->quiet_ns > pace->excused_ns + STALL_BEYOND_DOUBT) {
        pace->stall = others_move ? STALL_ALONE : STALL_WITH_ALL;
        pace->stalled_since_ns = watermark_ns;
    }
}

bool pace_has_caught_up(const struct stream_pace *pace)
{
    return pace->quiet_ns != 0;
}

bool pace_is_current(const struct stream_pace *pace, uint64_t now_ns, uint64_t patience_ns)
{
    return pace->quiet_ns && now_ns - pace->quiet_ns <= patience_ns;
}

bool pace_may_be_stalled(const struct stream_pace *pace)
{
    return pace->excused_ns || pace_is_stalled(pace);
}

bool pace_is_stalled(const struct stream_pace *pace)
{
    return pace->stall != STALL_NONE;
}

uint64_t pace_stalled_since_ns(const struct stream_pace *pace)
{
    return pace->stalled_since_ns;
}
