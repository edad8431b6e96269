#include "api/views/findings.h"

#include "api/views/view.h"

json_t *finding_json(const struct api *api, const struct finding *finding)
{
    AUTO_FREE char *link = link_to_manual(api->links, "findings.md", finding->code);
    return json_pack("{s:s, s:s, s:o, s:o}", "code", finding->code, "title", finding->title, "evidence",
                     json_text(finding->evidence), "link", json_text(link));
}

static json_t *watch_advice_json(const struct summary *summary)
{
    if (!summary->coverage.is_in_proc)
        return json_string(reason_message(REASON_NOT_WATCHED));
    return json_sprintf("It needs a watch: run `clrwatch watch %u`.", summary->identity.host_pid);
}

/* For the checks that something other than a profile would enable. */
static json_t *unchecked_json(const struct findings *findings, const struct summary *summary)
{
    json_t *reasons = json_object();
    for (size_t i = 0; i < findings->skipped_count; i++)
        if (findings->skipped[i].needs == ASPECT_SAMPLES)
            json_object_set_new(reasons, findings->skipped[i].code,
                                json_string("It needs a clrwatch on the process's own host that sees it in /proc."));
        else if (coverage_lacks_watch(&summary->coverage, findings->skipped[i].needs))
            json_object_set_new(reasons, findings->skipped[i].code, watch_advice_json(summary));
    if (summary->coverage.sampled && !memory_room_of(&summary->history.totals).limit_bytes)
        json_object_set_new(reasons, "memory-near-limit", json_string(reason_message(REASON_NO_LIMIT)));
    return reasons;
}

static void list_findings(struct query *query)
{
    CLEANUP(findings_clear) struct findings findings = findings_of(query->detail);
    json_t *view = view_json(query->detail, 0), *rows = json_array();
    for (size_t i = 0; i < findings.skipped_count; i++)
        if (aspect_profile(findings.skipped[i].needs) != PROFILE_NONE)
            view_note_lack(view, findings.skipped[i].code, findings.skipped[i].needs);
    for (size_t i = 0; i < findings.count; i++)
        json_array_append_new(rows, finding_json(query->api, &findings.items[i]));
    reply_view(query, view,
               json_pack("{s:o, s:o}", "findings", rows, "not_checked",
                         unchecked_json(&findings, query->detail->view.summary)));
}

const struct route route_findings = {
    DETAIL_VIEW("findings"),
    .handle = list_findings,
    .summary = "What an expert would point at, each with its evidence.",
    .schema = "Findings",
};
