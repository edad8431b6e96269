#include "tracker/sources.h"

#include "clr/watch_needs.h"
#include "common/clock.h"
#include "tracker/loss.h"

#define LONGEST_RECONNECTION (5 * SECOND) /* a trace that comes back by then has missed nothing */
#define DESCRIBING_KINDS (CLR_KIND(IDENTITY) | CLR_KIND(RUNTIME_LISTED) | CLR_KIND(MODULE_LISTED))

static bool may_take_over(const struct tracked *tracked, const struct trace *watch, uint64_t time_ns)
{
    if (tracked->trace || tracked->has_exited || !trace_can_stand_alone(watch))
        return false;
    if (!tracked_is_from_lttng(tracked))
        return true;
    return time_ns > tracked->process->unwatched_ns + LONGEST_RECONNECTION &&
           monotonic_ns() >= tracked->key.host->waits_until_ns;
}

static void take_over_if_due(struct table *table, struct tracked *tracked, const struct trace *watch, uint64_t time_ns)
{
    if (!may_take_over(tracked, watch, time_ns))
        return;
    if (tracked_has_had_source(tracked))
        process_note_gap(tracked->process, tracked->process->unwatched_ns, time_ns);
    else
        process_begin_at(tracked->process, time_ns);
    table_hand_over(table, tracked, watch);
}

void sources_begin_watch(struct table *table, struct tracked *tracked, const struct trace *watch, uint64_t time_ns)
{
    if (tracked->watch_trace_id)
        sources_end_watch(table, tracked);
    tracked_set_watch(tracked, watch->id);
    struct claimed *claimed = &tracked->claims->claimed;
    time_ns = claimed->watch_until_ns = MAX(time_ns, claimed->watch_until_ns);
    process_begin_watch(tracked->process, watch->enabled, watch->keywords, time_ns);
    take_over_if_due(table, tracked, watch, time_ns);
}

void sources_end_watch(struct table *table, struct tracked *tracked)
{
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        claims_end(tracked->claims, topic);
    process_end_watch(tracked->process, tracked->claims->claimed.watch_until_ns);
    if (tracked->trace && tracked->trace->is_watch)
        table_unwatch(table, tracked);
    tracked_set_watch(tracked, 0);
}

static void note_progress(struct tracked *tracked, uint64_t time_ns)
{
    struct claimed *claimed = &tracked->claims->claimed;
    claimed->watch_until_ns = MAX(claimed->watch_until_ns, time_ns);
}

/* It stays the main source for the few events that follow an exit. */
static bool is_main_source(const struct tracked *tracked, const struct trace *watch)
{
    return tracked->trace == watch || (tracked->has_exited && text_equal(tracked->trace_uuid, watch->uuid));
}

static bool lttng_gives(const struct tracked *tracked, enum clr_kind kind)
{
    clr_kind_set enough = UINT64_C(1) << kind | (kind == CLR_CATCH ? CLR_KIND(EXCEPTION) : 0);
    return tracked_is_from_lttng(tracked) && tracked->process->coverage.enabled & enough;
}

/* What LTTng has said stands. */
static void describe(struct process *process, const struct clr_event *event)
{
    struct identity *identity = &process->identity;
    if (event->kind == CLR_IDENTITY)
        identity_take_origin(identity, &event->identity.origin, !identity->seen_from_start);
    else if (event->kind == CLR_RUNTIME_LISTED && !identity->has_startup_flags)
        process_describe_runtime(process, event);
    else if (event->kind == CLR_MODULE_LISTED)
        modules_recover(&process->modules, event);
    process_touch(process);
}

void sources_take_event(struct table *table, struct tracked *tracked, const struct trace *watch,
                        const struct clr_event *event)
{
    struct process *process = tracked->process;
    clr_kind_set kind = UINT64_C(1) << event->kind;
    if (event->time_ns < process->coverage.watch.since_ns && !(kind & DESCRIBING_KINDS))
        return; /* the watch before this one has had that time */
    note_progress(tracked, event->time_ns);
    take_over_if_due(table, tracked, watch, event->time_ns);

    if (kind & DESCRIBING_KINDS) {
        describe(process, event);
    } else if (kind & WATCH_ONLY_KINDS) {
        if (event->kind != CLR_EXCEPTION || !lttng_gives(tracked, CLR_EXCEPTION))
            supplement_apply(process, event);
    } else if (is_main_source(tracked, watch)) {
        process->coverage.watch.slows_gc |= watch_event_shows_costly_gc(event);
        if (claims_add(tracked->claims, event))
            process_apply(process, event);
    } else if (kind & SUPPLEMENT_KINDS && !lttng_gives(tracked, event->kind)) {
        if (claims_add(tracked->claims, event))
            supplement_apply(process, event);
        else
            supplement_note_loss(process, event->time_ns, 1);
    } else {
        claims_end(tracked->claims, topic_of(event->kind));
    }
}

void sources_take_unusable_event(struct tracked *tracked, const struct trace *watch, uint64_t time_ns)
{
    if (is_main_source(tracked, watch))
        process_note_unusable_event(tracked->process, time_ns);
    else
        supplement_note_loss(tracked->process, time_ns, 1);
}

void sources_take_loss(struct tracked *tracked, const struct trace *watch, const struct loss_record *loss)
{
    uint64_t time_ns = loss->head.time_ns == UINT64_MAX ? loss->since_ns : loss->head.time_ns;
    if (is_main_source(tracked, watch) || loss->since_ns < tracked->claims->claimed.until_ns[TOPIC_RUNTIME])
        loss_charge(tracked, loss);
    else
        supplement_note_loss(tracked->process, time_ns, MAX(loss->events_discarded, 1));
}

void sources_take_watermark(struct table *table, struct tracked *tracked, const struct trace *watch)
{
    note_progress(tracked, watch->now_ns);
    take_over_if_due(table, tracked, watch, watch->now_ns);
}

void sources_join_lttng(struct table *table, struct tracked *tracked, const struct trace *trace, uint64_t time_ns)
{
    struct process *process = tracked->process;
    const struct claimed *claimed = &tracked->claims->claimed;
    uint64_t watched_until_ns = process->unwatched_ns ?: claimed->watch_until_ns;
    if (!tracked_has_had_source(tracked) || time_ns < process->identity.first_seen_ns)
        process_begin_at(process, time_ns);
    else if (time_ns > watched_until_ns)
        process_note_gap(process, watched_until_ns, time_ns);
    claims_end(tracked->claims, TOPIC_RUNTIME);
    claims_note_lttng_resumed(tracked->claims, time_ns);
    table_hand_over(table, tracked, trace);
}

bool sources_admit_from_lttng(struct tracked *tracked, const struct clr_event *event)
{
    if (process_has_counted(tracked->process, event->time_ns)) /* it only rebuilds the tables */
        return true;
    claims_note_lttng_resumed(tracked->claims, tracked->process->gap_end_ns);
    enum claim_answer answer = claims_check(tracked->claims, event);
    if (answer == CLAIM_UNSURE)
        process_count(tracked->process, event->time_ns, FIGURE_EVENTS_UNUSED, 1);
    return answer == CLAIM_NONE;
}
