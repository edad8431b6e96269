#include "analysis/comparison.h"

#include "common/clock.h"
#include "common/text.h"

#define STANDARD_ERRORS 3
#define CAUSE_NOISE 100 /* methods */
#define CAUSE_FACTOR 10
#define CAUSES_NAME "causes"

const char *const phase_names[] = { "startup", "steady", "life" };
const char *const outcome_names[] = { "same", "better", "unknown", "worse", "not_judged" };
const char *const doubt_names[] = {
    [DOUBT_NONE] = "",
    [DOUBT_EVENTS_MISSING] = "events_missing",
    [DOUBT_STILL_STARTING] = "still_starting",
    [DOUBT_MAY_HAVE_DIED] = "may_have_died",
    [DOUBT_START_NOT_COUNTED] = "start_not_counted",
    [DOUBT_NO_START] = "no_start",
    [DOUBT_NEVER_STEADY] = "never_steady",
    [DOUBT_NOT_MEASURED] = "not_measured",
    [DOUBT_PARTLY_MEASURED] = "partly_measured",
};

/* Start-up counts only first compilations, since how many are compiled again depends on timing. */
static const struct measure measures[] = {
    { PHASE_STARTUP, FIGURE_CLASS_FIRST, 100 }, { PHASE_STARTUP, FIGURE_JIT_TIME, 0.25 },
    { PHASE_STEADY, FIGURE_JIT_METHODS, 5 },    { PHASE_STEADY, FIGURE_UNBOUNDED, 1 },
    { PHASE_STEADY, FIGURE_JIT_TIME, 0.005 },   { PHASE_STEADY, FIGURE_ASSEMBLIES_LOADED, 0.1 },
    { PHASE_STEADY, FIGURE_EXCEPTIONS, 1 },     { PHASE_STEADY, FIGURE_ALLOCATED, 100e3 },
    { PHASE_STEADY, FIGURE_COLLECTIONS, 0.1 },  { PHASE_STEADY, FIGURE_GEN2, 0.02 },
    { PHASE_STEADY, FIGURE_PAUSE_TIME, 0.002 }, { PHASE_STEADY, FIGURE_PAUSE_MAX, 0.05 },
    { PHASE_LIFE, FIGURE_UNBOUNDED, 100 },      { PHASE_LIFE, FIGURE_ASSEMBLIES_LOADED, 10 },
    { PHASE_LIFE, FIGURE_EXCEPTIONS, 20 },      { PHASE_LIFE, FIGURE_ALLOCATED, 5e6 },
    { PHASE_LIFE, FIGURE_COLLECTIONS, 5 },      { PHASE_LIFE, FIGURE_GEN2, 2 },
    { PHASE_LIFE, FIGURE_PAUSE_TIME, 0.1 },     { PHASE_LIFE, FIGURE_PAUSE_MAX, 0.05 },
};
_Static_assert(COUNT_OF(measures) <= MAX_MEASURES, "a comparison has room for every measure");

struct figure_name measure_name(const struct measure *measure)
{
    struct figure_name name;
    FORMAT(name.text, "%s.%s", phase_names[measure->phase], figure_table[measure->figure].path);
    return name;
}

bool measure_is_rate(const struct measure *measure)
{
    return measure->phase == PHASE_STEADY && !figure_is_peak(measure->figure);
}

bool change_of(const struct estimate sides[SIDES], double *ret)
{
    if (sides[SIDE_A].doubt || sides[SIDE_B].doubt || sides[SIDE_A].value <= 0)
        return false;
    *ret = sides[SIDE_B].value / sides[SIDE_A].value - 1;
    return true;
}

static bool is_listed(const char *list, const char *name)
{
    AUTO_FREE char *copy = must_strdup(list);
    for (char *rest = copy, *word; (word = strsep(&rest, ","));)
        if (text_equal(name, word) || (text_starts_with(name, word) && name[strlen(word)] == '.'))
            return true;
    return false;
}

bool comparison_check_names(const char *list, struct error *error)
{
    AUTO_FREE char *copy = must_strdup(list);
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        bool fits = text_equal(word, CAUSES_NAME);
        for (size_t i = 0; i < COUNT_OF(measures); i++)
            fits |= is_listed(word, measure_name(&measures[i]).text);
        if (!fits)
            return fail(error, "\"%s\" is not startup, steady, life, causes, or a name such as steady.gc.collections",
                        word);
    }
    return true;
}

/* A job may or may not reach steady time, by chance. One that ends early is no match for a long life, though. */
static bool are_jobs(const struct phases sides[SIDES])
{
    size_t never_steady = 0;
    uint64_t life_ns[SIDES];
    for (size_t i = 0; i < SIDES; i++) {
        const struct phases *side = &sides[i];
        if (side->ended_cleanly < side->processes || side->of[PHASE_LIFE].processes < side->processes)
            return false;
        never_steady += !side->of[PHASE_STEADY].processes;
        life_ns[i] = side->of[PHASE_LIFE].span_ns / side->processes;
    }
    bool are_alike = MAX(life_ns[SIDE_A], life_ns[SIDE_B]) / 2 < MIN(life_ns[SIDE_A], life_ns[SIDE_B]);
    return never_steady == SIDES || (never_steady && are_alike);
}

static enum doubt doubt_of_figure(const struct measure *measure, const struct phase_sums *own,
                                  const struct phase_sums *other)
{
    size_t measured = own->measured_in[measure->figure];
    if (!own->processes)
        return measure->phase == PHASE_STEADY ? DOUBT_NEVER_STEADY : DOUBT_NO_START;
    if (measured < own->processes)
        return measured ? DOUBT_PARTLY_MEASURED : DOUBT_NOT_MEASURED;
    if (own->lacks_events)
        return DOUBT_EVENTS_MISSING;
    if (own->is_unfinished)
        return DOUBT_STILL_STARTING;
    /* Where both are silent, the program is taken to be idle. */
    return own->may_have_died && !other->may_have_died ? DOUBT_MAY_HAVE_DIED : DOUBT_NONE;
}

static struct estimate estimate_figure(const struct measure *measure, const struct phase_sums *own,
                                       const struct phase_sums *other)
{
    struct estimate estimate = { .doubt = doubt_of_figure(measure, own, other) };
    if (!estimate_has_value(&estimate))
        return estimate;
    estimate.value = figure_value(&own->figures, measure->figure);
    if (!figure_is_peak(measure->figure))
        estimate.value /= measure_is_rate(measure) ? to_seconds(own->span_ns) : (double)own->processes;
    return estimate;
}

/* A count of n events varies by the root of n, and so a rate from a short time is uncertain. */
static bool is_noise(const struct compared_figure *compared, const struct phases sides[SIDES])
{
    const struct measure *measure = compared->measure;
    double difference = compared->sides[SIDE_B].value - compared->sides[SIDE_A].value, variance = 0;
    if (measure_is_rate(measure) && figure_table[measure->figure].unit == UNIT_COUNT)
        for (size_t side = 0; side < SIDES; side++)
            variance += compared->sides[side].value / to_seconds(sides[side].of[PHASE_STEADY].span_ns);
    return difference * difference <=
           MAX(measure->noise * measure->noise, STANDARD_ERRORS * STANDARD_ERRORS * variance);
}

/* A lower bound in B that is already too high proves that B is worse. No other doubtful value proves anything. */
static enum outcome outcome_of(const struct estimate sides[SIDES], bool has_grown, bool has_shrunk)
{
    if (has_grown && !sides[SIDE_A].doubt)
        return OUTCOME_WORSE;
    if (sides[SIDE_A].doubt || sides[SIDE_B].doubt)
        return OUTCOME_UNKNOWN;
    return has_shrunk ? OUTCOME_BETTER : OUTCOME_SAME;
}

/* Both sides were recorded without it, so nobody expects a verdict unless they ask for one. */
static bool is_left_out_of_both(const struct estimate sides[SIDES])
{
    enum doubt doubt = sides[SIDE_A].doubt;
    return doubt == sides[SIDE_B].doubt && (doubt == DOUBT_NOT_MEASURED || doubt == DOUBT_NO_START);
}

static enum outcome judge_figure(const struct compared_figure *compared, const struct phases sides[SIDES],
                                 const struct criteria *criteria)
{
    const struct estimate *a = &compared->sides[SIDE_A], *b = &compared->sides[SIDE_B];
    bool is_time = figure_table[compared->measure->figure].unit == UNIT_TIME;
    double threshold = is_time ? criteria->time_threshold : criteria->threshold;
    struct figure_name name = measure_name(compared->measure);
    if (threshold < 0 ||
        (criteria->only ? !is_listed(criteria->only, name.text) : is_left_out_of_both(compared->sides)))
        return OUTCOME_NOT_JUDGED;
    if (!estimate_has_value(a) || !estimate_has_value(b))
        return OUTCOME_UNKNOWN;
    bool differs = !is_noise(compared, sides);
    return outcome_of(compared->sides, differs && b->value > a->value * (1 + threshold),
                      differs && a->value > b->value * (1 + threshold));
}

static void add_figure(struct comparison *comparison, const struct measure *measure, const struct phases sides[SIDES],
                       const struct criteria *criteria)
{
    const struct phase_sums *a = &sides[SIDE_A].of[measure->phase], *b = &sides[SIDE_B].of[measure->phase];
    struct compared_figure *compared = &comparison->figures[comparison->figure_count++];
    *compared = (struct compared_figure){ .measure = measure,
                                          .sides = { estimate_figure(measure, a, b), estimate_figure(measure, b, a) } };
    compared->outcome = judge_figure(compared, sides, criteria);
}

static struct estimate estimate_cause(enum cause cause, const struct phases *own, const struct phases *other)
{
    if (own->with_causes < own->processes)
        return (struct estimate){ .doubt = own->with_causes ? DOUBT_PARTLY_MEASURED : DOUBT_NOT_MEASURED };
    struct estimate estimate = { .value = (double)own->causes[cause].methods / (double)own->processes };
    if (own->complete < own->processes)
        estimate.doubt = DOUBT_EVENTS_MISSING;
    else if (own->seen_from_start < own->processes && other->seen_from_start)
        estimate.doubt = DOUBT_START_NOT_COUNTED;
    else if (!own->of[PHASE_STEADY].processes && own->ended_cleanly < own->processes)
        estimate.doubt = DOUBT_STILL_STARTING;
    else if (own->of[PHASE_STEADY].may_have_died && !other->of[PHASE_STEADY].may_have_died)
        estimate.doubt = DOUBT_MAY_HAVE_DIED;
    return estimate;
}

/* In number and in rate, since one side may have been watched for far longer. */
static bool far_outweighs(const struct compared_cause *compared, const struct phases sides[SIDES], size_t side)
{
    const struct phases *own = &sides[side], *other = &sides[!side];
    if (compared->cause == CAUSE_GENERATED_ASSEMBLY && compared->sides[side].doubt == DOUBT_STILL_STARTING)
        return false; /* a very slow start loads its libraries so late that they pass for generated ones */
    double methods = (double)own->causes[compared->cause].methods,
           other_methods = (double)other->causes[compared->cause].methods;
    return compared->sides[side].value >= MAX(CAUSE_NOISE, CAUSE_FACTOR * compared->sides[!side].value) &&
           methods * (double)other->watched_ns >= CAUSE_FACTOR * other_methods * (double)own->watched_ns;
}

static void add_to_outcome(struct comparison *comparison, enum outcome outcome)
{
    if (outcome != OUTCOME_NOT_JUDGED)
        comparison->outcome = comparison->outcome == OUTCOME_NOT_JUDGED ? outcome : MAX(comparison->outcome, outcome);
}

/* A cause that neither side shows is not listed, but it is judged: it may be among what is missing. */
static void add_cause(struct comparison *comparison, enum cause cause, const struct phases sides[SIDES],
                      const struct criteria *criteria)
{
    const struct phases *a = &sides[SIDE_A], *b = &sides[SIDE_B];
    struct compared_cause compared = { .cause = cause,
                                       .sides = { estimate_cause(cause, a, b), estimate_cause(cause, b, a) },
                                       .outcome = OUTCOME_NOT_JUDGED };
    compared.family = (compared.sides[SIDE_A].value > compared.sides[SIDE_B].value ? a : b)->causes[cause].family;
    if (criteria->only ? is_listed(criteria->only, CAUSES_NAME) : !is_left_out_of_both(compared.sides))
        compared.outcome = outcome_of(compared.sides, far_outweighs(&compared, sides, SIDE_B),
                                      far_outweighs(&compared, sides, SIDE_A));
    add_to_outcome(comparison, compared.outcome);
    for (size_t side = 0; side < SIDES; side++)
        comparison->cause_doubts[side] = compared.sides[side].doubt;
    if (a->causes[cause].methods || b->causes[cause].methods)
        comparison->causes[comparison->cause_count++] = compared;
}

struct comparison comparison_of(const struct phases sides[SIDES], const struct criteria *criteria)
{
    struct comparison comparison = { .is_of_jobs = are_jobs(sides), .outcome = OUTCOME_NOT_JUDGED };
    for (const struct measure *measure = measures; measure < measures + COUNT_OF(measures); measure++)
        if (measure->phase != (comparison.is_of_jobs ? PHASE_STEADY : PHASE_LIFE))
            add_figure(&comparison, measure, sides, criteria);
    for (size_t i = 0; i < comparison.figure_count; i++)
        add_to_outcome(&comparison, comparison.figures[i].outcome);
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        add_cause(&comparison, cause, sides, criteria);
    if (comparison.outcome == OUTCOME_NOT_JUDGED) /* a gate that looks at nothing must not pass */
        comparison.outcome = OUTCOME_UNKNOWN;
    return comparison;
}
