"""Other tests compare clrwatch with a workload's own report, so Babeltrace checks that the report can be trusted."""

from support.babeltrace import count_by_name, read_events
from support.waiting import wait_for
from support.workload import start_workload

EVERY_KIND_OF_WORK = """
    lambda:40 retain-lambda:3 regex:5 xml:3 emit:10 invoke:5 generic:6 badil:2 named:Chosen unicode pinvoke tail tier
    resolve missing:2 unload:2 throw:9 contend:3 alloc:40 loh:8 retain:40 background:2 pin:10 collect:2 lambda:100/s:0.2
""".split()


def clr(*names):
    return {f"DotNETRuntime:{name}" for name in names}


def test_a_report_equals_the_whole_trace_of_a_waiting_process(sandbox, lttng, every_dotnet):
    lttng.start_sessiond()
    session = lttng.disk_session(profile="detailed")
    program = start_workload(sandbox, every_dotnet, *EVERY_KIND_OF_WORK, "report", "wait", profile="detailed")
    report = program.report()
    session.stop()

    def count(*names):
        return sum(counts[name] for name in clr(*names))

    counts = count_by_name(session.path)
    depths = [event.fields["Depth"] for event in read_events(session.path, clr("GCStart_V2"))]
    assert report["runtime"].startswith(f"{every_dotnet.major}.")
    assert report["pid"] == program.pid
    assert count("MethodLoadVerbose_V1", "MethodLoadVerbose_V2") == report["jit_count"]
    assert count("AssemblyLoad_V1") - count("AssemblyUnload_V1") == report["assemblies"]
    assert count("AssemblyUnload_V1") == 2
    assert count("ExceptionCatchStart") == report["first_chance_exceptions"]
    # In .NET 11 a lock is managed code, which fires its events only for EventPipe.
    assert count("ContentionStop_V1") == (report["lock_contentions"] if every_dotnet.major < 11 else 0)
    assert count("GCEnd_V1") == len(depths)
    for generation in range(3):
        assert sum(depth >= generation for depth in depths) == report[f"collection_count_{generation}"]

    program.release()
    program.finish()


def test_the_sandbox_traces_an_unprivileged_program(lttng, any_workload):
    lttng.start_sessiond()
    session = lttng.disk_session()
    program = any_workload("throw:4", unprivileged=True)
    program.finish()
    session.stop()

    thrown = list(read_events(session.path, clr("ExceptionCatchStart")))
    assert [event.context["vpid"] for event in thrown] == [program.pid] * 4
    assert not (session.path / "ust/uid/0").exists()


def test_the_sandbox_notices_a_process_that_outlives_its_parent(sandbox):
    parent = sandbox.spawn("sh", "-c", "exec 3<&0; cat <&3 >/dev/null & echo $!")
    orphan = int(parent.read_line())
    wait_for(sandbox.running, until=lambda running: list(running) == [orphan])

    parent.wait()  # closes the orphan's input
    wait_for(sandbox.running, until=lambda running: not running)
