"""Each fault is reported once, marks the figures that it touches, and ends with events flowing again."""

import contextlib
import os
import shlex
import signal
import threading
from datetime import datetime
from pathlib import Path

import pytest

from support.live import FAST, freeze, frozen, has_compiled, has_thrown, pids_of, process_of, sessions, status
from support.paths import BUILD
from support.waiting import wait_for

FAULTS = BUILD / "tests" / "faults"
FIRST_CPU = min(os.sched_getaffinity(0))
SECONDS_TO_RECOVER = 15
THROWS_ON_REQUEST = ("throw:1", "report", "wait", *("throw:1", "wait") * 2000)

needs_root = pytest.mark.needs_root("mounts a small disk")


class Scene:
    """A daemon that is ready, a program that it has seen from its start, and a record of what /readyz refused."""

    def __init__(self, daemon, start_workload):
        self.daemon = daemon.ready()
        self.program = start_workload(*THROWS_ON_REQUEST)
        self.program.report()
        self.first = self.process(has_thrown(1))
        assert self.first["totals"]["complete"]
        self.refusals = set()
        self._is_over = threading.Event()
        self._poller = threading.Thread(target=self._poll_readiness)
        self._poller.start()

    def _poll_readiness(self):
        while not self._is_over.wait(0.1):
            with contextlib.suppress(ConnectionError):
                self.refusals.add(self.daemon.request("/readyz").json().get("detail", ""))

    def close(self):
        self._is_over.set()
        self._poller.join()

    def process(self, until=lambda process: True):
        return process_of(self.daemon, self.program, until, "?window=10s")

    def history(self):
        return self.daemon.get(f"/api/v1/processes/{self.first['id']}/history")["history"]

    def throw(self):
        self.program.release()

    def counts(self):
        return {kind: count for kind, count in status(self.daemon)["outages"]["counts"].items() if count}

    def await_outage(self, kind, remedy):
        """For an outage that lasts until the test ends it."""
        wait_for(lambda: {outage["kind"]: outage["message"] for outage in status(self.daemon)["outages"]["open"]},
                 until=lambda messages: remedy in messages.get(kind, ""))
        wait_for(lambda: any(remedy in refusal for refusal in list(self.refusals)), what=f"{remedy} in /readyz")

    def await_blindness(self):
        self.process(lambda process: not process["window"]["complete"])

    def await_flow(self):
        """Also waits for the outage to be counted: until then, events may come from before it."""
        def thrown():
            return self.process()["totals"]["exceptions"]["thrown"] or 0

        def flows():
            self.throw()
            return thrown() > before

        wait_for(self.counts, SECONDS_TO_RECOVER)
        before = thrown()
        wait_for(flows, SECONDS_TO_RECOVER)

    def assert_recovery(self, *kinds, remedy, gap=True):
        self.await_flow()
        self.daemon.ready()
        self.await_flow()
        assert self.counts() == dict.fromkeys(kinds, 1)
        assert any(remedy in refusal for refusal in list(self.refusals)), self.refusals
        warnings = [line for line in self.daemon.log.splitlines() if "warning: outage " in line]
        assert len(warnings) == len(kinds) and any(remedy in line for line in warnings)

        process = process_of(self.daemon, self.program)
        assert process["id"] == self.first["id"]
        assert process["window"]["complete"] == process["totals"]["complete"] == (not gap)
        assert bool(process["totals"]["loss"]["gaps"]) == gap


@pytest.fixture
def scene(serve, relay_ports, any_workload):
    """scene(*flags) owns its session, and scene(attach=True) reads the test's."""
    with contextlib.ExitStack() as scenes:
        def start(*flags, attach=False, **options):
            source = ("--attach", relay_ports.url) if attach else (*relay_ports.flags, *FAST)
            return scenes.enter_context(contextlib.closing(Scene(serve(*source, *flags, **options), any_workload)))

        yield start


@pytest.fixture
def system(lttng, relay_ports):
    """LTTng daemons that are not clrwatch's: the session daemon and the relay."""
    return lttng.start_sessiond(), lttng.start_relayd(relay_ports)


def pid_of(sandbox, program):
    """The daemon itself, and not the helper that it has forked."""
    def parent(pid):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])

    pids = pids_of(sandbox, program)
    [pid] = [pid for pid in pids if parent(pid) not in pids]
    return pid


def stall_a_buffer(sandbox):
    result = sandbox.run("taskset", "--cpu-list", FIRST_CPU, FAULTS / "die_in_tracepoint", check=False,
                         env={"LTTNG_UST_REGISTER_TIMEOUT": "30000"})
    assert result.returncode == -signal.SIGKILL


def session_folders(folder):
    return sorted(path.name for path in folder.glob("*/*"))


@pytest.mark.sanitize
def test_our_relay_is_killed(scene, sandbox):
    watch = scene()
    os.kill(pid_of(sandbox, "lttng-relayd"), signal.SIGKILL)
    watch.assert_recovery("relay_down", remedy="starting it again")


def test_our_relay_freezes(scene, sandbox):
    watch = scene()
    freeze(pid_of(sandbox, "lttng-relayd"))
    watch.await_blindness()
    watch.assert_recovery("relay_frozen", remedy="killing it")


def test_the_systems_relay_is_killed_and_comes_back(scene, system, lttng, relay_ports, sandbox):
    folder = sandbox.home() / "relay"
    watch = scene("--start-daemons=no", "--relay-folder", folder)
    [ours] = folder.glob("*/clrwatch-*")
    others = [ours.with_name("clrwatch-20200101-000000") / "channel0_0",
              ours.with_name("shop-20200101-000000") / "metadata"]
    for file in [*others, ours.with_name("clrwatch-20210101-000000") / "clrwatch_0_0"]:
        file.parent.mkdir()
        file.touch()

    system[1].kill()
    watch.await_outage("relay_down", "start_daemons is off")
    watch.await_blindness()
    assert not pids_of(sandbox, "lttng-relayd")
    row = len(watch.history()) - 1
    wait_for(lambda: len(watch.history()) > row + 1)
    lttng.start_relayd(relay_ports)
    watch.assert_recovery("relay_down", remedy="waiting for one")
    assert [row["complete"] for row in watch.history()[row:row + 2]] == [False, False]

    assert len(session_folders(folder)) == 3 and not ours.exists()
    watch.daemon.stop()
    assert session_folders(folder) == [file.parent.name for file in others]


def test_the_systems_relay_freezes_and_loses_nothing(scene, system, sandbox, lttng):
    watch = scene()
    with frozen(system[1].pid):
        watch.throw()
        watch.await_outage("relay_frozen", "restart it")
        watch.await_blindness()
        assert lttng.sessions() == {"clrwatch": "active"}, "clrwatch has blocked the session daemon"
    watch.process(has_thrown(2))
    watch.assert_recovery("relay_frozen", remedy="restart it", gap=False)
    assert watch.daemon.log.count("created the live session") == 1


def test_the_systems_relay_restarts_unnoticed(scene, system, lttng, relay_ports):
    watch = scene()
    with frozen(watch.daemon.process.pid):
        system[1].kill()
        lttng.start_relayd(relay_ports)
    watch.assert_recovery("session_lost", remedy="making the session again")


@needs_root
@pytest.mark.parametrize("knows_folder", [True, False], ids=["known folder", "unknown folder"])
def test_the_relays_disk_fills(scene, sandbox, lttng, relay_ports, knows_folder):
    folder = sandbox.home() / "relay"
    folder.mkdir()
    sandbox.run("mount", "-t", "tmpfs", "-o", "size=8M", "tmpfs", folder)
    lttng.start_relayd(relay_ports)
    watch = scene("--relay-folder", folder) if knows_folder else scene()
    kind, remedy = ("relay_disk_full", "make room") if knows_folder else ("session_lost", "its disk is full")

    sandbox.run("cp", "/dev/zero", folder / "hog", check=False)
    watch.throw()
    watch.await_outage(kind, remedy)
    watch.await_blindness()
    sandbox.run("rm", folder / "hog")
    watch.assert_recovery(kind, remedy=remedy)


@pytest.mark.sanitize
def test_our_session_daemon_is_killed(scene, sandbox):
    watch = scene()
    os.kill(pid_of(sandbox, "lttng-sessiond"), signal.SIGKILL)
    watch.assert_recovery("session_daemon_down", remedy="starting it again")


def test_a_daemon_that_was_found_is_replaced_if_its_owner_does_not(scene, lttng):
    sessiond = lttng.start_sessiond()
    watch = scene()
    sessiond.kill()
    watch.assert_recovery("session_daemon_down", remedy="starting our own")
    assert status(watch.daemon)["control"]["session_daemon"] == "started"


def test_it_waits_for_daemons_that_are_absent_at_start(serve, relay_ports, lttng, sandbox, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--start-daemons=no")
    wait_for(lambda: [outage["kind"] for outage in status(daemon)["outages"]["open"]],
             until=lambda kinds: kinds == ["relay_down", "session_daemon_down"])
    assert "start_daemons is off" in daemon.request("/readyz").text
    assert list(sandbox.running()) == [daemon.process.pid]

    lttng.start_sessiond()
    lttng.start_relayd(relay_ports)
    process_of(daemon.ready(), any_workload("throw:2"), has_thrown(2))
    assert daemon.log.count("warning: outage") == 2


def test_the_session_daemon_freezes(scene, system):
    watch = scene()
    with frozen(system[0].pid):
        watch.throw()
        watch.await_outage("session_daemon_frozen", "restart it")
        watch.await_blindness()
    watch.assert_recovery("session_daemon_frozen", remedy="restart it")
    assert watch.daemon.log.count("created the live session") == 1


def test_the_consumer_of_our_session_daemon_is_killed(scene, sandbox):
    watch = scene()
    os.kill(pid_of(sandbox, "lttng-consumerd"), signal.SIGKILL)
    watch.assert_recovery("consumer_down", remedy="restarting ours")


def test_the_consumer_of_the_systems_session_daemon_is_killed(scene, system, sandbox, lttng):
    watch = scene("--start-daemons=no")
    os.kill(pid_of(sandbox, "lttng-consumerd"), signal.SIGKILL)
    watch.await_outage("consumer_down", "restart lttng-sessiond")
    watch.await_blindness()
    assert system[0].running

    system[0].stop()
    watch.await_outage("session_daemon_down", "waiting for one")
    lttng.start_sessiond()
    watch.assert_recovery("consumer_down", "session_daemon_down", remedy="restart lttng-sessiond")


def test_all_streams_stall_behind_a_frozen_consumer(scene, sandbox, lttng):
    watch = scene()
    with frozen(pid_of(sandbox, "lttng-consumerd")):
        watch.await_outage("consumer_frozen", "let it go on")
        watch.await_blindness()
        assert lttng.sessions() == {"clrwatch": "active"}, "clrwatch has blocked the session daemon"
    watch.assert_recovery("consumer_frozen", remedy="let it go on")
    assert watch.daemon.log.count("created the live session") == 1


@pytest.mark.parametrize("command, kind, remedy", [("stop", "session_stopped", "starting it again"),
                                                   ("clear", "session_cleared", "reading on"),
                                                   ("destroy", "session_destroyed", "making it again")])
def test_somebody_meddles_with_our_session(scene, lttng, command, kind, remedy):
    watch = scene()
    # In between its own two steps, `lttng destroy` would show clrwatch a stopped session.
    with frozen(watch.daemon.process.pid) if command == "destroy" else contextlib.nullcontext():
        lttng.run(command, "clrwatch", *([] if command == "clear" else ["--no-wait"]))
    watch.assert_recovery(kind, remedy=remedy)


@pytest.mark.sanitize
def test_an_application_is_killed_inside_a_tracepoint(scene, sandbox):
    watch = scene()
    os.sched_setaffinity(watch.program.pid, [FIRST_CPU])
    stall_a_buffer(sandbox)
    watch.assert_recovery("buffer_stalled", remedy="making the session again")
    assert watch.process()["totals"]["loss"]["unobserved_seconds"] > 3
    assert [session["state"] for session in status(watch.daemon)["sources"][0]["sessions"]] == ["live"]


@needs_root
def test_an_application_that_is_only_paused_costs_no_session_and_no_other_user_anything(scene, sandbox, any_workload):
    watch = scene()
    other = any_workload("throw:1", "wait", "throw:1", "wait", unprivileged=True)
    process_of(watch.daemon, other, has_thrown(1))
    paused = sandbox.spawn("taskset", "--cpu-list", FIRST_CPU, FAULTS / "die_in_tracepoint", "pause",
                           env={"LTTNG_UST_REGISTER_TIMEOUT": "30000"})
    watch.await_outage("application_paused", f"process {paused.pid} is paused")
    watch.await_blindness()

    paused.send_signal(signal.SIGCONT)
    assert paused.wait() == 0
    watch.assert_recovery("application_paused", remedy="let the process go on")
    assert watch.daemon.log.count("created the live session") == 1
    other.release()
    assert process_of(watch.daemon, other, has_thrown(2))["totals"]["complete"]


SWITCHING_OFF = {
    "all events": ("disable-event", "--channel=clrwatch", "--all-events"),
    "one event": ("disable-event", "--channel=clrwatch", "DotNETRuntime:ExceptionCatchStart"),
    "the channel": ("disable-channel", "clrwatch"),
    "the processes": ("untrack", "--vpid", "--all"),
}


@pytest.mark.parametrize("what", SWITCHING_OFF)
def test_somebody_switches_off_part_of_our_session(scene, lttng, what):
    watch = scene()
    command, *arguments = SWITCHING_OFF[what]
    # One command, so that clrwatch cannot mend a half of it.
    with frozen(watch.daemon.process.pid):
        lttng.run(command, "--userspace", "--session=clrwatch", *arguments)
    watch.assert_recovery("events_disabled", remedy="switching it on again")
    assert watch.daemon.log.count("created the live session") == 1


@pytest.mark.parametrize("attach, command", [(False, ("disable-event", "--channel=clr", "--all-events")),
                                             (True, ("disable-channel", "clr"))], ids=["adopted", "attached"])
@pytest.mark.sanitize
def test_what_is_switched_off_in_the_session_of_another_is_reported(scene, system, lttng, relay_ports, attach, command):
    where = ("--userspace", "--session=clrwatch")
    lttng.live_session(relay_ports, "clrwatch", profile=None)
    lttng.run("enable-event", *where, "--channel=clr", "DotNETRuntime:*,clrwatch:*")
    watch = scene(attach=attach)
    lttng.run(command[0], *where, *command[1:])
    watch.await_outage("events_disabled", "lttng enable-")
    watch.await_blindness()

    while outages := status(watch.daemon)["outages"]["open"]:
        message = outages[0]["message"]
        lttng.run(*shlex.split(message.partition("run: lttng")[2]))
        wait_for(lambda: message not in [outage["message"] for outage in status(watch.daemon)["outages"]["open"]])
    watch.assert_recovery("events_disabled", remedy="lttng enable-")


def test_files_wrap_under_a_viewer_that_does_not_read(scene, sandbox, any_workload):
    watch = scene("--buffer-size", "512K", "--trace-file-size", "64K", "--trace-file-count", "2")
    with frozen(watch.daemon.process.pid):
        any_workload("throw:3000/s:3").finish()
    watch.assert_recovery("files_wrapped", remedy="raise trace_file_size")
    assert status(watch.daemon)["ingest"]["packets_lost"] > 0


def test_the_wall_clock_steps(scene, system, sandbox):
    def first_seen(process):
        return datetime.fromisoformat(process["first_seen"].replace("Z", "+00:00")).timestamp()

    trigger = sandbox.home() / "step"
    watch = scene(env={"LD_PRELOAD": FAULTS / "libclock_step.so", "CLOCK_STEP_FILE": trigger,
                       "ASAN_OPTIONS": "verify_asan_link_order=0"})
    trigger.touch()
    watch.assert_recovery("clock_step", remedy="+3600.0 s", gap=False)
    assert first_seen(watch.process()) - first_seen(watch.first) == pytest.approx(3600, abs=1)
    assert watch.process()["window"]["seconds"] <= 10


@pytest.mark.parametrize("attach", [False, True], ids=["adopted", "attached"])
def test_a_stopped_session_of_another_is_reported_and_left_stopped(scene, system, lttng, relay_ports, attach):
    session = lttng.live_session(relay_ports, "clrwatch")
    watch = scene(attach=attach)
    session.stop()
    watch.await_outage("session_stopped", "lttng start clrwatch")
    watch.process(lambda process: process["totals"]["loss"]["unobserved_seconds"] > 2)
    assert not watch.process()["window"]["complete"]
    assert lttng.sessions() == {"clrwatch": "inactive"}

    session.start()
    watch.assert_recovery("session_stopped", remedy="lttng start clrwatch")


def test_a_stalled_session_of_another_is_reported_and_its_successor_read(scene, system, lttng, relay_ports, sandbox):
    lttng.live_session(relay_ports, "shop")
    watch = scene(attach=True)
    stall_a_buffer(sandbox)
    watch.await_outage("buffer_stalled", "lttng clear shop; lttng destroy shop")
    assert sessions(watch.daemon)["shop"]["streams_stalled"] == 1
    watch.await_blindness()

    # Without the `clear`, the relay goes on listing the dead session beside the new one.
    lttng.run("destroy", "--no-wait", "shop")
    lttng.live_session(relay_ports, "shop")
    watch.assert_recovery("buffer_stalled", remedy="lttng clear shop")


@pytest.mark.skipif(os.cpu_count() == 1, reason="needs a second stream to compare with")
def test_clearing_alone_does_not_pass_for_a_cure(scene, system, lttng, relay_ports, sandbox):
    def unobserved(process):
        return process["totals"]["loss"]["unobserved_seconds"]

    lttng.live_session(relay_ports, "shop")
    watch = scene(attach=True)
    stall_a_buffer(sandbox)
    watch.await_outage("buffer_stalled", "lttng destroy shop")
    lttng.run("clear", "shop")
    so_far = unobserved(watch.process())
    watch.process(lambda process: unobserved(process) > so_far + 3)
    assert sessions(watch.daemon)["shop"]["state"] == "stalled"


def test_an_attached_relay_restarts(scene, system, lttng, relay_ports):
    lttng.live_session(relay_ports)
    watch = scene(attach=True)
    system[1].kill()
    watch.await_outage("relay_down", "trying again")
    lttng.start_relayd(relay_ports)
    watch.await_outage("session_lost", "create it again")
    watch.await_blindness()
    assert lttng.sessions() == {"live": "active"}

    lttng.run("destroy", "live", check=False)
    lttng.live_session(relay_ports)
    watch.assert_recovery("relay_down", "session_lost", remedy="create it again")


@pytest.fixture
def kept_daemons_end(sandbox):
    yield
    for program in "lttng-sessiond", "lttng-relayd":
        for pid in pids_of(sandbox, program):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)


@pytest.mark.sanitize
def test_a_kept_session_outlives_clrwatch_and_stays_its_own(kept_daemons_end, serve, scene, relay_ports, sandbox,
                                                            any_workload):
    flags = (*relay_ports.flags, *FAST, "--keep-session")
    serve(*flags).ready().stop()
    program = any_workload("lambda:50", "ready", "wait", "lambda:50", "report", "wait").ready()
    serve(*flags).ready().kill()
    program.release()
    report = program.report()

    watch = scene("--keep-session")
    control = status(watch.daemon)["control"]
    assert (control["session"], control["session_is_ours"], control["relay"]) == ("adopted", True, "started")
    process = process_of(watch.daemon, program, has_compiled(report["jit_count"]))
    assert process["seen_from_start"] and process["totals"]["complete"]

    os.kill(pid_of(sandbox, "lttng-consumerd"), signal.SIGKILL)
    watch.assert_recovery("consumer_down", remedy="restarting ours")


def test_a_kept_session_that_was_stopped_meanwhile_is_started_and_the_gap_shown(serve, system, lttng, relay_ports,
                                                                                any_workload):
    flags = (*relay_ports.flags, *FAST, "--keep-session")
    first = serve(*flags).ready()
    program = any_workload("throw:1", "report", "wait", "throw:1", "ready", "wait", "throw:1", "wait")
    program.report()
    process_of(first, program, has_thrown(1))
    first.stop()
    lttng.run("stop", "clrwatch")
    program.release()
    program.ready()

    second = serve(*flags).ready()
    program.release()
    assert process_of(second, program, has_thrown(2))["totals"]["loss"]["unobserved_seconds"] > 0
    assert status(second)["outages"]["counts"]["session_stopped"] == 1
