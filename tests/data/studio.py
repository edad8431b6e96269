"""A sandbox in which a recording holds nothing of the machine that made it."""

import json
import re
import tarfile
from pathlib import Path

from support.babeltrace import count_by_name
from support.dotnet import Dotnet
from support.lttng import Lttng
from support.paths import BRIDGE, DATA, ROOT, WORKLOADS
from support.profiles import runtime_variables
from support.sandbox import Sandbox
from support.workload import Workload

HOST_NAME = "fixture"


def refuse_private_text(trace: Path, texts: list[str]) -> None:
    for metadata in trace.rglob("metadata"):
        if not re.search(f'hostname(?: =|":) "{HOST_NAME}"'.encode(), metadata.read_bytes()):
            raise SystemExit("the trace carries this machine's host name")
    for file in filter(Path.is_file, trace.rglob("*")):
        content = file.read_bytes()
        for text in texts:
            if text.encode() in content or text.encode("utf-16-le") in content:
                raise SystemExit(f"{file.name} holds {text!r}, which belongs to this machine")


def without_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.isdir() else 0o644
    return member


class Studio:
    """Records from its construction until `publish`."""

    def __init__(self, sandbox: Sandbox, name: str, dotnet: Dotnet, profile: str = "standard") -> None:
        self.sandbox, self.name, self.dotnet, self.profile = sandbox, name, dotnet, profile
        self._disguise()
        lttng = Lttng(sandbox)
        lttng.start_sessiond()
        self.session = lttng.disk_session(name, profile=profile)

    def _disguise(self) -> None:
        """Gives the sandbox a neutral host name, and neutral paths for everything that a program loads."""
        self.sandbox.run("hostname", HOST_NAME)
        # Taken before /opt is covered, which may be where they lie.
        folders = {"dotnet": self.dotnet.host.parent, "app": WORKLOADS, "bridge": BRIDGE.parent}
        sources = {name: self.sandbox.reachable(folder) for name, folder in folders.items()}
        self.sandbox.run("mount", "-t", "tmpfs", "tmpfs", "/opt")
        for name, source in sources.items():
            self.sandbox.run("mount", "--mkdir", "--bind", source, f"/opt/{name}")

    def start(self, program: str, *arguments: object, env: dict[str, object] | None = None) -> Workload:
        env = {**self.dotnet.variables, **runtime_variables(self.profile), "LD_PRELOAD": f"/opt/bridge/{BRIDGE.name}",
               "LTTNG_UST_REGISTER_TIMEOUT": "30000", **(env or {})}
        return self.sandbox.spawn("/opt/dotnet/dotnet", f"/opt/app/{program}.dll", *arguments, env=env, kind=Workload)

    def publish(self, **facts: object) -> None:
        """Writes the archive, with these facts in its truth.json."""
        self.session.stop()
        trace = self.session.path
        private = [ROOT, self.dotnet.host.parent, BRIDGE.parent, self.sandbox.folder, f"{Path.home()}/"]
        refuse_private_text(trace, [str(text) for text in private])

        counts = count_by_name(trace)
        truth = self.sandbox.folder / "truth.json"
        truth.write_text(json.dumps({
            "profile": self.profile,
            "events": sum(counts.values()),
            "events_lost": 0,  # count_by_name has refused a trace with losses
            "events_by_name": dict(sorted(counts.items())),
            **facts,
        }, indent=1) + "\n")

        archive_path = DATA / f"{self.name}.tar.xz"
        with tarfile.open(archive_path, "w:xz", preset=9) as archive:
            archive.add(trace, f"{self.name}/trace", filter=without_owner)
            archive.add(truth, f"{self.name}/truth.json", filter=without_owner)
        print(f"{archive_path.name}: {sum(counts.values())} events, {archive_path.stat().st_size // 1024} KiB")
