#include "capture/thread_clocks.h"

#include "common/clock.h"
#include "common/id_map.h"
#include "common/text.h"
#include "proc/proc.h"

#include <dirent.h>
#include <fcntl.h>

#define MAX_THREADS 65536
#define MAX_LIVELY 32 /* each holds a descriptor, which makes a reading several times cheaper */
#define MAX_SPANS (1 << 18)
#define SPANS_KEPT 4096                     /* of each thread, at least; samples arrive within a fraction of a second */
#define LIVELY_INTERVAL (500 * MICROSECOND) /* half of the shortest sleep that .NET offers */
#define LIVELY_FOR (20 * MILLISECOND)
#define ALL_INTERVAL (20 * MILLISECOND)
#define REST_PER_WORK 40 /* so each of the two sorts of reading takes at most 2.5 % of a CPU */
#define BUSY_SHARE 0.75
#define COMPILERS_REST (250 * MILLISECOND) /* with work waiting, it sleeps for 100 ms at a time */

struct reading {
    uint64_t cpu_ns, queued_ns;
    uint64_t turns; /* how often it has been given a CPU */
};

struct span {
    uint64_t start_ns, end_ns;
    enum activity activity;
    uint64_t start_cpu_ns, end_cpu_ns;
};

enum run_state { NOT_LOOKED_AT, RUNNABLE, BLOCKED };

struct thread {
    uint32_t host_id;
    uint64_t id;
    enum thread_role role;
    struct reading first, last;
    uint64_t first_ns, read_ns; /* when it was first and last read */
    uint64_t moved_ns;          /* when that reading was first seen */
    enum run_state state;       /* since then */
    int clock_file;             /* open while it is lively; else -1 */
    struct span *spans;         /* owned; in order */
    size_t span_count;
};

struct thread_clocks {
    DIR *folder; /* NULL if the process has gone */
    struct thread *threads;
    size_t count, span_count, lively_count;
    struct id_map by_host_id, by_id; /* positions, from 1 */
    uint64_t all_due_ns;
};

/* Neither of the two files takes a lock that the process could hold, so unlike others they need no thread that waits
 * for them. */
static int open_file(const struct thread_clocks *clocks, const struct thread *thread, const char *name)
{
    char path[32];
    FORMAT(path, "%u/%s", thread->host_id, name);
    return openat(dirfd(clocks->folder), path, O_RDONLY | O_CLOEXEC);
}

static bool read_text(int file, char *out, size_t size)
{
    ssize_t length = file < 0 ? 0 : pread(file, out, size - 1, 0);
    out[MAX(length, 0)] = '\0';
    return length > 0;
}

static bool read_clock(const struct thread_clocks *clocks, const struct thread *thread, struct reading *ret)
{
    char text[96], *rest;
    AUTO_CLOSE int opened = thread->clock_file < 0 ? open_file(clocks, thread, "schedstat") : -1;
    if (!read_text(MAX(opened, thread->clock_file), text, sizeof text))
        return false;
    ret->cpu_ns = strtoull(text, &rest, 10);
    ret->queued_ns = strtoull(rest, &rest, 10);
    ret->turns = strtoull(rest, NULL, 10);
    return true;
}

static bool read_status(const struct thread_clocks *clocks, const struct thread *thread, char *out, size_t size)
{
    AUTO_CLOSE int file = open_file(clocks, thread, "status");
    return read_text(file, out, size);
}

static enum thread_role role_in(const char *status)
{
    if (text_starts_with(status, "Name:\t.NET EventPipe\n"))
        return ROLE_EVENTPIPE;
    if (text_starts_with(status, "Name:\t.NET Tiered"))
        return ROLE_COMPILER;
    bool collects =
        text_starts_with(status, "Name:\t.NET BGC\n") || text_starts_with(status, "Name:\t.NET Server GC\n");
    return collects ? ROLE_COLLECTOR : ROLE_OTHER;
}

/* A new thread names itself only once it runs. */
static void look_at_state(const struct thread_clocks *clocks, struct thread *thread)
{
    char status[256];
    if (read_status(clocks, thread, status, sizeof status))
        thread->role = role_in(status);
    thread->state = strstr(status, "\nState:\tR") ? RUNNABLE : BLOCKED;
}

static void set_lively(struct thread_clocks *clocks, struct thread *thread, bool is_lively)
{
    if (!is_lively && thread->clock_file >= 0) {
        close(thread->clock_file);
        thread->clock_file = -1;
        clocks->lively_count--;
    } else if (is_lively && thread->clock_file < 0 && clocks->lively_count < MAX_LIVELY) {
        thread->clock_file = open_file(clocks, thread, "schedstat");
        clocks->lively_count += thread->clock_file >= 0;
    }
}

static void add_span(struct thread_clocks *clocks, struct thread *thread, struct span span)
{
    if (thread->span_count == 2 * (size_t)SPANS_KEPT) {
        memcpy(thread->spans, thread->spans + SPANS_KEPT, SPANS_KEPT * sizeof span);
        thread->span_count -= SPANS_KEPT;
        clocks->span_count -= SPANS_KEPT;
    }
    struct span *last = thread->span_count ? &thread->spans[thread->span_count - 1] : NULL;
    if (last && last->start_ns == span.start_ns) {
        *last = span;
    } else if (clocks->span_count < MAX_SPANS) {
        APPEND(thread->spans, thread->span_count, span);
        clocks->span_count++;
    }
}

/* The thread has run since it was last read, and perhaps for longer, since its clock lags while it runs. */
static struct span span_of_move(const struct thread *thread, uint64_t cpu_ns, uint64_t now_ns)
{
    uint64_t spent_ns = cpu_ns - thread->last.cpu_ns;
    uint64_t start_ns = thread->read_ns;
    if (thread->state != BLOCKED)
        start_ns = MAX(thread->moved_ns, MIN(start_ns, minus_or_zero(now_ns, spent_ns)));
    bool is_busy = (double)spent_ns >= BUSY_SHARE * (double)(now_ns - start_ns);
    return (struct span){ start_ns, now_ns, is_busy ? ACTIVITY_BUSY : ACTIVITY_UNKNOWN, thread->last.cpu_ns, cpu_ns };
}

static void read_thread(struct thread_clocks *clocks, struct thread *thread)
{
    struct reading reading;
    uint64_t before_ns = monotonic_ns();
    if (!read_clock(clocks, thread, &reading) || reading.cpu_ns < thread->last.cpu_ns) { /* it has ended */
        set_lively(clocks, thread, false);
        return;
    }
    if (reading.cpu_ns != thread->last.cpu_ns || reading.turns != thread->last.turns) {
        uint64_t after_ns = monotonic_ns();
        add_span(clocks, thread, span_of_move(thread, reading.cpu_ns, after_ns));
        thread->last = reading;
        thread->moved_ns = thread->read_ns = after_ns;
        thread->state = NOT_LOOKED_AT;
        set_lively(clocks, thread, thread->role == ROLE_OTHER);
        return;
    }
    thread->read_ns = before_ns;
    if (thread->state == NOT_LOOKED_AT)
        look_at_state(clocks, thread);
    if (thread->state == BLOCKED)
        add_span(clocks, thread,
                 (struct span){ thread->moved_ns, before_ns, ACTIVITY_ASLEEP, reading.cpu_ns, reading.cpu_ns });
    if (before_ns > thread->moved_ns + LIVELY_FOR)
        set_lively(clocks, thread, false);
}

static void add_thread(struct thread_clocks *clocks, uint32_t host_id)
{
    char status[4 * KIB];
    struct thread thread = { .host_id = host_id, .id = host_id, .clock_file = -1 };
    if (clocks->count == MAX_THREADS || !read_status(clocks, &thread, status, sizeof status) ||
        !read_clock(clocks, &thread, &thread.last))
        return;
    thread.first_ns = thread.read_ns = thread.moved_ns = monotonic_ns();
    if (!clocks->all_due_ns) /* all the time of a thread that starts later is new */
        thread.first = thread.last;
    thread.role = role_in(status);
    char *ids = strstr(status, "\nNSpid:\t");
    if (ids) {
        *strchrnul(ids + 1, '\n') = '\0';
        thread.id = strtoull(strrchr(ids, '\t'), NULL, 10) ?: host_id;
    }
    APPEND(clocks->threads, clocks->count, thread);
    *id_map_add(&clocks->by_host_id, host_id, SIZE_MAX) = clocks->count;
    *id_map_add(&clocks->by_id, thread.id, SIZE_MAX) = clocks->count;
}

/* When to do again what has taken this thread's CPU time since `cpu_ns`. */
static uint64_t due_after(uint64_t cpu_ns, uint64_t interval_ns)
{
    return monotonic_ns() + MAX(interval_ns, REST_PER_WORK * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns));
}

void thread_clocks_read_all(struct thread_clocks *clocks)
{
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), host_id;
    if (clocks->folder)
        rewinddir(clocks->folder);
    for (const struct dirent *entry; clocks->folder && (entry = readdir(clocks->folder));) {
        if (!text_to_number(entry->d_name, &host_id))
            continue;
        const uint64_t *position = id_map_find(&clocks->by_host_id, host_id);
        if (position)
            read_thread(clocks, &clocks->threads[*position - 1]);
        else
            add_thread(clocks, (uint32_t)host_id);
    }
    clocks->all_due_ns = due_after(cpu_ns, ALL_INTERVAL);
}

uint64_t thread_clocks_follow(struct thread_clocks *clocks)
{
    if (monotonic_ns() >= clocks->all_due_ns)
        thread_clocks_read_all(clocks);
    uint64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < clocks->count; i++)
        if (clocks->threads[i].clock_file >= 0)
            read_thread(clocks, &clocks->threads[i]);
    return clocks->lively_count ? due_after(cpu_ns, LIVELY_INTERVAL) : clocks->all_due_ns;
}

/* The last one that starts by that time, or else the first. */
static const struct span *find_span(const struct thread *thread, uint64_t time_ns)
{
    size_t low = 0;
    for (size_t high = thread->span_count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (thread->spans[middle].start_ns <= time_ns)
            low = middle;
        else
            high = middle;
    }
    return &thread->spans[low];
}

struct thread_moment thread_clocks_at(const struct thread_clocks *clocks, uint64_t thread, uint64_t time_ns)
{
    const uint64_t *position = id_map_find(&clocks->by_id, thread);
    if (!position || !clocks->threads[*position - 1].span_count)
        return (struct thread_moment){ 0 };
    const struct span *span = find_span(&clocks->threads[*position - 1], time_ns);
    if (time_ns < span->start_ns)
        return (struct thread_moment){ ACTIVITY_UNKNOWN, span->start_cpu_ns };
    if (time_ns >= span->end_ns)
        return (struct thread_moment){ ACTIVITY_UNKNOWN, span->end_cpu_ns };
    double part = (double)(time_ns - span->start_ns) / (double)(span->end_ns - span->start_ns);
    return (struct thread_moment){
        span->activity, span->start_cpu_ns + (uint64_t)(part * (double)(span->end_cpu_ns - span->start_cpu_ns))
    };
}

size_t thread_clocks_count(const struct thread_clocks *clocks)
{
    return clocks->count;
}

/* The runtime ends an idle compiler thread, so one that starts late also follows a rest. */
static uint64_t cpu_before_rest(const struct thread_clocks *clocks, const struct thread *thread)
{
    if (thread->first_ns > clocks->threads[0].first_ns + COMPILERS_REST)
        return 0;
    for (size_t i = 0; i < thread->span_count; i++) {
        const struct span *span = &thread->spans[i];
        if (span->activity == ACTIVITY_ASLEEP && span->end_ns > span->start_ns + COMPILERS_REST)
            return span->start_cpu_ns - thread->first.cpu_ns;
    }
    return thread->last.cpu_ns - thread->first.cpu_ns;
}

struct thread_usage thread_clocks_usage_at(const struct thread_clocks *clocks, size_t index)
{
    const struct thread *thread = &clocks->threads[index];
    uint64_t cpu_ns = thread->last.cpu_ns - thread->first.cpu_ns, followed_ns = thread->read_ns - thread->first_ns;
    uint64_t queued_ns = minus_or_zero(thread->last.queued_ns, thread->first.queued_ns);
    return (struct thread_usage){ thread->id,
                                  thread->role,
                                  cpu_ns,
                                  followed_ns,
                                  minus_or_zero(followed_ns, cpu_ns + queued_ns),
                                  thread->role == ROLE_COMPILER ? cpu_before_rest(clocks, thread) : 0 };
}

struct thread_usage thread_clocks_usage_of(const struct thread_clocks *clocks, uint64_t thread)
{
    const uint64_t *position = id_map_find(&clocks->by_id, thread);
    return position ? thread_clocks_usage_at(clocks, *position - 1) : (struct thread_usage){ 0 };
}

struct thread_clocks *thread_clocks_new(uint32_t host_pid)
{
    struct thread_clocks *clocks = must_zalloc(sizeof *clocks);
    clocks->folder = opendir(proc_path(host_pid, "task").text);
    thread_clocks_read_all(clocks);
    return clocks;
}

void thread_clocks_free_at(struct thread_clocks **at)
{
    struct thread_clocks *clocks = *at;
    if (!clocks)
        return;
    if (clocks->folder)
        closedir(clocks->folder);
    for (size_t i = 0; i < clocks->count; i++) {
        close_at(&clocks->threads[i].clock_file);
        free(clocks->threads[i].spans);
    }
    free(clocks->threads);
    id_map_clear(&clocks->by_host_id);
    id_map_clear(&clocks->by_id);
    free(clocks);
}
