/*
 * Poses as many .NET processes, through the real lttng-ust.
 *
 * Usage: synthetic_emitter PROCESSES METHODS SHORT_LIVED SECONDS
 *
 * It starts PROCESSES that stay, and prints how many events it has fired. After a line on standard input they compile
 * METHODS between them, evenly over SECONDS, while SHORT_LIVED others come and go. It prints the count again, and
 * ends at the next line.
 *
 * Only the parent registers with the session daemon, and its children inherit the buffers. The parent must never fire
 * an event: the tracer would remember its pid, and give that to the events of every later child.
 */
#include "synthetic_events.h"

#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SECOND UINT64_C(1000000000)
#define TURNS_PER_SECOND 5
#define SHORT_LIVED_METHODS 10

struct plan {
    uint64_t processes, methods, short_lived, seconds;
};

/* Shared by all the processes. */
struct shared {
    _Atomic uint64_t events, serial, arrivals, start_ns;
};

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static void sleep_until(uint64_t time_ns)
{
    struct timespec until = { (time_t)(time_ns / SECOND), (long)(time_ns % SECOND) };
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

/* Part `index` of `total`, such that the parts add up exactly. */
static uint64_t share(uint64_t total, uint64_t index, uint64_t parts)
{
    return total * (index + 1) / parts - total * index / parts;
}

static void compile(struct shared *shared, uint64_t count)
{
    uint64_t first = atomic_fetch_add(&shared->serial, count), fired = 0;
    for (uint64_t i = 0; i < count; i++)
        fired += emit_method(first + i);
    shared->events += fired;
}

static pid_t start_child(void)
{
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

static _Noreturn void stay(const struct plan *plan, struct shared *shared, uint64_t index, int gate)
{
    shared->events += emit_start();
    shared->arrivals++;
    char nothing;
    if (read(gate, &nothing, 1) != 0)
        _exit(1);

    uint64_t turns = plan->seconds * TURNS_PER_SECOND, methods = share(plan->methods, index, plan->processes);
    for (uint64_t turn = 0; turn < turns; turn++) {
        sleep_until(shared->start_ns +
                    (turn * plan->processes + index) * (SECOND / TURNS_PER_SECOND) / plan->processes);
        compile(shared, share(methods, turn, turns));
    }
    shared->arrivals++;
    for (;;)
        pause();
}

static void come_and_go(const struct plan *plan, struct shared *shared)
{
    for (uint64_t i = 0; i < plan->short_lived; i++) {
        sleep_until(shared->start_ns + plan->seconds * SECOND / plan->short_lived * i);
        pid_t child = start_child();
        if (child == 0) {
            shared->events += emit_start();
            compile(shared, SHORT_LIVED_METHODS);
            if (i % 2) /* the others end as a crash does, without a word */
                shared->events += emit_exit();
            _exit(0);
        }
        waitpid(child, NULL, 0);
    }
}

static void report_and_wait(const struct shared *shared, uint64_t arrivals)
{
    while (shared->arrivals < arrivals)
        sleep_until(now_ns() + SECOND / 100);
    printf("%" PRIu64 "\n", (uint64_t)shared->events);
    fflush(stdout);
    for (int c = 0; c != '\n' && c != EOF;)
        c = getchar();
}

static uint64_t number(const char *text)
{
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    if (end == text || *end || value > UINT32_MAX)
        errx(2, "not a count: %s", text);
    return value;
}

int main(int argc, char **argv)
{
    if (argc != 5)
        errx(2, "usage: synthetic_emitter PROCESSES METHODS SHORT_LIVED SECONDS");
    struct plan plan = { number(argv[1]), number(argv[2]), number(argv[3]), number(argv[4]) };
    struct shared *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int gate[2];
    if (shared == MAP_FAILED || pipe(gate) < 0)
        err(1, "cannot set up");

    for (uint64_t i = 0; i < plan.processes; i++)
        if (start_child() == 0) {
            close(gate[1]);
            stay(&plan, shared, i, gate[0]);
        }
    report_and_wait(shared, plan.processes);

    shared->start_ns = now_ns();
    close(gate[1]);
    come_and_go(&plan, shared);
    report_and_wait(shared, 2 * plan.processes);
    return 0;
}
