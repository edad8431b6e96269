"""The tests of the built-in page share one Chromium, and one daemon for each recording."""

import contextlib

import pytest

from support.browser import Browser
from support.daemon import Daemon
from support.live import process_of
from support.proxy import Proxy
from support.recordings import KILLED, STORMS
from support.sandbox import Sandbox
from support.waiting import DEADLINE


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    """It must leave nothing in the console but the browser's own notes of requests that have failed."""
    chromium.resize(1280, 900)
    chromium.mouse((0, 0))  # where the last test has left it, it could point at a chart
    yield chromium
    chromium.run("if (origin !== 'null') { localStorage.clear(); sessionStorage.clear(); }")
    chromium.driver.get("about:blank")
    assert [error for error in chromium.errors() if error["source"] != "network" or "/page/" in error["message"]] == []


def replaying(recording):
    with Sandbox() as sandbox:
        daemon = Daemon(sandbox, "--replay", recording.folder).ready()
        yield daemon
        daemon.stop()


@pytest.fixture(scope="session")
def storms():
    """Five processes of one service, each with a storm that has ended."""
    yield from replaying(STORMS[1])


@pytest.fixture(scope="session")
def detailed():
    """One process with every kind of event."""
    yield from replaying(KILLED)


@pytest.fixture
def replayed(lttng, any_workload, serve):
    """replayed(profile, {name: (program, *steps)}) records the programs up to their "ready", and replays them.

    It returns the daemon, and the id of each process by its name."""
    def replay(profile, commands):
        lttng.start_sessiond()
        recording, programs = lttng.disk_session(profile=profile), {}
        for name, (program, *steps) in commands.items():
            programs[name] = any_workload(*steps, program=program, profile=profile).ready(3 * DEADLINE)
            programs[name].release()
            programs[name].finish()
        recording.stop()
        daemon = serve("--replay", recording.path).ready()
        return daemon, {name: process_of(daemon, program)["id"] for name, program in programs.items()}

    return replay


@pytest.fixture
def proxy():
    """proxy(daemon) starts a Proxy."""
    with contextlib.ExitStack() as proxies:
        yield lambda daemon: proxies.enter_context(contextlib.closing(Proxy(daemon)))
