"""Runs a program of the corpus watched and unwatched, and compares how it ends and what it prints."""

import contextlib
import difflib
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .babeltrace import count_events
from .live import process_of
from .paths import CLRWATCH, WORKLOADS
from .views import view_path
from .waiting import wait_for
from .watching import start_watching
from .workload import Workload

CAPTURES = ("jit", "exceptions", "allocations", "cpu", "contention")
TOKEN = "open-sesame"
DEADLINE = 180  # a build that reports every inlining decision, on a busy machine


@dataclass(frozen=True)
class Watch:
    profile: str = "standard"
    capture: str = None
    rundown: bool = False
    foreign_session: bool = False
    eventpipe: str = None  # "alone" for a program that is not traced, or "beside" LTTng

    def __str__(self):
        parts = self.profile, self.capture, self.rundown and "rundown", self.foreign_session and "foreign", \
            self.eventpipe
        return "-".join(filter(None, parts))


@dataclass(frozen=True)
class Outcome:
    status: int
    output: list


def without_context_frames(outcome):
    """Bind events leave a value in the execution context, and a new thread then starts through other frames."""
    frames = re.compile(r" +at System\.Threading\.(ExecutionContext\.Run|Thread[.+]Start)")
    return Outcome(outcome.status, [line for line in outcome.output if not frames.match(line)])


class Run:
    """A program that is held before its Main until it is released."""

    def __init__(self, sandbox, dotnet, program, launcher=()):
        variables = {**dotnet.variables, **program.variables, "DOTNET_STARTUP_HOOKS": WORKLOADS / "Gate.dll",
                     "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "LTTNG_UST_REGISTER_TIMEOUT": "30000"}
        self.process = sandbox.spawn("sh", "-c", 'ulimit -c 0; exec "$@" 2>&1', "sh", *launcher, dotnet.host,
                                     *program.arguments, env=variables, name=program.name, kind=Workload).ready()
        self.compiled_before_main = None

    def release(self):
        self.process.release()
        self.compiled_before_main = int(self.process.read_line())

    def finish(self):
        self.release()
        status = self.process.wait(DEADLINE)
        # The depth at which a stack overflows depends on where the stack begins.
        output = [re.sub(r"^(Repeat\w*) \d+ times", r"\1", line) for line in self.process.remaining_lines()]
        return Outcome(status, output)

    def count_eventpipe_threads(self):
        """Each session adds one. The thread that listens on the socket has the same name."""
        def name(task):
            with contextlib.suppress(OSError):
                return (task / "comm").read_text().strip()

        return [name(task) for task in Path(f"/proc/{self.process.pid}/task").iterdir()].count(".NET EventPipe")


class Guard:
    """One daemon, and one way of watching."""

    _unwatched = {}  # shared by the tests of a runner

    def __init__(self, sandbox, lttng, serve, relay_ports, watch):
        self.sandbox, self.lttng, self.watch = sandbox, lttng, watch
        token_file = sandbox.folder / "token"
        token_file.write_text(TOKEN)
        token_file.chmod(0o600)
        self.daemon = serve(*relay_ports.flags, "--profile", watch.profile, "--live-timer", "100ms",
                            "--token-file", token_file).ready()
        self.daemon.headers["Authorization"] = f"Bearer {TOKEN}"

    def unwatched(self, dotnet, program):
        key = dotnet, program.name
        if key not in self._unwatched:
            outcome = Run(self.sandbox, dotnet, program).finish()
            assert outcome.status == program.status and outcome.output, f"{program.name} fails by itself: {outcome}"
            self._unwatched[key] = outcome
        return self._unwatched[key]

    def start(self, dotnet, program):
        is_traced = self.watch.eventpipe != "alone"
        launcher = [CLRWATCH, "run", "--profile", self.watch.profile, "--"] if is_traced else []
        run = Run(self.sandbox, dotnet, program, launcher)
        if self.watch.eventpipe:
            if is_traced:
                process_of(self.daemon, run.process, lambda seen: seen["totals"]["jit"]["methods"] and seen["host_pid"])
            assert start_watching(self.daemon, run.process.pid)["events"] == ("supplement" if is_traced else "all")
        return run

    def watched(self, dotnet, program):
        """Fails unless the daemon saw the program's own code being compiled."""
        with self._foreign_session() if self.watch.foreign_session else contextlib.nullcontext():
            run = self.start(dotnet, program)
            with self._capture(run) if self.watch.capture else contextlib.nullcontext():
                outcome = run.finish()
        if self.watch.eventpipe != "alone":
            process_of(self.daemon, run.process,
                       lambda seen: seen["totals"]["jit"]["methods"] > run.compiled_before_main)
        elif outcome.status >= 0:  # one that aborts may do so before it has sent anything
            process_of(self.daemon, run.process, lambda seen: seen["totals"]["jit"]["methods"])
        return outcome

    def harm(self, dotnet, programs):
        """Maps the name of each program that tracing changed to a description of the change."""
        changes = {}
        for program in programs:
            expected, found = self.unwatched(dotnet, program), self.watched(dotnet, program)
            if self.watch.profile == "detailed":
                expected, found = without_context_frames(expected), without_context_frames(found)
            if found != expected:
                lines = [line[:200] for line in difflib.unified_diff(expected.output, found.output, n=0, lineterm="")]
                changes[program.name] = f"status {found.status} for {expected.status}, output {lines[2:10]}"
        return changes

    @contextlib.contextmanager
    def _foreign_session(self):
        session = self.lttng.disk_session("foreign", profile=None, start=False)
        self.lttng.run("enable-event", "--userspace", "--session=foreign", "--channel=clr", "DotNETRuntime:*")
        session.start()
        yield
        session.destroy()
        assert count_events(session.path) > 0, "the foreign session recorded nothing"
        shutil.rmtree(session.path)

    @contextlib.contextmanager
    def _capture(self, run):
        """The capture begins before the program's Main, and the program's exit ends it."""
        if self.watch.capture == "heap":  # which is over by then
            answer = self.daemon.request(f"/api/v1/heap/{run.process.pid}/graph", "POST")
            assert answer.status == 200, answer.text
            yield
            return
        process = process_of(self.daemon, run.process, lambda seen: seen["host_pid"])
        query = f"stacks?kind={self.watch.capture}&duration=30s&rundown={str(self.watch.rundown).lower()}"
        idle_threads = run.count_eventpipe_threads()
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(self.daemon.request, view_path(process, query), "POST")
            wait_for(lambda: answer.done() or run.count_eventpipe_threads() > idle_threads,
                     what="the capture to begin")
            assert not answer.done(), answer.result().text
            yield
            # A program that aborts may do so before it has sent anything.
            assert answer.result().status == 200 or "hung up" in answer.result().text, answer.result().text
