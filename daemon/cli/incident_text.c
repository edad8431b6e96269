#include "cli/incident_text.h"

#include "common/base.h"

#include <stdarg.h>

#define MAX_HISTORY_LINES 30
#define MAX_FRAMES 12
#define SECONDS_LENGTH 19 /* of an RFC 3339 time without its fraction and its zone */

struct cell {
    char text[96];
};

/* All output passes through here, so that no name from a traced program can steer the terminal. */
PRINTF_LIKE(1) static void print_line(const char *format, ...)
{
    char line[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    AUTO_FREE char *printable = text_printable(line);
    puts(printable);
}

static void print_fact(const char *label, const char *text)
{
    if (*text)
        print_line("%-10s%s", label, text);
}

static const char *or_dash(const char *text)
{
    return *text ? text : "-";
}

static struct cell time_at(const json_t *object, const char *key)
{
    struct cell cell = { "" };
    if (*json_text_at(object, key))
        FORMAT(cell.text, "%.*sZ", SECONDS_LENGTH, json_text_at(object, key));
    return cell;
}

static struct cell number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    struct cell cell;
    FORMAT(cell.text, "%s", json_is_number(value) ? number_format(json_number_value(value)).text : "-");
    return cell;
}

/* "unclean (SIGKILL)", or the empty text for a process that has not ended. */
static struct cell exit_text(const json_t *exit)
{
    const char *kind = json_text_at(exit, "kind"), *signal = json_text_at(exit, "signal");
    struct cell cell;
    if (*signal)
        FORMAT(cell.text, "%s (%s)", kind, signal);
    else if (json_is_integer(json_object_get(exit, "code")))
        FORMAT(cell.text, "%s (code %s)", kind, number_at(exit, "code").text);
    else
        FORMAT(cell.text, "%s", kind);
    return cell;
}

void print_incident_list(const json_t *answer)
{
    const json_t *incidents = json_object_get(answer, "incidents"), *row;
    size_t index, count = json_array_size(incidents);
#define COLUMNS "%-16s  %-20s  %-11s  %-17s  %-20s  %-12s  %7s  %s"
    if (count)
        print_line(COLUMNS, "ID", "STARTED", "STATE", "RULE", "SERVICE", "VERSION", "PID", "EXIT");
    else
        print_line("No incidents.");
    json_array_foreach(incidents, index, row)
        print_line(COLUMNS, json_text_at(row, "id"), time_at(row, "started").text, json_text_at(row, "state"),
                   json_text_at(row, "rule"), or_dash(json_text_at(row, "service")),
                   or_dash(json_text_at(row, "version")), number_at(row, "pid").text,
                   or_dash(exit_text(json_object_get(row, "exit")).text));
#undef COLUMNS
    if ((size_t)json_integer_value(json_object_get(answer, "total")) > count)
        print_line("The latest %zu of %s; --limit shows more.", count, number_at(answer, "total").text);
}

static void print_facts(const json_t *incident)
{
    const json_t *alert = json_object_get(incident, "alert"), *process = json_object_get(incident, "process");
    const json_t *exit = json_object_get(process, "exit");
    print_fact("Service", json_text_at(alert, "service"));
    print_fact("Version", json_text_at(json_is_object(process) ? process : alert, "version"));
    print_fact("Instance", json_text_at(process, "instance"));
    print_fact("Host", json_text_at(alert, "host"));
    if (*json_text_at(alert, "process_id"))
        print_line("Process   %s, pid %s, id %s", or_dash(json_text_at(alert, "name")), number_at(alert, "pid").text,
                   json_text_at(alert, "process_id"));
    print_fact("Runtime", json_text_at(process, "runtime_version"));
    print_fact("Started", time_at(alert, "started").text);
    if (*json_text_at(alert, "ended"))
        print_line("Ended     %s, %s", time_at(alert, "ended").text, json_text_at(alert, "resolution"));
    else
        print_fact("As of", time_at(incident, "updated").text);
    if (json_is_object(exit))
        print_line("Exit      %s at %s", exit_text(exit).text, time_at(exit, "at").text);
    print_line("Peak      %s %s, against a threshold of %s%s", number_at(alert, "peak_value").text,
               json_text_at(alert, "unit"), number_at(alert, "threshold").text,
               json_is_true(json_object_get(alert, "complete")) ? "" : "; events are missing");
    print_fact("Advice", json_text_at(alert, "advice"));
    print_fact("Link", json_text_at(alert, "url"));
    print_fact("Runbook", json_text_at(alert, "runbook"));
}

static void print_causes(const json_t *causes)
{
    const json_t *cause;
    size_t index;
    if (json_array_size(causes))
        puts("\nCauses");
    json_array_foreach(causes, index, cause)
        print_line("  %s (%s): %s methods, such as %s", json_text_at(cause, "family"), json_text_at(cause, "cause"),
                   number_at(cause, "methods").text, or_dash(json_text_at(cause, "sample")));
}

static void print_callers(const json_t *alert)
{
    const json_t *first = json_array_get(json_object_get(alert, "callers"), 0),
                 *stack = json_object_get(first, "stack");
    const char *text = json_text_at(alert, first ? "callers_summary" : "callers_problem");
    if (!*text)
        return;
    puts("\nCallers");
    print_line("  %s", text);
    size_t depth = json_array_size(stack);
    for (size_t i = 0; i < MIN(depth, MAX_FRAMES); i++)
        print_line("    at %s", json_string_value(json_array_get(stack, depth - 1 - i)) ?: "");
    if (depth > MAX_FRAMES)
        print_line("    and %zu more", depth - MAX_FRAMES);
}

static void print_findings(const json_t *findings)
{
    const json_t *finding;
    size_t index;
    if (json_array_size(findings))
        puts("\nFindings");
    json_array_foreach(findings, index, finding)
        print_line("  %s: %s", json_text_at(finding, "title"), json_text_at(finding, "evidence"));
}

/* A dash unless each of the rows has the figure. */
static struct cell sum_of(const json_t *rows, size_t first, size_t end, const char *key, int decimals)
{
    struct cell cell = { "-" };
    double sum = 0;
    for (size_t i = first; i < end; i++) {
        const json_t *value = json_object_get(json_array_get(rows, i), key);
        if (!json_is_number(value))
            return cell;
        sum += json_number_value(value);
    }
    FORMAT(cell.text, "%.*f", decimals, sum);
    return cell;
}

static bool are_complete(const json_t *rows, size_t first, size_t end)
{
    while (first < end && json_is_true(json_object_get(json_array_get(rows, first), "complete")))
        first++;
    return first == end;
}

static void print_history(const json_t *incident)
{
    const json_t *rows = json_object_get(incident, "history");
    size_t count = json_array_size(rows), step = howmany(count, MAX_HISTORY_LINES);
    if (!count)
        return;
    puts("\nHistory");
#define COLUMNS "  %-20s %7s %8s %9s %7s %7s %10s %10s%s"
    print_line(COLUMNS, "FROM", "SECONDS", "METHODS", "GENERATED", "JIT s", "PAUSE s", "ASSEMBLIES", "EXCEPTIONS", "");
    for (size_t first = 0; first < count; first += step) {
        size_t end = MIN(first + step, count);
        print_line(
            COLUMNS, time_at(json_array_get(rows, first), "time").text, sum_of(rows, first, end, "seconds", 0).text,
            sum_of(rows, first, end, "jit_methods", 0).text, sum_of(rows, first, end, "jit_unbounded_methods", 0).text,
            sum_of(rows, first, end, "jit_seconds", 3).text, sum_of(rows, first, end, "gc_pause_seconds", 3).text,
            sum_of(rows, first, end, "loader_assemblies_loaded", 0).text,
            sum_of(rows, first, end, "exceptions_thrown", 0).text,
            are_complete(rows, first, end) ? "" : "  events are missing");
    }
#undef COLUMNS
    if (json_integer_value(json_object_get(incident, "history_rows_left_out")))
        print_line("  %s rows of its middle are left out.", number_at(incident, "history_rows_left_out").text);
}

void print_incident(const json_t *incident)
{
    const json_t *alert = json_object_get(incident, "alert");
    print_line("Incident %s: %s (%s), %s", json_text_at(incident, "id"), json_text_at(alert, "rule"),
               or_dash(json_text_at(alert, "severity")), json_text_at(incident, "state"));
    print_line("%s", json_text_at(alert, "summary"));
    puts("");
    print_facts(incident);
    print_causes(json_object_get(alert, "causes"));
    print_callers(alert);
    print_findings(json_get_path(incident, "views.findings.findings"));
    print_history(incident);
}
