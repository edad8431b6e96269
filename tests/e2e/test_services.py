"""Which service a process belongs to, and the id that it keeps."""

import pytest

from support.dotnet import find_powershell
from support.incidents import incident
from support.live import FAST, alerts, has_exited, has_thrown, process_of, processes
from support.paths import CLRWATCH
from support.recordings import run_clrwatch
from support.waiting import wait_for
from support.workload import Workload

ATTRIBUTES = "password=hunter2, service.name = web%20shop ,my.service.version=0,service.version=2.1,k8s.pod.name=shop-7"


def is_described(process):
    return process["name"] and process["version"] and process["host_pid"]


@pytest.mark.sanitize
def test_variables_name_the_service_and_else_the_entry_assembly_does(serve, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    otel = {"OTEL_RESOURCE_ATTRIBUTES": ATTRIBUTES}
    cases = [
        ({"CLRWATCH_SERVICE": ""}, ("Workload", "1.0.0.0", None)),
        (otel, ("web shop", "2.1", "shop-7")),
        ({**otel, "OTEL_SERVICE_NAME": "till"}, ("till", "2.1", "shop-7")),
        ({**otel, "OTEL_SERVICE_NAME": "till", "CLRWATCH_SERVICE": 'a"\n', "CLRWATCH_VERSION": "é" * 99},
         ('a"\n', "é" * 31, "shop-7")),
    ]
    for program, expected in [(any_workload("wait", env=env), expected) for env, expected in cases]:
        process = process_of(daemon, program, is_described)
        assert (process["service"], process["version"], process["pod"]) == expected
        assert process["name"] == "Workload" and process["exit"] is None
        assert process["instance"] == "shop-7" or not process["pod"]


def test_powershell_scripts_are_services_of_their_own(serve, relay_ports, sandbox, any_dotnet):
    daemon = serve(*relay_ports.flags, *FAST).ready()
    for name in "backup.ps1", "rotate logs.ps1":
        (sandbox.folder / name).write_text("[Console]::ReadLine()\n")
    cases = {"backup.ps1": [sandbox.folder / "backup.ps1", "other.ps1"],
             "rotate logs.ps1": ["-NoProfile", "-File", sandbox.folder / "rotate logs.ps1"],
             "pwsh": ["-c", "[Console]::ReadLine() # secret.ps1"]}
    for service, arguments in cases.items():
        program = sandbox.spawn(CLRWATCH, "run", "--", any_dotnet.host, find_powershell(any_dotnet), *arguments,
                                env={**any_dotnet.variables, "LTTNG_UST_REGISTER_TIMEOUT": "30000"}, kind=Workload)
        process = process_of(daemon, program, lambda process: process["name"])
        assert (process["name"], process["service"], process["version"]) == ("pwsh", service, None)
        program.kill()


def test_a_process_keeps_its_id_and_service_without_a_state_folder(serve, relay_ports, lttng, any_workload):
    lttng.start_sessiond()
    first = serve(*relay_ports.flags, *FAST).ready()
    program = any_workload("throw:1", "ready", "wait", "throw:2", "wait", "throw:3", "wait",
                           env={"CLRWATCH_SERVICE": "till", "CLRWATCH_VERSION": "7"}).ready()
    before = process_of(first, program, has_thrown(1))
    first.stop()

    for thrown in 2, 3:
        later = serve(*relay_ports.flags, *FAST).ready()
        program.release()
        assert not process_of(later, program, has_thrown(thrown))["seen_from_start"]
        after = later.get(f"/api/v1/processes/{before['id']}")
        assert (after["name"], after["service"], after["version"]) == ("Workload", "till", "7")
        later.stop()


def test_a_service_that_keeps_crashing_is_ticketed_and_summed(serve, relay_ports, sandbox, lttng, any_workload):
    lttng.start_sessiond()
    flags = *relay_ports.flags, "--state-folder", sandbox.folder / "state"
    daemon = serve(*flags).ready()
    till = {"CLRWATCH_SERVICE": "till"}
    for _ in range(3):
        any_workload("throw:2", "crash", env=till).wait()
        job = any_workload("throw:1")
        job.finish()
    replica = any_workload("throw:5", "wait", env=till)
    process_of(daemon, replica, has_thrown(5))
    process_of(daemon, job, has_exited)

    [alert] = wait_for(lambda: alerts(daemon, "?name=till"))
    assert (alert["rule"], alert["state"], alert["service"], alert["lives"]) == ("CrashLoop", "firing", "till", 3)
    assert incident(daemon, alert["incident_id"])["process"]["exit"]["kind"] == "unclean"
    assert len(alerts(daemon)) == 1
    assert len(processes(daemon, "?name=TILL")) == 4 and len(processes(daemon, "?name=Workload")) == 7
    jobs, service = wait_for(lambda: daemon.get("/api/v1/services")["services"],
                             until=lambda found: found[1]["exits"]["unclean"] == 3)
    assert (jobs["service"], jobs["exits"]["clean"], jobs["totals"]["exceptions"]["thrown"]) == ("Workload", 3, 3)
    assert service["states"] == {"running": 1, "exited": 3, "unknown": 0}
    assert service["totals"]["exceptions"]["thrown"] == 11
    wait_for(lambda: f'service="till",pid="{replica.pid}"' in daemon.request("/metrics").text)
    rows = run_clrwatch("top", "--url", daemon.url).stdout.partition("SERVICE\n")[2].splitlines()
    assert [row.split()[-1] for row in rows if "(unwatched: " not in row] == ["till"]

    daemon.stop()
    later = serve(*flags).ready()
    assert [(found["id"], found["state"]) for found in alerts(later, "?name=till")] == [(alert["id"], "firing")]
    [restored] = later.get("/api/v1/services?name=till")["services"]
    assert restored["processes"][:3] == service["processes"][:3]
