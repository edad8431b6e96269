#include "capture/thread_time.h"

#include "common/clock.h"

#define ASLEEP_SHARE_OF_A_WAIT 0.05 /* code that computes is found asleep too, on a page fault or in the compiler */
#define MARGIN_OF_COUNTING 0.1      /* samples are not spread quite evenly over time */
#define FULL_EFFORT (500 * MICROSECOND)
#define COMPILING_FOR_SESSION (250 * MILLISECOND) /* the start of a first session was seen to cause 30 to 150 */
#define LEAST_EFFORT 0.01
#define PARTS 65536 /* of a sample, so that a whole number can hold a sum of shares */

enum { EVENT_SAMPLE = 0, EVENT_RESUMED = 3, EVENT_SUSPENSION = 9 };
enum { SUSPENDED_BY_SAMPLER = 0 };

/* What the threads' clocks have said of some samples. */
struct tally_of_activity {
    double all, asleep, busy;
    double effort; /* summed over them; see add_effort() */
};

/* A thread's sample, until its next one. */
struct latest_sample {
    const struct sample *sample;
    uint64_t clock_ns, cpu_before_ns;
};

static uint64_t key_of(const struct sample *sample, size_t depth)
{
    return XXH3_64bits_withSeed(sample->addresses, MIN(depth, sample->depth) * sizeof *sample->addresses, depth) ?: 1;
}

static struct tally_of_activity *tally_of(struct thread_time *time, const struct sample *sample, size_t depth)
{
    uint64_t *position = id_map_add(&time->positions, key_of(sample, depth), SIZE_MAX);
    if (!*position) {
        APPEND(time->tallies, time->tally_count, (struct tally_of_activity){ 0 });
        *position = time->tally_count;
    }
    return &time->tallies[*position - 1];
}

static void count_activity(struct tally_of_activity *tally, enum activity activity)
{
    tally->all++;
    tally->asleep += activity == ACTIVITY_ASLEEP;
    tally->busy += activity == ACTIVITY_BUSY;
}

/* On a busy host a thread that spins and yields is runnable for long, and so is often sampled, but uses hardly any CPU.
 * Work shows in CPU time on both sides of a sample. Time on one side alone belongs to what came before or after. */
static void add_effort(struct thread_time *time, const struct sample *sample, uint64_t clock_ns)
{
    uint64_t *position = id_map_add(&time->latest_positions, sample->thread, SIZE_MAX);
    if (!*position) {
        APPEND(time->latest, time->latest_count, (struct latest_sample){ sample, clock_ns, 0 });
        *position = time->latest_count;
    }
    struct latest_sample *latest = &time->latest[*position - 1];
    uint64_t cpu_ns = minus_or_zero(clock_ns, latest->clock_ns);
    tally_of(time, latest->sample, MAX_STACK_DEPTH)->effort +=
        (double)MIN(MIN(latest->cpu_before_ns, cpu_ns), FULL_EFFORT) / FULL_EFFORT;
    *latest = (struct latest_sample){ sample, clock_ns, cpu_ns };
}

/* A thread that computes is asleep too by the time of its sample, since the sampler has suspended it. So what counts is
 * the moment before that. */
static void add_cpu_sample(struct thread_time *time, const struct nettrace_event *event)
{
    const struct sample *sample = samples_add_stack(time->samples, event->stack, event->thread, 1);
    if (!sample)
        return;
    struct thread_moment moment = thread_clocks_at(time->clocks, event->thread, time->round_ns);
    enum activity activity = moment.activity;
    add_effort(time, sample, moment.clock_ns);
    time->has_joined |= activity != ACTIVITY_UNKNOWN;
    count_activity(tally_of(time, sample, MAX_STACK_DEPTH), activity);
    count_activity(tally_of(time, sample, 1), activity);
}

static void add_suspension(struct thread_time *time, const struct nettrace_event *event)
{
    struct cursor payload = event->payload;
    time->suspended_since_ns = event->time_ns;
    if (cursor_u32(&payload) != SUSPENDED_BY_SAMPLER)
        return;
    time->previous_round_ns = time->round_ns ?: event->time_ns;
    time->round_ns = event->time_ns;
}

void thread_time_add(struct thread_time *time, const struct nettrace_event *event)
{
    bool is_sample = event->provider == PROVIDER_SAMPLES && event->id == EVENT_SAMPLE && event->thread;
    if (is_sample && time->clocks) {
        add_cpu_sample(time, event);
    } else if (is_sample) {
        /* On a busy host the rounds are far from regular. */
        samples_add_stack(time->samples, event->stack, 0,
                          (double)minus_or_zero(time->round_ns, time->previous_round_ns) / MICROSECOND);
    } else if (event->provider == PROVIDER_RUNTIME && event->id == EVENT_SUSPENSION) {
        add_suspension(time, event);
    } else if (event->provider == PROVIDER_RUNTIME && event->id == EVENT_RESUMED && time->suspended_since_ns) {
        time->suspended_ns += minus_or_zero(event->time_ns, time->suspended_since_ns);
        time->suspended_since_ns = 0;
    }
}

/* Sleeps that are too short for any reading still show in the sum. If a thread was blocked for 60 % of the time, and
 * one stack has 70 % of its samples, then at least 30 of those 70 were asleep. */
static double least_share_asleep(const struct thread_time *time, uint64_t thread, double share_of_samples)
{
    struct thread_usage usage = thread_clocks_usage_of(time->clocks, thread);
    double blocked = (double)minus_or_zero(usage.blocked_ns, time->suspended_ns) / (double)MAX(usage.followed_ns, 1);
    return MAX(0, share_of_samples + blocked - 1 - MARGIN_OF_COUNTING) / share_of_samples;
}

/* On a busy host a thread that has woken stays in its wait until it gets a CPU, so few of its samples are asleep. */
static bool is_of_wait(struct tally_of_activity tally)
{
    return tally.asleep > ASLEEP_SHARE_OF_A_WAIT * tally.all || tally.asleep > tally.busy + 1;
}

/* Most samples fall where a clock tells nothing, so a stack is judged by all of its samples together, and by those of
 * its innermost address. One that both waits and works, as a read of a file does, counts in part. */
static double running_share(struct thread_time *time, const struct sample *sample, double share_of_samples)
{
    struct tally_of_activity own = *tally_of(time, sample, MAX_STACK_DEPTH), shared = *tally_of(time, sample, 1);
    double effort = MAX(own.effort / own.all, LEAST_EFFORT);
    own.asleep = MAX(own.asleep, own.all * least_share_asleep(time, sample->thread, share_of_samples));
    if (!is_of_wait(own) && !is_of_wait(shared))
        return effort;
    struct tally_of_activity best = own.asleep + own.busy > 0 ? own : shared;
    double busy = best.busy / (best.busy + best.asleep);
    return effort * busy * busy; /* squared, since a pure wait is found busy now and then, at the edge of other work */
}

/* The capture's own cost is not the application's. */
static uint64_t cpu_ns_to_share(struct thread_usage usage)
{
    if (usage.role == ROLE_COMPILER)
        return usage.cpu_ns - MIN(usage.opening_cpu_ns, COMPILING_FOR_SESSION);
    return usage.role == ROLE_EVENTPIPE ? 0 : usage.cpu_ns;
}

/* It is the time of the runtime's own threads, and of work so brief that no sample has met it. */
static void add_unsampled(struct samples *samples, struct thread_usage usage, bool has_managed_frames)
{
    uint64_t address = has_managed_frames ? ADDRESS_BETWEEN_SAMPLES : 0;
    if (usage.role == ROLE_COMPILER || usage.role == ROLE_COLLECTOR)
        address = usage.role == ROLE_COMPILER ? ADDRESS_OF_COMPILER : ADDRESS_OF_COLLECTOR;
    samples_add_stack(samples, cursor_over(&address, address ? sizeof address : 0), 0,
                      (double)cpu_ns_to_share(usage) / MICROSECOND);
}

void thread_time_weigh_by_cpu(struct thread_time *time)
{
    CLEANUP(id_map_clear) struct id_map all = { 0 };
    CLEANUP(id_map_clear) struct id_map running = { 0 };
    for (const struct sample *sample = time->samples->table; sample; sample = sample->hh.next)
        *id_map_add(&all, sample->thread, SIZE_MAX) += (uint64_t)sample->weight;
    for (struct sample *sample = time->samples->table; sample; sample = sample->hh.next) {
        double share_of_samples = sample->weight / (double)*id_map_find(&all, sample->thread);
        uint64_t parts = (uint64_t)(sample->weight * running_share(time, sample, share_of_samples) * PARTS);
        sample->weight = (double)parts;
        *id_map_add(&running, sample->thread, SIZE_MAX) += parts;
    }
    for (struct sample *sample = time->samples->table; sample; sample = sample->hh.next) {
        uint64_t cpu_ns = cpu_ns_to_share(thread_clocks_usage_of(time->clocks, sample->thread));
        sample->weight *= (double)cpu_ns / MICROSECOND / (double)MAX(*id_map_find(&running, sample->thread), 1);
    }
    for (size_t i = 0; i < thread_clocks_count(time->clocks); i++) {
        struct thread_usage usage = thread_clocks_usage_at(time->clocks, i);
        const uint64_t *parts = id_map_find(&running, usage.thread);
        if (cpu_ns_to_share(usage) && !(parts && *parts))
            add_unsampled(time->samples, usage, parts);
    }
}

void thread_time_clear(struct thread_time *time)
{
    free(time->tallies);
    free(time->latest);
    id_map_clear(&time->latest_positions);
    id_map_clear(&time->positions);
}
