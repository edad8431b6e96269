"""A storm's caller keeps its name, whatever else is compiled on the host."""

from support.live import process_of
from support.recordings import run_clrwatch
from support.views import view_path
from support.waiting import wait_for

INSTANTIATIONS = 16000  # their names are long, so two processes with as many exceed the default budget
ALL_COMPILED = {"DOTNET_ReadyToRun": "0", "DOTNET_TieredCompilation": "0"}


def has_compiled_over(count):
    return lambda process: (process["totals"]["jit"]["methods"] or 0) > count


def capture(daemon, process):
    """Asks again if need be, since a busy machine can starve the program until the daemon gives up.

    A rundown would bring back the names whose keeping is being tested.
    """
    return wait_for(lambda: daemon.request(view_path(process, "stacks?duration=2s&rundown=false"), "POST").json(),
                    until=lambda result: result.get("total"), what="a capture")


def test_large_neighbours_give_way_and_every_caller_keeps_its_name(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags).ready()
    small = process_of(daemon, any_workload("lambda:20/s:600"), has_compiled_over(50))
    programs = [any_workload("lambda:1", f"generic:{INSTANTIATIONS}", "ready", "lambda:20/s:600") for _ in range(2)]
    large = [process_of(daemon, program.ready(), has_compiled_over(INSTANTIATIONS)) for program in programs]

    wait_for(lambda: all(daemon.get(view_path(process, "code"))["entries_evicted"] for process in large))
    assert daemon.get(view_path(small, "code"))["entries_evicted"] == 0
    for process in small, large[0]:
        result = capture(daemon, process)
        assert result["callers"][0]["method"] == "Workload.DynamicCode.CompileExpression"


def test_the_frameworks_names_go_first_and_the_capture_says_so(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, "--detail-memory=1M", "--stacks-min-interval=0").ready()
    steps = "generic:600", "lambda:1", "generic:3000", "ready", "lambda:20/s:600"  # the first fills the start-up's log
    program = any_workload(*steps, env=ALL_COMPILED).ready()
    process = process_of(daemon, program, has_compiled_over(3000))
    result = capture(daemon, process)
    caller = result["callers"][0]
    assert caller["method"] == "Workload.DynamicCode.CompileExpression" and "[unknown]" in caller["stack"]
    assert "detail_memory" in caller["uncertain_because"]
    assert result["notes"] == [caller["uncertain_because"]] and not result["complete"]
    wait_for(lambda: run_clrwatch("stacks", "--url", daemon.url, "--duration=1s", "--no-rundown", program.pid).stderr,
             until=lambda printed: caller["uncertain_because"] in printed)
