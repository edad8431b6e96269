"""What the bridge keeps from a program, whatever a session asks for."""

import functools

import pytest

from support.babeltrace import count_by_name

RUNTIME = "DotNETRuntime:"
UNSAFE_EVENTS = {
    "no-message": "ExceptionThrown_V1",
    "context-handler": "AssemblyLoadContextResolvingHandlerInvoked",
    "domain-handler": "AppDomainAssemblyResolveHandlerInvoked",
    "load-from": "AssemblyLoadFromResolveHandlerInvoked",
}


@pytest.fixture
def tracing(lttng):
    lttng.start_sessiond()
    return lttng


@pytest.fixture
def hazards(workload):
    return functools.partial(workload, program="Hazards")


def session_of(lttng, *events, name="recording"):
    session = lttng.disk_session(name, profile=None, start=False)
    lttng.run("enable-event", "--userspace", f"--session={name}", "--channel=clr", ",".join(events))
    session.start()
    return session


# ---- Null strings ----

@pytest.mark.parametrize("step", UNSAFE_EVENTS)
def test_null_string_does_not_crash_under_a_session_that_asks_for_its_event(tracing, hazards, step):
    # The runtime reports a handler only while it reports binds.
    session = session_of(tracing, *(RUNTIME + name for name in (UNSAFE_EVENTS[step], "AssemblyLoadStart")))
    hazards(step, profile="detailed").finish()
    session.stop()
    assert set(count_by_name(session.path)) == {RUNTIME + "AssemblyLoadStart"}


def test_session_with_every_event_gets_all_but_the_unsafe_ones(tracing, hazards):
    session = session_of(tracing, RUNTIME + "*")
    program = hazards(*UNSAFE_EVENTS, "ready", "wait", profile="detailed").ready()
    offered = tracing.run("list", "--userspace").stdout
    program.release()
    program.finish()
    session.stop()

    counts = count_by_name(session.path)
    assert counts[RUNTIME + "ExceptionCatchStart"] >= len(UNSAFE_EVENTS) and "ExceptionCatchStart" in offered
    for name in UNSAFE_EVENTS.values():
        assert RUNTIME + name not in counts and name not in offered
