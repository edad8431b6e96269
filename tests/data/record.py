"""Records the fixtures of this folder. Run it through scripts/record-fixtures."""

import dataclasses
import json
import tarfile
from pathlib import Path

from support.babeltrace import count_by_name
from support.dotnet import find_dotnet
from support.lttng import Lttng
from support.paths import BRIDGE, DATA, ROOT, WORKLOADS
from support.profiles import runtime_variables
from support.sandbox import Sandbox
from support.workload import Workload

HOST_NAME = "fixture"
STEPS = """
    lambda:40 retain-lambda:3 regex:5 xml:4 emit:10 invoke:5 generic:6 badil:2 unicode pinvoke tail tier resolve
    missing:2 unload:1 throw:9 contend:3 alloc:60 loh:8 retain:40 background:2 pin:10 collect:3 report wait
""".split()


@dataclasses.dataclass
class Fixture:
    name: str
    dotnet: int
    profile: str
    ending: str  # "sigkill" or "exit"


FIXTURES = [
    Fixture("net10-detailed-killed", 10, "detailed", "sigkill"),
    Fixture("net8-standard-exited", 8, "standard", "exit"),
]


def disguise(sandbox, dotnet):
    """Gives the sandbox a neutral host name, and neutral paths for everything that the program loads."""
    sandbox.run("hostname", HOST_NAME)
    # Taken before /opt is covered, which may be where they lie.
    folders = {"dotnet": dotnet.host.parent, "app": WORKLOADS, "bridge": BRIDGE.parent}
    sources = {name: sandbox.reachable(folder) for name, folder in folders.items()}
    sandbox.run("mount", "-t", "tmpfs", "tmpfs", "/opt")
    for name, source in sources.items():
        sandbox.run("mount", "--mkdir", "--bind", source, f"/opt/{name}")


def record(sandbox, fixture, dotnet):
    """Returns the trace's folder and the process's report."""
    lttng = Lttng(sandbox)
    lttng.start_sessiond()
    session = lttng.disk_session(fixture.name, profile=fixture.profile)
    env = {**dotnet.variables, **runtime_variables(fixture.profile), "LD_PRELOAD": f"/opt/bridge/{BRIDGE.name}"}
    program = sandbox.spawn("/opt/dotnet/dotnet", "/opt/app/Workload.dll", *STEPS, env=env, kind=Workload)
    report = program.report()
    if fixture.ending == "sigkill":
        program.kill()
    else:
        program.release()
        program.finish()
    session.stop()
    return session.path, report


def refuse_private_text(trace, texts):
    for metadata in trace.rglob("metadata"):
        if f'hostname = "{HOST_NAME}"'.encode() not in metadata.read_bytes():
            raise SystemExit("the trace carries this machine's host name")
    for file in filter(Path.is_file, trace.rglob("*")):
        content = file.read_bytes()
        for text in texts:
            if text.encode() in content or text.encode("utf-16-le") in content:
                raise SystemExit(f"{file.name} holds {text!r}, which belongs to this machine")


def without_owner(member):
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


def make(fixture):
    dotnet = find_dotnet(fixture.dotnet)
    with Sandbox() as sandbox:
        disguise(sandbox, dotnet)
        trace, report = record(sandbox, fixture, dotnet)
        private = [ROOT, dotnet.host.parent, BRIDGE.parent, sandbox.folder, f"{Path.home()}/"]
        refuse_private_text(trace, [str(text) for text in private])

        counts = count_by_name(trace)
        truth = sandbox.folder / "truth.json"
        truth.write_text(json.dumps({
            "profile": fixture.profile,
            "ending": fixture.ending,
            "events": sum(counts.values()),
            "events_lost": 0,  # count_by_name has refused a trace with losses
            "events_by_name": dict(sorted(counts.items())),
            "processes": [{"vpid": report["pid"], "self_reported": report}],
        }, indent=1) + "\n")

        archive_path = DATA / f"{fixture.name}.tar.xz"
        with tarfile.open(archive_path, "w:xz", preset=9) as archive:
            archive.add(trace, f"{fixture.name}/trace", filter=without_owner)
            archive.add(truth, f"{fixture.name}/truth.json", filter=without_owner)
    print(f"{archive_path.name}: {sum(counts.values())} events, {archive_path.stat().st_size // 1024} KiB")


if __name__ == "__main__":
    for each in FIXTURES:
        make(each)
