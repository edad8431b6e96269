"""No request holds up the main loop, answers keep to their memory, and none is wrong for lack of it."""

import contextlib
import gzip
import json
import os
import re
import resource
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support.daemon import assert_problem, exchange
from support.live import FAST, frozen, has_exited, has_thrown, process_of, processes
from support.paths import CLRWATCH, ROOT
from support.recordings import EXITED, KILLED
from support.waiting import DEADLINE, wait_for

PROCESSES = "/api/v1/processes"
ANSWER_MEMORY = 64 * 2**20
FAILING_MALLOC = ROOT / "build" / "tests" / "faults" / "libfailing_malloc.so"

needs_root = pytest.mark.needs_root("mounts over a file of /proc")


@contextlib.contextmanager
def blocked(sandbox, pid, name):
    """Inside the sandbox, a read of /proc/PID/NAME waits as it does behind a stuck memory lock.

    Gives a function that returns once somebody is waiting there.
    """
    path, pipe = f"/proc/{pid}/{name}", sandbox.folder / name
    os.mkfifo(pipe)
    writers = []

    def has_reader():
        with contextlib.suppress(OSError):
            writers.append(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
        return writers

    sandbox.run("mount", "--bind", pipe, path)
    try:
        yield lambda: wait_for(has_reader, what=f"a read of {path}")
    finally:
        sandbox.run("umount", "--lazy", path)
        has_reader()
        for writer in writers:
            os.close(writer)


def ask_at_once(stack, daemon, paths):
    """Returns a connection for each path. The daemon finds all the requests waiting, in this order."""
    connections = [stack.enter_context(daemon.connect()) for _ in paths]
    for connection in connections:
        exchange(connection, "/healthz")
    with frozen(daemon.process.pid):
        for connection, path in zip(connections, paths):
            connection.request("GET", path)
    return connections


def memory(daemon, field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1])


@pytest.fixture
def timelines(serve):
    """timelines(COUNT, *FLAGS) gives a daemon, and that many URLs whose answers all differ."""
    def start(count, *flags):
        daemon = serve("--replay", KILLED.folder, *flags).ready()
        url = f"{PROCESSES}/{processes(daemon)[0]['id']}/timeline?format=chrome"
        return daemon, [f"{url}&offset={offset}" for offset in range(count)]

    return start


@needs_root
@pytest.mark.sanitize
def test_a_view_that_waits_for_proc_holds_up_nobody(serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--command-lines=true").ready()
    program = any_workload("throw:1", "wait")
    url = f"{PROCESSES}/{process_of(daemon, program, has_thrown(1))['id']}/system"

    with blocked(sandbox, program.pid, "cmdline") as await_reader, daemon.connect() as connection:
        connection.request("GET", url)
        await_reader()
        assert daemon.get("/healthz") and daemon.get("/readyz")
        assert json.load(connection.getresponse())["command_line"] is None
        assert daemon.get(url)["command_line"] is None
    wait_for(lambda: daemon.get(url)["command_line"])

    with blocked(sandbox, program.pid, "stat") as await_reader:
        assert "do not answer" in assert_problem(daemon.request(url), 503)["detail"]
        await_reader()
        daemon.stop()


@needs_root
@pytest.mark.sanitize
def test_a_process_whose_proc_does_not_answer_is_still_counted(serve, sandbox, relay_ports, any_workload):
    program = any_workload("ready", "wait", "throw:3", "wait").ready()
    with blocked(sandbox, program.pid, "environ") as await_reader:
        daemon = serve(*relay_ports.flags, *FAST).ready()
        program.release()
        await_reader()
        assert not has_exited(process_of(daemon, program, has_thrown(3)))


@pytest.mark.sanitize
def test_a_scrape_does_not_wait_behind_all_the_views(timelines):
    daemon, urls = timelines(20)
    with contextlib.ExitStack() as stack:
        *views, scrape = ask_at_once(stack, daemon, [*urls, "/metrics"])
        renders = re.search(r"^clrwatch_http_renders_total (\d+)", scrape.getresponse().read().decode(), re.M)
        assert int(renders[1]) < 5
        assert [view.getresponse().status for view in views] == [200] * len(urls)


@pytest.mark.sanitize
def test_what_is_asked_by_clients_that_have_gone_is_not_rendered(timelines):
    daemon, urls = timelines(30)
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(daemon.connect()) for _ in urls]
        for connection in connections:
            exchange(connection, "/healthz")
        with frozen(daemon.process.pid):
            for connection, url in zip(connections, urls):
                connection.request("GET", url)
                connection.sock.shutdown(socket.SHUT_WR)
        for connection in connections:
            with contextlib.suppress(ConnectionError):
                connection.sock.recv(1)
    assert daemon.metric("http_renders_total") < 10


@pytest.mark.sanitize
def test_waiting_requests_leave_connections_for_the_probes(timelines):
    daemon, urls = timelines(16, "--max-connections=16")
    with contextlib.ExitStack() as stack:
        statuses = [connection.getresponse().status for connection in ask_at_once(stack, daemon, urls)]
    assert sorted(statuses) == [200] * 14 + [429] * 2
    assert daemon.metric("detail_requests_refused_total") == 2


@pytest.mark.sanitize
def test_it_stops_and_reloads_while_requests_wait(timelines):
    daemon, urls = timelines(100)
    with contextlib.ExitStack() as stack:
        connections = ask_at_once(stack, daemon, urls)
        assert daemon.reload()
        assert json.load(connections[0].getresponse())["traceEvents"]
        daemon.stop()


def test_unread_answers_keep_to_their_memory_and_a_reader_gets_all(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    program = any_workload("generic:12000")
    url = f"{PROCESSES}/{process_of(daemon, program, has_exited)['id']}/timeline?format=chrome"
    before = memory(daemon, "VmRSS")
    Path(f"/proc/{daemon.process.pid}/clear_refs").write_text("5")  # starts VmHWM again
    whole = daemon.request(url).body
    count = 2 * ANSWER_MEMORY // len(whole)
    assert len(whole) > 5 * 2**20, "the kernel's buffers would take it all"

    with contextlib.ExitStack() as stack:
        for connection in ask_at_once(stack, daemon, [f"{url}&offset={1 + index}" for index in range(count)]):
            with contextlib.suppress(ConnectionError):
                connection.sock.recv(1)
        assert gzip.decompress(daemon.request(url, headers={"Accept-Encoding": "gzip"}).body) == whole
        assert memory(daemon, "VmHWM") - before <= ANSWER_MEMORY
        assert daemon.metric("http_connections_evicted_total") > 0


def test_a_failed_allocation_gives_no_answer_rather_than_a_wrong_one():
    def run(failing):
        return subprocess.run([CLRWATCH, "report", "--view=jit", EXITED.folder], capture_output=True, timeout=DEADLINE,
                              env={"LD_PRELOAD": FAILING_MALLOC, "FAILING_MALLOC": str(failing)},
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))

    whole = run(0)
    calls = int(whole.stderr)
    results = [run(calls - from_end) for from_end in range(1, 600, 23)]  # the answer is built last
    for result in results:
        if result.returncode == 0:
            assert result.stdout == whole.stdout
        else:
            assert (result.returncode, result.stdout) == (-signal.SIGABRT, b"") and b"out of memory" in result.stderr
    assert any(result.returncode for result in results)
