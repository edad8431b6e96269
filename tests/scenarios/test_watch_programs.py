"""Watching programs that others wrote, programs that end or change meanwhile, and under the packaged unit."""

import json
import threading
import time
import urllib.request

import pytest

from support.corpus import SCRIPTS
from support.dotnet import find_powershell, find_sdk
from support.live import frozen, has_exited, has_thrown, note_codes, processes
from support.paths import WORKLOADS
from support.ports import free_port
from support.recordings import run_clrwatch
from support.waiting import wait_for
from support.watching import await_sessions, start_watching, unique_service, watch_of, watched_process, watches
from support.workload import Workload

POWERSHELL = """
'ready'; [void][Console]::ReadLine()
1..100 | ForEach-Object { [void][regex]::new("a{$_}", 'Compiled').IsMatch('a' * $_) }
[GC]::Collect(); 'ready'; [void][Console]::ReadLine()
"""


def test_powershell(without_lttng, sandbox, any_dotnet):
    daemon = without_lttng()
    shell = sandbox.spawn(any_dotnet.host, find_powershell(any_dotnet), "-NoProfile", "-Command", POWERSHELL,
                          env={"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"},
                          kind=Workload).ready()
    start_watching(daemon, shell.pid)
    shell.release()
    shell.ready()
    process = watched_process(daemon, shell.pid, lambda process: process["totals"]["gc"]["induced"] == 1)
    assert process["name"] == "pwsh" and process["totals"]["jit"]["dynamic_methods"] >= 100
    shell.release()
    shell.finish()
    assert watched_process(daemon, shell.pid, has_exited)["totals"]["complete"]


def test_a_build_and_its_compiler_server(without_lttng, sandbox, any_dotnet):
    name = unique_service()
    daemon, host = without_lttng("--watch", name), find_sdk(any_dotnet).parents[1] / "dotnet"
    variables = {"CLRWATCH_SERVICE": name, "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
                 "DOTNET_GENERATE_ASPNET_CERTIFICATE": "false", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    sandbox.run(host, "build", SCRIPTS / "library", "-nodeReuse:false", "-p:ImportDirectoryBuildProps=false",
                "-p:UseSharedCompilation=true", f"-p:SharedCompilationId={name}", env=variables, deadline=300)
    try:
        [server] = wait_for(lambda: [process for process in processes(daemon) if process["name"] == "VBCSCompiler"])
    finally:
        sandbox.run(host, find_sdk(any_dotnet) / "Roslyn/bincore/VBCSCompiler.dll", "-shutdown", f"-pipename:{name}",
                    env={"DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"})
    watched_process(daemon, server["host_pid"], has_exited)
    wait_for(lambda: not watches(daemon))
    [build] = [process for process in processes(daemon) if process["name"] == "dotnet"]
    assert has_exited(build) and build["totals"]["jit"]["methods"] and build["totals"]["complete"]


def test_a_web_service_answers_every_request_while_watches_come_and_go(without_lttng, workload):
    def answer():
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/orders/7") as response:
            return json.load(response)["id"]

    daemon, port = without_lttng(), free_port()
    service = workload(port, program="Web", launcher=None)
    service.ready()
    answers, done = [], threading.Event()

    def keep_asking():
        while not done.wait(0.01):
            answers.append(answer())

    asker = threading.Thread(target=keep_asking)
    asker.start()
    try:
        for _ in range(5):
            start_watching(daemon, service.pid)
            assert daemon.request(f"/api/v1/watches/{service.pid}", "DELETE").status == 200
        assert asker.is_alive() and set(answers) == {7}
    finally:
        done.set()
        asker.join()
    await_sessions(service.pid, 0)
    stacks = run_clrwatch("stacks", "--url", daemon.url, "--kind=wall", "--duration=1s", service.pid)
    assert "Program.Main in Web.dll" in stacks.stderr


def test_an_exit_at_any_moment_of_the_attach_is_clean(without_lttng, workload):
    daemon = without_lttng()
    for delay_ms in 0, 2, 5, 10, 20, 40, 80, 160:
        program = workload("ready", "wait", launcher=None).ready()
        asker = threading.Thread(target=daemon.request, args=(f"/api/v1/watches/{program.pid}", "POST"))
        asker.start()
        time.sleep(delay_ms / 1000)
        program.release()
        program.finish()
        asker.join()
    wait_for(lambda: not watches(daemon) and all(map(has_exited, processes(daemon))))


def test_a_stopped_process_is_refused_and_left_without_a_session(without_lttng, any_workload):
    daemon, program = without_lttng(), any_workload("ready", "wait", launcher=None).ready()
    with frozen(program.pid):
        assert "may be stopped" in daemon.request(f"/api/v1/watches/{program.pid}", "POST").text
    start_watching(daemon, program.pid)
    await_sessions(program.pid, 1)


def test_a_process_that_executes_another_program_is_no_longer_counted(without_lttng, sandbox, any_dotnet):
    daemon = without_lttng()
    shell = sandbox.spawn(any_dotnet.host, find_powershell(any_dotnet), "-NoProfile", "-Command",
                          f"'ready'; [void][Console]::ReadLine(); Switch-Process {any_dotnet.host} "
                          f"{WORKLOADS}/Workload.dll ready wait",
                          env={**any_dotnet.variables, "POWERSHELL_TELEMETRY_OPTOUT": "1",
                               "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}, kind=Workload).ready()
    start_watching(daemon, shell.pid)
    shell.release()
    shell.ready()
    watched_process(daemon, shell.pid, lambda process: {"not_watched", "events_lost"} <= note_codes(process))
    assert watch_of(daemon, shell.pid, lambda watch: watch["problem"])["state"] == "failed"


@pytest.mark.needs_root("needs two users")
def test_an_ordinary_user_watches_only_their_own(without_lttng, any_workload):
    daemon = without_lttng(unprivileged=True)
    own, other = (any_workload("ready", "wait", "throw:3", "wait", launcher=None, unprivileged=is_own).ready()
                  for is_own in (True, False))
    assert "stacks.conf" in daemon.request(f"/api/v1/watches/{other.pid}", "POST").text
    start_watching(daemon, own.pid)
    own.release()
    watched_process(daemon, own.pid, has_thrown(3))


def test_the_packaged_unit_watches_with_its_drop_in(server):
    def sessions():
        return server.run(f"cat /proc/{pid}/task/*/comm", check=False).stdout.count(".NET EventPipe") - 1

    pid = server.start_application("shop", "/opt/dotnet/dotnet /opt/app/Workload.dll throw:20/s:600")
    wait_for(lambda: sessions() == 0)
    assert "stacks.conf" in server.run(f"clrwatch watch {pid}", check=False).stderr
    server.run("install -D -m 644 -t /etc/systemd/system/clrwatch.service.d /usr/lib/clrwatch/drop-ins/stacks.conf;"
               "systemctl daemon-reload; systemctl restart clrwatch")
    server.ready().run(f"clrwatch watch {pid}")
    server.process("Workload", lambda process: process["totals"]["exceptions"]["thrown"])
    server.run("kill -9 $(systemctl show -P MainPID clrwatch)")
    watch_of(server.ready(), pid)
    wait_for(lambda: sessions() == 1)
    server.run("systemctl stop clrwatch")
    wait_for(lambda: sessions() == 0)
