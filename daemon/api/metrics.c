/* /metrics, and in it the daemon's own health. */
#include "api/metrics.h"

#include "analysis/unwatched.h"
#include "api/routes.h"
#include "api/status.h"

static void write_one(struct exposition *e, const char *name, const char *help, double value)
{
    exposition_begin(e, name, text_ends_with(name, "_total") ? "counter" : "gauge", help);
    exposition_sample(e, NULL, NULL, value);
}

static void write_labelled(struct exposition *e, const char *label, const char *text, double value)
{
    AUTO_FREE char *labels = label_list(label, text, NULL);
    exposition_sample(e, labels, NULL, value);
}

static void write_feed(struct exposition *e, const struct ingest_status *status)
{
    write_one(e, "ready", "1 while attached and caught up. At 0, quiet processes may only seem so.",
              readiness_of(status).is_ready);
    exposition_begin(e, "ingest_lag_seconds", "gauge", "How far the slowest session is behind, if known.");
    if (status->lag_ns != LAG_UNKNOWN)
        exposition_sample(e, NULL, NULL, to_seconds(status->lag_ns));
    exposition_begin(e, "outages_total", "counter", "Faults that have blinded the daemon, by kind.");
    for (enum outage_kind kind = 0; kind < OUTAGE_KIND_COUNT; kind++)
        write_labelled(e, "kind", outage_names[kind], (double)status->outages.of[kind].count);
    exposition_begin(e, "outage", "gauge", "1 while such a fault lasts.");
    for (enum outage_kind kind = 0; kind < OUTAGE_KIND_COUNT; kind++)
        write_labelled(e, "kind", outage_names[kind], status->outages.of[kind].is_open);
}

static void write_ingest(struct exposition *e, const struct ingest_status *status, const struct roster *roster)
{
#define X(name, help) write_one(e, "ingest_" #name "_total", help, (double)status->counters.name);
    INGEST_COUNTERS(X)
#undef X
#define X(name, help) write_one(e, "ingest_" #name "_total", help, (double)roster->counters.name);
    TRACKER_COUNTERS(X)
#undef X
}

static void write_alerts(struct exposition *e, const struct alert_list *list)
{
    CLEANUP(alerts_clear) struct alerts current = alert_list_current(list);
    struct alert_list_counters counters = alert_list_counters(list);
    exposition_begin(e, "alert", "gauge", "1 for each pending or firing alert.");
    for (size_t i = 0; i < current.count; i++) {
        const struct alert *alert = current.items[i];
        char pid[24] = "";
        if (alert_is_about_process(alert))
            FORMAT(pid, "%u", alert->pid);
        AUTO_FREE char *labels = label_list("host", alert->host, "app", alert->name, "service", alert_service(alert),
                                            "pid", pid, "process_id", alert->subject.process_id, "rule",
                                            alert->subject.rule, "severity", alert->severity, "state",
                                            alert_state_names[alert->state], "cause", alert_main_cause(alert), NULL);
        exposition_sample(e, labels, NULL, 1);
    }
    write_one(e, "alerts_fired_total", "Alerts that have fired.", (double)counters.fired);
    write_one(e, "alerts_forgotten_total", "Resolved alerts that made room for newer ones.",
              (double)counters.forgotten);
}

static void write_notifiers(struct exposition *e, const struct notifiers *notifiers)
{
    static const char *const metrics[][3] = {
        { "notifications_sent_total", "counter", "Requests that a receiver of alerts accepted." },
        { "notifications_failed_total", "counter", "Attempts that failed." },
        { "notifications_dropped_total", "counter",
          "Notifications given up on: refused, too old, or past the queue's limit." },
        { "notifications_queued", "gauge", "Notifications that wait to be sent or repeated." },
    };
    for (size_t metric = 0; metric < COUNT_OF(metrics); metric++) {
        exposition_begin(e, metrics[metric][0], metrics[metric][1], metrics[metric][2]);
        for (size_t i = 0; notifiers && i < notifiers_count(notifiers); i++) {
            struct notifier_status status = notifiers_status(notifiers, i);
            const uint64_t values[] = { status.sent, status.failed, status.dropped, status.queued };
            AUTO_FREE char *labels = label_list("kind", target_kind_names[status.kind], "receiver", status.name, NULL);
            exposition_sample(e, labels, NULL, (double)values[metric]);
        }
    }
}

static void write_checkpoints(struct exposition *e, const struct checkpoint_writer_status *status)
{
    exposition_begin(e, "checkpoints_written_total", "counter", "Checkpoints written, if they are kept.");
    if (status)
        exposition_sample(e, NULL, NULL, (double)status->written);
    exposition_begin(e, "checkpoints_failed_total", "counter", "Checkpoints that could not be written.");
    if (status)
        exposition_sample(e, NULL, NULL, (double)status->failed);
    exposition_begin(e, "checkpoint_time_seconds", "gauge", "When the latest was written, in Unix time.");
    if (status && status->written_unix_ns)
        exposition_sample(e, NULL, NULL, to_seconds(status->written_unix_ns));
}

static void write_count(struct exposition *e, const char *name, const char *help, uint64_t count)
{
    exposition_begin(e, name, "counter", help);
    exposition_sample(e, NULL, NULL, (double)count);
}

static void write_incidents(struct exposition *e, struct incident_store *store)
{
    struct incident_store_status status = incident_store_status(store);
    write_one(e, "incidents", "Incidents that are kept.", (double)status.kept);
    write_one(e, "incidents_disk_bytes", "Room that their files take.", (double)status.file_bytes);
    write_one(e, "incidents_memory_bytes", "Memory for those that no file holds.", (double)status.memory_bytes);
    write_count(e, "incidents_evicted_total", "Incidents that were dropped early to make room.", status.evicted);
    write_count(e, "incidents_failed_total", "Writes of incidents that the disk refused.", status.failed);
    write_count(e, "incidents_unreadable_total", "Files of incidents that could not be used at the start.",
                status.unreadable);
}

static void write_kept_results(struct exposition *e, struct kept_results *kept)
{
    struct kept_results_counters counters = kept ? kept_results_counters(kept) : (struct kept_results_counters){ 0 };
    write_one(e, "kept_captures_bytes", "Memory for the latest captures of stacks and heaps.", (double)counters.bytes);
    write_count(e, "kept_captures_evicted_total", "Those of them that were dropped to make room.", counters.evicted);
}

static void write_unwatched(struct exposition *e, struct discovery *discovery, const struct roster *roster)
{
    exposition_begin(e, "unwatched_processes", "gauge",
                     "This host's .NET processes from which no events are expected, by reason.");
    if (!discovery)
        return;
    AUTO_UNREF const struct discoveries *discoveries = discovery_list(discovery);
    CLEANUP(unwatched_clear) struct unwatched unwatched = unwatched_find(discoveries, roster, monotonic_ns());
    size_t counts[OBSTACLE_KIND_COUNT] = { 0 };
    for (size_t i = 0; i < unwatched.count; i++)
        counts[unwatched.items[i].obstacle.kind]++;
    for (enum obstacle_kind kind = OBSTACLE_NONE + 1; kind < OBSTACLE_KIND_COUNT; kind++)
        write_labelled(e, "reason", obstacle_names[kind], (double)counts[kind]);
}

static double resident_bytes(void)
{
    char sizes[128] = "";
    AUTO_FCLOSE FILE *file = fopen("/proc/self/statm", "re");
    const char *second = file && fgets(sizes, sizeof sizes, file) ? strchr(sizes, ' ') : NULL;
    return second ? strtod(second, NULL) * getpagesize() : 0;
}

static void write_self(struct exposition *e, const struct api *api, const struct roster *roster)
{
    exposition_begin(e, "build_info", "gauge", "1, with the version.");
    write_labelled(e, "version", CLRWATCH_VERSION, 1);
    write_one(e, "start_time_seconds", "When the daemon started, in Unix time.", to_seconds(api->started_unix_ns));
    write_one(e, "cpu_seconds_total", "CPU time of the daemon.", to_seconds(clock_ns(CLOCK_PROCESS_CPUTIME_ID)));
    write_one(e, "resident_memory_bytes", "Resident size of the daemon.", resident_bytes());
    struct detail_memory memory = stats_detail_memory(api->stats);
    write_one(e, "detail_memory_bytes", "Memory that detail views take.", (double)memory.used);
    write_one(e, "detail_memory_limit_bytes", "Their budget.", (double)memory.limit);
#define X(name, help) write_one(e, #name "_total", help, (double)api->counters->http.name);
    HTTP_COUNTERS(X)
#undef X
#define X(name, help) write_one(e, #name "_total", help, (double)api->counters->name);
    DAEMON_COUNTERS(X)
#undef X

    size_t counts[STATE_COUNT] = { 0 };
    for (size_t i = 0; i < roster->count; i++)
        counts[roster->views[i]->state]++;
    exposition_begin(e, "processes", "gauge", "Processes that are known, by state.");
    for (size_t i = 0; i < STATE_COUNT; i++)
        write_labelled(e, "state", process_state_names[i], (double)counts[i]);
}

/* The metrics of what belongs to the main thread, as one text. */
static json_t *gather_alerting(const struct query *query)
{
    struct exposition e = { 0 };
    write_alerts(&e, query->api->alerts);
    write_notifiers(&e, query->api->notifiers);
    AUTO_FREE char *text = buffer_take_text(&e.out);
    return json_string_nocheck(text);
}

static void show_metrics(struct query *query)
{
    const struct api *api = query->api;
    AUTO_UNREF const struct ingest_status *status = ingest_status(api->ingest);
    CLEANUP(roster_clear) struct roster roster = stats_roster(api->stats);
    struct exposition e = { .query = query };

    /* A checkpoint's totals are older than the last scrape. Prometheus would take the step back for a reset, and count
     * each total all over again. */
    bool is_catching_up = api->is_resumed && !status->has_been_ready;
    size_t left_out = write_process_metrics(&e, is_catching_up ? &(struct roster){ 0 } : &roster,
                                            api->settings->max_metric_processes);
    write_one(&e, "processes_left_out", "Processes past max_metric_processes.", (double)left_out);
    buffer_append_text(&e.out, json_string_value(query->input));
    write_feed(&e, status);
    if (!is_catching_up)
        write_ingest(&e, status, &roster);
    write_checkpoints(&e, api->checkpoints);
    write_incidents(&e, api->incidents);
    write_kept_results(&e, api->kept_results);
    write_unwatched(&e, api->discovery, &roster);
    write_self(&e, api, &roster);
    reply_buffer(query, "text/plain; version=0.0.4; charset=utf-8", &e.out);
}

const struct route route_metrics = {
    .path = "/metrics",
    .gather = gather_alerting,
    .handle = show_metrics,
    .summary = "Prometheus's text format.",
    .other_types = "text/plain",
    .freshness = FRESH_PER_CHANGE,
};
