"""The verdicts at their defaults, on recordings of the gallery: real libraries, used wrongly and rightly."""

import json

import pytest

from gallery.cases import CASES
from gallery.verdicts import ALERT_WITHIN, Outcome
from support.paths import DATA
from support.recordings import Recording, name_of, report

RECORDINGS = [Recording(archive) for archive in sorted((DATA / "gallery").glob("*.tar.xz"))]
FAULTS = [recording for recording in RECORDINGS if CASES[recording.name].rule]
HEALTHY = [recording for recording in RECORDINGS if not CASES[recording.name].rule]


def test_each_library_is_recorded_in_both_forms():
    names = {recording.name for recording in RECORDINGS}
    assert {form for name in CASES if f"{name}-mended" in CASES for form in (name, f"{name}-mended")} <= names


@pytest.mark.parametrize("recording", FAULTS, ids=name_of)
def test_a_fault_alerts_in_time_with_its_cure(recording):
    case = CASES[recording.name]
    outcome = Outcome(case, recording.truth["began"], alerts=report(recording.folder)["alerts"][::-1])
    assert outcome.alert, json.dumps(outcome.alerts)
    assert outcome.seconds_to_alert <= ALERT_WITHIN and outcome.alert["causes"]
    assert not [word for word in case.cure if word.lower() not in outcome.alert["advice"].lower()]


@pytest.mark.parametrize("recording", HEALTHY, ids=name_of)
def test_a_healthy_program_raises_no_alert_about_the_jit(recording):
    answer = report(recording.folder)
    assert any(process["totals"]["jit"]["methods"] for process in answer["processes"])
    assert not [alert["summary"] for alert in answer["alerts"] if "Jit" in alert["rule"]]
