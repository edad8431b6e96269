#include "cli/report_json.h"

#include "alerts/alert_json.h"
#include "api/process_json.h"
#include "api/status.h"
#include "api/views/findings.h"

void report_print_json(const struct report_summary *summary, const struct api *api)
{
    json_t *processes = json_array(), *findings = json_array();
    for (size_t i = 0; i < summary->roster.count; i++) {
        const struct process_view *process = summary->roster.views[i];
        json_array_append_new(processes, process_json(api, process, DEFAULT_WINDOW));
        for (size_t j = 0; j < summary->findings[i].count; j++) {
            json_t *finding = finding_json(api, &summary->findings[i].items[j]);
            json_object_set_new(finding, "process_id", json_string(process->summary->identity.id));
            json_array_append_new(findings, finding);
        }
    }
    /* clang-format off */
    json_auto_t *report = json_pack("{s:o, s:o, s:o, s:o}",
        "ingest", ingest_json(summary->ingest, &summary->roster),
        "processes", processes,
        "alerts", alerts_json(&summary->alerts),
        "findings", findings);
    /* clang-format on */
    AUTO_FREE char *text = json_render(report, true);
    fputs(text, stdout);
}
