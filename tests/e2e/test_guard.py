"""A watched program ends as it does unwatched, and prints the same. scripts/test-guard runs every combination."""

from support import corpus
from support.guard import Watch


def test_unusual_programs_under_the_defaults(guard, dotnet):
    assert guard(Watch()).harm(dotnet, corpus.unusual_programs("standard")) == {}


def test_foreign_session_with_every_event(guard, every_dotnet):
    programs = [corpus.LISTENING, corpus.HOSTILE_CONTEXTS]
    assert guard(Watch(foreign_session=True)).harm(every_dotnet, programs) == {}


def test_richest_profile_during_a_capture(guard, any_dotnet):
    watch = Watch("detailed", capture="exceptions", rundown=True, foreign_session=True)
    assert guard(watch).harm(any_dotnet, [corpus.MEDLEY]) == {}


def test_a_running_program_that_is_watched(guard, dotnet):
    assert guard(Watch(eventpipe="alone")).harm(dotnet, [corpus.MEDLEY, corpus.ENDINGS[0]]) == {}


def test_a_watch_beside_lttng(guard, any_dotnet):
    assert guard(Watch(eventpipe="beside", foreign_session=True)).harm(any_dotnet, [corpus.MEDLEY]) == {}


def test_real_program_under_the_defaults(guard, any_dotnet, real_program):
    program = real_program(any_dotnet)
    assert guard(Watch()).harm(any_dotnet, [program]) == {}


def test_guard_notices_the_stated_risk_of_bind_events(guard, any_dotnet):
    program = corpus.unusual("HostileContexts.Throws")
    assert "InvalidOperationException" in guard(Watch("detailed")).harm(any_dotnet, [program])[program.name]
