"""Watching programs that LTTng cannot reach: in a bare container, as a single file, for musl, and compiled ahead."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.container import Container
from support.dotnet import TESTED_VERSIONS, find_dotnet
from support.live import configured
from support.paths import BUILD
from support.receiver import Receiver
from support.sandbox import NOBODY
from support.waiting import wait_for
from support.watching import start_watching, watched_process
from support.workload import Workload

HERE = Path(__file__).parent
SOURCE = (HERE / "Checkout/Program.cs").read_text().splitlines()
CULPRIT = 1 + next(index for index, line in enumerate(SOURCE) if line.endswith("// the culprit"))
DEFAULT_STORM_DEADLINE = 400  # the rule waits until a process is two minutes old
MUSL_8 = "8.0.34"  # a feed need not have the patch that the SDK would choose
BUILDS = {
    "portable": ["-p:UseAppHost=false"],
    "single-file": ["-r", "linux-x64", "--self-contained", "-p:PublishSingleFile=true"],
    "musl": ["-r", "linux-musl-x64", "--self-contained"],
    "aot": ["-r", "linux-x64", "-p:PublishAot=true", "-p:EventSourceSupport=true"],
}

pytestmark = pytest.mark.parametrize("major", TESTED_VERSIONS, ids="net{}".format)


def published(build, major, *options):
    """Returns the folder of that build, which is made once."""
    folder = BUILD / "scenarios" / f"checkout-{build}-{major}"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "out/Checkout.pdb").exists() and not (folder / "out/Checkout").exists():
            shutil.copytree(HERE / "Checkout", folder, dirs_exist_ok=True)
            subprocess.run(["dotnet", "publish", folder, "--verbosity", "quiet", "--disable-build-servers", "--output",
                            folder / "out", f"-p:Major={major}", *BUILDS[build], *options], check=True)
    return folder / "out"


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def daemon(serve, relay_ports, sandbox, receiver):
    return serve(*relay_ports.flags, *configured(sandbox, f"[webhook]\nurl = {receiver.url}")).ready()


def watch_known_work(daemon, program, pid):
    program.ready()
    start_watching(daemon, pid)
    program.release()
    collections = int(program.read_line())
    return watched_process(daemon, pid, lambda process: process["totals"]["gc"]["collections"] == collections)


def compiled_expressions(daemon, process):
    causes = daemon.get(f"/api/v1/processes/{process['id']}/jit")["by_cause"]
    return sum(row["methods"] for row in causes if row["cause"] == "expression")


def start_container(sandbox, major):
    """It shares nothing with the host. Its mounts stand for its image and its own /tmp."""
    own = sandbox.folder / "own"
    own.mkdir()
    own.chmod(0o1777)
    image = {"/opt/dotnet": (find_dotnet(major).host.parent, "ro"), "/app": (published("portable", major), "ro"),
             "/tmp": (own, "rw")}
    return Container(sandbox, ["/opt/dotnet/dotnet", "/app/Checkout.dll"], image, uid=NOBODY)


def start_on_musl(sandbox, major):
    libraries = sandbox.folder / "lib"
    libraries.mkdir()
    for name in "libstdc++.so.6", "libgcc_s.so.1":
        shutil.copy(f"/usr/lib/x86_64-linux-gnu/{name}", libraries)
    # The C++ library asks for glibc's loader, and gets the missing names in its place.
    shutil.copy(BUILD / "tests/faults/libglibc_on_musl.so", libraries / "ld-linux-x86-64.so.2")
    # The newest launcher starts the older runtime too, so one host package is enough.
    published("musl", max(TESTED_VERSIONS))
    packages = Path(os.environ.get("NUGET_PACKAGES") or Path.home() / ".nuget/packages")
    launcher = max(packages.glob("microsoft.netcore.app.host.linux-musl-x64/*/runtimes/*/native/apphost"))
    folder = published("musl", major, "-p:EnableAppHostPackDownload=false", f"-p:AppHostSourcePath={launcher}",
                       *[f"-p:RuntimeFrameworkVersion={MUSL_8}"] * (major == 8))
    return sandbox.spawn(folder / "Checkout", env={"LD_LIBRARY_PATH": libraries}, kind=Workload)


@pytest.mark.needs_root("runs containers")
def test_each_build_is_counted_exactly_and_its_storm_pages_with_the_line(daemon, receiver, sandbox, major):
    """They storm side by side, since the default rule takes minutes."""
    def paged_with_the_line():
        return {build for build, process_id in ids.items() for message in receiver.messages()
                if process_id in str(message) and "Called from Program.Price" in message["text"]
                and f"Program.cs:{CULPRIT} " in message["text"]}

    plain = sandbox.spawn(find_dotnet(major).host, published("portable", major) / "Checkout.dll", kind=Workload)
    single_file = sandbox.spawn(published("single-file", major) / "Checkout", kind=Workload)
    musl = start_on_musl(sandbox, major)
    container = start_container(sandbox, major)
    try:
        wait_for(lambda: "ready" in container.process.log)
        programs = {"plain": (plain, plain.pid), "single-file": (single_file, single_file.pid),
                    "musl": (musl, musl.pid), "container": (container.process, container.host_pid)}
        ids = {}
        for build, (program, pid) in programs.items():
            process = watch_known_work(daemon, program, pid)
            assert (process["name"], process["totals"]["exceptions"]["thrown"]) == ("Checkout", 7), build
            assert process["runtime_version"].startswith(f"{major}.") and process["totals"]["complete"], build
            assert compiled_expressions(daemon, process) == 300, build
            ids[build] = process["id"]
            program.release()
        assert "musl/libc.so" in Path(f"/proc/{musl.pid}/maps").read_text()
        wait_for(paged_with_the_line, DEFAULT_STORM_DEADLINE, until=lambda builds: builds == set(programs))
    finally:
        container.remove()


def test_native_aot_gives_its_collections_and_no_false_zero(daemon, sandbox, major):
    program = sandbox.spawn(published("aot", major) / "Checkout", kind=Workload)
    process = watch_known_work(daemon, program, program.pid)
    totals = process["totals"]
    assert process["runtime_version"].startswith(f"{major}.") and totals["gc"]["pause_seconds"] > 0
    assert {totals["exceptions"]["thrown"], totals["gc"]["allocated_bytes"], totals["contention"]["waits"]} == {None}
