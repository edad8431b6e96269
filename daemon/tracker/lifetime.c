#include "tracker/lifetime.h"

#include "common/clock.h"
#include "common/log.h"

#define KEEP_SILENT (24 * HOUR) /* for a process whose exit we could not see */

struct lifetime {
    struct table *table;
    const struct traces *traces;
    const struct quota *quota;
    struct process_context *context;
    size_t room_requests_seen;
    uint64_t evictions, refusals;
};

struct lifetime *lifetime_new(struct table *table, const struct traces *traces, const struct quota *quota,
                              struct process_context *context)
{
    struct lifetime *lifetime = must_zalloc(sizeof *lifetime);
    *lifetime = (struct lifetime){ .table = table, .traces = traces, .quota = quota, .context = context };
    return lifetime;
}

void lifetime_free(struct lifetime *lifetime)
{
    free(lifetime);
}

static void evict_oldest(struct lifetime *lifetime, const struct host *host)
{
    table_drop(lifetime->table, table_exited(lifetime->table, host));
    lifetime->evictions++;
}

/* Drops this worker's exited processes while all workers together have more processes than that. */
static void evict_down_to(struct lifetime *lifetime, size_t limit)
{
    for (const struct host *host = traces_first_host(lifetime->traces); host; host = host_next(host))
        while (quota_process_count(lifetime->quota) > limit && table_exited(lifetime->table, host))
            evict_oldest(lifetime, host);
}

bool lifetime_make_room(struct lifetime *lifetime)
{
    if (quota_is_full_of_living(lifetime->quota))
        return false;
    evict_down_to(lifetime, quota_max_processes(lifetime->quota) - 1);
    return true;
}

void lifetime_make_room_for_others(struct lifetime *lifetime)
{
    size_t requests = quota_room_requests(lifetime->quota);
    if (requests != lifetime->room_requests_seen)
        evict_down_to(lifetime, quota_max_processes(lifetime->quota));
    lifetime->room_requests_seen = requests;
}

struct tracked *lifetime_admit(struct lifetime *lifetime, const struct trace *trace, const struct process_key *key,
                               uint64_t start_ticks, uint64_t time_ns)
{
    if (!lifetime_make_room(lifetime)) {
        if (lifetime->refusals++ == 0)
            log_warning("max_processes (%zu) is reached, so pid %d and later ones are left out; raise it",
                        quota_max_processes(lifetime->quota), (int)key->pid);
        return NULL;
    }
    struct identity identity = { .pid_ns = key->pid_ns,
                                 .pid = (uint32_t)key->pid,
                                 .first_seen_ns = time_ns,
                                 .last_seen_ns = time_ns,
                                 .start_ticks = start_ticks,
                                 .clock_offset_ns = trace->clock_offset_ns };
    FORMAT(identity.host, "%s", trace->host->key.name);
    return table_add(lifetime->table, process_new(&identity, lifetime->context), trace);
}

static bool is_silent_for_too_long(const struct tracked *tracked, uint64_t now_ns)
{
    return tracked->key.host->is_live && tracked->watch.presence == PRESENCE_HIDDEN &&
           minus_or_zero(now_ns, tracked->process->identity.last_seen_ns) > KEEP_SILENT;
}

void lifetime_age(struct lifetime *lifetime, struct tracked *list, uint64_t before_ns, uint64_t now_ns)
{
    bool is_new_minute = before_ns / MINUTE != now_ns / MINUTE;
    struct tracked *tracked, *next;
    DL_FOREACH_SAFE(list, tracked, next) {
        struct process *process = tracked->process;
        table_watch_for_exit(lifetime->table, tracked);
        if (tracked->key.host->is_live && is_new_minute && history_trim(&process->tally.history, now_ns))
            process_touch(process);
        process_advance(process, MIN(now_ns, process->exit_ns ?: now_ns));

        if (process->exit_ns && process->exit_ns <= now_ns) {
            table_retire(lifetime->table, tracked);
        } else if (is_silent_for_too_long(tracked, now_ns)) {
            process_end(process, now_ns);
            table_drop(lifetime->table, tracked);
        }
    }
}

/* How long the host's oldest exited process has been kept. It is at least 1, and 0 only if there is none to drop. */
static uint64_t longest_kept_ns(const struct lifetime *lifetime, const struct host *host)
{
    const struct tracked *oldest = table_exited(lifetime->table, host);
    return host->is_live && oldest ? 1 + minus_or_zero(host->now_ns, oldest->process->exit_ns) : 0;
}

void lifetime_expire(struct lifetime *lifetime, const struct host *host)
{
    if (!host->is_live)
        return;
    while (longest_kept_ns(lifetime, host) > quota_keep_exited_ns(lifetime->quota))
        table_drop(lifetime->table, table_exited(lifetime->table, host));
    while (quota_has_too_many_exited(lifetime->quota, table_exited_count(lifetime->table))) {
        const struct host *oldest = host;
        for (const struct host *other = traces_first_host(lifetime->traces); other; other = host_next(other))
            if (longest_kept_ns(lifetime, other) > longest_kept_ns(lifetime, oldest))
                oldest = other;
        evict_oldest(lifetime, oldest);
    }
}

uint64_t lifetime_evictions(const struct lifetime *lifetime)
{
    return lifetime->evictions;
}

uint64_t lifetime_refusals(const struct lifetime *lifetime)
{
    return lifetime->refusals;
}
