"""Past a limit the daemon degrades or refuses, and counts it. docs/limits.md lists the limits."""

import contextlib
import socket

import pytest

from support.daemon import assert_problem, exchange
from support.live import FAST, has_exited, has_thrown, process_of, processes, status
from support.recordings import EXITED, KILLED, report_with_warnings
from support.waiting import DEADLINE, wait_for

PROCESSES = "/api/v1/processes"


def send(daemon, data):
    connection = socket.create_connection(("127.0.0.1", daemon.port), DEADLINE)
    connection.sendall(data)
    return connection


def status_of_raw(daemon, data):
    with send(daemon, data) as connection:
        return int(connection.recv(100).split()[1])


@pytest.mark.sanitize
def test_a_large_or_malformed_request_is_refused_before_its_end(serve):
    daemon = serve("--replay", EXITED.folder)
    assert daemon.request(PROCESSES, headers={"Cookie": f"a={'b' * 4000}", "Padding": "x" * 12000}).status == 200

    start = b"GET /metrics HTTP/1.1\r\nHost: localhost\r\n"
    assert status_of_raw(daemon, b"GET /" + b"x" * 40000) == 414
    assert status_of_raw(daemon, start + b"Padding: " + b"x" * 40000) == 431
    assert status_of_raw(daemon, start + b"no colon\r\n\r\n") == 400
    assert status_of_raw(daemon, start + b"Content-Length: 1000000000000\r\n\r\n") == 413
    assert status_of_raw(daemon, start + b"Transfer-Encoding: chunked\r\n\r\n") == 413
    assert "body" in assert_problem(daemon.request(PROCESSES, body="{}"), 413)["detail"]
    assert daemon.metric("http_malformed_total") == 6


@pytest.mark.sanitize
@pytest.mark.parametrize("data", [b"", b"GET /metrics HTTP/1.1\r\nHo",
                                  b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"],
                         ids=["silent", "half a request", "kept alive"])
def test_idle_clients_make_room_and_an_active_one_stays(serve, data):
    daemon = serve("--replay", EXITED.folder, "--max-connections=8")
    with contextlib.ExitStack() as stack:
        active, idle = stack.enter_context(daemon.connect()), []
        for _ in range(100):
            idle.append(stack.enter_context(send(daemon, data)))
            assert exchange(active, "/healthz").status == 200
        assert daemon.metric("http_connections_evicted_total") >= 100 + 2 - 8
        with contextlib.suppress(ConnectionResetError):
            while idle[0].recv(1000):
                pass


@pytest.mark.sanitize
def test_clients_that_do_not_read_make_room(serve):
    daemon = serve("--replay", KILLED.folder, "--max-connections=8").ready()
    url = f"{PROCESSES}/{processes(daemon)[0]['id']}/timeline?format=chrome"
    whole = daemon.request(url).body
    requests = f"GET {url} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * (8_000_000 // len(whole) + 1)
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            assert stack.enter_context(send(daemon, requests)).recv(1)
        assert daemon.request(url).body == whole
        assert daemon.metric("http_connections_evicted_total") >= 20 - 8
        daemon.stop()


def test_at_max_processes_an_exited_one_makes_room_and_else_the_new_one_is_left_out(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--max-processes=1").ready()
    first = any_workload("throw:1", "wait")
    process_of(daemon, first, has_thrown(1))

    second = any_workload("throw:1", "ready", "wait", "throw:2", "wait").ready()
    wait_for(lambda: status(daemon)["ingest"]["events_over_process_limit"])
    assert [process["pid"] for process in processes(daemon)] == [first.pid]

    first.release()
    process_of(daemon, first, has_exited)
    second.release()
    assert not process_of(daemon, second, has_thrown(2))["seen_from_start"]
    wait_for(lambda: len(processes(daemon)) == status(daemon)["ingest"]["processes_evicted"] == 1)
    assert daemon.log.count("max_processes") == 1


def test_at_max_processes_an_exited_one_makes_room_whichever_worker_has_it(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--max-processes=1", "--workers=16").ready()
    for _ in range(3):
        program = any_workload("throw:1")
        assert process_of(daemon, program, has_exited)["seen_from_start"]
    wait_for(lambda: [process["pid"] for process in processes(daemon)] == [program.pid])
    assert status(daemon)["ingest"]["events_over_process_limit"] == 0


@pytest.fixture
def both(tmp_path):
    for recording in (KILLED, EXITED):
        recording.unpack(tmp_path)
    return tmp_path


def test_processes_past_max_metric_processes_are_counted(serve, both):
    daemon = serve("--replay", both, "--max-metric-processes=1").ready()
    assert daemon.metric("processes_left_out") == 1
    assert sum(process["id"] in daemon.request("/metrics").text or f'pid="{process["pid"]}"' in
               daemon.request("/metrics").text for process in processes(daemon)) == 1


def test_detail_gives_way_and_the_totals_stay_exact(serve, both):
    daemon = serve("--replay", both, "--detail-memory=1M").ready()
    listed = processes(daemon)
    assert [each["totals"] for each in listed] == \
        [each["totals"] for each in report_with_warnings(both)[0]["processes"]]
    assert status(daemon)["ingest"]["detail_evicted"] > 0
    assert 0 < daemon.metric("detail_memory_bytes") <= daemon.metric("detail_memory_limit_bytes") == 2**20
    assert "Clrwatch-Incomplete" in daemon.request(f"{PROCESSES}/{listed[0]['id']}/timeline?format=csv").headers


def test_past_max_exited_the_oldest_goes_and_the_living_can_be_listed_first(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--max-exited", "2", "--workers", "1").ready()
    ended = []
    for _ in range(3):
        ended.append(any_workload("throw:50"))
        process_of(daemon, ended[-1], has_exited)
    living = any_workload("throw", "wait")
    process_of(daemon, living)
    listed = processes(daemon, "?exited_last&sort=exceptions.thrown")
    assert [process["pid"] for process in listed] == [living.pid, ended[1].pid, ended[2].pid]
    assert status(daemon)["ingest"]["processes_evicted"] == 1
