#include "tracker/attribution.h"

#include "common/clock.h"
#include "common/text.h"

#define EARLY_KINDS (START_KINDS | CLR_KIND(HOLD)) /* the bridge can report a hold before the runtime starts */
#define EVENTS_AFTER_EXIT (5 * SECOND)             /* a few events follow the exit event */
#define SESSION_SKEW (50 * MILLISECOND)            /* two sessions stamp the same event one after the other */
#define LONGEST_CONTEST MINUTE

/* A process starts once, and before all else. */
static bool is_second_start(const struct tracked *known, const struct clr_event *event, bool is_own_trace)
{
    const struct process *process = known->process;
    uint64_t known_until_ns =
        is_own_trace ? process->identity.first_seen_ns : tracked_last_from_lttng_ns(known) + SESSION_SKEW;
    clr_kind_set seen = known->claims ? known->claims->claimed.lttng_seen : process->coverage.seen;
    clr_kind_set same_or_later = UINT64_C(1) << event->kind | ~EARLY_KINDS;
    return event->time_ns > known_until_ns && seen & same_or_later;
}

static bool is_pid_reused(const struct tracked *known, const struct clr_event *event, bool is_own_trace)
{
    const struct process *process = known->process;
    bool is_repeated_identity = event->kind == CLR_IDENTITY && event->identity.is_repeat;
    if (is_repeated_identity && process->coverage.seen & CLR_KIND(IDENTITY))
        return event->identity.start_ticks != process->identity.start_ticks && event->identity.start_ticks;
    if (START_KINDS & UINT64_C(1) << event->kind && !is_repeated_identity)
        return is_second_start(known, event, is_own_trace);
    if (known->watch.presence == PRESENCE_FOUND)
        return known->watch.gone_ns && event->time_ns > known->watch.gone_ns;
    bool has_reported_exit = process->exit_ns && process->coverage.seen & EXIT_KINDS;
    return has_reported_exit && minus_or_zero(event->time_ns, process->exit_ns) > EVENTS_AFTER_EXIT;
}

bool is_successor(const struct tracked *known, uint64_t start_ticks, uint64_t time_ns)
{
    uint64_t known_ticks = known->process->identity.start_ticks, exit_ns = known->process->exit_ns;
    if (start_ticks && known_ticks)
        return start_ticks != known_ticks;
    return exit_ns && time_ns > exit_ns;
}

/* LTTng is behind the watch, so it may still be telling of an earlier process with the same pid. */
static enum attribution attribute_beside_watch(const struct tracked *known, const struct clr_event *event)
{
    uint64_t last_ns = tracked_last_from_lttng_ns(known);
    if (event->time_ns < known->process->identity.started_ns || (last_ns && event->time_ns <= last_ns + SESSION_SKEW))
        return ATTRIBUTION_FORGOTTEN;
    return is_pid_reused(known, event, false) ? ATTRIBUTION_SUCCESSOR : ATTRIBUTION_JOINS;
}

enum attribution attribute_event(const struct tracked *known, const struct trace *trace, const struct clr_event *event)
{
    if (!known)
        return event->time_ns < trace->counted_until_ns ? ATTRIBUTION_FORGOTTEN : ATTRIBUTION_NEW;

    if (known->claims && !tracked_is_from_lttng(known))
        return attribute_beside_watch(known, event);

    const struct process *process = known->process;
    bool is_own_trace = known->trace == trace || text_equal(known->trace_uuid, trace->uuid);
    if (is_own_trace && process_has_counted(process, event->time_ns))
        return event->time_ns < process->identity.first_seen_ns ? ATTRIBUTION_FORGOTTEN : ATTRIBUTION_REPEAT;
    if (is_pid_reused(known, event, is_own_trace))
        return ATTRIBUTION_SUCCESSOR;
    if (known->watch.presence == PRESENCE_ABSENT && event->time_ns > known->watch.gone_ns)
        return ATTRIBUTION_STILL_ALIVE;
    return is_own_trace ? ATTRIBUTION_SAME : ATTRIBUTION_SECOND_SESSION;
}

bool second_session_takes_over(struct tracked *known, uint64_t time_ns)
{
    uint64_t known_until_ns = tracked_last_from_lttng_ns(known) + SESSION_SKEW;
    if (time_ns <= known_until_ns || known->has_exited)
        return false;
    if (!known->trace)
        return true;
    tracked_contest(known, known_until_ns, time_ns);
    return known->trace->now_ns > known->contested_ns || time_ns - known->contested_ns > LONGEST_CONTEST;
}
