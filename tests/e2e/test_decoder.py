"""The CTF decoder against Babeltrace 2, field by field."""

import array
import json
import subprocess

from support.babeltrace import Event, read_events
from support.paths import BUILD
from support.recordings import packets_of, streams_of
from support.waiting import DEADLINE

CTF_DUMP = BUILD / "tests" / "ctf_dump"


def unwrap(value):
    if value.keys() == {"text"}:
        return bytes.fromhex(value["text"]).decode()
    if value.keys() == {"bytes"}:
        return list(array.array("b", bytes.fromhex(value["bytes"])))  # the runtime declares them signed
    return value


def decode(trace):
    lines = subprocess.run([CTF_DUMP, trace], stdout=subprocess.PIPE, check=True, timeout=DEADLINE).stdout.splitlines()
    return [Event(**json.loads(line, object_hook=unwrap)) for line in lines]


def test_every_field_of_a_fresh_recording_agrees(lttng, any_workload):
    lttng.start_sessiond()
    session = lttng.disk_session(subbuffer_size="8k", subbuffers=512)
    # The one event with a floating-point field.
    lttng.run("enable-event", "--userspace", f"--session={session.name}", "--channel=clr",
              "DotNETRuntime:ContentionStop_V1")
    any_workload("lambda:5", "unicode", "throw:2", "contend:1", "alloc:5", "collect:1", profile="detailed").finish()
    session.stop()

    ours, reference = decode(session.path), list(read_events(session.path))
    assert [event.monotonic_ns for event in ours] == [event.monotonic_ns for event in reference]
    for events in (ours, reference):
        # Events of one instant in different streams have no order.
        events.sort(key=lambda event: (event.monotonic_ns, event.context["vtid"]))
    for our_event, expected in zip(ours, reference):
        del expected.context["procname"]  # a thread's name, which clrwatch does not read
        assert our_event == expected

    assert {type(value) for event in ours for value in event.fields.values()} == {int, float, str, list}
    assert max(len(packets_of(stream)) for stream in streams_of(session.path)) > 1
