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
static const struct parameter offset = {
    "offset", PARAMETER_COUNT, "0", 0, UINT32_MAX, NULL, "How many to pass over."
};
static const struct parameter limit = { "limit", PARAMETER_COUNT, "100", 1, MAX_INCIDENTS, NULL, "The most to list." };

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

    CLEANUP(buffer_clear) struct buffer out = { 0 };
    size_t first = query_argument(query, &offset).number, end = first + query_argument(query, &limit).number, total = 0;
    struct error problem = incident_store_status(query->api->incidents).problem;
    json_append_open(&out, json_pack("{s:o}", "problem", json_text(problem.text)));
    buffer_append_text(&out, ",\"incidents\":[");
    for (size_t i = 0; i < entries.count; i++) {
        if (!is_wanted(query, entries.items[i]))
            continue;
        size_t place = total++;
        if (place < first || place >= end)
            continue;
        buffer_append_text(&out, place > first ? "," : "");
        buffer_append_text(&out, entries.items[i]->summary);
        if (!query_claim(query, &out, 0)) {
            reply_too_large(query, "use limit and offset");
            return;
        }
    }
    buffer_format(&out, "],\"total\":%zu}\n", total);
    reply_buffer(query, "application/json", &out);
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
    .parameters = { &rule, &process, &service, &from, &to, &offset, &limit },
    .schema = "Incidents",
};
const struct route route_incident = {
    .path = "/api/v1/incidents/{id}",
    .handle = show_incident,
    .summary = "One incident, with its alert, process, history and views.",
    .schema = "Incident",
};
