#include "cli/report_json.h"

#include "alerts/alert_json.h"
#include "api/process_json.h"
#include "api/status.h"
#include "api/views/findings.h"

void report_print_json(const struct report_summary *summary, const struct api *api)
{
    json_t *processes = json_array(), *findings = json_array();
    for (size_t i = 0; i < summary->process_count; i++) {
        const struct report_process *process = &summary->processes[i];
        json_array_append_new(processes, process_json(api, process->view, process->window_ns));
        for (size_t j = 0; j < process->findings.count; j++) {
            json_t *finding = finding_json(api, &process->findings.items[j]);
            json_object_set_new(finding, "process_id", json_string(process->view->summary->identity.id));
            if (process->callers && text_equal(process->findings.items[j].code, FINDING_OF_STORM))
                json_object_set(finding, "callers", process->callers);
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
