/* Nesting, for random work and filters. */
#include "analysis/timeline.h"
#include "simulation.h"
#include "unit.h"

#define THREADS 3
#define MAX_DEPTH 6

struct author {
    struct simulation *simulation;
    uint64_t seed;
    uint32_t tid;
    unsigned kinds;        /* the filter's */
    unsigned loss_percent; /* of events */
    uint64_t visible_count, visible_outermost_ns;
};

static uint64_t emit(struct author *a, struct clr_event event)
{
    a->simulation->now_ns += 1 + random_below(&a->seed, 1000);
    event.tid = a->tid;
    if (random_below(&a->seed, 100) >= a->loss_percent)
        simulate_event(a->simulation, event);
    return a->simulation->now_ns;
}

static void pair_for(enum step_kind kind, uint64_t id, struct clr_event *start, struct clr_event *end)
{
    struct raw_text text = raw_text_of("x"); /* so that binds of one name nest */
    struct clr_method_name name = { text, text, text };
    if (kind == STEP_JIT) {
        *start = (struct clr_event){ .kind = CLR_JIT_START, .jit_start = { id, 1, name } };
        *end = (struct clr_event){
            .kind = CLR_METHOD_LOAD,
            .method = { .id = id, .module_id = 1, .address = id, .size = 1, .flags = METHOD_JITTED, .name = name }
        };
    } else if (kind == STEP_BIND) {
        *start = *end = (struct clr_event){ .kind = CLR_BIND_START, .bind = { text, text, text, true, false } };
        end->kind = CLR_BIND_STOP;
    } else if (kind == STEP_TYPE) {
        *start = *end = (struct clr_event){ .kind = CLR_TYPE_LOAD_START, .type = { id, id, 1, text } };
        end->kind = CLR_TYPE_LOAD_STOP;
    } else {
        *start = *end = (struct clr_event){ .kind = CLR_R2R_START, .r2r = { id, kind == STEP_R2R_FOUND, name } };
        end->kind = CLR_R2R_LOOKUP;
    }
}

static void write_work(struct author *a, unsigned depth, bool is_inside_visible)
{
    static const enum step_kind kinds[] = { STEP_JIT, STEP_R2R_FOUND, STEP_R2R_NOT_FOUND, STEP_BIND, STEP_TYPE };
    enum step_kind kind = kinds[random_below(&a->seed, COUNT_OF(kinds))];
    bool is_visible = a->kinds >> kind & 1;
    struct clr_event start, end;
    pair_for(kind, ++a->simulation->serial, &start, &end);
    uint64_t start_ns = emit(a, start);
    for (uint64_t children = depth < MAX_DEPTH ? random_below(&a->seed, 3) : 0; children; children--)
        write_work(a, depth + 1, is_inside_visible || is_visible);
    uint64_t end_ns = emit(a, end);
    a->visible_count += is_visible;
    a->visible_outermost_ns += is_visible && !is_inside_visible ? end_ns - start_ns : 0;
}

static void check_nesting(const struct steps *steps)
{
    uint64_t exclusive_ns = 0, outermost_ns = 0;
    AUTO_FREE const struct step **path = must_zalloc((steps->count + 1) * sizeof *path);
    for (const struct step *step = steps->items; step < steps->items + steps->count; step++) {
        assert_true(step->exclusive_ns <= step->inclusive_ns);
        assert_true(step->depth <= (step == steps->items ? 0 : step[-1].depth + 1));
        exclusive_ns += step->exclusive_ns;
        outermost_ns += step->depth ? 0 : step->inclusive_ns;
        path[step->depth] = step;
        if (!step->depth)
            continue;
        const struct step *parent = path[step->depth - 1];
        assert_int_equal(parent->entry->tid, step->entry->tid);
        assert_true(parent->entry->start_ns <= step->entry->start_ns);
        assert_true(step->entry->start_ns + step->inclusive_ns <= parent->entry->start_ns + parent->inclusive_ns);
    }
    assert_int_equal(exclusive_ns, outermost_ns);
    assert_int_equal(steps->outermost_ns, outermost_ns);
}

static void check_random_work(uint64_t seed, unsigned loss_percent)
{
    AUTO_SIMULATION struct simulation *s = simulation_new("");
    struct author a = { s, seed, 0, (unsigned)random_below(&seed, 1U << STEP_KINDS), loss_percent, 0, 0 };
    for (a.tid = 1; a.tid <= THREADS; a.tid++) {
        s->now_ns = s->start_ns; /* the threads run side by side */
        for (int i = 0; i < 10; i++)
            write_work(&a, 0, false);
    }

    CLEANUP(journals_copy_clear) struct journals_copy journals = journals_copy(&s->process->journals);
    struct timeline_filter filter = { a.kinds, 0, 0, UINT64_MAX, NULL, 0 };
    CLEANUP(steps_free) struct steps all = timeline_build(&journals, &filter);
    check_nesting(&all);
    if (!loss_percent) {
        assert_int_equal(all.count, a.visible_count);
        assert_int_equal(all.outermost_ns, a.visible_outermost_ns);
    }

    filter.tid = (uint32_t)random_below(&seed, THREADS + 1);
    filter.from_ns = s->start_ns + random_below(&seed, s->now_ns - s->start_ns);
    filter.to_ns = filter.from_ns + random_below(&seed, s->now_ns - s->start_ns);
    CLEANUP(steps_free) struct steps part = timeline_build(&journals, &filter);
    check_nesting(&part);
}

TEST(exclusive_times_add_up_to_the_outermost_inclusive_time)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        check_random_work(seed, 0);
}

TEST(they_still_do_when_events_are_lost)
{
    for (uint64_t seed = 0; seed < 300; seed++)
        check_random_work(seed, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(exclusive_times_add_up_to_the_outermost_inclusive_time),
        cmocka_unit_test(they_still_do_when_events_are_lost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
