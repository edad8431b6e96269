/* The totals and rolling history of one process. An event only touches the row of its second; that row is folded
 * into the rest when the second changes. The worker that owns the process keeps the tally. Other threads read a
 * history that it has shared. */
#pragma once

#include "common/clock.h"
#include "common/series.h"
#include "stats/figures.h"
#include "stats/holds.h"

#define HISTORY_BUCKET (10 * SECOND)
#define SHORTEST_WINDOW (10 * SECOND)
#define LONGEST_WINDOW HOUR
#define DEFAULT_WINDOW MINUTE

struct history {
    struct figures totals;
    struct series seconds; /* the last minute */
    struct series buckets; /* the last hour */
    struct holds holds;
};

struct tally {
    struct history history;
    struct figures row;
    uint64_t row_ns; /* where the row's second starts */
    bool row_is_used;
};

struct window {
    struct figures figures;
    uint64_t from_ns, to_ns;
};

void tally_init(struct tally *tally);
void tally_fold(struct tally *tally);

/* The counters to add to for an event at this time. */
static inline uint64_t *tally_row(struct tally *tally, uint64_t time_ns)
{
    if (time_ns - tally->row_ns >= SECOND) {
        tally_fold(tally);
        tally->row_ns = time_ns - time_ns % SECOND;
    }
    tally->row_is_used = true;
    return tally->row.of;
}

/* For figures that no event moves, and that may belong to an earlier second than the latest event. */
void history_add(struct history *history, uint64_t time_ns, const struct figures *row);

struct history history_share(const struct history *history);
void history_clear(struct history *history);
bool history_trim(struct history *history, uint64_t now_ns);

/* Ends now, and starts at the first bucket edge within `span_ns` of that, or where the process was first seen. A gauge
 * has its latest reading, however old. */
struct window history_window(const struct history *history, uint64_t first_seen_ns, uint64_t now_ns, uint64_t span_ns);

/* Gives each gauge without a reading its latest one, which still holds in figures that end about now. */
void history_carry_gauges(const struct history *history, struct figures *figures);

/* Gives each sampled gauge the reading that held at `to_ns`, since an idle process is sampled only once a minute. */
void history_carry_samples(const struct history *history, uint64_t to_ns, struct figures *figures);

/* The aggregate of the ten-second buckets that start in [from, to). A gauge has only a reading taken within them. */
struct figures history_between(const struct history *history, uint64_t from_ns, uint64_t to_ns);
