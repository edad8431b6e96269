"""The arm64 build under qemu, which does not show weak memory ordering. scripts/test-platforms runs this."""

import os
import shlex
import shutil
import subprocess

import pytest

from support import profiles
from support.dotnet import CACHE, TESTED_VERSIONS
from support.live import FAST, has_compiled, process_of
from support.paths import DATA, PLATFORMS, WORKLOADS
from support.recordings import Recording, external_with_truth, name_of, run_clrwatch
from support.workload import Workload

FOLDER = PLATFORMS / "arm64"
ROOT = (FOLDER / "root").resolve()
BUILD = FOLDER / "build"
QEMU = [ROOT / "usr/bin/qemu-aarch64", "-L", ROOT]
EMULATED_DEADLINE = 600

# An application's host has this text where the SDK writes the name of its assembly.
UNBOUND_NAME = b"c3ab8ff13720e8ad9047dd39466b3c8974e592c2fa383d4a3960714caef0c4f2"


def emulated(program, folder):
    """Makes a script of the same name that runs the program, which the kernel could not start by itself."""
    script = folder / program.name
    script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, [*QEMU, program]))} "$@"\n')
    script.chmod(0o755)
    return script


def bind_host(runtime, folder):
    shutil.copytree(WORKLOADS, folder)
    host = folder / "Workload"
    name = b"Workload.dll".ljust(len(UNBOUND_NAME), b"\0")
    host.write_bytes((runtime / "apphost").read_bytes().replace(UNBOUND_NAME, name))
    host.chmod(0o755)
    return host


def test_the_package_is_for_arm64(tmp_path):
    [package] = FOLDER.glob("build-deb/*_arm64.deb")
    assert "libmicrohttpd" in subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    assert subprocess.check_output([*QEMU, tmp_path / "usr/libexec/clrwatch-main", "--version"], text=True) == \
        run_clrwatch("--version").stdout
    assert "DOTNET_LTTngConfig=" in (tmp_path / "usr/lib/clrwatch/standard.env").read_text()


@pytest.mark.parametrize("recording", [*map(Recording, sorted(DATA.glob("*.tar.xz"))), *external_with_truth()],
                         ids=name_of)
def test_a_report_is_the_same_as_on_this_machine(recording):
    arguments = ["report", "--format=json", recording.folder]
    native = run_clrwatch(*arguments)
    assert native.returncode == 0
    assert subprocess.check_output([*QEMU, BUILD / "clrwatch-main", *arguments], encoding="utf-8") == native.stdout


@pytest.mark.parametrize("major", TESTED_VERSIONS, ids="net{}".format)
def test_microsofts_runtime_is_counted_exactly(sandbox, serve, relay_ports, tmp_path, major):
    [consumer] = ROOT.glob("usr/lib*/**/lttng-consumerd")
    for name in "lttng-sessiond", "lttng-relayd":
        emulated(ROOT / "usr/bin" / name, tmp_path)
    daemon = serve(*relay_ports.flags, *FAST, program=emulated(BUILD / "clrwatch-main", tmp_path), env={
        "PATH": f"{tmp_path}:{os.environ['PATH']}", "LTTNG_CONSUMERD64_BIN": emulated(consumer, tmp_path)}).ready()

    runtime = max(CACHE.glob(f"arm64-{major}.*/.complete")).parent
    variables = {**profiles.runtime_variables("standard"), "LD_PRELOAD": BUILD / "bridge/liblttng-ust.so.0",
                 "DOTNET_ROOT": runtime, "DOTNET_ROLL_FORWARD": "Major", "DOTNET_TC_BackgroundWorkerTimeoutMs": "0",
                 "LTTNG_UST_REGISTER_TIMEOUT": "-1"}
    program = sandbox.spawn(*QEMU, bind_host(runtime, tmp_path / "app"), "throw:7", "collect:2", "lambda:200", "report",
                            "wait", env=variables, name="Workload", kind=Workload)
    totals = process_of(daemon, program, has_compiled(program.report(EMULATED_DEADLINE)["jit_count"]))["totals"]
    assert (totals["complete"], totals["exceptions"]["thrown"], totals["gc"]["induced"]) == (True, 7, 2)
    program.release()
    program.finish()
