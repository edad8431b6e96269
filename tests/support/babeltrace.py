"""Reading traces with Babeltrace 2, the reference that clrwatch is compared with."""

import collections
import re
import subprocess
from dataclasses import dataclass

import bt2


@dataclass
class Event:
    name: str  # with its provider
    monotonic_ns: int
    context: dict
    fields: dict


def _plain(field):
    if isinstance(field, bt2._IntegerFieldConst):
        return int(field)
    if isinstance(field, bt2._RealFieldConst):
        return float(field)
    if isinstance(field, bt2._StringFieldConst):
        return str(field)
    if isinstance(field, bt2._ArrayFieldConst):
        return [_plain(item) for item in field]
    return {name: _plain(member) for name, member in (field or {}).items()}


def _event_messages(trace):
    for message in bt2.TraceCollectionMessageIterator(str(trace)):
        assert not isinstance(message, (bt2._DiscardedEventsMessageConst, bt2._DiscardedPacketsMessageConst)), \
            f"the tracer lost events of {trace}"
        if isinstance(message, bt2._EventMessageConst):
            yield message


def read_events(trace, names=None):
    """Yields the events in time order, and fails if any were lost. Converting fields is slow: pass `names`."""
    for message in _event_messages(trace):
        event = message.event
        if names is None or event.name in names:
            yield Event(event.name, message.default_clock_snapshot.value, _plain(event.common_context_field),
                        _plain(event.payload_field))


def count_by_name(trace):
    """Returns a Counter of event names, and fails if any events were lost."""
    return collections.Counter(message.event.name for message in _event_messages(trace))


def count_events(trace):
    """Returns the number of events. Fast enough for millions."""
    output = subprocess.run(["babeltrace2", trace, "--component=sink.utils.counter", "--params=step=+0"],
                            check=True, capture_output=True, text=True).stdout
    return int(re.search(r"(\d+) Event message", output)[1])
