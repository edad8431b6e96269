"""The HTTP API, on `clrwatch serve --replay`."""

import datetime
import shutil
import struct

import pytest

from support.daemon import Daemon, assert_problem
from support.recordings import (EXITED, FIXTURES, KILLED, make_endless, metadata_of, packets_of, report, run_clrwatch,
                                streams_of)
from support.requirements import unavailable
from support.sandbox import Sandbox, can_isolate
from support.waiting import wait_for

PROCESSES = "/api/v1/processes"
QUIET_SECONDS = 300

# In the order in which they ran.
KILLED_PID, EXITED_PID = (recording.truth["processes"][0]["vpid"] for recording in (KILLED, EXITED))


def add_quiet_time(folder, seconds):
    """Makes a recording go on for longer with no events, by a later end of a stream's last packet."""
    stream = streams_of(folder)[0]
    content, end_at = bytearray(stream.read_bytes()), packets_of(stream)[-1].offset + 40
    struct.pack_into("<Q", content, end_at, struct.unpack_from("<Q", content, end_at)[0] + seconds * 10**9)
    stream.write_bytes(content)


def rename_program(folder, name):
    for stream in streams_of(folder):
        content = stream.read_bytes()
        for encoding in ("utf-8", "utf-16-le"):
            content = content.replace("Workload".encode(encoding), name.encode(encoding))
        stream.write_bytes(content)


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Two processes: Workload, which is killed, then Accounts, which exits. After that all is quiet."""
    folder = tmp_path_factory.mktemp("trace")
    add_quiet_time(KILLED.unpack(folder), QUIET_SECONDS)
    rename_program(EXITED.unpack(folder), "Accounts")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def daemon(trace):
    if not can_isolate():
        unavailable("this user cannot have a sandbox")
    with Sandbox() as sandbox:
        daemon = Daemon(sandbox, "--replay", trace, "--workers=3").ready()
        yield daemon
        daemon.stop()


@pytest.fixture(scope="module")
def killed_url(daemon):
    return f"{PROCESSES}/{daemon.get(f'{PROCESSES}?name=Workload')['processes'][0]['id']}"


def seconds_of(text):
    return datetime.datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()


@pytest.mark.sanitize
def test_processes_are_those_of_the_report(daemon, trace):
    served, reported = daemon.get(PROCESSES)["processes"], report(trace)["processes"]
    assert [(process["pid"], process["name"]) for process in served] == \
        [(KILLED_PID, "Workload"), (EXITED_PID, "Accounts")]
    for key in ("id", "state", "first_seen", "last_seen", "totals", "window"):
        assert [process[key] for process in served] == [process[key] for process in reported]


@pytest.mark.sanitize
def test_one_process_is_its_entry_in_the_list(daemon):
    listed = daemon.get(PROCESSES)["processes"]
    assert len({process["id"] for process in listed}) == 2
    for process in listed:
        alone = daemon.get(f"{PROCESSES}/{process['id']}")
        assert (alone["pid"], alone["totals"]) == (process["pid"], process["totals"])


@pytest.mark.parametrize("query, pids", [
    ("state=exited", [EXITED_PID]),
    ("state=unknown", [KILLED_PID]),
    ("state=running", []),
    ("name=accounts", [EXITED_PID]),
    ("name=W*d", [KILLED_PID]),
    ("name=Work", []),
    ("name=Accounts&state=unknown", []),
    ("limit=1", [KILLED_PID]),
    ("limit=1&sort=name", [EXITED_PID]),
    ("sort=first_seen&order=desc", [EXITED_PID, KILLED_PID]),
    ("sort=last_seen", [KILLED_PID, EXITED_PID]),
    ("sort=pid&order=desc", sorted([KILLED_PID, EXITED_PID], reverse=True)),
    ("sort=totals.loader.assemblies_unloaded", [EXITED_PID, KILLED_PID]),
    ("sort=totals.loader.assemblies_unloaded&order=asc", [KILLED_PID, EXITED_PID]),
    ("sort=loader.assemblies_unloaded&window=1h", [EXITED_PID, KILLED_PID]),
    ("sort=window.loader_assemblies_unloaded&window=1h", [EXITED_PID, KILLED_PID]),
    ("sort=totals.loader.types_loaded&order=asc", [KILLED_PID, EXITED_PID]),  # what is not measured comes last
    ("_=1700000000&", [KILLED_PID, EXITED_PID]),
])
def test_the_list_is_filtered_and_sorted(daemon, query, pids):
    assert [process["pid"] for process in daemon.get(f"{PROCESSES}?{query}")["processes"]] == pids


def test_the_total_is_not_cut_by_the_limit(daemon):
    assert daemon.get(f"{PROCESSES}?limit=1")["total"] == 2


def test_the_window_reaches_back_from_the_end_of_the_recording(daemon, killed_url):
    for query, seconds in [("", 60), ("?window=10s", 10), ("?window=1m%2030s", 90)]:
        window = daemon.get(killed_url + query)["window"]
        assert seconds - (1 if seconds <= 60 else 10) < window["seconds"] <= seconds
        assert window["jit"]["methods"] == window["rates"]["jit_methods_per_second"] == 0

    process = daemon.get(f"{PROCESSES}?window=1h")["processes"][0]
    window = process["window"]
    assert window["from"] == process["first_seen"]
    assert window["seconds"] == pytest.approx(seconds_of(window["to"]) - seconds_of(window["from"]), abs=1e-5)
    assert window["jit"]["methods"] == process["totals"]["jit"]["methods"]
    assert window["rates"]["jit_methods_per_second"] == pytest.approx(window["jit"]["methods"] / window["seconds"])


@pytest.mark.sanitize
def test_history_rows_are_flat_and_add_up_to_the_totals(daemon, killed_url):
    answer, process = daemon.get(f"{killed_url}/history"), daemon.get(f"{killed_url}?window=1h")
    rows, totals = answer["history"], process["totals"]
    times = [seconds_of(row["time"]) for row in rows]

    assert answer["process_id"] == process["id"]
    assert {round(later - earlier, 3) for earlier, later in zip(times, times[1:])} == {answer["bucket_seconds"]}
    assert not any(isinstance(value, (dict, list)) for row in rows for value in row.values())
    assert sum(row["seconds"] for row in rows) == pytest.approx(process["window"]["seconds"])
    assert sum(row["jit_methods"] for row in rows) == totals["jit"]["methods"]
    assert sum(row["gc_by_generation_gen2"] for row in rows) == totals["gc"]["by_generation"]["gen2"]
    assert max(row["gc_pause_max_seconds"] for row in rows) == totals["gc"]["pause_max_seconds"]
    assert rows[-1]["jit_methods"] == 0 and rows[-1]["complete"]


def test_history_is_cut_by_time(daemon, killed_url):
    def times(query=""):
        return [row["time"] for row in daemon.get(f"{killed_url}/history?{query}")["history"]]

    every = times()
    inside = int(seconds_of(every[5])) + 5
    assert times(f"from={every[3]}") == every[3:]
    assert times(f"to={every[3]}") == every[:4]
    assert times(f"from={every[3]}&to={every[3]}") == [every[3]]
    assert times(f"from={inside}") == times(f"from={inside}000") == every[5:]
    assert times("to=2000-01-01T00:00:00%2B01:00") == []


@pytest.mark.sanitize
def test_status_describes_the_finished_replay(daemon, trace):
    status = daemon.get("/api/v1/status")
    [source] = status["sources"]
    assert (status["mode"], status["ready"], status["problem"], status["workers"]) == ("replay", True, None, 3)
    assert status["ingest"]["events"] == sum(recording.truth["events"] for recording in FIXTURES)
    assert status["ingest"]["events_discarded"] == status["ingest"]["packets_lost"] == 0
    assert status["ingest"]["lag_seconds"] is None
    assert [status["processes"][state] for state in ("running", "exited", "unknown")] == [0, 1, 1]
    assert (source["kind"], source["address"], source["state"]) == ("recording", str(trace), "finished")
    assert source["read_bytes"] == source["total_bytes"] == sum(file.stat().st_size for file in trace.rglob("clr_?"))


@pytest.mark.sanitize
def test_it_is_alive_at_once_and_ready_when_all_is_read(serve, tmp_path):
    finish = make_endless(streams_of(EXITED.unpack(tmp_path))[0])
    daemon = serve("--replay", tmp_path)
    wait_for(lambda: [source["state"] for source in daemon.get("/api/v1/status")["sources"]] == ["reading"])
    assert "still being read" in assert_problem(daemon.request("/readyz"), 503)["detail"]
    assert daemon.get("/healthz")["status"] == "alive"

    finish()
    assert daemon.ready().get("/readyz")["status"] == "ready"
    assert daemon.get("/api/v1/status")["ingest"]["events"] == EXITED.truth["events"]


def test_it_stops_in_the_middle_of_a_recording(serve, tmp_path):
    finish = make_endless(streams_of(EXITED.unpack(tmp_path))[0])
    daemon = serve("--replay", tmp_path)
    wait_for(lambda: "no packet starts here" in daemon.log)
    daemon.stop()
    finish()
    assert "fully read" not in daemon.log


def test_status_names_a_damaged_file(serve, tmp_path):
    metadata = metadata_of(EXITED.unpack(tmp_path))
    metadata.write_bytes(metadata.read_bytes() + b"more")
    status = serve("--replay", tmp_path).ready().get("/api/v1/status")
    assert str(metadata) in status["sources"][0]["problem"]


@pytest.mark.sanitize
@pytest.mark.parametrize("path, parameter, values", [
    (PROCESSES, "window", ["9s", "61m", "soon", "-1m", ""]),
    (PROCESSES, "limit", ["0", "-1", "1.5", "99999999999999999999", ""]),
    (PROCESSES, "sort", ["nonesuch", "totals.", "jit", ""]),
    (PROCESSES, "order", ["up"]),
    (PROCESSES, "state", ["asleep", "%ff"]),
    (PROCESSES, "nonesuch", ["1"]),
    ("{process}", "window", ["2h"]),
    ("{process}", "limit", ["1"]),
    ("{process}/history", "from", ["yesterday", "2023-02-29T00:00:00Z", "20&to=10"]),
    ("{process}/history", "to", ["2024-01-01", ""]),
    ("/api/v1/status", "nonesuch", [""]),
])
def test_a_bad_parameter_is_named(daemon, killed_url, path, parameter, values):
    for value in values:
        problem = assert_problem(daemon.request(f"{path.format(process=killed_url)}?{parameter}={value}"), 400)
        assert problem["parameter"] == parameter and f'"{parameter}"' in problem["detail"]


@pytest.mark.parametrize("path", ["/nonesuch", "/%ff%1b", f"{PROCESSES}/", f"{PROCESSES}/0", f"{PROCESSES}/0/history",
                                  f"{PROCESSES}/{'0' * 200}", "{process}/nonesuch"], ids=lambda path: path[:30])
def test_what_is_not_there_is_a_404(daemon, killed_url, path):
    assert_problem(daemon.request(path.format(process=killed_url)), 404)


@pytest.mark.parametrize("method, body", [("DELETE", None), ("POST", "{}")])
def test_nothing_can_be_changed(daemon, method, body):
    response = daemon.request(PROCESSES, method, body=body)
    assert_problem(response, 405)
    assert "GET" in response.headers["Allow"]


def test_one_connection_serves_several_requests(daemon):
    with daemon.connect() as connection:
        for method in ("GET", "HEAD", "GET"):
            connection.request(method, PROCESSES)
            response = connection.getresponse()
            assert (response.status, response.will_close) == (200, False)
            assert response.headers["Content-Type"] == "application/json"
            assert response.headers["X-Content-Type-Options"] == "nosniff"
            assert bool(response.read()) == (method == "GET")


def test_a_port_in_use_stops_the_start(daemon):
    result = run_clrwatch("serve", f"--listen=127.0.0.1:{daemon.port}", "--replay", EXITED.folder)
    assert result.returncode == 1 and "--listen" in result.stderr


def test_a_missing_recording_stops_the_start(tmp_path):
    result = run_clrwatch("serve", "--listen=127.0.0.1:0", "--replay", tmp_path / "absent")
    assert result.returncode == 1 and str(tmp_path / "absent") in result.stderr
