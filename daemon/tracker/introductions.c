#include "tracker/introductions.h"

#include "tracker/attribution.h"
#include "tracker/sources.h"

struct introduction {
    struct local_process process;
    uint64_t time_ns;
    struct introduction *prev, *next;
};

void introductions_init(struct introductions *introductions, size_t limit)
{
    *introductions = (struct introductions){ .new = INBOX_EMPTY, .limit = limit };
}

void introductions_add(struct introductions *introductions, const struct local_process *process, uint64_t time_ns)
{
    struct introduction *introduction = must_zalloc(sizeof *introduction);
    *introduction = (struct introduction){ .process = *process, .time_ns = time_ns };
    if (!inbox_put(&introductions->new, introduction, introductions->limit))
        free(introduction);
}

static struct introduction *take(struct introductions *introductions, struct introduction *introduction)
{
    DL_DELETE(introductions->waiting, introduction);
    introductions->count--;
    return introduction;
}

static void collect_new(struct introductions *introductions)
{
    for (struct introduction *introduction; (introduction = inbox_take(&introductions->new));) {
        DL_APPEND(introductions->waiting, introduction);
        if (++introductions->count > introductions->limit)
            free(take(introductions, introductions->waiting));
    }
}

void introductions_clear(struct introductions *introductions)
{
    collect_new(introductions);
    struct introduction *introduction, *next;
    DL_FOREACH_SAFE(introductions->waiting, introduction, next)
        free(introduction);
}

static void admit(const struct introduction *introduction, struct table *table, struct lifetime *lifetime,
                  const struct trace *trace)
{
    const struct local_process *process = &introduction->process;
    struct process_key key = { trace->host, process->pid_ns, process->pid };
    struct tracked *tracked = table_find(table, &key);
    if (tracked && !is_successor(tracked, process->start_ticks, introduction->time_ns)) {
        if (!tracked_is_from_lttng(tracked))
            sources_join_lttng(table, tracked, trace, introduction->time_ns);
        return;
    }
    if (tracked && tracked->process->identity.first_seen_ns > process->started_ns)
        return; /* the introduced process is the earlier of the two, and so has gone */
    if (tracked)
        table_supersede(table, tracked, introduction->time_ns, false);
    if (!(tracked = lifetime_admit(lifetime, trace, &key, process->start_ticks, introduction->time_ns)))
        return;
    struct clr_origin origin = clr_origin_of(&process->origin);
    identity_take_origin(&tracked->process->identity, &origin, true);
    if (tracked->watch.presence == PRESENCE_ABSENT) /* it has gone without a word */
        table_drop(table, tracked);
}

void introductions_admit(struct introductions *introductions, struct table *table, struct lifetime *lifetime,
                         const struct trace *trace)
{
    if (!trace->host->is_local || !trace->has_pid_namespaces) /* its events would have another key */
        return;
    collect_new(introductions);
    struct introduction *introduction, *next;
    DL_FOREACH_SAFE(introductions->waiting, introduction, next)
        if (introduction->process.uid == trace->uid && introduction->time_ns <= trace->now_ns) {
            admit(introduction, table, lifetime, trace);
            free(take(introductions, introduction));
        }
}
