#include "proc/proc_counters.h"

#include "proc/proc_threads.h"

#include <assert.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/syscall.h>

struct counter {
    int fd;
    size_t event;
    struct counter_reading last;
};

struct proc_counters {
    struct counter *items; /* owned */
    size_t count;
    uint64_t sums[MAX_COUNTER_EVENTS];
};

static int open_counter(uint32_t tid, const struct counter_event *event)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = event->type,
        .config = event->config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = true,
        .inherit_thread = true, /* and not child processes */
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, (pid_t)tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static bool means_absent(int error)
{
    return error == -ENOENT || error == -EOPNOTSUPP || error == -ENODEV || error == -EINVAL || error == -ENOSYS;
}

static int open_all(struct proc_counters *counters, const uint32_t *tids, size_t tid_count,
                    const struct counter_event *events, size_t event_count)
{
    for (size_t event = 0; event < event_count; event++)
        for (size_t i = 0; i < tid_count; i++) {
            int fd = open_counter(tids[i], &events[event]);
            if (i == 0 && means_absent(fd))
                break;
            if (fd < 0)
                return fd == -ESRCH ? -EAGAIN : fd;
            APPEND(counters->items, counters->count, (struct counter){ .fd = fd, .event = event });
        }
    return counters->count ? 0 : -ENOENT;
}

/* Of a thread that has started during the opening, we cannot tell which counters it has inherited. */
static bool still_has_threads(uint32_t pid, const uint32_t *tids, size_t count)
{
    size_t count_now;
    AUTO_FREE uint32_t *now = proc_threads_list(pid, &count_now);
    return now && count_now == count && memcmp(now, tids, count * sizeof *tids) == 0;
}

int proc_counters_open(uint32_t pid, const struct counter_event *events, size_t event_count, size_t max_descriptors,
                       struct proc_counters **ret)
{
    assert(event_count <= MAX_COUNTER_EVENTS);
    size_t tid_count;
    AUTO_FREE uint32_t *tids = proc_threads_list(pid, &tid_count);
    if (!tids)
        return -EAGAIN;
    if (tid_count * event_count > max_descriptors)
        return -EMFILE;
    struct proc_counters *counters = must_zalloc(sizeof *counters);
    int r = open_all(counters, tids, tid_count, events, event_count);
    if (r == 0 && !still_has_threads(pid, tids, tid_count))
        r = -EAGAIN;
    if (r < 0)
        proc_counters_free(counters);
    else
        *ret = counters;
    return r;
}

void proc_counters_free(struct proc_counters *counters)
{
    if (!counters)
        return;
    for (size_t i = 0; i < counters->count; i++)
        close(counters->items[i].fd);
    free(counters->items);
    free(counters);
}

size_t proc_counters_descriptors(const struct proc_counters *counters)
{
    return counters ? counters->count : 0;
}

uint64_t counter_scaled_gain(const struct counter_reading *before, const struct counter_reading *now)
{
    uint64_t gain = minus_or_zero(now->value, before->value);
    uint64_t enabled_ns = minus_or_zero(now->enabled_ns, before->enabled_ns);
    uint64_t running_ns = minus_or_zero(now->running_ns, before->running_ns);
    if (!running_ns || running_ns >= enabled_ns)
        return gain;
    return (uint64_t)((double)gain * (double)enabled_ns / (double)running_ns);
}

bool proc_counters_read(struct proc_counters *counters, size_t event, uint64_t *ret)
{
    bool is_open = false, is_wanted = false, has_run = false;
    for (size_t i = 0; i < counters->count; i++) {
        struct counter *counter = &counters->items[i];
        struct counter_reading now;
        if (counter->event != event || read(counter->fd, &now, sizeof now) != sizeof now)
            continue;
        is_open = true;
        is_wanted |= now.enabled_ns > 0;
        has_run |= now.running_ns > 0;
        if (now.running_ns <= counter->last.running_ns) /* the time without a turn is scaled with the next turn */
            continue;
        counters->sums[event] += counter_scaled_gain(&counter->last, &now);
        counter->last = now;
    }
    *ret = counters->sums[event];
    return is_open && (has_run || !is_wanted);
}
