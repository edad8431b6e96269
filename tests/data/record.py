"""Records the fixtures of this folder, or those named as arguments. Run it through scripts/record-fixtures."""

import http.client
import lzma
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from studio import Studio
from support.dotnet import find_dotnet
from support.paths import DATA
from support.ports import free_port
from support.sandbox import Sandbox

EVERYTHING = """
    lambda:40 retain-lambda:3 regex:5 xml:4 emit:10 invoke:5 generic:6 badil:2 unicode pinvoke tail tier resolve
    missing:2 unload:1 throw:9 contend:3 alloc:60 loh:8 retain:40 background:2 pin:10 collect:3 report wait
""".split()

# In seconds, each a little longer than JitStorm's defaults ask for.
WARM_UP, STORM, CALM = 125, 70, 140

# Each comes to 30 methods a second, and xml to 150.
STORMS = {"lambda": 30, "regex": 10, "xml": 25, "emit": 30, "unload": 10}


def everything_then_killed(studio: Studio) -> None:
    program = studio.start("Workload", *EVERYTHING)
    report = program.report()
    program.kill()
    studio.publish(ending="sigkill", processes=[{"vpid": report["pid"], "self_reported": report}])


def everything_then_exit(studio: Studio) -> None:
    program = studio.start("Workload", *EVERYTHING)
    report = program.report()
    program.release()
    program.finish()
    studio.publish(ending="exit", processes=[{"vpid": report["pid"], "self_reported": report}])


def storms(studio: Studio) -> None:
    programs = {step: studio.start("Workload", "ready", "wait", f"{step}:{rate}/s:{STORM}", "ready", "wait").ready()
                for step, rate in STORMS.items()}
    time.sleep(WARM_UP)
    began = time.time()
    for program in programs.values():
        program.release()
    for program in programs.values():
        program.ready(deadline=2 * STORM)
    ended = time.time()
    time.sleep(CALM)
    studio.publish(began=began, ended=ended, pids={step: program.pid for step, program in programs.items()})


def send_requests(port: int, after: float, seconds: float) -> int:
    time.sleep(after)
    connection, count, end = http.client.HTTPConnection("127.0.0.1", port), 0, time.monotonic() + seconds
    while time.monotonic() < end:
        connection.request("GET", f"/orders/{count}")
        connection.getresponse().read()
        count += 1
        time.sleep(0.005)
    return count


def healthy(studio: Studio) -> None:
    ports = {"web": free_port(), "standby": free_port()}
    programs = {name: studio.start("Web", port).ready() for name, port in ports.items()}
    programs["burst"] = studio.start("Workload", f"sleep:{1000 * WARM_UP}", "lambda:200/s:10", "ready", "wait")
    with ThreadPoolExecutor() as pool:
        loads = {"web": pool.submit(send_requests, ports["web"], 0, WARM_UP + STORM),
                 "standby": pool.submit(send_requests, ports["standby"], WARM_UP, STORM)}
    programs["burst"].ready()
    studio.publish(pids={name: program.pid for name, program in programs.items()},
                   requests={name: load.result() for name, load in loads.items()})


def eager_start(studio: Studio) -> None:
    """Slowly enough that only its age excuses it."""
    program = studio.start("Workload", "retain-lambda:625/s:80", "ready", "wait").ready(deadline=WARM_UP)
    time.sleep(WARM_UP + STORM - 80)
    studio.publish(pids={"eager": program.pid})


def stacks(studio: Studio) -> None:
    """EventPipe's own stream, for its fuzzer."""
    stream = studio.sandbox.folder / "stream"
    studio.start("Workload", "emit:2", "throw:2", "alloc", "sleep:20", env={
        "DOTNET_EnableEventPipe": "1", "DOTNET_EventPipeOutputPath": stream, "DOTNET_EventPipeRundown": "0",
        "DOTNET_EventPipeConfig": "Microsoft-Windows-DotNETRuntime:8019:5,Microsoft-DotNETCore-SampleProfiler:0:5",
    }).finish()
    (DATA / f"{studio.name}.nettrace.xz").write_bytes(lzma.compress(stream.read_bytes()))


FIXTURES = {
    "net10-detailed-killed": (10, "detailed", everything_then_killed),
    "net8-standard-exited": (8, "standard", everything_then_exit),
    "net10-ctf2-killed": (10, "standard", everything_then_killed),
    "net8-storms": (8, "standard", storms),
    "net10-storms": (10, "standard", storms),
    "net8-healthy": (8, "standard", healthy),
    "net10-eager-start": (10, "standard", eager_start),
    "net8-stacks": (8, "light", stacks),
}


def record(name: str) -> None:
    major, profile, scenario = FIXTURES[name]
    with Sandbox() as sandbox:
        scenario(Studio(sandbox, name, find_dotnet(major), profile))


def recordable_here() -> list[str]:
    """LTTng writes CTF 2 from 2.15 on, and a fixture has to keep its format."""
    version = re.search(r"(\d+)\.(\d+)", subprocess.check_output(["lttng", "--version"], text=True))
    writes_ctf2 = (int(version[1]), int(version[2])) >= (2, 15)
    return [name for name in FIXTURES if ("ctf2" in name) == writes_ctf2]


if __name__ == "__main__":
    recordable = recordable_here()
    if others := set(sys.argv[1:]) - set(recordable):
        raise SystemExit(f"this LTTng can record {', '.join(recordable)}, but not {', '.join(sorted(others))}")
    with ThreadPoolExecutor(len(FIXTURES)) as recorders:  # most of their time is waiting
        list(recorders.map(record, sys.argv[1:] or recordable))
