"""Fixtures of the end-to-end tests. docs/testing.md shows how they fit together."""

import contextlib
import functools
import signal
import socket

import pytest

from support.corpus import REAL
from support.daemon import Daemon
from support.dotnet import ALL_VERSIONS, TESTED_VERSIONS, MissingDotnet, find_dotnet, newest_dotnet
from support.guard import Guard
from support.lttng import Lttng, RelayPorts
from support.requirements import require_root, unavailable
from support.sandbox import Sandbox, can_isolate
from support.workload import start_workload

pytest_plugins = ["support.package"]

LOGS_SHOWN = 8
LOG_CHARACTERS_SHOWN = 6000


def pytest_configure():
    # Under nohup, children would inherit the ignored signal. They do not inherit a handler.
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: None)


def pytest_runtest_setup(item):
    for mark in item.iter_markers("needs_root"):
        require_root(*mark.args)


def required(find, *arguments):
    try:
        return find(*arguments)
    except MissingDotnet as error:
        unavailable(str(error))


@pytest.fixture(params=TESTED_VERSIONS, ids="net{}".format)
def dotnet(request):
    """Runs the test once for each tested runtime."""
    return required(find_dotnet, request.param)


@pytest.fixture(params=ALL_VERSIONS, ids="net{}".format)
def every_dotnet(request):
    """Runs the test on the short-term releases too, for a subject that the runtime's version can change."""
    return required(find_dotnet, request.param)


@pytest.fixture
def any_dotnet():
    """One runtime, for a test whose subject does not depend on the version."""
    return required(newest_dotnet)


@pytest.fixture
def sandbox():
    if not can_isolate():
        unavailable("this user controls the system's lttng-sessiond; run the tests as root or as another user")
    with Sandbox() as box:
        yield box


@pytest.fixture
def lttng(sandbox):
    return Lttng(sandbox)


@pytest.fixture
def relay_ports():
    return RelayPorts()


@pytest.fixture
def workload(sandbox, dotnet):
    """workload(*steps, ...) is start_workload in this sandbox, on each tested runtime."""
    return functools.partial(start_workload, sandbox, dotnet)


@pytest.fixture
def any_workload(sandbox, any_dotnet):
    """The same on one runtime."""
    return functools.partial(start_workload, sandbox, any_dotnet)


@pytest.fixture
def serve(sandbox):
    """serve(*flags, ...) starts a Daemon, which has to stop cleanly at the end of the test."""
    with contextlib.ExitStack() as daemons:
        def start(*flags, **options):
            daemon = Daemon(sandbox, *flags, **options)
            daemons.callback(daemon.stop)
            return daemon

        yield start


@pytest.fixture
def without_lttng(serve):
    """The same for a daemon whose relay refuses every connection, so that only what it watches is counted."""
    with socket.socket() as relay:
        relay.bind(("127.0.0.1", 0))
        yield functools.partial(serve, "--attach", f"net://127.0.0.1:{relay.getsockname()[1]}")


@pytest.fixture
def guard(sandbox, lttng, serve, relay_ports):
    """guard(watch) starts a daemon, and returns the Guard that compares programs under it."""
    return functools.partial(Guard, sandbox, lttng, serve, relay_ports)


@pytest.fixture(params=REAL, ids=lambda find: find.__name__)
def real_program(request):
    """Runs the test once for each real program. real_program(dotnet) is a release of it for that runtime."""
    return functools.partial(required, request.param)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Shows a failed test's logs, which go away with its sandbox."""
    report = (yield).get_result()
    box = getattr(item, "funcargs", {}).get("sandbox")
    if box and report.failed and call.when == "call":
        for process in [process for process in box.processes if process.log][-LOGS_SHOWN:]:
            report.sections.append((f"{process.name} (pid {process.pid})", process.log[-LOG_CHARACTERS_SHOWN:]))
