/* The metrics of each process. Most are the figures, named after their paths. */
#include "api/metrics.h"
#include "api/process_json.h"

#define KEEP_EXITED (5 * MINUTE) /* a few scrapes, so that its last counts are seen */

struct subject {
    const struct process_view *view;
    const struct summary *summary;
    char *labels;
};

struct subjects {
    struct subject *items;
    size_t count;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares that name */
#define EACH_MEASURING(subject, subjects, aspect)                                                                      \
    for (const struct subject *subject = (subjects)->items; subject != (subjects)->items + (subjects)->count;          \
         subject++)                                                                                                    \
        if (coverage_has(&subject->summary->coverage, aspect))
/* NOLINTEND(bugprone-macro-parentheses) */

/* "jit.by_tier.tier0" is the metric jit_by_tier_total with the label tier="tier0". A gauge's name leaves the label out,
 * as in gc_heap_size_bytes. Returns that label, or NULL. */
static char *begin_figure(struct exposition *e, enum figure figure)
{
    const struct figure_info *info = &figure_table[figure];
    char stem[64], *label = NULL;
    FORMAT(stem, "%s", info->path);
    *strchr(stem, '.') = '_';
    char *part = strchr(stem, '.');
    if (part) {
        *part++ = '\0';
        label = label_list(strrchr(stem, '_') + 1, part, NULL);
        char *by = strstr(stem, "_by_");
        if (by && figure_is_gauge(figure))
            *by = '\0';
    }
    if (info->help) {
        bool is_counter = info->aggregation == AGGREGATION_SUM;
        AUTO_FREE char *name = must_format("%s%s", stem, is_counter ? "_total" : "");
        AUTO_FREE char *help = must_format("%s%s", info->help, figure_is_peak(figure) ? " Of the last minute." : "");
        exposition_begin(e, name, is_counter ? "counter" : "gauge", help);
    }
    return label;
}

static void write_figures(struct exposition *e, const struct subjects *subjects)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure_is_peak(figure) && figure_table[figure].aspect == ASPECT_HEAP_SIZES)
            continue; /* gc_heap_size_bytes suits a scrape better */
        AUTO_FREE char *part = begin_figure(e, figure);
        EACH_MEASURING(subject, subjects, figure_table[figure].aspect) {
            struct window window;
            const struct figures *figures = &subject->summary->history.totals;
            if (figure_is_peak(figure)) {
                window = view_window(subject->view, MINUTE);
                figures = &window.figures;
            }
            if (figure_is_known(subject->view, figures, figure))
                exposition_sample(e, subject->labels, part, figure_value(figures, figure));
        }
    }
}

static void write_histograms(struct exposition *e, const struct subjects *subjects)
{
    exposition_begin(e, "jit_duration_seconds", "histogram", "Wall time of each compilation.");
    EACH_MEASURING(subject, subjects, ASPECT_JIT_TIME)
        exposition_histogram(e, subject->labels, NULL, &subject->summary->distributions.jit);
    exposition_begin(e, "gc_pause_duration_seconds", "histogram",
                     "GC pauses, by the oldest generation collected, or none.");
    EACH_MEASURING(subject, subjects, ASPECT_GC_PAUSES)
        for (size_t i = 0; i < PAUSE_GENERATIONS; i++) {
            const struct histogram *pauses = distributions_pauses(&subject->summary->distributions, i);
            AUTO_FREE char *label = label_list("generation", pause_generation_name(i), NULL);
            if (i != NO_GENERATION || pauses->sum_ns) /* most processes never have one */
                exposition_histogram(e, subject->labels, label, pauses);
        }
}

static void write_causes(struct exposition *e, const struct subjects *subjects)
{
    exposition_begin(e, "jit_by_cause_total", "counter", "Compilations of generated code, by cause.");
    for (unsigned cause = 0; cause < UNBOUNDED_CAUSE_COUNT; cause++) {
        AUTO_FREE char *label = label_list("cause", cause_name(cause), NULL);
        EACH_MEASURING(subject, subjects, ASPECT_JIT)
            exposition_sample(e, subject->labels, label,
                              (double)subject->summary->distributions.causes[cause][SUM_METHODS]);
    }
}

static void write_identities(struct exposition *e, const struct subjects *subjects)
{
    exposition_begin(e, "process_info", "gauge",
                     "1 for each process, with its version, replica, runtime, profile and state.");
    EACH_MEASURING(subject, subjects, ASPECT_ALWAYS) {
        const struct identity *identity = &subject->summary->identity;
        AUTO_FREE char *about = label_list("version", identity->version, "replica", identity_instance(identity).text,
                                           "runtime_version", identity->runtime_version, "profile",
                                           profile_name(coverage_process_profile(&subject->summary->coverage)), "state",
                                           process_state_names[subject->view->state], NULL);
        exposition_sample(e, subject->labels, about, 1);
    }
    exposition_begin(e, "process_start_time_seconds", "gauge", "When the process started, in Unix time, if known.");
    EACH_MEASURING(subject, subjects, ASPECT_ALWAYS) {
        const struct identity *identity = &subject->summary->identity;
        if (identity->started_ns)
            exposition_sample(e, subject->labels, NULL, to_seconds(identity->started_ns + identity->clock_offset_ns));
    }
    exposition_begin(e, "process_complete", "gauge", "0 if events of the last minute may be missing.");
    EACH_MEASURING(subject, subjects, ASPECT_ALWAYS) {
        struct window window = view_window(subject->view, MINUTE);
        exposition_sample(e, subject->labels, NULL, view_is_complete(subject->view, &window.figures, window.to_ns));
    }
}

static void add_subject(struct subjects *subjects, const struct process_view *view)
{
    const struct identity *identity = &view->summary->identity;
    char pid[16];
    FORMAT(pid, "%u", identity->pid);
    APPEND(subjects->items, subjects->count,
           (struct subject){ view, view->summary,
                             label_list("host", identity->host, "app", identity->name, "service",
                                        identity_service(identity), "pid", pid, "process_id", identity->id, NULL) });
}

size_t write_process_metrics(struct exposition *e, const struct roster *roster, size_t limit)
{
    /* The oldest of the living come first, so that the limit does not break a series off. */
    struct subjects subjects = { 0 };
    size_t left_out = 0;
    for (int takes_exited = false; takes_exited <= true; takes_exited++)
        for (size_t i = 0; i < roster->count; i++) {
            const struct process_view *view = roster->views[i];
            if ((view->state == STATE_EXITED) != takes_exited || view->now_ns - view->end_ns > KEEP_EXITED)
                continue;
            if (subjects.count < limit)
                add_subject(&subjects, view);
            else
                left_out++;
        }
    write_identities(e, &subjects);
    write_figures(e, &subjects);
    write_causes(e, &subjects);
    write_histograms(e, &subjects);
    for (size_t i = 0; i < subjects.count; i++)
        free(subjects.items[i].labels);
    free(subjects.items);
    return left_out;
}
