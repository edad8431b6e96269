"""What the bridge keeps from a program, whatever a session asks for."""

import functools
import itertools

import pytest

from support.babeltrace import count_by_name, read_events
from support.paths import BRIDGE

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


# ---- The verbose collector ----

VERBOSE_GC = "clrwatch:verbose_gc"
FOLLOWS_SESSION, HELD_FOR_PINS, HELD_FOR_KEYWORDS, HELD_FOR_TYPE_NAMES = range(4)
SWITCH, TICK, PIN = (RUNTIME + name for name in ("GCJoin_V2", "GCAllocationTick_V4", "PinObjectAtGCTime"))
# Only the steps collect, however small the processor's cache is.
ROOMY = {"DOTNET_GCgen0size": "10000000"}
SERVER = {"DOTNET_gcServer": "1"}


def story(session):
    """The values of `held`, and "ticks" for each run of allocation ticks, without immediate repeats."""
    session.stop()
    told = (event.fields["held"] if event.name == VERBOSE_GC else "ticks"
            for event in read_events(session.path, {VERBOSE_GC, TICK}))
    return [item for item, _ in itertools.groupby(told)]


def holds(session):
    return [item for item in story(session) if item != "ticks"]


@pytest.fixture
def verbose_session(tracing):
    """It lacks the events that the bridge judges by, as a stranger's session may."""
    return session_of(tracing, SWITCH, TICK, VERBOSE_GC)


@pytest.fixture
def any_hazards(any_workload):
    return lambda *steps, env={}, **options: any_workload(*steps, program="Hazards", env={**ROOMY, **env}, **options)


@pytest.mark.parametrize("collector", [{}, SERVER], ids=["workstation", "server"])
def test_only_the_first_collection_with_many_pins_is_verbose(tracing, hazards, collector):
    """The collector formats a pin's type name exactly when it fires that pin's event."""
    session = session_of(tracing, SWITCH, PIN)
    hazards("pins:20000", "collect:5", env={**ROOMY, **collector}).finish()
    session.stop()
    assert 20_000 <= count_by_name(session.path)[PIN] < 21_000


def test_few_pins_are_reported_at_every_collection(tracing, hazards):
    session = session_of(tracing, SWITCH, PIN, VERBOSE_GC)
    hazards("pins:400", "collect:5", profile="detailed", env=ROOMY).finish()
    assert holds(session) == []
    assert count_by_name(session.path)[PIN] >= 400 * 5


def test_ticks_stop_while_pins_are_many_and_resume_when_announced(verbose_session, hazards):
    hazards("alloc", "pins:20000", "collect:2", "alloc", "pins:0", "collect:3", "alloc", "collect", "alloc",
            env=ROOMY).finish()
    assert story(verbose_session) == ["ticks", HELD_FOR_PINS, FOLLOWS_SESSION, "ticks"]


def test_collections_that_cannot_see_old_pins_do_not_end_the_hold(verbose_session, hazards):
    hazards("pins:20000", "collect:3", "collect-young:20", "background:6", "collect", env=ROOMY).finish()
    assert holds(verbose_session) == [HELD_FOR_PINS]


@pytest.mark.parametrize("steps, expected", [
    (["pins:0", "collect-young:4"], [HELD_FOR_PINS, FOLLOWS_SESSION]),
    (["pins:0", "weak:20000", "collect:4"], [HELD_FOR_PINS, FOLLOWS_SESSION]),
    (["pins:400", "collect:20"], [HELD_FOR_PINS]),
    (["pins:0", "collect:2", "pins:20000", "collect"] * 3, [HELD_FOR_PINS]),
    (["pins:0", "collect:4", "pins:20000", "collect"] * 3, [HELD_FOR_PINS, FOLLOWS_SESSION, HELD_FOR_PINS]),
], ids=["handles-gone", "other-handles-came", "just-below-many", "brief-gaps", "pins-return"])
def test_hold_ends_only_when_the_pins_stay_away(verbose_session, any_hazards, steps, expected):
    any_hazards("pins:20000", "collect:3", *steps).finish()
    assert holds(verbose_session) == expected


def test_later_session_learns_of_the_hold_and_costs_nothing(tracing, any_hazards):
    program = any_hazards("pins:20000", "collect", "ready", "wait", "collect:3", "alloc").ready()
    session = session_of(tracing, SWITCH, TICK, PIN, VERBOSE_GC)
    program.release()
    program.finish()
    assert holds(session) == [HELD_FOR_PINS]
    assert count_by_name(session.path) == {VERBOSE_GC: 3}


def test_switch_follows_a_session_from_the_next_collection(tracing, hazards):
    program = hazards("ready", "wait", "collect", "alloc", "ready", "wait", "collect", "ready", "wait", "alloc",
                      env=ROOMY).ready()
    onlooker = session_of(tracing, TICK, name="onlooker")
    switching = session_of(tracing, SWITCH, TICK, name="switching")
    program.release()
    program.ready()
    switching.stop()
    program.release()
    program.ready()
    onlooker.stop()
    before_last_allocation = count_by_name(onlooker.path)[TICK]
    onlooker.start()
    program.release()
    program.finish()
    onlooker.stop()
    assert count_by_name(switching.path)[TICK] > 0
    assert count_by_name(onlooker.path)[TICK] == before_last_allocation


@pytest.mark.parametrize("how", [{"profile": "light"}, {"launcher": None, "env": {"LD_PRELOAD": BRIDGE}}],
                         ids=["light", "no-variables"])
def test_process_below_standard_is_never_verbose(tracing, hazards, how):
    session = session_of(tracing, SWITCH, TICK, PIN, "clrwatch:*")
    hazards("alloc", "pins:20000", "collect:2", "pins:0", "collect:5", "alloc", **how).finish()
    assert holds(session) == [HELD_FOR_KEYWORDS]
    assert [event.name for event in read_events(session.path)] == [
        "clrwatch:process_identity", "clrwatch:process_start", VERBOSE_GC, "clrwatch:process_exit"]


def test_keywords_are_read_as_the_runtime_reads_them(tracing, any_hazards):
    """The runtime shows that it has the keyword by reporting a catch."""
    caught = RUNTIME + "ExceptionCatchStart"
    session = session_of(tracing, VERBOSE_GC, caught)
    public = "Microsoft-Windows-DotNETRuntime"
    with_keyword = ["", "*:0xffffffffffffffff:5", f"{public.lower()}:8000:5", f"Other:0x1:5,{public}:0x8001:5"]
    without = ["*:0x8000:5", f"{public}:0x1:5,Other:0x8000:5", f"{public}Private:0x8000:5"]
    configs = {}
    for config in with_keyword + without:
        program = any_hazards("no-message", env={"DOTNET_LTTngConfig": config})
        program.finish()
        configs[program.pid] = config
    session.stop()
    assert {(configs[event.context["vpid"]], event.name) for event in read_events(session.path)} == \
        {(config, caught) for config in with_keyword} | {(config, VERBOSE_GC) for config in without}


@pytest.mark.parametrize("step", ["nested:12", "chained:100"])
def test_costly_type_name_ends_the_ticks_at_the_next_collection(tracing, verbose_session, hazards, step):
    program = hazards(step, "collect", "ready", "wait", "collect:10", step, env=ROOMY).ready()
    later = session_of(tracing, SWITCH, TICK, VERBOSE_GC, name="later")
    program.release()
    program.finish()
    assert set(holds(verbose_session)) == {HELD_FOR_TYPE_NAMES}
    assert story(later) == [HELD_FOR_TYPE_NAMES]


def test_ordinary_generic_names_keep_their_ticks(verbose_session, hazards):
    hazards("nested:6", "chained:20", "collect", "alloc", env=ROOMY).finish()
    assert story(verbose_session) == ["ticks"]
