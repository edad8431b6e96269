"""Cheap polling: ETag and 304, gzip, and one rendering for each snapshot."""

import contextlib
import gzip

import pytest

from support.daemon import exchange
from support.live import FAST, frozen, has_thrown, process_of
from support.recordings import KILLED
from support.waiting import wait_for

PROCESSES = "/api/v1/processes"


@pytest.fixture
def daemon(serve):
    return serve("--replay", KILLED.folder).ready()


@pytest.mark.sanitize
def test_a_known_answer_is_a_304_without_a_body(daemon):
    with daemon.connect() as connection:  # a stray body would spoil the next answer on it
        first = exchange(connection, PROCESSES)
        tag = first.headers["ETag"]
        for known in (tag, tag.removeprefix("W/"), f'"other", {tag}', "*"):
            for method in ("GET", "HEAD"):
                again = exchange(connection, PROCESSES, method, {"If-None-Match": known})
                assert (again.status, again.headers["ETag"]) == (304, tag)
        assert exchange(connection, PROCESSES, headers={"If-None-Match": '"other"'}).body == first.body
        assert exchange(connection, f"{PROCESSES}?name=other", headers={"If-None-Match": tag}).status == 200
        assert exchange(connection, f"{PROCESSES}/0", headers={"If-None-Match": "*"}).status == 404
        assert exchange(connection, PROCESSES, "HEAD").headers["Content-Length"] == str(len(first.body))
        assert exchange(connection, PROCESSES).body == first.body


@pytest.mark.sanitize
def test_gzip_goes_to_those_who_take_it(daemon):
    plain = daemon.request(PROCESSES)
    for accepted in ("gzip", "br, GZIP;q=0.5, deflate", "gzip, br;q=0"):
        packed = daemon.request(PROCESSES, headers={"Accept-Encoding": accepted})
        assert packed.headers["Content-Encoding"] == "gzip" and "Accept-Encoding" in packed.headers["Vary"]
        assert gzip.decompress(packed.body) == plain.body and len(packed.body) < len(plain.body) / 2
    for accepted in ("identity", "br", "gzip;q=0", "gzip ; q=0.0, br", ""):
        assert daemon.request(PROCESSES, headers={"Accept-Encoding": accepted}).body == plain.body
    assert daemon.request("/healthz", headers={"Accept-Encoding": "gzip"}).json() == {"status": "alive"}


@pytest.mark.sanitize
def test_an_answer_is_rendered_once_however_it_is_asked_for(daemon):
    process = f"{PROCESSES}/{daemon.get(PROCESSES)['processes'][0]['id']}"
    for query in ("", "?window=1m", "?_=1", "?_=2"):
        for method, headers in [("GET", {}), ("HEAD", {}), ("GET", {"Accept-Encoding": "gzip"})]:
            assert daemon.request(PROCESSES + query, method, headers).status == 200

    # These all wait for the worker before the first is answered.
    with contextlib.ExitStack() as stack:
        connections = [stack.enter_context(daemon.connect()) for _ in range(20)]
        for connection in connections:
            exchange(connection, "/healthz")
        with frozen(daemon.process.pid):
            for connection in connections:
                connection.request("GET", f"{process}/jit")
        assert {connection.getresponse().status for connection in connections} == {200}

    assert daemon.metric("http_renders_total") == 2


@pytest.mark.sanitize
def test_more_urls_than_the_cache_holds_each_get_their_own_answer(daemon):
    timeline = f"{PROCESSES}/{daemon.get(PROCESSES)['processes'][0]['id']}/timeline?format=csv&limit="
    with daemon.connect() as connection:
        first = [exchange(connection, f"{timeline}{limit}").body for limit in range(1, 71)]
        assert len(set(first)) == 70
        assert [exchange(connection, f"{timeline}{limit}").body for limit in range(70, 0, -1)] == first[::-1]
    assert daemon.metric("http_renders_total") == 1 + 70 + (70 - 64)


def test_a_new_snapshot_ends_the_old_answer(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    program = any_workload("throw:1", "wait", "throw:1", "wait")
    url = f"{PROCESSES}/{process_of(daemon, program, has_thrown(1))['id']}/exceptions"
    before = daemon.request(url)
    program.release()
    process_of(daemon, program, has_thrown(2))
    after = daemon.request(url, headers={"If-None-Match": before.headers["ETag"]})
    assert after.status == 200 and after.body != before.body
    wait_for(lambda: daemon.request(url, headers={"If-None-Match": after.headers["ETag"]}).status == 304, 5)
