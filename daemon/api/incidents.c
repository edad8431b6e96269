#include "api/routes.h"

#include <fnmatch.h>

static const struct parameter rule = { "rule", PARAMETER_TEXT, NULL, 0, 0, NULL, "Only this rule." };
static const struct parameter process = {
    "process", PARAMETER_TEXT, NULL, 0, 0, NULL, "Only the process with this id, which may be forgotten."
};
static const struct parameter service = {
    "service", PARAMETER_TEXT, NULL, 0, 0, NULL, "A service's name or a shell pattern, in any case."
};
static const struct parameter from = {
    "from", PARAMETER_TIME, NULL, 0, 0, NULL, "Only those that start at or after this."
};
static const struct parameter to = {
    "to", PARAMETER_TIME, NULL, 0, 0, NULL, "Only those that start at or before this."
};
static const struct parameter limit = { "limit", PARAMETER_COUNT, "100", 1, MAX_INCIDENTS, NULL, "The most to list." };

static const struct table incidents = {
    .name = "incidents",
    .texts = { "rule", "service", "name", "version", "host", "summary", "state", "severity" },
    .amounts = { "started", "ended", "pid" },
    .sort = "started",
};

static bool passes(const struct query *query, const struct parameter *filter, const char *text)
{
    const char *pattern = query_argument(query, filter).text;
    return !pattern || fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

static bool is_wanted(const struct query *query, const struct incident_entry *entry)
{
    struct argument until = query_argument(query, &to);
    return passes(query, &rule, entry->rule) && passes(query, &process, entry->process_id) &&
           passes(query, &service, entry->service) && entry->started_unix_ns >= query_argument(query, &from).number &&
           (!until.text || entry->started_unix_ns <= until.number);
}

static int latest_first(const void *left, const void *right)
{
    const struct incident_entry *a = *(struct incident_entry *const *)left, *b = *(struct incident_entry *const *)right;
    if (a->started_unix_ns != b->started_unix_ns)
        return a->started_unix_ns > b->started_unix_ns ? -1 : 1;
    return strcmp(a->id, b->id);
}

static json_t *summary_json(const void *context, const void *item)
{
    (void)context;
    return must(json_loads((*(const struct incident_entry *const *)item)->summary, 0, NULL));
}

static void list_incidents(struct query *query)
{
    CLEANUP(incident_entries_clear) struct incident_entries entries = { 0 };
    struct error error;
    if (!check_time_span(query, &from, &to))
        return;
    if (!incident_store_list(query->api->incidents, &entries, &error)) {
        reply_problem(query, REFUSAL_UNAVAILABLE, "%s", error.text);
        return;
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, latest_first);

    AUTO_FREE const struct incident_entry **wanted = must_zalloc(entries.count * sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++)
        if (is_wanted(query, entries.items[i]))
            wanted[count++] = entries.items[i];
    struct rows rows = ROWS(wanted, count, summary_json, NULL);
    rows.filtered_out = entries.count - count;
    struct error problem = incident_store_status(query->api->incidents).problem;
    reply_table(query, json_pack("{s:o}", "problem", json_text(problem.text)), &rows);
}

static void show_incident(struct query *query)
{
    CLEANUP(incident_clear) struct incident incident = { 0 };
    struct error error;
    enum incident_outcome outcome = incident_store_get(query->api->incidents, query->path_word, &incident, &error);
    if (outcome != INCIDENT_FOUND) {
        reply_problem(query, outcome == INCIDENT_UNAVAILABLE ? REFUSAL_UNAVAILABLE : REFUSAL_NOT_FOUND, "%s",
                      error.text);
        return;
    }
    CLEANUP(buffer_clear) struct buffer out = { 0 };
    json_append_open(&out, json_incref(incident.record));
    buffer_append_text(&out, ",\"history\":[");
    for (size_t i = 0; i < incident.row_count; i++) {
        buffer_append_text(&out, i ? "," : "");
        buffer_append_text(&out, incident.rows[i].text);
        query_claim(query, &out, out.size);
    }
    buffer_append_text(&out, "]}\n");
    reply_buffer(query, "application/json", &out);
}

const struct route route_incidents = {
    .path = "/api/v1/incidents",
    .handle = list_incidents,
    .summary = "The incidents that are kept, the latest first.",
    .parameters = { &rule, &process, &service, &from, &to, &list_sort, &list_order, &list_search, &list_offset,
                    &limit },
    .tables = { &incidents },
    .schema = "Incidents",
};
const struct route route_incident = {
    .path = "/api/v1/incidents/{id}",
    .handle = show_incident,
    .summary = "One incident, with its alert, process, history and views.",
    .schema = "Incident",
};
