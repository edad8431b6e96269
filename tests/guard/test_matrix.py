"""The whole corpus, on every runtime and under every way of watching. scripts/test-guard runs this."""

import pytest

from support import corpus
from support.guard import CAPTURES, Watch
from support.profiles import MASKS

WATCHES = [
    *(Watch(profile) for profile in MASKS),
    *(Watch(profile, foreign_session=True) for profile in MASKS),
    *(Watch(capture=kind) for kind in CAPTURES),
    Watch(capture="jit", rundown=True),
    *(Watch(profile, eventpipe="alone") for profile in MASKS),
    Watch(eventpipe="beside"),
    Watch(eventpipe="beside", foreign_session=True),
    Watch(capture="heap"),
]


@pytest.mark.parametrize("watch", WATCHES, ids=str)
def test_unusual_programs(guard, every_dotnet, watch):
    assert guard(watch).harm(every_dotnet, corpus.unusual_programs(watch.profile)) == {}


@pytest.mark.parametrize("watch", WATCHES, ids=str)
def test_real_program(guard, every_dotnet, real_program, watch):
    program = real_program(every_dotnet)
    assert guard(watch).harm(every_dotnet, [program]) == {}


@pytest.mark.xfail(strict=True, reason="the runtime formats a type's name by recursion, as docs/tracing.md states")
@pytest.mark.parametrize("case", ["AllocatedOnSmallStack", "CompiledOnSmallStack"])
def test_type_nested_400_deep(guard, any_dotnet, case):
    run = guard(Watch()).start(any_dotnet, corpus.unusual(f"DeepTypes.{case}", variables={"NESTING": "400"}))
    run.release()
    line = run.process.read_line()
    # The runtime can hang while it reports the overflow.
    run.process.kill()
    assert "Stack overflow" not in line
