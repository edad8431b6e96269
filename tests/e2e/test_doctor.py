"""`clrwatch doctor` answers "why do I see nothing?"."""

import os
import re

import pytest

from support import profiles
from support.live import FAST, has_thrown, process_of
from support.paths import BUILD, CLRWATCH
from support.ports import free_port

PROBLEM = re.compile(r"^  PROBLEM  (.*)\n +\$ (.+)$", re.MULTILINE)


def doctor(sandbox, url, *arguments, unprivileged=False):
    """Returns its output, and each problem with its command. The test's own disk may be short of room."""
    program = sandbox.reachable(BUILD, unprivileged) / CLRWATCH.name
    result = sandbox.run(program, "doctor", "--url", url, *arguments, check=False, unprivileged=unprivileged)
    problems = PROBLEM.findall(result.stdout)
    assert len(problems) == result.stdout.count("PROBLEM") and result.returncode == bool(problems), result.stderr
    return result.stdout, {finding: command for finding, command in problems if "MiB free" not in finding}


@pytest.fixture
def daemon(serve, relay_ports):
    return serve(*relay_ports.flags, *FAST).ready()


@pytest.mark.sanitize
def test_all_is_well(sandbox, daemon, workload):
    program = workload("throw", "wait", launcher="run")
    process = process_of(daemon, program, lambda found: has_thrown(1)(found) and found["host_pid"])
    text, problems = doctor(sandbox, daemon.url, program.pid)
    assert problems == {}
    for words in ("session clrwatch", "the profile standard", "through the bridge", process["id"], "may capture",
                  "the relay's files"):
        assert words in text
    assert f"Workload, pid {program.pid}" in doctor(sandbox, daemon.url)[0]


@pytest.mark.parametrize("launcher, env, words", [
    (None, {}, "without the tracing variables"),
    (None, profiles.runtime_variables("light"), "the bridge is not loaded"),
    (None, {"DOTNET_EnableEventLog": "1"}, "HARMFUL: EnableEventLog is set without a keyword mask"),
    ("variables", {"DOTNET_EventSourceFilter": ""}, "HARMFUL: EnableEventLog is set without EventSourceFilter"),
    ("variables", {"DOTNET_LTTng": "0"}, "DOTNET_LTTng=0"),
    ("variables", {"DOTNET_LTTngConfig": "Microsoft-Windows-DotNETRuntime:0x1000008019:4"}, "level 5"),
])
def test_a_process_that_was_started_wrongly(sandbox, daemon, any_workload, launcher, env, words):
    program = any_workload("ready", "named:a b", "wait", launcher=launcher, env=env).ready()
    _, problems = doctor(sandbox, daemon.url, program.pid)
    [command] = [command for finding, command in problems.items() if words in finding]
    assert re.fullmatch(r"clrwatch run -- \S+/dotnet \S+/Workload.dll ready 'named:a b' wait", command)


def test_a_closed_diagnostics_socket_is_explained(sandbox, daemon, any_workload):
    program = any_workload("ready", "wait", env={"DOTNET_EnableDiagnostics": "0"}).ready()
    assert "no call stacks can be captured" in doctor(sandbox, daemon.url, program.pid)[0]


def test_with_nothing_running_each_daemon_is_named(sandbox):
    _, problems = doctor(sandbox, f"http://127.0.0.1:{free_port()}", "--relay-live-port", free_port(), os.getpid())
    for words in "no answer from clrwatch", "no lttng-sessiond", "no lttng-relayd", "no process with libcoreclr.so":
        assert any(words in finding for finding in problems)


def test_a_daemon_that_waits_says_for_what(sandbox, serve, relay_ports):
    daemon = serve(*relay_ports.flags, "--start-daemons=no")
    assert any("not ready" in finding and "lttng-sessiond" in command
               for finding, command in doctor(sandbox, daemon.url, os.getpid())[1].items())


@pytest.mark.needs_root("needs two users")
def test_a_daemon_outside_the_group_tracing_cannot_see_another_users_process(sandbox, serve, lttng, relay_ports,
                                                                             any_workload):
    lttng.start_sessiond()
    daemon = serve(*relay_ports.flags, unprivileged=True).ready()
    program = any_workload("ready", "wait").ready()
    text, problems = doctor(sandbox, daemon.url, program.pid)
    assert any("usermod --append --groups tracing nobody" in command for command in problems.values())
    assert any("private session daemon" in finding for finding in problems) and "CAP_DAC_OVERRIDE" in text
    assert f"sudo clrwatch doctor {program.pid}" in doctor(sandbox, daemon.url, program.pid, unprivileged=True)[0]


def test_a_silent_process_of_a_private_daemons_own_user_is_no_problem(sandbox, serve, relay_ports, any_workload):
    program = any_workload("ready", "wait", unprivileged=True, env={"DOTNET_TieredCompilation": "0"}).ready()
    text, problems = doctor(sandbox, serve(*relay_ports.flags, unprivileged=True).ready().url, program.pid)
    assert problems == {} and ("has had no event of it" in text or "clrwatch sees it" in text)


@pytest.mark.needs_root("mounts over /dev/shm")
def test_a_full_shared_memory_is_a_problem_at_the_default_sizes(sandbox):
    sandbox.run("mount", "-o", "remount,size=1M", "/dev/shm")
    sandbox.run("fallocate", "--length=1M", "/dev/shm/filler")
    assert "PROBLEM  /dev/shm has 0 MiB free" in doctor(sandbox, f"http://127.0.0.1:{free_port()}", os.getpid())[0]
