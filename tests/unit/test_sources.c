/* Shows one tracker the same process through LTTng and through watches, with made-up records. */
#include "simulation.h"
#include "unit.h"

#include "clr/watch_needs.h"
#include "common/shared.h"
#include "ctf/fields.h"
#include "store/process_line.h"
#include "tracker/tracker.h"

#define T0 HOUR
#define PID 7
#define UID 1000
#define AUTO_RIG CLEANUP(rig_clear)

/* Unloads of assemblies stand for all that only the main source gives. The classes are numbered as their kinds. */
#define BARE_SESSION (CLR_KIND(IDENTITY) | CLR_KIND(BRIDGE_START) | CLR_KIND(ASSEMBLY_UNLOAD))
#define FULL_SESSION (BARE_SESSION | CLR_KIND(CATCH) | CLR_KIND(CONTENTION))

struct rig {
    struct settings settings;
    struct quota *quota;
    struct tracker *tracker;
    const struct snapshot *snapshot;
    uint64_t pid_ns;
    bool is_local;
};

static void rig_start(struct rig *rig)
{
    rig->settings = (struct settings){ .workers = 1, .max_processes = 1000, .max_exited = 10, .keep_exited_ns = HOUR };
    rig->quota = quota_new(&rig->settings);
    rig->tracker = tracker_new(0, &rig->settings, rig->quota, NULL);
}

static void rig_clear(struct rig *rig)
{
    shared_unref(rig->snapshot);
    rig->snapshot = NULL;
    tracker_free(rig->tracker);
    quota_free(rig->quota);
}

/* Every field of a payload of zeros reads as zero or as empty. */
static void declare(struct rig *rig, uint32_t trace, enum wire_format format, clr_kind_set kinds)
{
    for (enum clr_kind kind = 0; kind < CLR_KIND_COUNT; kind++) {
        if (!(kinds >> kind & 1))
            continue;
        const struct clr_event_type *type = clr_event_type_of_kind(kind);
        struct ctf_layout layout = { 0 };
        for (size_t i = 0; i < CLR_MAX_FIELDS && type->fields[i]; i++) {
            layout.fields[layout.field_count++].size = 1;
            FORMAT(layout.names[i], "%s", type->fields[i]);
        }
        AUTO_FREE struct class_record *record = must_zalloc(sizeof *record + sizeof layout);
        *record = (struct class_record){ .head = { RECORD_CLASS, trace, 0 }, .class_index = kind, .format = format };
        FORMAT(record->name, "%s", type->name);
        memcpy(record->description, &layout, sizeof layout);
        if (format == WIRE_EVENTPIPE)
            record->description[0] = sizeof(uint64_t);
        tracker_consume(rig->tracker, &record->head);
    }
}

/* Session 0 is another user's. */
static void open_trace(struct rig *rig, uint32_t trace, enum source_kind source, unsigned session, uint64_t keywords)
{
    struct trace_record record = { .head = { RECORD_TRACE_OPENED, trace, 0 },
                                   .boot_id = "boot",
                                   .hostname = "host",
                                   .uid = session ? UID : UID + 1,
                                   .is_live = true,
                                   .is_local = rig->is_local,
                                   .has_pid_namespaces = true,
                                   .source = source,
                                   .keywords = keywords };
    FORMAT(record.uuid, "%d-%u", source, session);
    tracker_consume(rig->tracker, &record.head);
}

static void open_lttng(struct rig *rig, uint32_t trace, unsigned session, clr_kind_set kinds)
{
    open_trace(rig, trace, SOURCE_LTTNG, session, 0);
    declare(rig, trace, WIRE_CTF, kinds);
}

static void emit_on(struct rig *rig, uint32_t trace, uint32_t pid, uint32_t tid, enum clr_kind kind, uint64_t time_ns)
{
    static const uint8_t zeros[96];
    static const struct ctf_marks marks;
    struct event_record record = {
        { RECORD_EVENT, trace, time_ns }, rig->pid_ns, pid, tid, kind, sizeof zeros, zeros, &marks
    };
    tracker_consume(rig->tracker, &record.head);
}

static void emit(struct rig *rig, uint32_t trace, enum clr_kind kind, uint64_t time_ns)
{
    emit_on(rig, trace, PID, PID, kind, time_ns);
}

static void open_watch(struct rig *rig, uint32_t trace, uint32_t pid, bool is_alone, uint64_t time_ns)
{
    struct watch_needs needs = (is_alone ? watch_needs_alone : watch_needs_beside_lttng)(PROFILE_STANDARD);
    open_trace(rig, trace, SOURCE_EVENTPIPE, trace, needs.keywords);
    declare(rig, trace, WIRE_EVENTPIPE, needs.kinds | CLR_KIND(IDENTITY));
    emit_on(rig, trace, pid, 0, CLR_IDENTITY, time_ns);
}

static void advance(struct rig *rig, uint32_t trace, uint64_t time_ns)
{
    tracker_consume(rig->tracker, &(struct record){ RECORD_WATERMARK, trace, time_ns });
}

static void close_trace(struct rig *rig, uint32_t trace, uint64_t time_ns)
{
    tracker_consume(rig->tracker, &(struct closing_record){ { RECORD_TRACE_CLOSED, trace, time_ns }, time_ns }.head);
}

static void discard(struct rig *rig, uint32_t trace, uint64_t time_ns)
{
    struct loss_record loss = { { RECORD_LOSS, trace, time_ns }, time_ns - 1, .events_discarded = 5 };
    tracker_consume(rig->tracker, &loss.head);
}

/* Valid until the next call. NULL if it is not listed. */
static const struct process_view *view_of(struct rig *rig, uint32_t pid)
{
    tracker_publish(rig->tracker);
    shared_unref(rig->snapshot);
    rig->snapshot = tracker_snapshot(rig->tracker);
    const struct process_view *found = NULL;
    for (size_t i = 0; i < rig->snapshot->count; i++)
        if (rig->snapshot->views[i].summary->identity.pid == pid) {
            assert_null(found);
            found = &rig->snapshot->views[i];
        }
    return found;
}

static uint64_t total(struct rig *rig, enum figure figure)
{
    const struct process_view *view = view_of(rig, PID);
    return view ? view->summary->history.totals.of[figure] : 0;
}

static bool has(struct rig *rig, enum aspect aspect)
{
    return coverage_has(&view_of(rig, PID)->summary->coverage, aspect);
}

static bool is_complete(struct rig *rig, uint32_t pid)
{
    const struct process_view *view = view_of(rig, pid);
    return view_is_complete(view, &view->summary->history.totals, view->now_ns);
}

static void note_answer(struct question *question)
{
    (void)question;
}

/* Through the checkpoint's own line. */
static void restart(struct rig *rig, const struct policy *policy)
{
    struct saved_stats all = { .boot_id = "another" };
    struct question question = { .answered = note_answer };
    struct saved_process *saved = NULL;
    const struct process_view *view = view_of(rig, PID);
    if (view) {
        FORMAT(question.process_id, "%s", view->summary->identity.id);
        tracker_ask(rig->tracker, &question);
        tracker_rest(rig->tracker);
        json_auto_t *line = process_line_write(question.detail);
        struct columns columns = { .count = FIGURE_COUNT };
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            columns.figures[figure] = figure;
        saved = process_line_read(line, &columns, policy);
        assert_non_null(saved);
        shared_unref(question.detail);
    }
    rig_clear(rig);
    rig_start(rig);
    if (saved) {
        tracker_restore_process(rig->tracker, &all, saved);
        saved_process_free(saved);
    }
}

TEST(lttng_takes_over_from_a_watch_without_a_gap_and_fills_in_the_start)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_watch(&rig, 1, PID, true, T0 + SECOND);
    emit(&rig, 1, CLR_ASSEMBLY_UNLOAD, T0 + 2 * SECOND);
    assert_int_equal(view_of(&rig, PID)->summary->coverage.source, SOURCE_EVENTPIPE);
    assert_false(view_of(&rig, PID)->summary->identity.seen_from_start);

    open_lttng(&rig, 2, 1, FULL_SESSION);
    emit(&rig, 2, CLR_IDENTITY, T0);
    emit(&rig, 2, CLR_BRIDGE_START, T0 + 1);
    emit(&rig, 1, CLR_ASSEMBLY_UNLOAD, T0 + 3 * SECOND);
    for (uint64_t second = 0; second < 4; second++)
        emit(&rig, 2, CLR_ASSEMBLY_UNLOAD, T0 + second * SECOND + 100);
    assert_int_equal(total(&rig, FIGURE_ASSEMBLIES_UNLOADED), 4);
    assert_true(is_complete(&rig, PID));
    const struct summary *summary = view_of(&rig, PID)->summary;
    assert_int_equal(summary->coverage.source, SOURCE_LTTNG);
    assert_true(summary->identity.seen_from_start);
    assert_int_equal(summary->identity.first_seen_ns, T0);
}

TEST(what_a_watch_adds_is_measured_only_while_it_lasts)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_lttng(&rig, 1, 1, FULL_SESSION);
    emit(&rig, 1, CLR_BRIDGE_START, T0); /* with no keywords */
    assert_false(has(&rig, ASPECT_THREAD_POOL) || has(&rig, ASPECT_CONTENTION));
    open_watch(&rig, 2, PID, false, T0 + SECOND);
    emit(&rig, 2, CLR_CONTENTION, T0 + 2 * SECOND);
    emit(&rig, 1, CLR_CONTENTION, T0 + 2 * SECOND + 100);
    assert_true(has(&rig, ASPECT_THREAD_POOL) && has(&rig, ASPECT_CONTENTION));
    assert_int_equal(total(&rig, FIGURE_CONTENTIONS), 1);
    close_trace(&rig, 2, T0 + 3 * SECOND);
    assert_false(has(&rig, ASPECT_THREAD_POOL) || has(&rig, ASPECT_CONTENTION));
    assert_true(is_complete(&rig, PID));
}

TEST(a_watch_that_is_far_ahead_of_lttng_spoils_no_window)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_lttng(&rig, 1, 1, BARE_SESSION);
    emit(&rig, 1, CLR_ASSEMBLY_UNLOAD, T0);
    open_watch(&rig, 2, PID, false, T0 + SECOND);
    for (uint64_t second = 2; second < 302; second++)
        emit(&rig, 2, CLR_POOL_WORKER_STARTED, T0 + second * SECOND);
    advance(&rig, 2, T0 + 302 * SECOND);
    advance(&rig, 1, T0 + SECOND);
    assert_int_equal(view_of(&rig, PID)->now_ns, T0 + SECOND);
    assert_int_equal(view_window(view_of(&rig, PID), MINUTE).figures.of[FIGURE_ASSEMBLIES_UNLOADED], 1);
    assert_int_equal(total(&rig, FIGURE_POOL_STARTED), 300);
    advance(&rig, 1, T0 + 302 * SECOND);
    assert_int_equal(view_window(view_of(&rig, PID), HOUR).figures.of[FIGURE_POOL_STARTED], 300);
    assert_int_equal(view_window(view_of(&rig, PID), MINUTE).figures.of[FIGURE_POOL_STARTED], 60);
}

TEST(a_watch_leaves_other_processes_alone)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_lttng(&rig, 1, 1, FULL_SESSION);
    emit(&rig, 1, CLR_ASSEMBLY_UNLOAD, T0);
    close_trace(&rig, 1, T0 + SECOND);
    open_watch(&rig, 2, PID + 1, true, T0 + 2 * SECOND);
    discard(&rig, 2, T0 + 3 * SECOND);
    advance(&rig, 2, T0 + MINUTE);
    assert_false(is_complete(&rig, PID + 1));
    assert_int_equal(view_of(&rig, PID + 1)->now_ns, T0 + MINUTE);
    assert_int_equal(view_of(&rig, PID)->now_ns, T0 + SECOND);
    assert_int_equal(view_of(&rig, PID)->unwatched_ns, T0 + SECOND);
    assert_int_equal(total(&rig, FIGURE_EVENTS_DISCARDED), 0);

    close_trace(&rig, 2, T0 + MINUTE);
    open_lttng(&rig, 3, 2, FULL_SESSION); /* which does not record the second, though its user is the same */
    assert_int_equal(view_of(&rig, PID + 1)->unwatched_ns, T0 + MINUTE);
}

TEST(the_loss_of_a_watch_beside_lttng_is_kept_apart)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_lttng(&rig, 1, 1, FULL_SESSION);
    emit(&rig, 1, CLR_BRIDGE_START, T0);
    open_watch(&rig, 2, PID, false, T0 + SECOND);
    discard(&rig, 2, T0 + 2 * SECOND);
    assert_int_equal(total(&rig, FIGURE_WATCH_LOST), 5);
    assert_true(figures_are_whole(&view_of(&rig, PID)->summary->history.totals));
}

TEST(a_watch_takes_over_once_lttng_has_stayed_away)
{
    AUTO_RIG struct rig rig = { 0 };
    rig_start(&rig);
    open_lttng(&rig, 1, 1, FULL_SESSION);
    emit(&rig, 1, CLR_ASSEMBLY_UNLOAD, T0);
    open_watch(&rig, 2, PID, true, T0 + SECOND);
    close_trace(&rig, 1, T0 + 2 * SECOND);
    advance(&rig, 2, T0 + 3 * SECOND);
    assert_int_equal(view_of(&rig, PID)->summary->coverage.source, SOURCE_LTTNG);
    emit(&rig, 2, CLR_ASSEMBLY_UNLOAD, T0 + 8 * SECOND);
    assert_int_equal(total(&rig, FIGURE_ASSEMBLIES_UNLOADED), 2);
    assert_int_equal(total(&rig, FIGURE_UNOBSERVED), 6 * SECOND);
}

/* Not this process, since qemu gives a program only a part of its own stat file. */
static struct local_process read_parent(struct rig *rig)
{
    struct local_process parent;
    assert_true(local_process_read((uint32_t)getppid(), &parent));
    parent.uid = UID;
    rig->pid_ns = parent.pid_ns;
    rig->is_local = true;
    return parent;
}

TEST(an_idle_process_is_listed_with_the_id_that_its_events_would_give_it)
{
    AUTO_RIG struct rig idle = { 0 }, busy = { 0 };
    struct local_process parent = read_parent(&idle);
    uint64_t now_ns = monotonic_ns();
    read_parent(&busy);
    rig_start(&idle);
    rig_start(&busy);
    for (struct rig **rig = (struct rig *[]){ &idle, &busy, NULL }; *rig; rig++) {
        open_lttng(*rig, 1, 1, FULL_SESSION);
        tracker_introduce((*rig)->tracker, &parent, now_ns);
        advance(*rig, 1, parent.started_ns);
        assert_null(view_of(*rig, parent.pid)); /* its events may still come */
    }
    emit_on(&busy, 1, parent.pid, parent.pid, CLR_BRIDGE_START, parent.started_ns + 1);
    advance(&idle, 1, now_ns);
    advance(&busy, 1, now_ns);
    const struct process_view *listed = view_of(&idle, parent.pid), *heard = view_of(&busy, parent.pid);
    assert_string_equal(listed->summary->identity.id, heard->summary->identity.id);
    assert_string_equal(listed->summary->identity.name, parent.origin.application);
    assert_int_equal(listed->state, STATE_RUNNING);
    assert_false(listed->summary->identity.seen_from_start);
    assert_true(heard->summary->identity.seen_from_start);
}

/* The rest is one property: whichever source comes or goes, nothing counts twice and nothing is missed unmarked. */

#define STEP (100 * MILLISECOND)
#define STEPS 500 /* within the minute for which history has seconds */
#define THREADS 3
#define MAX_EVENTS (STEPS * THREADS)
#define MAX_SESSIONS STEPS

enum { BY_WATCH, BY_LTTNG };

struct happening {
    enum clr_kind kind;
    uint32_t tid;
    uint64_t time_ns[2]; /* as each source stamps it */
    unsigned count;
    bool was_shown;
};

struct session {
    uint64_t from_ns, until_ns;
    clr_kind_set kinds;
};

/* Reads one source's sessions in turn, with a delay. */
struct reader {
    struct session sessions[MAX_SESSIONS];
    size_t session_count, current;
    uint32_t trace; /* 0 while none is open */
    uint64_t read_ns, delay_ns;
    struct happening *in_order[MAX_EVENTS];
};

struct world {
    struct rig rig;
    uint64_t seed;
    struct happening events[MAX_EVENTS];
    size_t event_count;
    struct reader readers[2];
    uint32_t last_trace;
};

static uint64_t below(struct world *world, uint64_t limit)
{
    return random_below(&world->seed, limit);
}

static int by_time(const void *a, const void *b, void *source)
{
    uint64_t x = (*(struct happening *const *)a)->time_ns[*(size_t *)source];
    uint64_t y = (*(struct happening *const *)b)->time_ns[*(size_t *)source];
    return (x > y) - (x < y);
}

/* A thread is often held up between its two stamps, so that the sources disagree about the order across threads. */
static void invent_events(struct world *world)
{
    static const enum clr_kind kinds[] = { CLR_ASSEMBLY_UNLOAD, CLR_ASSEMBLY_UNLOAD, CLR_CATCH, CLR_CONTENTION };
    uint64_t busyness = 1 + below(world, 4);
    for (uint64_t step = 0; step < STEPS; step++)
        for (uint32_t tid = 1; tid <= THREADS; tid++) {
            uint64_t time_ns = T0 + step * STEP + below(world, STEP / 2);
            if (below(world, 4) < busyness)
                world->events[world->event_count++] =
                    (struct happening){ .kind = kinds[below(world, 4)],
                                        .tid = tid,
                                        .time_ns = { time_ns, time_ns + 1 + below(world, STEP / 2 - 1) } };
        }
    for (size_t source = 0; source < COUNT_OF(world->readers); source++) {
        struct happening **in_order = world->readers[source].in_order;
        for (size_t i = 0; i < world->event_count; i++)
            in_order[i] = &world->events[i];
        qsort_r(in_order, world->event_count, sizeof *in_order, by_time, &source);
    }
}

static void invent_sessions(struct world *world, struct reader *reader, clr_kind_set one, clr_kind_set other)
{
    uint64_t longest_ns = (2 + below(world, 60)) * SECOND;
    for (uint64_t from_ns = T0 + below(world, 2) * below(world, 20 * SECOND); from_ns < T0 + STEPS * STEP;) {
        uint64_t span_ns = STEP + below(world, longest_ns), until_ns = MIN(from_ns + span_ns, T0 + STEPS * STEP);
        reader->sessions[reader->session_count++] =
            (struct session){ from_ns, until_ns, below(world, 3) ? one : other };
        from_ns = until_ns + 1 + below(world, 2) * below(world, 10 * SECOND);
    }
}

static enum figure figure_of(enum clr_kind kind)
{
    if (kind == CLR_ASSEMBLY_UNLOAD)
        return FIGURE_ASSEMBLIES_UNLOADED;
    return kind == CLR_CATCH ? FIGURE_EXCEPTIONS : FIGURE_CONTENTIONS;
}

static void show(struct world *world, size_t source, struct happening *event)
{
    uint64_t before = total(&world->rig, figure_of(event->kind));
    emit_on(&world->rig, world->readers[source].trace, PID, event->tid, event->kind, event->time_ns[source]);
    event->count += total(&world->rig, figure_of(event->kind)) - before;
    event->was_shown |=
        source == BY_LTTNG || !(view_of(&world->rig, PID)->summary->coverage.enabled >> event->kind & 1);
}

/* Between two sessions of LTTng a host's time goes by the real clock, for which another user's trace stands in. */
static void pass_time(struct rig *rig, uint32_t trace, uint64_t time_ns)
{
    open_trace(rig, trace, SOURCE_LTTNG, 0, 0);
    close_trace(rig, trace, time_ns);
}

static void read_until(struct world *world, size_t source, uint64_t time_ns)
{
    struct reader *reader = &world->readers[source];
    const struct session *session = &reader->sessions[reader->current];
    if (reader->current == reader->session_count || time_ns < session->from_ns || time_ns <= reader->read_ns)
        return;
    if (!reader->trace) {
        reader->trace = ++world->last_trace;
        reader->read_ns = MAX(reader->read_ns, session->from_ns);
        if (source == BY_LTTNG)
            pass_time(&world->rig, reader->trace, reader->read_ns);
        if (source == BY_LTTNG)
            open_lttng(&world->rig, reader->trace, (unsigned)reader->current + 1, session->kinds);
        else
            open_watch(&world->rig, reader->trace, PID, session->kinds == FULL_SESSION, reader->read_ns);
    }
    time_ns = MIN(time_ns, session->until_ns);
    for (size_t i = 0; i < world->event_count; i++) {
        struct happening *event = reader->in_order[i];
        if (event->time_ns[source] >= reader->read_ns && event->time_ns[source] < time_ns &&
            session->kinds >> event->kind & 1)
            show(world, source, event);
    }
    advance(&world->rig, reader->trace, reader->read_ns = time_ns);
    bool loses_relay = source == BY_LTTNG && !below(world, 300);
    if (time_ns < session->until_ns && !loses_relay)
        return;
    close_trace(&world->rig, reader->trace, time_ns);
    reader->trace = 0;
    reader->current += time_ns == session->until_ns;
    reader->delay_ns += loses_relay * below(world, 12 * SECOND);
}

/* The relay serves its session again from the start. A watch is gone with its daemon. */
static void restart_world(struct world *world, const struct policy *policy)
{
    restart(&world->rig, policy);
    struct reader *watch = &world->readers[BY_WATCH], *lttng = &world->readers[BY_LTTNG];
    watch->read_ns += watch->trace ? below(world, 3 * SECOND) : 0;
    watch->current += watch->trace && watch->read_ns >= watch->sessions[watch->current].until_ns;
    watch->trace = lttng->trace = 0;
    lttng->read_ns = 0;
}

static bool is_marked(const struct process_view *view, const struct happening *event)
{
    const struct summary *summary = view->summary;
    uint64_t from_ns = event->time_ns[BY_WATCH], until_ns = event->time_ns[BY_LTTNG];
    struct figures then = { 0 };
    series_sum(&summary->history.seconds, from_ns - from_ns % SECOND, until_ns + 1, then.of);
    return !figures_are_whole(&then) || (then.of[FIGURE_WATCH_LOST] && event->kind != CLR_ASSEMBLY_UNLOAD) ||
           from_ns < summary->identity.first_seen_ns || (view->unwatched_ns && until_ns >= view->unwatched_ns);
}

static void try_one_world(unsigned seed, const struct policy *policy, size_t *counted)
{
    AUTO_FREE struct world *world = must_zalloc(sizeof *world);
    struct reader *watch = &world->readers[BY_WATCH], *lttng = &world->readers[BY_LTTNG];
    world->seed = seed;
    rig_start(&world->rig);
    invent_events(world);
    invent_sessions(world, watch, FULL_SESSION, CLR_KIND(CATCH) | CLR_KIND(CONTENTION));
    invent_sessions(world, lttng, FULL_SESSION, BARE_SESSION);
    watch->delay_ns = below(world, 4) ? STEP : 3 * SECOND;
    lttng->delay_ns = SECOND + below(world, 2) * below(world, 20 * SECOND);
    for (uint64_t now_ns = T0; watch->current < watch->session_count || lttng->current < lttng->session_count;
         now_ns += STEP) {
        read_until(world, BY_WATCH, now_ns - watch->delay_ns);
        read_until(world, BY_LTTNG, now_ns - lttng->delay_ns);
        if (!below(world, 500))
            restart_world(world, policy);
    }

    const struct process_view *view = view_of(&world->rig, PID);
    for (const struct happening *event = world->events; event < world->events + world->event_count; event++) {
        bool is_owed = event->kind == CLR_ASSEMBLY_UNLOAD || event->was_shown;
        if (event->count > 1 || (!event->count && is_owed && view && !is_marked(view, event)))
            fail_msg("seed %u: the event of kind %d at %.6f s counted %u times", seed, event->kind,
                     to_seconds(event->time_ns[BY_WATCH] - T0), event->count);
        *counted += event->count;
    }
    rig_clear(&world->rig);
}

TEST(nothing_counts_twice_and_nothing_is_missed_unmarked)
{
    AUTO_SIMULATION struct simulation *simulation = simulation_new("");
    AUTO_UNREF const struct policy *policy = judge_policy(simulation->judge);
    size_t counted = 0;
    const unsigned worlds = 300;
    for (unsigned seed = 1; seed <= worlds; seed++)
        try_one_world(seed, policy, &counted);
    assert_true(counted > worlds * MAX_EVENTS / 3); /* over half of them, so marking all would not pass */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lttng_takes_over_from_a_watch_without_a_gap_and_fills_in_the_start),
        cmocka_unit_test(what_a_watch_adds_is_measured_only_while_it_lasts),
        cmocka_unit_test(a_watch_that_is_far_ahead_of_lttng_spoils_no_window),
        cmocka_unit_test(a_watch_leaves_other_processes_alone),
        cmocka_unit_test(the_loss_of_a_watch_beside_lttng_is_kept_apart),
        cmocka_unit_test(a_watch_takes_over_once_lttng_has_stayed_away),
        cmocka_unit_test(an_idle_process_is_listed_with_the_id_that_its_events_would_give_it),
        cmocka_unit_test(nothing_counts_twice_and_nothing_is_missed_unmarked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
