#include "alerts/rules/crash_loops.h"

#include "alerts/rules/evidence.h"
#include "alerts/rules/service_alert.h"

#define MAX_SERVICES 256
#define RECENT_LIVES 16 /* these are kept in order of time, since workers report theirs side by side */

/* All times here are Unix times. A process can be noticed to have ended some time after it was last known to run. */
struct life {
    uint64_t started_ns, alive_ns, ended_ns;
    bool has_failed;
};

struct streak {
    uint32_t failures;
    struct life last;
};

struct service {
    char *name, *application, *host; /* owned */
    struct streak earlier;           /* of the lives that have left `recent` */
    struct life recent[RECENT_LIVES];
    size_t recent_count;
    uint64_t last_failure_ns;
    struct service_alert alert;
};

struct crash_loops {
    struct service *services[MAX_SERVICES]; /* owned */
    size_t count;
};

struct crash_loops *crash_loops_new(void)
{
    return must_zalloc(sizeof(struct crash_loops));
}

static void forget(struct crash_loops *loops, size_t index)
{
    struct service *service = loops->services[index];
    loops->services[index] = loops->services[--loops->count];
    free(service->name);
    free(service->application);
    free(service->host);
    free(service);
}

void crash_loops_free(struct crash_loops *loops)
{
    while (loops->count)
        forget(loops, loops->count - 1);
    free(loops);
}

static struct service *find_service(const struct crash_loops *loops, const char *name, const char *host)
{
    for (size_t i = 0; i < loops->count; i++)
        if (text_equal(loops->services[i]->name, name) && text_equal(loops->services[i]->host, host))
            return loops->services[i];
    return NULL;
}

/* Forgets the service that failed longest ago. False if all are firing. */
static bool make_room(struct crash_loops *loops)
{
    size_t stalest = SIZE_MAX;
    for (size_t i = 0; i < loops->count; i++)
        if (!loops->services[i]->alert.is_firing &&
            (stalest == SIZE_MAX || loops->services[i]->last_failure_ns < loops->services[stalest]->last_failure_ns))
            stalest = i;
    if (stalest != SIZE_MAX)
        forget(loops, stalest);
    return stalest != SIZE_MAX;
}

/* NULL if there is no room. */
static struct service *add_service(struct crash_loops *loops, const char *name, const char *application,
                                   const char *host)
{
    if (loops->count == MAX_SERVICES && !make_room(loops))
        return NULL;
    struct service *service = must_zalloc(sizeof *service);
    *service = (struct service){ .name = must_strdup(name),
                                 .application = must_strdup(application),
                                 .host = must_strdup(host) };
    loops->services[loops->count++] = service;
    return service;
}

static void extend(struct streak *streak, const struct life *life, uint64_t window_ns)
{
    if (streak->failures && life->started_ns < streak->last.alive_ns) /* it ran beside that one */
        return;
    bool is_soon = minus_or_zero(life->ended_ns, streak->last.ended_ns) <= window_ns;
    streak->failures = life->has_failed ? 1 + (is_soon ? streak->failures : 0) : 0;
    streak->last = *life;
}

/* Returns how many lives in a row have failed. */
static uint32_t add_life(struct service *service, const struct life *life, uint64_t window_ns)
{
    struct life *recent = service->recent;
    if (service->recent_count == RECENT_LIVES) {
        extend(&service->earlier, recent, window_ns);
        memmove(recent, recent + 1, --service->recent_count * sizeof *recent);
    }
    size_t at = service->recent_count++;
    for (; at > 0 && recent[at - 1].alive_ns > life->alive_ns; at--)
        recent[at] = recent[at - 1];
    recent[at] = *life;

    struct streak streak = service->earlier;
    for (size_t i = 0; i < service->recent_count; i++)
        extend(&streak, &recent[i], window_ns);
    return streak.failures;
}

struct notice *crash_loops_add(struct crash_loops *loops, const struct policy *policy, const struct process *process,
                               uint64_t alive_ns)
{
    const struct identity *identity = &process->identity;
    const struct rule *rule = policy_rule_for(policy, CRASH_LOOP, identity);
    const char *name = identity_service(identity);
    if (!rule->is_enabled || !*name || exit_kind_of(&identity->exit) == EXIT_KIND_UNKNOWN)
        return NULL;
    struct life life = { .started_ns = (identity->started_ns ?: identity->first_seen_ns) + identity->clock_offset_ns,
                         .alive_ns = alive_ns + identity->clock_offset_ns,
                         .ended_ns = process->exit_ns + identity->clock_offset_ns,
                         .has_failed = exit_is_failure(&identity->exit) };
    struct service *service = find_service(loops, name, identity->host);
    if (!service && life.has_failed)
        service = add_service(loops, name, identity->name, identity->host);
    if (!service)
        return NULL;

    uint32_t failures = add_life(service, &life, rule->window_ns);
    if (!life.has_failed)
        return NULL;
    service->last_failure_ns = MAX(service->last_failure_ns, life.ended_ns);
    if (!failures || failures < rule->threshold)
        return NULL;
    return service_alert_fire(&service->alert, alert_about_crash_loop(process, rule, failures));
}

struct notice *crash_loops_expire(struct crash_loops *loops, const struct policy *policy, uint64_t unix_ns)
{
    for (size_t i = loops->count; i-- > 0;) {
        const struct service *service = loops->services[i];
        const struct rule *rule = policy_rule(policy, CRASH_LOOP, service->name, service->application);
        uint64_t expiry_ns = service->last_failure_ns + rule->window_ns;
        if (rule->is_enabled && unix_ns < expiry_ns)
            continue;
        struct notice *ending = service_alert_end(&service->alert, MIN(unix_ns, expiry_ns), rule->is_enabled);
        forget(loops, i);
        if (ending)
            return ending;
    }
    return NULL;
}

void crash_loops_resume(struct crash_loops *loops, const struct alert *alert, uint64_t unix_ns)
{
    struct service *service = add_service(loops, alert_service(alert), alert->name, alert->host);
    if (!service)
        return;
    service->earlier = (struct streak){ .failures = alert->lives, .last.ended_ns = unix_ns };
    service->last_failure_ns = unix_ns;
    service->alert = (struct service_alert){ .is_firing = true, .subject = alert->subject };
}
