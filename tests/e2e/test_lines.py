"""The source lines of callers, from real builds on real runtimes."""

import dataclasses
import os
import re
import shutil
import struct
import subprocess

import pytest

from support.live import FAST, QUICK_STORM, configured, process_of
from support.openapi import Description
from support.paths import BUILD, ROOT, WORKLOADS
from support.receiver import Receiver
from support.recordings import run_clrwatch
from support.sandbox import IS_ROOT, NOBODY
from support.views import view_path
from support.waiting import wait_for
from support.workload import start_workload

RELEASE, DEBUG = "lines/release/Lines", "lines/debug/LinesDebug"
SEARCH, EXPORT, SORT = "Shop.Orders.Search", "Shop.Orders.Export", "Shop.Orders.Sort"

needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs two users, and mounts")


def marked(mark):
    """The file and line of each method's statement that has this mark in its comment."""
    return {found[1]: (f"/src/Lines/{source.name}", number)
            for source in (ROOT / "tests/workloads/Lines").glob("*.cs")
            for number, line in enumerate(source.read_text().splitlines(), 1)
            if (found := re.search(rf"; // {mark}: (\S+)$", line))}


FIRST, CALLS = marked("first"), marked("call")


@pytest.fixture
def watch(serve, relay_ports):
    def start(*flags):
        return serve(*relay_ports.flags, *FAST, "--stacks-duration", "300ms", "--stacks-min-interval", "0",
                     *flags).ready()

    return start


def callers_of(daemon, program, query="", until=lambda callers: SEARCH in callers):
    process = process_of(daemon, program, lambda found: (found["totals"]["jit"]["unbounded_methods"] or 0) > 30)

    def capture():
        response = daemon.request(view_path(process, f"stacks?{query}"), "POST")
        assert response.status == 200, response.text
        return {caller["method"]: caller for caller in response.json()["callers"]}

    return wait_for(capture, until=until, what="the callers")


def place(caller):
    return caller["file"], caller["line"]


def copy_of_release(sandbox):
    return shutil.copytree((WORKLOADS / RELEASE).parent, sandbox.folder / "app")


@pytest.mark.sanitize
@pytest.mark.parametrize("build", [RELEASE, DEBUG], ids=["release", "debug"])
def test_each_kind_of_method_has_its_name_and_line(watch, sandbox, workload, build):
    (sandbox.folder / "token").write_text("open-sesame")
    daemon = watch("--token-file", sandbox.folder / "token")
    daemon.headers = {"Authorization": "Bearer open-sesame"}
    program = workload(program=build)

    # A call is matched once its callee has been compiled, and so has a name. An optimised caller may inline it first.
    callers = callers_of(daemon, program, until=lambda found: CALLS.keys() <= found.keys() and (
        build == RELEASE or found[SEARCH]["line_kind"] == "matched_call"))
    for name, call in CALLS.items():
        caller = callers[name]
        file, first = FIRST[name]
        if caller["line_kind"] == "matched_call":
            assert place(caller) == call
        else:  # a debug build starts at the brace
            assert place(caller) == (file, first - (build == DEBUG))
        assert caller["line_problem"] is None
        assert caller["library"] == ("Newtonsoft.Json" if name == EXPORT else None)
    assert callers[SORT]["line_kind"] == "method"
    assert "+<Search>d__" in callers[SEARCH]["runtime_method"] and SEARCH in callers[SEARCH]["stack"]

    exact = callers_of(daemon, program, "rundown=true", until=lambda found: CALLS.keys() <= found.keys())
    assert {name: (exact[name]["line_kind"], place(exact[name])) for name in CALLS} == \
        {name: ("call", call) for name, call in CALLS.items()}


def test_an_alert_and_the_command_give_the_line(watch, sandbox, any_workload):
    sentence = re.compile(r"alled from [\w.]+ (starting )?at /src/Lines/\w+\.cs:\d+ ")
    with Receiver() as receiver:
        daemon = watch("--stacks-on-alert", "--stacks-duration", "1s",
                       *configured(sandbox, f"{QUICK_STORM}[webhook]\nurl = {receiver.url}"))
        program = any_workload(program=RELEASE)
        message = wait_for(receiver.messages, until=lambda found: len(found) == 2)[1]
    assert sentence.search(message["text"]) and "MoveNext" not in message["text"]
    Description(daemon).check("/api/v1/alerts", daemon.request("/api/v1/alerts"))
    wait_for(lambda: run_clrwatch("stacks", "--url", daemon.url, program.pid),
             until=lambda result: sentence.search(result.stderr) and f"{SEARCH};" in result.stdout)


@pytest.mark.sanitize
def test_whatever_lies_in_the_pdbs_place_gives_a_reason(watch, sandbox, any_workload):
    daemon, folder = watch(), copy_of_release(sandbox)
    program = any_workload(program=folder / "Lines")
    pdb = folder / "Lines.pdb"
    good = pdb.rename(folder / "kept").read_bytes()
    pdb_id = (folder / "Lines.dll").read_bytes().partition(b"RSDS")[2][:16]

    def make_huge():
        pdb.touch()
        os.truncate(pdb, 1 << 30)

    for make, words in [(lambda: None, "does not exist, and Lines.dll has no PDB embedded"),
                        (lambda: os.mkfifo(pdb), "is not a regular file"),
                        (lambda: pdb.symlink_to("/dev/zero"), "is not a regular file"),
                        (lambda: pdb.symlink_to(pdb.name), "cannot be read: Too many levels"),
                        (make_huge, "is larger than 64 MiB"),
                        (lambda: pdb.write_bytes(good[:200]), "is damaged"),
                        (lambda: pdb.write_bytes(b"Microsoft C/C++ MSF 7.00"), "is in the Windows format"),
                        (lambda: pdb.write_bytes(good.replace(pdb_id, bytes(16))), "belongs to another build")]:
        make()
        caller = callers_of(daemon, program)[SEARCH]
        assert f"{pdb} {words}" in caller["line_problem"]
        assert (*place(caller), caller["line_kind"]) == (None, None, None)
        pdb.unlink(missing_ok=True)

    # After a deployment the file is no longer the assembly that runs, but the PDB of that one is still good.
    pdb.symlink_to("../app/kept")
    (folder / "Lines.dll").unlink()
    shutil.copy(WORKLOADS / f"{DEBUG}.dll", folder / "Lines.dll")
    assert place(callers_of(daemon, program)[SEARCH]) == FIRST[SEARCH]
    pdb.unlink()
    assert "Lines.dll has been replaced" in callers_of(daemon, program)[SEARCH]["line_problem"]


def acl_with(user_rights, other_rights):
    """An ACL that names the unprivileged user, as the kernel stores it."""
    entries = [(0x01, 6, 0), (0x02, user_rights, NOBODY), (0x04, 0, 0), (0x10, 4, 0), (0x20, other_rights, 0)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


@needs_root
def test_only_what_the_processs_user_may_read_is_read(watch, sandbox, any_workload):
    daemon, folder = watch(), copy_of_release(sandbox)
    program = any_workload(program=folder / "Lines", unprivileged=True)
    private = sandbox.folder / "private"
    private.mkdir()
    pdb = (folder / "Lines.pdb").rename(private / "Lines.pdb")
    (folder / "Lines.pdb").symlink_to(pdb)

    for change, is_readable in [(lambda: private.chmod(0o700), False),
                                (lambda: private.chmod(0o711), True),
                                (lambda: pdb.chmod(0o640), False),
                                (lambda: os.chown(pdb, 0, NOBODY), True),
                                (lambda: os.setxattr(pdb, "system.posix_acl_access", acl_with(0, 4)), False),
                                (lambda: os.setxattr(pdb, "system.posix_acl_access", acl_with(4, 0)), True)]:
        change()
        problem = callers_of(daemon, program)[SEARCH]["line_problem"]
        assert problem is None if is_readable else "may not be read by the process's user" in problem


@needs_root
def test_files_are_found_in_the_processs_own_mount_namespace(watch, sandbox, dotnet):
    daemon, folder, inside = watch(), copy_of_release(sandbox), sandbox.folder / "inside"
    inside.mkdir()
    (folder / "Lines.pdb").rename(folder / "kept")
    (folder / "Lines.pdb").symlink_to(inside / "kept")
    host = sandbox.folder / "contained"
    host.write_text("#!/bin/sh\n"
                    f"""exec unshare -m sh -c 'mount --bind {folder} {inside} && exec "$@"' - {dotnet.host} "$@"\n""")
    host.chmod(0o755)
    program = start_workload(sandbox, dataclasses.replace(dotnet, host=host), program=inside / "Lines")
    assert place(callers_of(daemon, program)[SEARCH]) in (FIRST[SEARCH], CALLS[SEARCH])
    assert not sandbox.run("ls", inside).stdout


def test_lines_outlast_a_restart(watch, sandbox, lttng, relay_ports, any_workload):
    lttng.start_relayd(relay_ports)
    lttng.start_sessiond()
    flags = "--keep-session", "--state-folder", sandbox.folder / "state"
    daemon = watch(*flags)
    program = any_workload(program=RELEASE)
    callers_of(daemon, program)
    daemon.stop()
    assert place(callers_of(watch(*flags), program)[SEARCH]) in (FIRST[SEARCH], CALLS[SEARCH])


@pytest.mark.parametrize("build", [RELEASE, DEBUG], ids=["release", "debug"])
def test_the_reader_agrees_with_system_reflection_metadata(any_dotnet, build):
    assembly = WORKLOADS / f"{build}.dll"
    expected = subprocess.check_output([any_dotnet.host, WORKLOADS / "PdbOracle.dll", assembly], text=True,
                                       env=os.environ | any_dotnet.variables)
    assert "Expression`1/Compile /src/Lines/Orders.cs:" in expected
    assert expected == subprocess.check_output(
        [BUILD / "tests/pdb_dump", assembly, expected.split()[0], assembly.with_suffix(".pdb")], text=True)
