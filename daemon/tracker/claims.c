#include "tracker/claims.h"

#include "common/base.h"
#include "common/clock.h"

#define LONGEST_SKEW SECOND /* between the two copies of an event, since a thread may lose its CPU between them */
#define MAX_THREADS 4096
#define KIND_BITS 6 /* the time shares a word with the kind, and wraps after nine years */

enum topic topic_of(enum clr_kind kind)
{
    if (kind == CLR_CATCH || kind == CLR_EXCEPTION)
        return TOPIC_EXCEPTIONS;
    return kind == CLR_CONTENTION ? TOPIC_CONTENTION : TOPIC_RUNTIME;
}

struct claims *claims_new(clr_kind_set lttng_seen, uint64_t lttng_until_ns)
{
    struct claims *claims = must_zalloc(sizeof *claims);
    claims->claimed = (struct claimed){ .lttng_until_ns = lttng_until_ns, .lttng_seen = lttng_seen };
    for (enum clr_kind kind = 0; kind < CLR_KIND_COUNT; kind++)
        if (lttng_seen >> kind & 1)
            claims->claimed.lttng_counted_ns[topic_of(kind)] = lttng_until_ns;
    return claims;
}

static bool has_passed(const struct claimed *claimed, enum topic topic)
{
    return claimed->lttng_until_ns > claimed->until_ns[topic] + LONGEST_SKEW;
}

static void forget(struct claims *claims, enum topic topic)
{
    claims->claimed.from_ns[topic] = claims->claimed.until_ns[topic] = claims->claimed.kinds[topic] = 0;
    id_map_clear(&claims->ends[topic].firsts);
    id_map_clear(&claims->ends[topic].lasts);
    claims->ends[topic] = (struct claim_ends){ 0 };
}

/* A checkpoint does not keep the threads, so the ends of its claims are in doubt. */
struct claims *claims_restore(const struct claimed *claimed)
{
    struct claims *claims = must_zalloc(sizeof *claims);
    claims->claimed = *claimed;
    for (enum topic topic = 0; topic < TOPIC_COUNT; topic++)
        claims->ends[topic] = (struct claim_ends){ .is_over = true, .is_unsure = claimed->from_ns[topic] };
    return claims;
}

void claims_free(struct claims *claims)
{
    for (enum topic topic = 0; claims && topic < TOPIC_COUNT; topic++)
        forget(claims, topic);
    free(claims);
}

static uint64_t key_of(const struct clr_event *event)
{
    return (uint64_t)event->tid + 1; /* the map cannot hold 0 */
}

static uint64_t stamp_of(const struct clr_event *event)
{
    return event->time_ns << KIND_BITS | event->kind;
}

/* Negative if the stamp is later than the event. */
static int64_t age_ns(uint64_t stamp, const struct clr_event *event)
{
    return (int64_t)((event->time_ns << KIND_BITS) - (stamp >> KIND_BITS << KIND_BITS)) / (1 << KIND_BITS);
}

static void keep_recent(struct id_map *lasts, const struct clr_event *event)
{
    struct id_map recent = { 0 };
    for (const struct id_slot *slot = lasts->slots; slot != lasts->slots + lasts->capacity; slot++)
        if (slot->id && age_ns(slot->value, event) < (int64_t)LONGEST_SKEW)
            *id_map_add(&recent, slot->id, MAX_THREADS) = slot->value;
    id_map_clear(lasts);
    *lasts = recent;
}

static void note_thread(struct claim_ends *ends, const struct clr_event *event, bool is_near_start)
{
    if (ends->lasts.count == MAX_THREADS)
        keep_recent(&ends->lasts, event);
    if (ends->lasts.count > MAX_THREADS - MAX_THREADS / 4) /* still, so it would soon have to be sifted again */
        ends->is_unsure = true;
    uint64_t *last = id_map_add(&ends->lasts, key_of(event), MAX_THREADS);
    uint64_t *first = is_near_start ? id_map_add(&ends->firsts, key_of(event), MAX_THREADS) : NULL;
    if (last)
        *last = stamp_of(event);
    if (first && !*first)
        *first = event->time_ns;
}

bool claims_add(struct claims *claims, const struct clr_event *event)
{
    struct claimed *claimed = &claims->claimed;
    enum topic topic = topic_of(event->kind);
    struct claim_ends *ends = &claims->ends[topic];
    if (event->time_ns <= claimed->lttng_counted_ns[topic])
        return false;
    if (ends->is_over && has_passed(claimed, topic))
        forget(claims, topic);
    ends->is_unsure |= ends->is_over && claimed->from_ns[topic]; /* one claim now spans two, and the time between */
    ends->is_over = false;

    claimed->from_ns[topic] = MIN(claimed->from_ns[topic] ?: UINT64_MAX, event->time_ns);
    claimed->until_ns[topic] = MAX(claimed->until_ns[topic], event->time_ns);
    claimed->kinds[topic] |= UINT64_C(1) << event->kind | (event->kind == CLR_CATCH ? CLR_KIND(EXCEPTION) : 0);
    if (!ends->is_unsure)
        note_thread(ends, event, event->time_ns < claimed->from_ns[topic] + LONGEST_SKEW);
    return true;
}

void claims_note_lttng_resumed(struct claims *claims, uint64_t time_ns)
{
    claims->lttng_since_ns = MAX(claims->lttng_since_ns, time_ns);
}

void claims_end(struct claims *claims, enum topic topic)
{
    claims->ends[topic].is_over = true;
}

/* The first event that LTTng shows of a thread after the watch's last one there is its copy, if it is of the same kind.
 * That is in doubt if LTTng did not record at the time. */
static enum claim_answer compare_with_last(struct claims *claims, struct claim_ends *ends,
                                           const struct clr_event *event)
{
    const uint64_t *last = id_map_find(&ends->lasts, key_of(event));
    uint64_t stamp;
    if (!last || age_ns(*last, event) < 0 || !id_map_take(&ends->lasts, key_of(event), &stamp))
        return CLAIM_NONE;
    uint64_t skew_ns = (uint64_t)age_ns(stamp, event);
    if (stamp % (1 << KIND_BITS) != event->kind || skew_ns >= LONGEST_SKEW)
        return CLAIM_NONE;
    return event->time_ns - skew_ns < claims->lttng_since_ns ? CLAIM_UNSURE : CLAIM_COPY;
}

static enum claim_answer answer_for(struct claims *claims, enum topic topic, const struct clr_event *event)
{
    const struct claimed *claimed = &claims->claimed;
    struct claim_ends *ends = &claims->ends[topic];
    uint64_t time_ns = event->time_ns;
    if (!(claimed->kinds[topic] >> event->kind & 1) || time_ns < claimed->from_ns[topic] ||
        time_ns > claimed->until_ns[topic] + LONGEST_SKEW)
        return CLAIM_NONE;
    if (ends->is_unsure)
        return CLAIM_UNSURE;
    enum claim_answer by_thread = compare_with_last(claims, ends, event);
    if (time_ns > claimed->until_ns[topic])
        return by_thread;
    const uint64_t *first = id_map_find(&ends->firsts, key_of(event));
    bool has_begun = time_ns >= claimed->from_ns[topic] + LONGEST_SKEW || (first && *first <= time_ns);
    return has_begun ? CLAIM_COPY : CLAIM_NONE;
}

enum claim_answer claims_check(struct claims *claims, const struct clr_event *event)
{
    struct claimed *claimed = &claims->claimed;
    enum topic topic = topic_of(event->kind);
    enum claim_answer answer = answer_for(claims, topic, event);
    claimed->lttng_until_ns = MAX(claimed->lttng_until_ns, event->time_ns);
    claimed->lttng_seen |= UINT64_C(1) << event->kind;
    if (answer == CLAIM_NONE)
        claimed->lttng_counted_ns[topic] = MAX(claimed->lttng_counted_ns[topic], event->time_ns);
    return answer;
}
