"""Real answers of every route fit /openapi.json, field for field."""

import jsonschema
import pytest

from support.daemon import Response
from support.live import FAST, configured, has_thrown, process_of, processes
from support.openapi import Description
from support.recordings import EXITED, KILLED, STORMS, name_of


def queries(operation):
    """None, and then each choice of each parameter."""
    yield ""
    for parameter in operation["parameters"]:
        schema = parameter["schema"]
        for value in ["true", "false"] if schema["type"] == "boolean" else schema.get("enum", []):
            yield f"?{parameter['name']}={value}"


def check_every_route(daemon):
    """Returns the routes that have answered with a 200."""
    description, answered = Description(daemon), set()
    words = {"id": processes(daemon)[0]["id"], "page": "runbook.md", "file": "main.js"}
    for route, methods in description.paths.items():
        if route == "/api/v1/incidents/{id}":
            continue  # few of these daemons have one; test_incidents.py checks it
        if route.startswith("/api/v1/heap/"):
            continue  # test_heap.py checks them
        if route.endswith("/stacks/latest"):
            continue  # it needs a capture first, which test_stacks.py takes
        for query in queries(methods["get"]) if "get" in methods else []:
            query = "?a={id}&b={id}".format(**words) if route == "/api/v1/compare" else query
            response = daemon.request(route.format(**words) + query)
            assert response.status in (200, 409), response.text
            description.check(route, response)
            answered |= {route} if response.status == 200 else set()
    description.check("/api/v1/processes", daemon.request("/api/v1/processes?trend=jit.methods"))
    description.check("/api/v1/processes", daemon.request("/api/v1/processes?limit=none"))
    return answered


@pytest.mark.sanitize
@pytest.mark.parametrize("recording", [KILLED, EXITED, STORMS[0]], ids=name_of)
def test_the_answers_for_a_recording(serve, recording):
    assert len(check_every_route(serve("--replay", recording.folder).ready())) > 15


@pytest.mark.sanitize
def test_the_answers_for_a_live_process(serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, "--profile", "detailed", "--command-lines", "--exception-messages",
                   "--state-folder", sandbox.folder / "state",
                   *configured(sandbox, "[rule JitStorm for Work*]\nthreshold = 1")).ready()
    process_of(daemon, any_workload("lambda", "collect", "throw", "wait", profile="detailed"), has_thrown(1))
    unanswered = {route for route in Description(daemon).paths if "/heap/" not in route} - check_every_route(daemon)
    # These are tested elsewhere.
    assert {route.split("/")[-1] for route in unanswered} == {"dump-roots", "stacks", "latest", "{id}", "{pid}"}


def test_the_check_notices_a_field_too_many_and_one_too_few(serve):
    daemon = serve("--replay", EXITED.folder).ready()
    good = daemon.request("/api/v1/processes")
    for old, new in (b'"tier0":', b'"tier9":0,"tier0":'), (b'"complete":true,', b""):
        with pytest.raises(jsonschema.ValidationError):
            Description(daemon).check("/api/v1/processes", Response(200, good.headers, good.body.replace(old, new)))
