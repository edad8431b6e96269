/* Keeps an event from counting twice when both a watch and LTTng show it. The watch's copy comes first as a rule, and
 * LTTng's may follow much later. So the watch claims the time in which its events have counted, and LTTng's events of
 * that time are left out. Those before and after it count, which joins the two sources without a gap.
 *
 * The runtime gives an event to EventPipe and then to LTTng, and each reads the clock. Near the ends of a claim the
 * time alone is therefore no guide, but the order on one thread is:
 *
 *     EventPipe       [ e1      e2      e3 ]
 *     LTTng        e0     e1      e2      e3      e4          only e0 and e4 count
 *
 * A process that has ever been watched owns one set of claims, and only its worker calls these. */
#pragma once

#include "clr/event.h"
#include "common/id_map.h"

/* The kinds that change their source together. */
enum topic { TOPIC_RUNTIME, TOPIC_EXCEPTIONS, TOPIC_CONTENTION, TOPIC_COUNT };

enum topic topic_of(enum clr_kind kind);

/* What a checkpoint keeps. The arrays are by topic. */
struct claimed {
    uint64_t from_ns[TOPIC_COUNT], until_ns[TOPIC_COUNT]; /* the watch's first and last event that counted; or 0 */
    clr_kind_set kinds[TOPIC_COUNT];                      /* that were among them */
    uint64_t lttng_counted_ns[TOPIC_COUNT];               /* LTTng's last event that counted */
    uint64_t lttng_until_ns;                              /* its last event of all; 0 if there was none */
    clr_kind_set lttng_seen;
    uint64_t watch_until_ns; /* how far the latest watch has come */
};

struct claims {
    struct claimed claimed;
    uint64_t lttng_since_ns; /* it is known to have recorded without a break since then */
    struct claim_ends {
        struct id_map firsts, lasts; /* by thread: the time of its first event, and the time and kind of its last */
        bool is_over;                /* the watch has stopped counting */
        bool is_unsure;              /* the watch may have missed events within it */
    } ends[TOPIC_COUNT];
};

/* For a process of which LTTng has shown those kinds, until that time. */
struct claims *claims_new(clr_kind_set lttng_seen, uint64_t lttng_until_ns);
struct claims *claims_restore(const struct claimed *claimed);
void claims_free(struct claims *claims); /* accepts NULL */

/* Claims an event of the watch. False if LTTng's copy of it may have counted already. */
bool claims_add(struct claims *claims, const struct clr_event *event);

/* The watch's events of that topic count no longer. */
void claims_end(struct claims *claims, enum topic topic);

void claims_note_lttng_resumed(struct claims *claims, uint64_t time_ns);

enum claim_answer {
    CLAIM_NONE,   /* the event counts */
    CLAIM_COPY,   /* it has counted before */
    CLAIM_UNSURE, /* it may have, so it is left out and counted as missed */
};

/* Takes each of LTTng's events of the process once, in their order. */
enum claim_answer claims_check(struct claims *claims, const struct clr_event *event);
