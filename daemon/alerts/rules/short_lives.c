#include "alerts/rules/short_lives.h"

#include "alerts/rules/service_alert.h"
#include "stats/tally.h"

#define MAX_SERVICES 256
#define SPAN_STEPS (SHORT_LIVES_SPAN / HISTORY_BUCKET)

/* Times are Unix times. */
struct service {
    char *name, *application, *host; /* owned */
    uint64_t last_end_ns;
    uint64_t hot_steps; /* a bit for each ten seconds of the span, the latest lowest; replicas at one time share them */
    uint32_t life_count;
    struct service_alert alert;
};

struct short_lives {
    struct service services[MAX_SERVICES];
    size_t count;
};

struct short_lives *short_lives_new(void)
{
    return must_zalloc(sizeof(struct short_lives));
}

static void forget(struct short_lives *lives, struct service *service)
{
    free(service->name);
    free(service->application);
    free(service->host);
    *service = lives->services[--lives->count];
}

void short_lives_free(struct short_lives *lives)
{
    while (lives->count)
        forget(lives, &lives->services[lives->count - 1]);
    free(lives);
}

/* NULL if the table is full of services that are all firing. */
static struct service *service_of(struct short_lives *lives, const struct alert *alert)
{
    struct service *stalest = NULL;
    for (struct service *known = lives->services; known < lives->services + lives->count; known++) {
        if (text_equal(known->name, alert_service(alert)) && text_equal(known->host, alert->host))
            return known;
        if (!known->alert.is_firing && (!stalest || known->last_end_ns < stalest->last_end_ns))
            stalest = known;
    }
    if (lives->count == MAX_SERVICES) {
        if (!stalest)
            return NULL;
        forget(lives, stalest);
    }
    struct service *added = &lives->services[lives->count++];
    *added = (struct service){ .name = must_strdup(alert_service(alert)),
                               .application = must_strdup(alert->name),
                               .host = must_strdup(alert->host) };
    return added;
}

static uint64_t aged(uint64_t steps, uint64_t by_steps)
{
    return by_steps < SPAN_STEPS ? (steps << by_steps) & ((UINT64_C(1) << SPAN_STEPS) - 1) : 0;
}

/* Lives may be told out of order, since their workers run side by side. */
static void add_storm(struct service *service, uint64_t end_ns, uint64_t storm_ns)
{
    uint64_t latest_step = service->last_end_ns / HISTORY_BUCKET, end_step = end_ns / HISTORY_BUCKET;
    service->hot_steps = aged(service->hot_steps, minus_or_zero(end_step, latest_step));
    if (!service->hot_steps && !service->alert.is_firing)
        service->life_count = 0;
    uint64_t steps = MIN((storm_ns + HISTORY_BUCKET / 2) / HISTORY_BUCKET, SPAN_STEPS);
    service->hot_steps |= aged((UINT64_C(1) << steps) - 1, minus_or_zero(latest_step, end_step));
    service->last_end_ns = MAX(service->last_end_ns, end_ns);
    service->life_count++;
}

struct notice *short_lives_add(struct short_lives *lives, const struct rule *rule, struct alert *alert,
                               uint64_t storm_ns)
{
    struct service *service = service_of(lives, alert);
    if (!service)
        return NULL;
    add_storm(service, alert->started_unix_ns, storm_ns);
    uint64_t hot_ns = (uint64_t)__builtin_popcountll(service->hot_steps) * HISTORY_BUCKET;
    if (!service->alert.is_firing && (service->life_count < 2 || hot_ns < rule->min_age_ns + rule->for_ns))
        return NULL;

    AUTO_FREE char *summary =
        must_format("%s It is the latest of %u processes of that service that have ended young in a storm.",
                    alert->summary, service->life_count);
    alert_set_text(&alert->summary, summary);
    alert->lives = service->life_count;
    return service_alert_fire(&service->alert, shared_ref(alert));
}

struct notice *short_lives_expire(struct short_lives *lives, const struct policy *policy, uint64_t unix_ns)
{
    for (size_t i = lives->count; i-- > 0;) {
        struct service *service = &lives->services[i];
        bool is_enabled = policy_rule(policy, JIT_STORM, service->name, service->application)->is_enabled;
        uint64_t expiry_ns = service->last_end_ns + SHORT_LIVES_SPAN;
        if (is_enabled && unix_ns < expiry_ns)
            continue;
        struct notice *ending = service_alert_end(&service->alert, MIN(unix_ns, expiry_ns), is_enabled);
        forget(lives, service);
        if (ending)
            return ending;
    }
    return NULL;
}

void short_lives_resume(struct short_lives *lives, const struct alert *alert, uint64_t unix_ns)
{
    struct service *service = service_of(lives, alert);
    if (!service)
        return;
    service->last_end_ns = unix_ns;
    service->life_count = alert->lives;
    service->alert = (struct service_alert){ .is_firing = true, .subject = alert->subject };
}
