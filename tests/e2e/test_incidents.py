"""Each alert that fires leaves a record, which outlives its process and the daemon."""

import gzip
import json
import platform
import re
import time
from datetime import datetime, timedelta

import pytest

from support.daemon import assert_problem
from support.incidents import incident, incidents, lines_of, write_copies
from support.live import FAST, QUICK_STORM, alerts, configured, processes, status
from support.openapi import Description
from support.paths import CLRWATCH
from support.receiver import Receiver
from support.recordings import STORMS
from support.waiting import wait_for

DAY = 24 * 3600
KERNEL_TELLS_EXITS = tuple(map(int, re.findall(r"\d+", platform.release())[:2])) >= (6, 15)
BLIND_AT_ONCE = "[rule FeedDown]\nfor = 0\n"


@pytest.fixture
def state(sandbox):
    return sandbox.folder / "state"


@pytest.fixture
def blind(serve, sandbox, relay_ports, state):
    """Starts a daemon that has a state folder and no relay. With BLIND_AT_ONCE it raises FeedDown."""
    return lambda *flags, rules="[rule FeedDown]\nenabled = no\n": serve(
        "--attach", relay_ports.url, "--state-folder", state, *configured(sandbox, rules), *flags)


@pytest.fixture
def storm(serve):
    """A real incident that has resolved."""
    daemon = serve("--replay", STORMS[0].folder).ready()
    found = incident(daemon, wait_for(lambda: alerts(daemon, "?rule=JitStorm&state=resolved"))[0]["incident_id"],
                     until=lambda found: found["state"] == "resolved")
    daemon.stop()
    return found


def ask(sandbox, daemon, *arguments, check=True):
    return sandbox.run(CLRWATCH, "incidents", "--url", daemon.url, *arguments, check=check)


def ids(daemon, query=""):
    return [row["id"] for row in incidents(daemon, query)]


def time_of(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


@pytest.mark.sanitize
def test_the_evidence_outlives_the_process_and_the_daemon(serve, sandbox, lttng, relay_ports, any_workload, state):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    with Receiver() as receiver:
        flags = (*relay_ports.flags, *FAST, "--keep-session", "--state-folder", state, "--keep-exited=1s",
                 "--stacks-on-alert", "--stacks-duration=1s",
                 *configured(sandbox, f"{QUICK_STORM}[webhook]\nurl = {receiver.url}"))
        daemon = serve(*flags).ready()
        program = any_workload(program="lines/release/Lines",
                               env={"CLRWATCH_SERVICE": "shop\x1b[2J", "CLRWATCH_VERSION": "1.2.3"})
        [alert] = wait_for(lambda: [alert for alert in alerts(daemon) if "callers" in alert])
        name = alert["incident_id"]
        assert alert["url"] == f"{daemon.url}/#/incident/{name}"
        assert alert["url"] in wait_for(receiver.messages)[0]["text"]

        program.kill()
        wait_for(lambda: not processes(daemon), what="the process to be forgotten")
        before = incident(daemon, name, until=lambda found: found["state"] == "resolved")
        daemon.kill()
        daemon = serve(*flags).ready()

    found = incident(daemon, name)
    process, [caller, *_] = found["process"], found["alert"]["callers"]
    assert {**found, "updated": None} == {**before, "updated": None}
    assert (process["service"], process["version"], process["exit"]["kind"]) == ("shop\x1b[2J", "1.2.3", "unclean")
    assert process["exit"]["signal"] == ("SIGKILL" if KERNEL_TELLS_EXITS else None)
    assert caller["file"].startswith("/src/Lines/") and caller["line"] > 0
    assert sum(row["jit_methods"] for row in found["history"]) == process["totals"]["jit"]["methods"] > 50
    assert "lambda_method#" in [family["family"] for family in found["views"]["jit"]["families"]]
    description = Description(daemon)
    description.check("/api/v1/incidents/{id}", daemon.request(f"/api/v1/incidents/{name}"))
    description.check("/api/v1/incidents", daemon.request("/api/v1/incidents"))

    gone = wait_for(lambda: daemon.request(f"/api/v1/processes/{process['id']}"), until=lambda got: got.status == 404)
    assert ids(daemon, re.search(r"/api/v1/incidents(\?\S+)", gone.json()["detail"])[1]) == [name]
    file = state / "incidents" / f"{name}.jsonl.gz"
    assert [json.loads(line) for line in gzip.decompress(file.read_bytes()).splitlines()] == lines_of(found)

    listed, text = ask(sandbox, daemon).stdout, ask(sandbox, daemon, name).stdout
    assert re.search(rf"^{name} .* resolved +JitStorm +shop\\u001b\[2J +1\.2\.3 +{program.pid} +unclean", listed, re.M)
    assert f"{caller['file']}:{caller['line']}" in text and "Version   1.2.3" in text and "\x1b" not in text
    assert sum(map(int, re.findall(r"^  \S+Z +\d+ +(\d+)", text, re.M))) == process["totals"]["jit"]["methods"]


@pytest.mark.sanitize
def test_without_a_folder_each_alert_has_one_in_memory(serve, sandbox):
    daemon = serve("--replay", STORMS[0].folder).ready()
    fired = alerts(daemon, "?state=firing,resolved")
    assert len(fired) > 2
    for alert in fired:
        found = incident(daemon, alert["incident_id"], until=lambda found: found["state"] == alert["state"])
        Description(daemon).check("/api/v1/incidents/{id}", daemon.request(f"/api/v1/incidents/{found['id']}"))
        assert found["alert"]["summary"] == alert["summary"] and found["process"]["id"] == alert["process_id"]
        whole = daemon.get(f"/api/v1/processes/{alert['process_id']}/history")["history"]
        rows = [row["time"] for row in whole if not alert["ended"] or time_of(row["time"]) <= time_of(alert["ended"])]
        assert [row["time"] for row in found["history"]] == rows

    listed = incidents(daemon)
    assert [row["started"] for row in listed] == sorted((alert["started"] for alert in fired), reverse=True)
    assert incidents(daemon, "?offset=1&limit=1") == listed[1:2]
    assert incidents(daemon, f"?process={listed[0]['process_id']}&rule={listed[0]['rule']}") == listed[:1]
    assert incidents(daemon, f"?service={listed[0]['service'].upper()[:3]}*") and not incidents(daemon, "?service=x")
    assert listed[0] in incidents(daemon, f"?from={listed[0]['started']}&to={listed[0]['started']}")
    assert not incidents(daemon, "?to=2001-01-01T00:00:00Z")
    assert "without a state folder" in assert_problem(daemon.request("/api/v1/incidents/0123"), 404)["detail"]
    assert json.loads(ask(sandbox, daemon, "--format=json").stdout)["incidents"] == listed
    for arguments, code, words in [(["0123"], 1, "no incident has"), (["JitStorm"], 2, "expected an id"),
                                   (["--limit=0"], 2, "limit"), (["--rule=x", "0123"], 2, "for the list")]:
        result = ask(sandbox, daemon, *arguments, check=False)
        assert result.returncode == code and words in result.stderr


@pytest.mark.sanitize
def test_an_alert_about_clrwatch_has_one_and_a_lost_checkpoint_interrupts_it(blind, sandbox, state):
    daemon = blind(rules=BLIND_AT_ONCE)
    [row] = wait_for(lambda: incidents(daemon))
    found = incident(daemon, row["id"])
    assert (found["process"], found["history"], found["state"]) == (None, [], "firing")
    assert found["views"]["status"]["problem"]
    Description(daemon).check("/api/v1/incidents/{id}", daemon.request(f"/api/v1/incidents/{row['id']}"))
    assert "FeedDown (page), firing" in ask(sandbox, daemon, row["id"]).stdout
    daemon.stop()

    daemon = blind(rules=BLIND_AT_ONCE)
    later = incident(daemon, row["id"], until=lambda later: later["updated"] != found["updated"])
    assert later["state"] == "firing" and later["views"] == found["views"]
    assert later["alert"]["url"].startswith(daemon.url)
    daemon.kill()

    (state / "checkpoint.jsonl.gz").unlink()
    incident(blind(), row["id"], until=lambda found: found["state"] == "interrupted")


@pytest.mark.sanitize
def test_a_damaged_file_costs_only_its_incident(blind, storm, state):
    good, empty, cut, flipped, later, renamed, removed = files = write_copies(state, storm, range(7))
    whole = cut.read_bytes()
    empty.write_bytes(b"")
    cut.write_bytes(whole[:-20])
    flipped.write_bytes(flipped.read_bytes()[:-8] + bytes(8))
    later.write_bytes(gzip.compress(b'{"clrwatch_incident": 2}\n'))
    renamed.write_bytes(good.read_bytes())
    draft, foreign = good.with_suffix(".gz.new"), good.with_name("notes.txt")
    draft.write_bytes(whole[:100])
    foreign.write_text("an operator's")

    daemon = blind()
    assert good.name[:16] in ids(daemon) and not {file.name[:16] for file in (empty, later, renamed)} & {*ids(daemon)}
    removed.unlink()
    assert incident(daemon, good.name[:16])["history"] == storm["history"]
    causes = ["first line is damaged", "cut short", "or damaged", "later version", "another incident", "removed"]
    for file, cause in zip(files[1:], causes):
        assert cause in assert_problem(daemon.request(f"/api/v1/incidents/{file.name[:16]}"), 404)["detail"]
    assert daemon.metric("incidents_unreadable_total") == 3 and "cannot use the incident" in daemon.log
    assert later.exists() and foreign.exists() and not draft.exists()


@pytest.mark.needs_root("to mount a small file system")
def test_a_full_disk_costs_no_other_incident_and_none_if_it_is_mended(blind, sandbox, storm, state):
    [old] = write_copies(sandbox.folder / "aside", storm, [1])
    folder = state / "incidents"
    folder.mkdir(parents=True)
    sandbox.run("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder)
    sandbox.run("cp", old, folder)
    assert "No space" in sandbox.run("dd", "if=/dev/zero", f"of={folder}/filler", check=False).stderr

    daemon = blind(rules=BLIND_AT_ONCE)
    [new] = wait_for(lambda: ids(daemon, "?rule=FeedDown"))
    assert "No space left" in daemon.get("/api/v1/incidents")["problem"] and "No space left" in daemon.log
    assert incident(daemon, new)["alert"]["rule"] == "FeedDown" and incident(daemon, old.name[:16])["history"]
    wait_for(lambda: status(daemon)["checkpoint"]["written"] and daemon.metric("incidents_failed_total"))
    assert sandbox.run("ls", folder).stdout.split() == [old.name, "filler"]

    sandbox.run("rm", folder / "filler")
    daemon.stop()
    assert f"{new}.jsonl.gz" in sandbox.run("ls", folder).stdout


def test_the_oldest_go_when_they_are_too_old_too_many_or_too_large(blind, storm, state):
    small = {**storm, "history": [], "views": {}, "process": None}
    now = time.time()
    write_copies(state, small, [0], written=now - 15 * DAY)
    write_copies(state, small, range(1, 11), written=now - 13 * DAY)
    kept = write_copies(state, small, range(11, 9_811), written=now - DAY)
    newest = write_copies(state, small, range(9_811, 10_011))

    daemon = blind()
    assert sorted(ids(daemon, "?limit=10000")) == [file.name[:16] for file in kept + newest]
    assert len(incidents(daemon)) == 100 and daemon.metric("incidents_evicted_total") == 10
    daemon.stop()

    daemon = blind("--incidents-size=1M", rules=BLIND_AT_ONCE)
    wait_for(lambda: ids(daemon, "?rule=FeedDown"))
    daemon.stop()
    files = set((state / "incidents").iterdir())
    assert files > set(newest) and sum(-(-file.stat().st_size // 4096) * 4096 for file in files) == 2**20


def test_a_long_incident_keeps_its_first_hour_and_its_last(serve, sandbox, lttng, relay_ports, any_workload, state):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    flags = (*relay_ports.flags, *FAST, "--keep-session", "--state-folder", state, *configured(sandbox, QUICK_STORM))
    daemon = serve(*flags).ready()
    any_workload("lambda:200/s:600")
    young = incident(daemon, wait_for(lambda: ids(daemon))[0])
    daemon.stop()

    first = young["history"][0]
    past = [{**first, "time": f"{time_of(first['time']) - timedelta(seconds=10 * age):%Y-%m-%dT%H:%M:%S.%fZ}"}
            for age in range(1000, 0, -1)]
    write_copies(state, {**young, "history": past + young["history"]}, [int(young["id"], 16)])
    old = incident(serve(*flags), young["id"], until=lambda found: found["history_rows_left_out"])
    assert len(old["history"]) == 720 and old["history"][:360] == past[:360]
    times = [time_of(row["time"]) for row in old["history"]]
    steps = [round((after - before).total_seconds()) for before, after in zip(times, times[1:])]
    assert steps == [10] * 359 + [10 + 10 * old["history_rows_left_out"]] + [10] * 359
    assert times[-1] >= time_of(young["history"][-1]["time"])
