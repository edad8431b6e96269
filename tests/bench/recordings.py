"""The benchmark's real recordings, made once and kept under build/."""

import shutil

from support.dotnet import newest_dotnet
from support.lttng import Lttng
from support.paths import ROOT
from support.sandbox import Sandbox
from support.workload import start_workload

CACHE = ROOT / "build" / "bench-traces"
MINIMUM_EVENTS = 1_000_000
RECORDING_DEADLINE = 900


def jit_storm(sandbox, dotnet):
    """One process whose events are nearly all JIT starts, loads and unloads, each of a new name."""
    steps = ["lambda:30000", "emit:5000", "regex:500", "xml:10", "collect"] * 10
    start_workload(sandbox, dotnet, *steps).finish(RECORDING_DEADLINE)


def start_ups(sandbox, dotnet):
    """Many short processes whose events are mostly type loads and precompiled-code lookups."""
    for _ in range(80):
        start_workload(sandbox, dotnet, "lambda:5", "regex:2", "xml:1", "throw:3", "alloc:10", "collect",
                       profile="detailed").finish()


RECORDINGS = {"jit-storm": ("standard", jit_storm), "start-ups": ("detailed", start_ups)}


def recording(name, again=False):
    """Returns the trace's folder."""
    trace = CACHE / name
    if trace.exists() and not again:
        return trace

    print(f"recording {name}...", flush=True)
    profile, run_programs = RECORDINGS[name]
    unfinished = trace.with_suffix(".partial")
    for stale in (trace, unfinished):
        shutil.rmtree(stale, ignore_errors=True)
    with Sandbox() as sandbox:
        lttng = Lttng(sandbox)
        lttng.start_sessiond()
        session = lttng.disk_session(profile=profile, subbuffers=16)
        run_programs(sandbox, newest_dotnet())
        session.destroy()
        CACHE.mkdir(parents=True, exist_ok=True)
        shutil.move(session.path, unfinished)
    return unfinished.rename(trace)
