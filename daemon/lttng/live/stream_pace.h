/* Tells from the timing of a live stream's answers whether it is up to date, whether the merge should stop waiting for
 * it, and whether its buffer has stalled. Each stream owns one, and only the reader's thread calls these.
 *
 * `now_ns` is on our own clock. `patience_ns` is how long a healthy stream may be silent. */
#pragma once

#include "common/base.h"

enum stall {
    STALL_NONE,
    STALL_WITH_ALL, /* a daemon is held up, and a beacon shows that it goes on */
    STALL_ALONE,    /* its buffer is stuck. Clearing revives the beacons and nothing else, so only events count */
};

/* Only stream_pace.c looks into it. A time is 0 for never. */
struct stream_pace {
    enum stall stall;
    uint64_t stalled_since_ns; /* on the trace's clock */
    uint64_t moved_ns;         /* when its watermark last moved */
    uint64_t excused_ns;       /* when we stopped waiting for it, if it has not moved since */
    uint64_t quiet_ns;         /* when it last answered "nothing now" */
    uint64_t waiting_since_ns; /* when its queue last became non-empty or got shorter */
    size_t queued_bytes;       /* as of then */
};

void pace_note_move(struct stream_pace *pace, uint64_t now_ns); /* it has opened, or its watermark has moved */
void pace_note_events(struct stream_pace *pace);                /* a packet was not empty */
void pace_note_quiet(struct stream_pace *pace, uint64_t now_ns);

/* For an answer that did not move its watermark. Returns whether the merge should stop waiting for it. */
bool pace_note_standstill(struct stream_pace *pace, uint64_t now_ns, uint64_t patience_ns);

/* Returns whether its queue has waited too long for streams that are up to date. */
bool pace_note_queue(struct stream_pace *pace, size_t queued_bytes, bool others_are_current, uint64_t now_ns,
                     uint64_t patience_ns);

/* Decides whether a standstill is a stall, which then dates from the stream's watermark. */
void pace_judge_stall(struct stream_pace *pace, bool others_move, uint64_t watermark_ns);

bool pace_has_caught_up(const struct stream_pace *pace); /* at any time */
bool pace_is_current(const struct stream_pace *pace, uint64_t now_ns, uint64_t patience_ns);
bool pace_may_be_stalled(const struct stream_pace *pace);
bool pace_is_stalled(const struct stream_pace *pace); /* beyond doubt */
uint64_t pace_stalled_since_ns(const struct stream_pace *pace);
