"""`clrwatch compare`, on recordings and on a daemon. tests/unit/test_comparison.c has the finer points of verdicts."""

import json

import pytest
from support.daemon import assert_problem
from support.live import FAST, process_of
from support.recordings import EXITED, HEALTHY, KILLED, STORMS, packets_of, report, run_clrwatch, streams_of

WORSE, CANNOT_TELL = 3, 4
STORM = STORMS[0]


def compare(*arguments):
    """Returns the exit status of a gate and its JSON, with the rows by name."""
    result = run_clrwatch("compare", "--format=json", "--threshold=25%", *arguments)
    assert result.stdout, result.stderr
    answer = json.loads(result.stdout)
    answer["figures"] = {row["name"]: row for row in answer["figures"]}
    answer["causes"] = {row["cause"]: row for row in answer["causes"]}
    return result.returncode, answer


def two_storms():
    """The pids of the storm of expressions and of the storm of regular expressions."""
    pids = {alert["causes"][0]["cause"]: alert["pid"] for alert in report(STORM.folder)["alerts"]}
    return pids["expression"], pids["regex"]


def test_one_cause_went_and_another_came():
    a, b = two_storms()
    arguments = (f"--process={a}", f"--process-b={b}", STORM.folder, STORM.archive)
    status, answer = compare(*arguments)
    assert (status, answer["verdict"]) == (WORSE, "worse")
    assert (answer["causes"]["expression"]["verdict"], answer["causes"]["regex"]["verdict"]) == ("better", "worse")
    rate = answer["figures"]["steady.jit.unbounded_methods"]["b"]["value"]
    assert rate * answer["b"]["seconds"]["steady"] == pytest.approx(answer["causes"]["regex"]["b"]["value"])
    assert compare("--only=steady.jit", *arguments)[0] == 0

    plain = run_clrwatch("compare", *arguments)
    assert (plain.returncode, plain.stderr) == (0, "")
    assert "came     Regex#_*\n" in plain.stdout and "went     lambda_method#\n" in plain.stdout
    assert "B is worse than A" in plain.stdout


def test_a_daemon_gives_what_its_recording_gives(serve):
    daemon = serve("--replay", STORM.folder).ready()
    a, b = two_storms()
    _, served = compare("--url", daemon.url, a, b)
    _, recorded = compare(f"--process={a}", f"--process-b={b}", STORM.folder, STORM.folder)
    assert (served["figures"], served["causes"]) == (recorded["figures"], recorded["causes"])

    assert daemon.get(f"/api/v1/compare?a={a}&b={b}") == json.loads(
        run_clrwatch("compare", "--format=json", "--url", daemon.url, a, b).stdout)
    assert assert_problem(daemon.request(f"/api/v1/compare?a={a}"), 400)["parameter"] == "b"
    assert "Shop@2" in assert_problem(daemon.request(f"/api/v1/compare?a={a}&b=Shop@2"), 404)["detail"]

    missing = run_clrwatch("compare", "--url", daemon.url, a, "Shop@2")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert 'no process that fits "Shop@2"' in missing.stderr and f"pid {b}, Workload" in missing.stderr


def test_two_versions_of_a_job(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    for version, count in ("1.0", 500), ("1.0", 500), ("1.1", 500), ("2.0", 1):
        env = {"CLRWATCH_SERVICE": "Shop", "CLRWATCH_VERSION": version}
        program = any_workload(f"lambda:{count}", "alloc:20", env=env)
        process_of(daemon, program, lambda process: process["exit"] and process["version"])

    status, answer = compare("--url", daemon.url, "shop@1.0", "Shop@1.1")
    assert (status, answer["verdict"], len(answer["a"]["process_ids"])) == (0, "same", 2)
    status, answer = compare("--url", daemon.url, "Shop@1.0", "Shop@2.0")
    assert (status, answer["verdict"], answer["causes"]["expression"]["a"]["value"]) == (0, "better", 500)
    assert compare("--url", daemon.url, "Shop@2.0", "Shop@1.0")[0] == WORSE
    assert "give an id or SERVICE@VERSION" in run_clrwatch("compare", "--url", daemon.url, "Shop", "Shop@2.0").stderr


def test_a_damaged_recording_is_no_improvement(tmp_path):
    assert compare(EXITED.folder, EXITED.folder)[0] == 0
    stream = max(streams_of(EXITED.unpack(tmp_path)), key=lambda path: path.stat().st_size)
    stream.write_bytes(stream.read_bytes()[:packets_of(stream)[0].content_size // 2])
    status, answer = compare(EXITED.folder, tmp_path)
    assert status == CANNOT_TELL and answer["figures"]["startup.jit.by_class.first"]["b"]["doubt"] == "events_missing"
    assert {row["verdict"] for row in answer["figures"].values()} == {"unknown", "not_judged"}


def test_a_process_that_was_killed_while_it_started_does_not_pass():
    status, answer = compare(KILLED.folder, KILLED.folder)
    assert status == CANNOT_TELL
    assert answer["figures"]["steady.jit.methods"]["b"] == {"value": None, "doubt": "never_steady"}


def test_a_recording_of_several_services_needs_a_choice():
    result = run_clrwatch("compare", HEALTHY.folder, HEALTHY.folder)
    assert (result.returncode, result.stdout) == (1, "") and "choose with --process" in result.stderr
    assert compare("--process=web", HEALTHY.folder, HEALTHY.folder)[0] == 0


@pytest.mark.parametrize("arguments, message", [
    (["a"], "missing A B"),
    (["--threshold=20", "a", "b"], "expected a percentage"),
    (["--threshold=nan%", "a", "b"], "expected a percentage"),
    (["--time-threshold=-5%", "a", "b"], "expected a percentage"),
    (["--only=steady.g", "a", "b"], '"steady.g" is not'),
    (["--only=", "a", "b"], '"" is not'),
    (["--format=xml", "a", "b"], "expected text or json"),
])
def test_wrong_usage_exits_with_2(arguments, message):
    result = run_clrwatch("compare", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr
