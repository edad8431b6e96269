"""The benchmark's real recordings, made once and kept under build/."""

import shutil
import sys

from support.dotnet import newest_dotnet
from support.lttng import Lttng
from support.paths import ROOT
from support.sandbox import Sandbox
from support.workload import start_workload

CACHE = ROOT / "build" / "bench-traces"
RECORDING_DEADLINE = 900


def jit_storm(sandbox, dotnet, tenths):
    """One process whose events are nearly all JIT starts, loads and unloads, each of a new name."""
    steps = ["lambda:30000", "emit:5000", "regex:500", "xml:10", "collect"] * tenths
    start_workload(sandbox, dotnet, *steps).finish(RECORDING_DEADLINE)


def start_ups(sandbox, dotnet, tenths):
    """Many short processes whose events are mostly type loads and precompiled-code lookups."""
    for _ in range(8 * tenths):
        start_workload(sandbox, dotnet, "lambda:5", "regex:2", "xml:1", "throw:3", "alloc:10", "collect",
                       profile="detailed").finish()


RECORDINGS = {"jit-storm": ("standard", jit_storm), "start-ups": ("detailed", start_ups)}


def recording(name, quick=False):
    """Returns the trace's folder."""
    trace = CACHE / (f"{name}-quick" if quick else name)
    if trace.exists():
        return trace

    print(f"recording {name}...", file=sys.stderr)
    profile, run_programs = RECORDINGS[name]
    unfinished = trace.with_suffix(".partial")
    shutil.rmtree(unfinished, ignore_errors=True)
    with Sandbox() as sandbox:
        lttng = Lttng(sandbox)
        lttng.start_sessiond()
        session = lttng.disk_session(profile=profile, subbuffers=16)
        run_programs(sandbox, newest_dotnet(), 1 if quick else 10)
        session.destroy()
        CACHE.mkdir(parents=True, exist_ok=True)
        shutil.move(session.path, unfinished)
    return unfinished.rename(trace)
