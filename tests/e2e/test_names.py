"""A storm's caller keeps its name, whatever else is compiled on the host."""

from support.live import process_of
from support.views import view_path
from support.waiting import wait_for

INSTANTIATIONS = 16000  # their names are long, so two processes with as many exceed the default budget


def has_compiled_over(count):
    return lambda process: (process["totals"]["jit"]["methods"] or 0) > count


def test_large_neighbours_give_way_and_every_caller_keeps_its_name(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags).ready()
    small = process_of(daemon, any_workload("lambda:20/s:600"), has_compiled_over(50))
    programs = [any_workload("lambda:1", f"generic:{INSTANTIATIONS}", "ready", "lambda:20/s:600") for _ in range(2)]
    large = [process_of(daemon, program.ready(), has_compiled_over(INSTANTIATIONS)) for program in programs]

    wait_for(lambda: all(daemon.get(view_path(process, "code"))["entries_evicted"] for process in large))
    assert daemon.get(view_path(small, "code"))["entries_evicted"] == 0
    for process in small, large[0]:
        result = daemon.request(view_path(process, "stacks?duration=2s"), "POST").json()
        assert result["callers"][0]["method"] == "Workload.DynamicCode.CompileExpression"
