"""Starts the programs of the cases in one sandbox, and keeps a recording of each if asked."""

import json
import tarfile
import time
from pathlib import Path

from data.studio import HOST_NAME, refuse_private_text, without_owner
from support import corpus
from support.dotnet import Dotnet, find_powershell
from support.lttng import Lttng, Session
from support.paths import CLRWATCH, ROOT
from support.process import Process
from support.sandbox import Sandbox

from .cases import SOURCES, Case
from .verdicts import Outcome

PROGRAMS = ROOT / "build" / "gallery" / "app"
AFTER_ALERT = 5  # seconds for which a fault is recorded on

# A recording takes a process by its pid, so the process waits until that is known.
AFTER_A_LINE = ["sh", "-c", 'read -r _ && exec "$@"', "sh"]


class Stage:
    def __init__(self, sandbox: Sandbox, dotnet: Dotnet, outcomes: list[Outcome], record: bool) -> None:
        self.sandbox, self.dotnet, self.outcomes = sandbox, dotnet, outcomes
        self._lives: dict[str, Process] = {}
        self._due = {outcome.case.name: outcome.case.starts_after for outcome in outcomes}
        self._folders = {"dotnet": dotnet.host.parent, "app": PROGRAMS, "work": sandbox.folder / "work"}
        self._folders["work"].mkdir()
        if any(outcome.case.program == "pwsh" for outcome in outcomes):
            self._folders["pwsh"] = find_powershell(dotnet).parents[1]
        if record:
            self._disguise()
        self._stopped: set[str] = set()
        self._lttng = Lttng(sandbox)
        self._lttng.start_sessiond()
        self._recordings = {name: self._new_recording(name) for name in self._due if record}

    def _disguise(self) -> None:
        """Gives the sandbox a neutral host name, and neutral paths for everything that a program loads."""
        self.sandbox.run("hostname", HOST_NAME)
        sources = {name: self.sandbox.reachable(folder) for name, folder in self._folders.items() if name != "work"}
        self.sandbox.run("mount", "-t", "tmpfs", "tmpfs", "/opt")
        for name, source in sources.items():
            self.sandbox.run("mount", "--mkdir", "--bind", source, f"/opt/{name}")
        self.sandbox.run("mkdir", "/opt/work")
        self._folders = {name: Path("/opt", name) for name in self._folders}

    def _new_recording(self, name: str) -> Session:
        session = self._lttng.disk_session(name, profile="light", subbuffer_size="512K", start=False)
        self._lttng.run("untrack", "--userspace", f"--session={name}", "--all", "--vpid")
        return session

    def _program(self, case: Case) -> corpus.Program:
        if case.program == "msbuild":
            return corpus.msbuild(self.dotnet)
        if case.program == "pwsh":
            arguments = [self._folders["pwsh"] / "unix/pwsh.dll", "-NoProfile", "-File", SOURCES / "poll.ps1"]
            return corpus.Program(case.name, arguments, corpus.powershell(self.dotnet).variables)
        return corpus.Program(case.name, [self._folders["app"] / f"{case.program}.dll", case.name,
                                          self._folders["work"]])

    def _start(self, outcome: Outcome) -> None:
        name, program = outcome.case.name, self._program(outcome.case)
        # Dozens of programs register at once, and each has to be traced from its start.
        env = {"DOTNET_ROLL_FORWARD": self.dotnet.roll_forward, "LTTNG_UST_REGISTER_TIMEOUT": 60_000,
               **program.variables}
        if outcome.case.program == "msbuild":  # it builds in HOME, and two builds must not share a folder
            env["HOME"] = self._folders["work"] / name
            self.sandbox.run("mkdir", "-p", env["HOME"])
        life = self._lives[name] = self.sandbox.spawn(
            *AFTER_A_LINE, CLRWATCH, "run", "--", self._folders["dotnet"] / "dotnet", *program.arguments, env=env,
            name=name)
        if name in self._recordings:
            self._lttng.run("track", "--userspace", f"--session={name}", f"--vpid={life.pid}")
            if not outcome.pids:
                self._recordings[name].start()
        outcome.pids.append(life.pid)

    def advance(self, elapsed: float) -> None:
        """Starts what is due, and notes each program that has ended against its plan."""
        due = [outcome for outcome in self.outcomes if self._due.get(outcome.case.name, elapsed + 1) <= elapsed]
        for outcome in due:
            del self._due[outcome.case.name]
            self._start(outcome)
        for outcome in due:
            outcome.began = outcome.began or time.time()
            self._lives[outcome.case.name].write_line()
        for outcome in self.outcomes:
            has_alerted = outcome.case.rule and outcome.alert
            if has_alerted and time.time() > outcome.began + outcome.seconds_to_alert + AFTER_ALERT:
                self._stop_recording(outcome.case.name)
            case, life = outcome.case, self._lives.get(outcome.case.name)
            if not life or life.running:
                continue
            del self._lives[case.name]
            if life.wait() != case.exit_status:
                outcome.failure = f"the program ended with status {life.wait()}: {' '.join(life.log.split())[:200]}"
            elif case.restarts_after is not None:
                self._due[case.name] = elapsed + case.restarts_after

    def _stop_recording(self, name: str) -> None:
        if name in self._recordings and name not in self._stopped:
            self._recordings[name].stop()
            self._stopped.add(name)

    def keep_recordings(self, folder: Path) -> None:
        """Writes NAME.tar.xz, which holds NAME/trace and NAME/truth.json as the archives of tests/data do."""
        folder.mkdir(parents=True, exist_ok=True)
        for outcome in self.outcomes:
            session = self._recordings[outcome.case.name]
            self._stop_recording(session.name)
            refuse_private_text(session.path, [str(ROOT), str(self.sandbox.folder), f"{Path.home()}/"])
            truth = self.sandbox.folder / "truth.json"
            truth.write_text(json.dumps({"profile": "light", "began": outcome.began, "pids": outcome.pids}) + "\n")
            with tarfile.open(folder / f"{session.name}.tar.xz", "w:xz") as archive:
                archive.add(session.path, f"{session.name}/trace", filter=without_owner)
                archive.add(truth, f"{session.name}/truth.json", filter=without_owner)
