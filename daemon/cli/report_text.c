#include "cli/report_text.h"

#include "common/base.h"
#include "stats/figures.h"

#define LABEL_WIDTH 26

struct amount {
    char text[48];
};

static struct amount count_text(json_int_t count)
{
    struct amount amount;
    char digits[24], *end = amount.text;
    FORMAT(digits, "%" JSON_INTEGER_FORMAT, count);
    for (size_t left = strlen(digits), i = 0; left; left--) {
        *end++ = digits[i++];
        if (left > 1 && left % 3 == 1)
            *end++ = ',';
    }
    *end = '\0';
    return amount;
}

static struct amount amount_text(const json_t *value, enum unit unit)
{
    struct amount amount = { "not measured" };
    double number = json_number_value(value);
    if (json_is_null(value))
        return amount;
    if (unit == UNIT_COUNT)
        return count_text(json_integer_value(value));
    if (unit == UNIT_BYTES && number >= 1e3)
        FORMAT(amount.text,
               number < 1e6   ? "%.1f kB"
               : number < 1e9 ? "%.1f MB"
                              : "%.2f GB",
               number / (number < 1e6   ? 1e3
                         : number < 1e9 ? 1e6
                                        : 1e9));
    else if (unit == UNIT_BYTES)
        FORMAT(amount.text, "%.0f B", number);
    else
        FORMAT(amount.text, number < 1 ? "%.1f ms" : "%.2f s", number < 1 ? 1000 * number : number);
    return amount;
}

static void print_text(const json_t *object, const char *key, const char *before, const char *if_null)
{
    AUTO_FREE char *text = text_printable(json_string_value(json_get_path(object, key)) ?: if_null);
    printf("%s%s", before, text);
}

/* "jit.by_tier.tier0" is the group "jit", the row "by tier" and the part "tier0". Parts that are 0 are left out. */
static void print_figures(const json_t *stats)
{
    char last_group[64] = "", last_row[64] = "";
    bool is_complete = json_is_true(json_object_get(stats, "complete"));
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (figure_is_gauge(figure)) /* the text tells what happened, not how things stand at the end */
            continue;
        char path[64], *part = path;
        FORMAT(path, "%s", figure_table[figure].path);
        const json_t *value = json_get_path(stats, path);
        char *group = strsep(&part, "."), *row = strsep(&part, ".");
        if ((part && json_number_value(value) == 0) || (is_complete && figure_table[figure].aspect == ASPECT_ALWAYS))
            continue;
        for (char *underscore; (underscore = strchr(row, '_'));)
            *underscore = ' ';

        if (part && text_equal(row, last_row))
            printf(", ");
        else
            printf("\n  %-12s%-*s", text_equal(group, last_group) ? "" : group, LABEL_WIDTH, row);
        printf("%s%s%s", part ?: "", part ? " " : "", amount_text(value, figure_table[figure].unit).text);
        FORMAT(last_group, "%s", group);
        FORMAT(last_row, "%s", row);
    }
    putchar('\n');
}

static void print_process(const json_t *process, const json_t *findings)
{
    print_text(process, "name", "\n", "(name unknown)");
    printf(", pid %" JSON_INTEGER_FORMAT, json_integer_value(json_object_get(process, "pid")));
    print_text(process, "host", " on ", "an unknown host");
    print_text(process, "runtime_version", ", .NET ", "version unknown");
    print_text(process, "state", ", state ", "");
    print_text(process, "first_seen", "\n  seen from ", "");
    print_text(process, "last_seen", " to ", "");
    size_t i;
    const json_t *note;
    json_array_foreach(json_object_get(process, "notes"), i, note)
        print_text(note, "message", "\n  note: ", "");
    print_figures(json_object_get(process, "totals"));
    const json_t *finding;
    json_array_foreach(findings, i, finding)
        if (json_equal(json_object_get(finding, "process_id"), json_object_get(process, "id"))) {
            print_text(finding, "title", "  finding: ", "");
            print_text(finding, "evidence", ". ", "");
            print_text(finding, "link", " See ", "");
            putchar('\n');
        }
}

static void print_alert(const json_t *alert)
{
    print_text(alert, "rule", "\nAlert ", "");
    print_text(alert, "severity", " (", "");
    print_text(alert, "started", ") from ", "");
    print_text(alert, "ended", " to ", "the end");
    print_text(alert, "summary", "\n  ", "");
    size_t i;
    const json_t *cause;
    json_array_foreach(json_object_get(alert, "causes"), i, cause) {
        printf("\n  %10s methods", count_text(json_integer_value(json_object_get(cause, "methods"))).text);
        print_text(cause, "family", "  ", "");
        print_text(cause, "cause", " (", "");
        print_text(cause, "sample", "), such as ", "");
    }
    print_text(alert, "advice", "\n  ", "");
    putchar('\n');
}

static struct amount ingest_count(const json_t *report, const char *name)
{
    return count_text(json_integer_value(json_object_get(json_object_get(report, "ingest"), name)));
}

void report_print(const json_t *report)
{
    static const char *const problems[][2] = {
        { "events_discarded", "events discarded by the tracer" },
        { "packets_lost", "packets missing or damaged" },
        { "damaged_places", "places that could not be decoded" },
        { "events_without_pid", "CLR events that name no process" },
        { "events_oversized", "CLR events that were too large" },
        { "events_malformed", "malformed CLR events" },
        { "events_over_process_limit", "CLR events past --max-processes" },
        { "processes_evicted", "exited processes past --max-processes" },
    };
    const json_t *processes = json_object_get(report, "processes"), *process;
    size_t count = json_array_size(processes), i;
    printf("%s events, %zu .NET process%s\n", ingest_count(report, "events").text, count, count == 1 ? "" : "es");
    for (i = 0; i < COUNT_OF(problems); i++)
        if (!text_equal(ingest_count(report, problems[i][0]).text, "0"))
            printf("Incomplete: %s: %s.\n", problems[i][1], ingest_count(report, problems[i][0]).text);
    if (!count)
        puts("The recording holds no JIT, loader or GC events of the runtime.");
    const json_t *alert;
    json_array_foreach(json_object_get(report, "alerts"), i, alert)
        print_alert(alert);
    json_array_foreach(processes, i, process)
        print_process(process, json_object_get(report, "findings"));
}
