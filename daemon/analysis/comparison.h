/* Sets side B against side A, and says what has become better or worse. docs/recordings.md gives the rules. The result
 * is a plain value, and any thread may call these. */
#pragma once

#include "analysis/phases.h"
#include "common/base.h"

#define MAX_MEASURES 24

enum { SIDE_A, SIDE_B, SIDES };

/* A figure in one phase. It is a rate in steady time, and otherwise an amount for each process. */
struct measure {
    enum phase phase;
    enum figure figure;
    double noise; /* a difference up to this says nothing */
};

/* Why a value is not exact. From DOUBT_NO_START on there is no value, and before that it is a lower bound. */
enum doubt {
    DOUBT_NONE,
    DOUBT_EVENTS_MISSING,
    DOUBT_STILL_STARTING,
    DOUBT_MAY_HAVE_DIED,
    DOUBT_START_NOT_COUNTED,
    DOUBT_NO_START,
    DOUBT_NEVER_STEADY,
    DOUBT_NOT_MEASURED,
    DOUBT_PARTLY_MEASURED,
    DOUBT_COUNT
};

struct estimate {
    double value; /* in the unit that the figure is shown in */
    enum doubt doubt;
};

/* The worst of the first four is the outcome of the whole. */
enum outcome { OUTCOME_SAME, OUTCOME_BETTER, OUTCOME_UNKNOWN, OUTCOME_WORSE, OUTCOME_NOT_JUDGED, OUTCOME_COUNT };

struct criteria {
    double threshold;      /* the share by which a count or a size may grow */
    double time_threshold; /* the same for times, which are not judged if this is negative */
    const char *only;      /* borrowed; names or their first words, with commas between; NULL for all */
};

struct compared_figure {
    const struct measure *measure;
    struct estimate sides[SIDES];
    enum outcome outcome;
};

/* Worse means that it came, and better that it went. The values are methods for each process. */
struct compared_cause {
    enum cause cause;
    const char *family; /* borrowed from the side that has more of it */
    struct estimate sides[SIDES];
    enum outcome outcome;
};

struct comparison {
    bool is_of_jobs; /* whole lives take the place of steady time */
    struct compared_figure figures[MAX_MEASURES];
    size_t figure_count;
    struct compared_cause causes[CAUSE_COUNT];
    size_t cause_count;
    enum doubt cause_doubts[SIDES]; /* which hold for every cause, listed or not */
    enum outcome outcome;
};

extern const char *const phase_names[PHASE_COUNT], *const doubt_names[DOUBT_COUNT], *const outcome_names[OUTCOME_COUNT];

/* Each side has at least one process. */
struct comparison comparison_of(const struct phases sides[SIDES], const struct criteria *criteria);

/* False if a word of a list for `only` fits nothing. */
bool comparison_check_names(const char *list, struct error *error);

/* Such as "steady.gc.collections". */
struct figure_name measure_name(const struct measure *measure);

bool measure_is_rate(const struct measure *measure);

static inline bool estimate_has_value(const struct estimate *estimate)
{
    return estimate->doubt < DOUBT_NO_START;
}

/* By what share B differs from A. False unless both are exact and A is above 0. */
bool change_of(const struct estimate sides[SIDES], double *ret);
