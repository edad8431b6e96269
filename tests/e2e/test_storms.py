"""JitStorm at its defaults, on recordings of real programs that are past their warm-up."""

from datetime import datetime

import pytest

from support.live import alerts, configured
from support.recordings import EAGER_START, HEALTHY, STORMS, name_of, report, run_clrwatch

CAUSES = {
    "lambda": ("expression", "lambda_method#"),
    "regex": ("regex", "Regex#_*"),
    "xml": ("xml_serializer", "Microsoft.GeneratedCode"),
    "emit": ("other_dynamic", "Getter_#"),
    "unload": ("generated_assembly", "Plugin.dll"),
}


def unix(time):
    return datetime.fromisoformat(time).timestamp()


def storms_in(answer):
    return [alert for alert in answer if alert["rule"] == "JitStorm"]


def by_pid(rows):
    assert len({row["pid"] for row in rows}) == len(rows)
    return {row["pid"]: row for row in rows}


@pytest.mark.sanitize
@pytest.mark.parametrize("recording", STORMS, ids=name_of)
def test_each_storm_fires_within_a_minute_names_its_cause_and_resolves(recording):
    fired, truth = by_pid(storms_in(report(recording.folder)["alerts"])), recording.truth
    assert len(fired) == len(CAUSES)
    for step, (cause, family) in CAUSES.items():
        alert = fired[truth["pids"][step]]
        assert (alert["causes"][0]["cause"], alert["causes"][0]["family"]) == (cause, family)
        assert 0 < unix(alert["started"]) - truth["began"] <= 60
        assert (alert["state"], alert["resolution"]) == ("resolved", "calm")
        assert unix(alert["ended"]) > truth["ended"] + 100
        assert alert["severity"] == "page" and alert["value"] >= alert["threshold"] == 20
        assert family in alert["summary"] and alert["advice"] and alert["causes"][0]["sample"]
    assert len({alert["advice"] for alert in fired.values()}) == len(CAUSES)


def test_a_web_service_a_late_standby_and_a_short_burst_never_page():
    answer, pids = report(HEALTHY.folder), HEALTHY.truth["pids"]
    jit = {name: by_pid(answer["processes"])[pid]["totals"]["jit"] for name, pid in pids.items()}
    assert jit["web"]["by_class"]["tier_up"] > 1000 and jit["standby"]["by_class"]["tier_up"] > 1000
    assert jit["burst"]["unbounded_methods"] >= 2000
    assert answer["alerts"] == []


def test_50000_expressions_at_start_up_are_excused_by_age_alone(sandbox):
    answer = report(EAGER_START.folder)
    assert answer["processes"][0]["totals"]["jit"]["unbounded_methods"] >= 50_000
    assert answer["alerts"] == []
    assert storms_in(report(EAGER_START.folder, *configured(sandbox, "[rule JitStorm]\nmin_age = 0"))["alerts"])


def test_the_daemon_and_report_agree_and_the_links_lead_somewhere(serve):
    daemon = serve("--replay", STORMS[0].folder).ready()
    reported = report(STORMS[0].folder)["alerts"]
    served = alerts(daemon)
    no_links = {"url": None, "runbook": None, "incident_id": None}
    assert [{**alert, **no_links} for alert in served] == [{**alert, **no_links} for alert in reported]
    assert "[FIRING]" not in daemon.log  # history alarms nobody

    page, anchor = served[0]["runbook"].removeprefix(daemon.url).split("#")
    rules = daemon.get("/api/v1/rules")["rules"]
    assert anchor == "jitstorm" and len(rules) >= 11
    for name in [rule["name"].lower() for rule in rules] + ["other-alerts"]:
        assert f'id="{name}"' in daemon.request(page).text
    assert alerts(daemon, "?state=firing,pending") == []
    assert len(alerts(daemon, f"?rule=jitstorm&process={served[0]['process_id']}")) == 1


def test_the_text_report_lists_the_alerts():
    text = run_clrwatch("report", STORMS[0].folder).stdout
    assert all(f"{family} ({cause})" in text for cause, family in CAUSES.values())


def test_rules_say_why_they_did_not_fire(serve, sandbox):
    daemon = serve("--replay", HEALTHY.folder, *configured(sandbox, """
        [rule JitStorm for Web]
        min_age = 1h
        [rule GcPressure]
        enabled = no""")).ready()
    rules = {rule["name"]: by_pid(rule["processes"]) for rule in daemon.get("/api/v1/rules")["rules"]}
    web, burst = (HEALTHY.truth["pids"][name] for name in ("web", "burst"))
    assert [rules["JitStorm"][web][key] for key in ("reason", "variant")] == ["too_young", "Web"]
    assert [rules["JitStorm"][burst][key] for key in ("reason", "value", "threshold")] == ["below_threshold", 0, 20]
    assert rules["GcPressure"][web]["reason"] == "disabled"
