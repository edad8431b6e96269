#include "api/compare/life.h"

#include "common/base.h"
#include "common/clock.h"

static uint64_t count_at(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

static uint64_t ns_at(const json_t *object, const char *key)
{
    double ns = json_number_value(json_object_get(object, key)) * (double)SECOND;
    return ns > 0 && ns < (double)INT64_MAX ? (uint64_t)ns : 0;
}

static uint64_t time_at(const json_t *object, const char *key)
{
    uint64_t unix_ns;
    return time_parse(json_text_at(object, key), &unix_ns) ? unix_ns : 0;
}

struct identity identity_from_json(const json_t *process)
{
    struct identity identity = { .pid = (uint32_t)count_at(process, "pid"),
                                 .host_pid = (uint32_t)count_at(process, "host_pid") };
    FORMAT(identity.id, "%s", json_text_at(process, "id"));
    FORMAT(identity.name, "%s", json_text_at(process, "name"));
    FORMAT(identity.given_service, "%s", json_text_at(process, "service"));
    FORMAT(identity.version, "%s", json_text_at(process, "version"));
    return identity;
}

static struct life_row row_from_json(const json_t *json)
{
    struct life_row row = { .span_ns = ns_at(json, "seconds"),
                            .is_complete = json_is_true(json_object_get(json, "complete")) };
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        struct figure_name key = figure_flat_name(figure);
        if (figure_is_gauge(figure) || !json_is_number(json_object_get(json, key.text)))
            continue;
        row.is_measured[figure] = true;
        row.figures.of[figure] =
            figure_table[figure].unit == UNIT_TIME ? ns_at(json, key.text) : count_at(json, key.text);
    }
    return row;
}

/* NULL if no row is of that cause. The largest come first. */
static const json_t *find_cause(const json_t *rows, enum cause cause)
{
    size_t i;
    const json_t *row;
    json_array_foreach(rows, i, row)
        if (text_equal(json_text_at(row, "cause"), cause_name(cause)))
            return row;
    return NULL;
}

/* A kill leaves no event. Silence hints at one only where every allocation would have broken it. */
static uint64_t suspect_silence_ns(const json_t *process, uint64_t end_ns)
{
    bool is_unknown = text_equal(json_text_at(process, "state"), "unknown");
    bool reports_allocations = json_is_number(json_get_path(process, "totals.gc.allocated_bytes"));
    return is_unknown && reports_allocations ? minus_or_zero(end_ns, time_at(process, "last_seen")) : 0;
}

/* The API also calls it clean if a signal stops a process, but then its work may be cut short. */
static bool has_finished(const json_t *exit)
{
    return text_equal(json_text_at(exit, "kind"), "clean") && !*json_text_at(exit, "signal") && !count_at(exit, "code");
}

struct life life_from_json(const json_t *process, const json_t *history, const json_t *jit)
{
    const json_t *row, *rows = json_object_get(history, "history");
    const json_t *by_cause = json_object_get(jit, "by_cause");
    uint64_t first_seen_ns = time_at(process, "first_seen"), end_ns = 0;
    struct life life = {
        .has_ended_cleanly = has_finished(json_object_get(process, "exit")),
        .knows_causes = json_is_array(by_cause),
        .is_complete = json_is_true(json_get_path(process, "totals.complete")),
        .is_seen_from_start = json_is_true(json_object_get(process, "seen_from_start")),
    };
    size_t i;
    json_array_foreach(rows, i, row) {
        APPEND(life.rows, life.row_count, row_from_json(row));
        end_ns = MAX(time_at(row, "time"), first_seen_ns) + ns_at(row, "seconds");
    }
    life.rows_hold_start =
        life.is_seen_from_start && life.row_count && time_at(json_array_get(rows, 0), "time") <= first_seen_ns;
    life.watched_ns = minus_or_zero(end_ns, first_seen_ns);
    life.silence_ns = suspect_silence_ns(process, end_ns);

    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        life.causes[cause].methods = count_at(find_cause(by_cause, cause), "methods");
        FORMAT(life.causes[cause].family, "%s",
               json_text_at(find_cause(json_object_get(jit, "families"), cause), "family"));
    }
    return life;
}
