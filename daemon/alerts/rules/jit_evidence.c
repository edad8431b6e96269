#include "alerts/rules/jit_evidence.h"

#include "alerts/advice.h"
#include "alerts/rules/jit_readings.h"
#include "alerts/rules/readings.h"

#define MANY_NAMES "*"
#define LEAST_OWN_ROW 0.05 /* of the whole; smaller families share a row */

/* The families that are evidence for one reading, and the sum by which they are weighed. */
struct evidence {
    struct topk families;
    size_t weight;
    uint64_t total, by_cause[CAUSE_COUNT];
};

static void evidence_clear(struct evidence *evidence)
{
    topk_clear(&evidence->families);
}

static bool is_evidence_for(const struct rule *rule, enum cause cause)
{
    if (rule->kind == RULE_LEAK)
        return cause_is_assembly(cause) == (rule->index == ASSEMBLY_LEAK);
    if (rule->kind == RULE_ENDLESS)
        return cause_is_assembly(cause) || (unsigned)cause >= UNBOUNDED_CAUSE_COUNT;
    return cause != CAUSE_ORDINARY_METHOD;
}

static void add_row(struct evidence *evidence, const struct topk_row *like, const char *name, const uint64_t *sums)
{
    struct topk_row row = { .name = must_strdup(name), .sample = must_strdup(like->sample ?: ""), .tag = like->tag };
    topk_add_sums(row.sums, sums);
    APPEND(evidence->families.rows, evidence->families.count, row);
    evidence->total += sums[evidence->weight];
    evidence->by_cause[like->tag] += sums[evidence->weight];
}

/* Names that do not fold, such as random ones, pass through a table one by one, and end in its rest. The lightest row
 * is one of them, and stands for them. */
static void add_families(struct evidence *evidence, const struct rule *rule, const struct families *from,
                         uint64_t since_ns)
{
    CLEANUP(topk_clear) struct topk table = families_since(from, since_ns);
    for (size_t i = 0; i < table.count; i++) {
        const struct topk_row *row = &table.rows[i];
        if (!is_evidence_for(rule, row->tag))
            continue;
        add_row(evidence, row, row->name, row->sums);
        if (i + 1 == table.count && table.others[SUM_METHODS])
            add_row(evidence, row, MANY_NAMES, table.others);
    }
}

static bool involves_first_work(const struct moment *moment, const struct rule *rule, const struct reading *reading)
{
    if (rule->kind != RULE_STORM)
        return rule->kind == RULE_ENDLESS;
    struct figures minute = figures_over(moment, MINUTE);
    double unbounded_rate = figure_value(&minute, FIGURE_UNBOUNDED) / to_seconds(MINUTE);
    return !text_equal(reading->unit, JIT_TIME_UNIT) && unbounded_rate < rule->threshold &&
           first_work_is_open_ended(&minute);
}

/* That of the last minute, since start-up may have compiled far more of something else. That of the whole life if the
 * minute had none, or too little to account for a leak. */
static struct evidence gather(const struct moment *moment, const struct rule *rule, const struct reading *reading)
{
    const struct jit *jit = &moment->process->jit;
    size_t weight = text_equal(reading->unit, JIT_TIME_UNIT) ? SUM_NS : SUM_METHODS;
    struct evidence evidence = { .weight = weight };
    uint64_t since_ns = MAX(1, minus_or_zero(moment->end_ns, MINUTE));
    add_families(&evidence, rule, &jit->families, since_ns);
    if (involves_first_work(moment, rule, reading))
        add_families(&evidence, rule, &jit->first_families, since_ns);

    double leaked = rule->kind == RULE_LEAK ? reading->value * MINUTE / (double)leak_span_ns(rule, reading) : 0;
    if ((double)evidence.total > leaked / 2)
        return evidence;
    evidence_clear(&evidence);
    evidence = (struct evidence){ .weight = weight };
    add_families(&evidence, rule, &jit->families, 0);
    return evidence;
}

static double share_of(const struct evidence *evidence, uint64_t weight)
{
    return evidence->total ? (double)weight / (double)evidence->total : 0;
}

static bool deserves_own_row(const struct evidence *evidence, const struct topk_row *row)
{
    return !text_equal(row->name, MANY_NAMES) && share_of(evidence, row->sums[evidence->weight]) >= LEAST_OWN_ROW;
}

/* Small families of one cause can outweigh every large one, so they are listed as one. The families are sorted. */
static struct topk rows_of_cause(const struct evidence *evidence, enum cause cause)
{
    struct evidence rows = { .weight = evidence->weight };
    const struct topk_row *first_small = NULL;
    uint64_t small_sums[TOPK_SUMS] = { 0 };
    size_t small_count = 0;
    for (size_t i = 0; i < evidence->families.count; i++) {
        const struct topk_row *row = &evidence->families.rows[i];
        if (row->tag != cause)
            continue;
        if (deserves_own_row(evidence, row)) {
            add_row(&rows, row, row->name, row->sums);
        } else {
            first_small = first_small ?: row;
            topk_add_sums(small_sums, row->sums);
            small_count++;
        }
    }
    if (first_small)
        add_row(&rows, first_small, small_count == 1 ? first_small->name : MANY_NAMES, small_sums);
    topk_sort(&rows.families, evidence->weight);
    return rows.families;
}

/* The heaviest cause comes first, so that the first row is the one that the advice is for. */
static void add_causes(struct alert *alert, const struct evidence *evidence)
{
    bool is_listed[CAUSE_COUNT] = { 0 };
    for (size_t turn = 0; turn < CAUSE_COUNT && alert->cause_count < MAX_ALERT_CAUSES; turn++) {
        enum cause heaviest = CAUSE_COUNT;
        for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (!is_listed[cause] &&
                (heaviest == CAUSE_COUNT || evidence->by_cause[cause] > evidence->by_cause[heaviest]))
                heaviest = cause;
        is_listed[heaviest] = true;
        CLEANUP(topk_clear) struct topk rows = rows_of_cause(evidence, heaviest);
        for (const struct topk_row *row = rows.rows; row < rows.rows + rows.count; row++)
            if (alert->cause_count < MAX_ALERT_CAUSES)
                alert_add_cause(alert, heaviest, row->name, row->sample, row->sums[SUM_METHODS], row->sums[SUM_NS]);
    }
}

/* "Mostly" is said only of what is more than half. */
static char *describe_largest(const struct alert_cause *largest, const struct evidence *evidence)
{
    const char *cause = cause_name(largest->cause);
    bool has_name = !text_equal(largest->family, MANY_NAMES);
    double share = share_of(evidence, evidence->weight == SUM_NS ? largest->jit_ns : largest->methods);
    double cause_share = share_of(evidence, evidence->by_cause[largest->cause]);
    if (has_name && share > 0.5)
        return must_format(", mostly %s (%s)", largest->family, cause);
    const char *example = has_name ? largest->family : largest->sample;
    if (cause_share > 0.5)
        return must_format(", mostly of one cause (%s) under many names, such as %s", cause, example);
    return must_format(", of several causes; the largest (%s, such as %s) is %.0f %% of it", cause, example,
                       100 * cause_share);
}

char *jit_evidence_add(struct alert *alert, const struct moment *moment, const struct rule *rule,
                       const struct reading *reading)
{
    CLEANUP(evidence_clear) struct evidence evidence = gather(moment, rule, reading);
    topk_sort(&evidence.families, evidence.weight);
    add_causes(alert, &evidence);
    alert->has_rules_advice = *rule->advice;
    if (!alert->has_rules_advice) {
        enum cause likeliest = rule->index == ASSEMBLY_LEAK ? CAUSE_GENERATED_ASSEMBLY : CAUSE_OTHER_DYNAMIC;
        AUTO_FREE char *advice =
            advice_by_modules(alert->cause_count ? alert->causes[0].cause : likeliest, &moment->process->modules);
        alert_set_text(&alert->advice, advice);
    }
    return alert->cause_count ? describe_largest(alert->causes, &evidence) : NULL;
}
