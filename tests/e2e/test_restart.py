"""A restarted daemon goes on from its checkpoint and the relay's files."""

import contextlib
import gzip
import json
import os
import re
import signal
import threading
import time
from pathlib import Path

import pytest

from support.live import FAST, QUICK_STORM, has_compiled, has_exited, has_thrown, pids_of, process_of, processes, status
from support.paths import CLRWATCH
from support.waiting import wait_for

CHECKPOINT = "checkpoint.jsonl.gz"
STORED = Path(__file__).parent.parent / "data" / "checkpoints"
SMALL_FILES = ("--buffer-size", "512K", "--trace-file-size", "64K", "--trace-file-count", "2")
COMPILED = re.compile(r"^clrwatch_jit_methods_total\{.*\} (\d+)$", re.MULTILINE)


class Service:
    """A daemon with the settings of the systemd unit, and LTTng daemons that outlive it."""

    def __init__(self, serve, flags, folder):
        self._start = lambda: serve(*flags, *FAST, "--keep-session", "--state-folder", folder)
        self.checkpoint = folder / CHECKPOINT
        self.daemon = self._start().ready()

    def start(self):
        self.daemon = self._start()
        return self.daemon

    def end(self, how):
        getattr(self.daemon, how)()

    def restart(self, how):
        self.end(how)
        return self.start().ready()

    def await_checkpoint(self):
        """Waits for one that was begun after this call."""
        for _ in range(2):
            before = status(self.daemon)["checkpoint"]["written"]
            wait_for(lambda: status(self.daemon)["checkpoint"]["written"] != before, what="a checkpoint")


@pytest.fixture
def service(serve, sandbox, lttng, relay_ports):
    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)

    def start(*flags, interval="100ms"):
        return Service(serve, (*relay_ports.flags, "--checkpoint-interval", interval, *flags), sandbox.home() / "state")

    return start


@contextlib.contextmanager
def scraping(service):
    """Yields the list of every value that /metrics gives for the compilations, through restarts."""
    values, is_over = [], threading.Event()

    def scrape():
        while not is_over.wait(0.02):
            with contextlib.suppress(Exception):
                counts = COMPILED.findall(service.daemon.request("/metrics").text)
                values.extend([sum(map(int, counts))] if counts else [])

    thread = threading.Thread(target=scrape)
    thread.start()
    try:
        yield values
    finally:
        is_over.set()
        thread.join()


def alerts(daemon, rule="JitStorm"):
    return [alert for alert in daemon.get("/api/v1/alerts")["alerts"] if alert["rule"] == rule]


@pytest.mark.sanitize
@pytest.mark.parametrize("how", ["stop", "kill"])
def test_restarts_during_a_storm_count_every_compilation_once(service, any_workload, how):
    unit = service()
    rounds = 3
    program = any_workload(*("ready", "lambda:400/s:1", "throw:5", "collect:1", "wait") * rounds, "report", "wait")
    first = process_of(unit.daemon, program)
    with scraping(unit) as scraped:
        for _ in range(rounds):
            program.ready()
            unit.await_checkpoint()
            unit.restart(how)
            program.release()
        report = program.report()
        process = process_of(unit.daemon, program, has_compiled(report["jit_count"]))
        wait_for(lambda: scraped[-1:] == [report["jit_count"]], what="a last scrape")

    assert scraped == sorted(scraped), "Prometheus would take a fall for a reset, and the next value for a spike"
    assert (process["id"], process["name"]) == (first["id"], "Workload")
    assert process["totals"]["complete"] and process["seen_from_start"]
    assert process["totals"]["exceptions"]["thrown"] == 5 * rounds
    assert process["totals"]["gc"]["induced"] == rounds
    assert status(unit.daemon)["checkpoint"]["resumed"]
    modules = unit.daemon.get(f"/api/v1/processes/{process['id']}/jit")["by_module"]
    assert sum(module["methods"] for module in modules) == report["jit_count"]


def test_what_happens_while_it_is_down_is_caught_up(service, any_workload):
    unit = service()
    early, lasting = any_workload("throw:3", "wait"), any_workload("throw:1", "wait", "throw:10", "report", "wait")
    process_of(unit.daemon, early, has_thrown(3))
    process_of(unit.daemon, lasting, has_thrown(1))
    unit.end("stop")
    early.kill()
    lasting.release()
    report = lasting.report()
    brief = any_workload("throw:7")
    brief.finish()

    daemon = unit.start().ready()
    assert process_of(daemon, lasting, has_compiled(report["jit_count"]))["totals"]["exceptions"]["thrown"] == 11
    assert has_thrown(3)(process_of(daemon, early, has_exited))
    assert has_thrown(7)(process_of(daemon, brief, has_exited))
    assert len(processes(daemon)) == 3 and all(process["totals"]["complete"] for process in processes(daemon))


def test_the_count_of_events_goes_on(service, any_workload):
    unit = service()
    program = any_workload("lambda:100", "report", "wait")
    process_of(unit.daemon, program, has_compiled(program.report()["jit_count"]))
    # The reader's counters can trail the figures. A status that differs, if only in its lag, is a later one.
    first = wait_for(lambda: status(unit.daemon)["ingest"], until=lambda ingest: ingest["events"] > 200)
    before = wait_for(lambda: status(unit.daemon)["ingest"], until=lambda ingest: ingest != first)
    after = status(unit.restart("stop"))["ingest"]
    assert {**after, "lag_seconds": None} == {**before, "lag_seconds": None}


def test_a_process_that_has_expired_does_not_come_back(service, any_workload):
    unit = service("--keep-exited", "1s")
    brief = any_workload("throw:1", "wait")
    process_of(unit.daemon, brief)
    brief.kill()
    wait_for(lambda: not processes(unit.daemon))
    assert not processes(unit.restart("stop"))


def test_totals_outlive_the_files_that_the_relay_has_overwritten(service, any_workload):
    unit = service(*SMALL_FILES)
    program = any_workload("tier", *("throw:100", "wait") * 30, "lambda:1", "report", "wait")
    for thrown in range(100, 3001, 100):  # in steps, so that the daemon misses none
        process_of(unit.daemon, program, has_thrown(thrown))
        if thrown < 3000:
            program.release()
    daemon = unit.restart("stop")
    program.release()

    process = process_of(daemon, program, has_compiled(program.report()["jit_count"]))
    assert has_thrown(3000)(process) and process["totals"]["complete"] and process["name"] == "Workload"
    assert status(daemon)["ingest"]["packets_lost"] == 0
    exceptions = daemon.get(f"/api/v1/processes/{process['id']}/exceptions")
    assert not exceptions["complete"] and exceptions["missing"] == exceptions["page"]["missing"] == ["restart"]


def test_files_that_wrap_while_it_is_down_are_reported_as_loss(service, any_workload):
    unit = service(*SMALL_FILES)
    program = any_workload("throw:1", "wait", "throw:3000/s:2", "ready", "wait")
    process_of(unit.daemon, program, has_thrown(1))
    unit.end("stop")
    program.release()
    program.ready()

    daemon = unit.start().ready()
    process_of(daemon, program, lambda process: not process["totals"]["complete"])
    assert status(daemon)["ingest"]["packets_lost"] > 0


def test_a_firing_alert_stays_firing_and_is_not_sent_again(service, sandbox, any_workload):
    configuration = sandbox.home() / "quick.conf"
    configuration.write_text(QUICK_STORM)
    unit = service("--config", configuration, interval="1h")
    program = any_workload("lambda:100/s:600")
    [fired] = wait_for(lambda: [alert for alert in alerts(unit.daemon) if alert["state"] == "firing"])
    wait_for(lambda: "[FIRING] JitStorm" in unit.daemon.log)
    wait_for(lambda: (status(unit.daemon)["checkpoint"]["written"] or "") > fired["started"])

    for how in ("kill", "stop"):
        daemon = unit.restart(how)
        [alert] = alerts(daemon)
        assert alert["state"] == "firing"
        assert [alert[field] for field in ("started", "process_id", "causes")] == \
            [fired[field] for field in ("started", "process_id", "causes")]

    program.kill()
    wait_for(lambda: "[RESOLVED] JitStorm" in daemon.log)
    assert "[FIRING]" not in daemon.log
    daemon = unit.restart("stop")
    assert [alert["state"] for alert in alerts(daemon)] == ["resolved"]
    daemon.stop()
    assert "JitStorm" not in daemon.log


def test_its_own_lttng_daemons_outlive_it_and_stay_its_own(serve, sandbox, relay_ports, any_workload):
    unit = Service(serve, relay_ports.flags, sandbox.home() / "state")
    program = any_workload("throw:1", "wait", "throw:1", "wait")
    process_of(unit.daemon, program, has_thrown(1))
    relays = pids_of(sandbox, "lttng-relayd")
    unit.end("stop")
    program.release()

    daemon = serve(*relay_ports.flags, *FAST, "--keep-session", "--state-folder", unit.checkpoint.parent).ready()
    assert process_of(daemon, program, has_thrown(2))["totals"]["complete"]
    assert pids_of(sandbox, "lttng-relayd") == relays
    daemon.stop()
    for pid in pids_of(sandbox, "lttng-sessiond") + relays:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)


def test_a_session_that_did_not_survive_leaves_a_gap(service, lttng, any_workload):
    unit = service()
    program = any_workload("throw:1", "report", "wait", *("throw:1", "wait") * 2000)
    first = process_of(unit.daemon, program, has_thrown(1))
    unit.end("stop")
    lttng.run("destroy", "clrwatch")

    daemon = unit.start().ready()
    process = process_of(daemon, program, lambda process: program.release() or not has_thrown(1)(process))
    assert process["id"] == first["id"] and process["totals"]["loss"]["gaps"] == 1


def stored(version):
    """The checkpoint, as if it had been written just now: its processes would otherwise have expired."""
    text = (STORED / f"format-{version}.jsonl").read_text()
    return gzip.compress(re.sub(r'("written_unix_ns": ?)\d+', rf"\g<1>{time.time_ns()}", text).encode())


@pytest.fixture
def resume(serve, sandbox, relay_ports):
    """resume(content) starts a daemon on that checkpoint, with no relay to read."""
    def start(content):
        (sandbox.home() / CHECKPOINT).write_bytes(content)
        return serve("--attach", relay_ports.url, "--state-folder", sandbox.home())

    return start


def holds(actual, expected):
    """Later versions may add fields."""
    if isinstance(expected, dict):
        return all(holds(actual.get(name), value) for name, value in expected.items())
    return actual == expected


@pytest.mark.sanitize
def test_a_checkpoint_of_format_1_opens_whole(resume):
    expected = json.loads((STORED / "format-1.expected.json").read_text())
    daemon = resume(stored(1))
    assert len(processes(daemon)) == len(expected["processes"]) > 0
    for process in expected["processes"]:
        assert holds(daemon.get(f"/api/v1/processes/{process['id']}"), process)
    [alert] = alerts(daemon)
    assert holds(alert, expected["alert"])


def test_a_checkpoint_without_columns_for_the_gauges_still_gives_them(resume):
    daemon = resume(stored(1))
    lines = [json.loads(line) for line in gzip.decompress(stored(1)).splitlines()]
    saved = [line for line in lines if "identity" in line and any(line["heap"]["size"])]
    assert saved
    for line in saved:
        totals = daemon.get(f"/api/v1/processes/{line['identity']['id']}")["totals"]
        assert list(totals["gc"]["heap_size_bytes_by_generation"].values()) == line["heap"]["size"]


def with_bit_flipped(content, at):
    return content[:at] + bytes([content[at] ^ 4]) + content[at + 1:]


def rewritten(content, old, new):
    text = gzip.decompress(content)
    assert old in text
    return gzip.compress(text.replace(old, new))


@pytest.mark.sanitize
@pytest.mark.parametrize("damage, cause", [
    (lambda content: b"", "its first line is damaged"),
    (lambda content: content[:-40], "is damaged or missing"),
    (lambda content: with_bit_flipped(content, len(content) - 6), ""),
    (lambda content: rewritten(content, b'"pid":', b'"pid":"text","was":'), "line 2 is damaged"),
    (lambda content: rewritten(content, b'"clrwatch_checkpoint":1', b'"clrwatch_checkpoint":99'), "a later version"),
], ids=["empty", "cut", "checksum", "type", "newer"])
def test_a_damaged_checkpoint_is_set_aside(resume, sandbox, damage, cause):
    content = damage(stored(1))
    daemon = resume(content)
    assert re.search(f"warning: cannot use the checkpoint .*{cause}", daemon.log)
    assert (sandbox.home() / f"{CHECKPOINT}.damaged").read_bytes() == content
    assert not processes(daemon) and not status(daemon)["checkpoint"]["resumed"]


def test_two_daemons_cannot_share_a_state_folder(resume, sandbox, relay_ports):
    resume(stored(1))
    second = sandbox.run(CLRWATCH, "serve", "--listen", "127.0.0.1:0", "--attach", relay_ports.url, "--state-folder",
                         sandbox.home(), check=False)
    assert second.returncode == 1 and "another clrwatch uses the state folder" in second.stderr


def test_a_checkpoint_that_cannot_be_written_is_reported_once(serve, sandbox, relay_ports):
    blocker = sandbox.home() / f"{CHECKPOINT}.new"
    blocker.mkdir()
    daemon = serve("--attach", relay_ports.url, "--state-folder", sandbox.home(), "--checkpoint-interval", "100ms")
    wait_for(lambda: "Is a directory" in (status(daemon)["checkpoint"]["problem"] or ""))
    blocker.rmdir()
    wait_for(lambda: status(daemon)["checkpoint"], until=lambda state: state["written"] and not state["problem"])
    assert daemon.log.count("cannot write") == 1
