"""Runs the gallery live. Start it through scripts/gallery."""

import argparse
import dataclasses
import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

from support.daemon import Daemon
from support.dotnet import Dotnet
from support.lttng import RelayPorts
from support.sandbox import IS_ROOT, Sandbox

from .cases import CASES
from .stage import Stage
from .verdicts import ALERT_WITHIN, Outcome, table

SECONDS = ALERT_WITHIN + 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/gallery", epilog=f"The cases are {', '.join(CASES)}.",
                                     description="Runs faulty and healthy programs, and checks clrwatch's verdicts.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="the cases to run; by default all")
    parser.add_argument("--record", type=Path, metavar="FOLDER", help="keep each as FOLDER/NAME.tar.xz")
    parser.add_argument("--on-alert", action="store_true", help="let each alert capture its callers itself")
    parser.add_argument("--json", type=Path, metavar="FILE", help="keep the whole alerts and callers")
    arguments = parser.parse_args()
    arguments.names = list(dict.fromkeys(arguments.names or CASES))
    if unknown := [name for name in arguments.names if name not in CASES]:
        parser.error(f"there is no case {', '.join(unknown)}; --help lists them")
    if arguments.record and not IS_ROOT:
        parser.error("--record needs root, to give the recordings a neutral host name and paths")
    return arguments


def newest_runtime(host: Path) -> Dotnet:
    listing = subprocess.check_output([host, "--list-runtimes"], text=True)
    return Dotnet(max(map(int, re.findall(r"^Microsoft\.NETCore\.App (\d+)", listing, re.M))), host, "LatestMajor")


def read_alerts(daemon: Daemon, outcomes: list[Outcome]) -> None:
    fired = [alert for state in ("firing", "resolved")
             for alert in daemon.get(f"/api/v1/alerts?state={state}")["alerts"]]
    for outcome in outcomes:
        outcome.alerts = sorted((alert for alert in fired if alert.get("pid") in outcome.pids),
                                key=lambda alert: alert["started"])
        outcome.callers = (outcome.alert or {}).get("callers") or outcome.callers


def running_processes(daemon: Daemon) -> dict[int, dict]:
    return {process["pid"]: process for process in daemon.get("/api/v1/processes?state=running")["processes"]}


def ask_for_callers(daemon: Daemon, outcome: Outcome) -> None:
    """Does what the alert tells its reader to do. A capture that is refused or empty is tried again later."""
    if process := running_processes(daemon).get(outcome.pids[-1]):
        response = daemon.request(f"/api/v1/processes/{process['id']}/stacks", "POST")
        if response.status == 200:
            outcome.callers = response.json()["callers"]


def lacks_callers(outcome: Outcome) -> bool:
    if not outcome.case.rule or not outcome.alert or outcome.callers:
        return False
    return "has been started" not in (outcome.alert.get("callers_problem") or "")


def watch(stage: Stage, daemon: Daemon, outcomes: list[Outcome]) -> None:
    began, asked, seen = time.monotonic(), {}, set()
    while (elapsed := time.monotonic() - began) < SECONDS:
        stage.advance(elapsed)
        read_alerts(daemon, outcomes)
        seen.update(running_processes(daemon))
        if waiting := [outcome for outcome in outcomes if lacks_callers(outcome)]:
            outcome = min(waiting, key=lambda candidate: asked.get(candidate.case.name, 0))
            asked[outcome.case.name] = elapsed
            ask_for_callers(daemon, outcome)
        time.sleep(1)
    read_alerts(daemon, outcomes)
    for outcome in outcomes:
        if not outcome.failure and seen.isdisjoint(outcome.pids):
            outcome.failure = "clrwatch did not see the program"


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the sandbox stops the programs
    outcomes = [Outcome(CASES[name]) for name in arguments.names]
    dotnet = newest_runtime(Path(os.environ["GALLERY_DOTNET"]).resolve())
    print(f"== running {len(outcomes)} cases on .NET {dotnet.major} for {SECONDS} s", file=sys.stderr)
    flags = ["--stacks-on-alert"] if arguments.on_alert else []
    with Sandbox() as sandbox:
        stage = Stage(sandbox, dotnet, outcomes, record=bool(arguments.record))
        watch(stage, Daemon(sandbox, *RelayPorts().flags, *flags).ready(), outcomes)
        print(table(outcomes), flush=True)
        if arguments.json:
            arguments.json.write_text(json.dumps([dataclasses.asdict(outcome) for outcome in outcomes], indent=1))
        if arguments.record:
            stage.keep_recordings(arguments.record)
    return 1 if any(outcome.misses() for outcome in outcomes) else 0


sys.exit(main())
