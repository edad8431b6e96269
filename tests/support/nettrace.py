"""Records .nettrace files with the real dotnet-trace, and writes them again in forms that no runtime here produces."""

import itertools
import json
import struct
import subprocess
from dataclasses import dataclass, field, replace

import pytest

from . import profiles
from .dotnet import diagnostic_tool, newest_dotnet
from .peers import peer
from .waiting import DEADLINE

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
EVENTPIPE = "Microsoft-DotNETCore-EventPipe"
START = b"Nettrace\x14\0\0\0!FastSerialization.1"
HEAP_HISTORY = 204
EVENTS_PER_BLOCK = 100
WINDOWS_TICKS_PER_SECOND = 10_000_000


def providers(profile):
    return ["--providers", profiles.runtime_variables(profile)["DOTNET_LTTngConfig"]]


def record(sandbox, dotnet, path, flags, *argv, env=None, deadline=4 * DEADLINE):
    """Runs the program on that runtime, from its start to its end, under dotnet-trace."""
    tool = sandbox.spawn(*diagnostic_tool("dotnet-trace"), "collect", "--output", path, *flags, "--", dotnet.host,
                         *argv, env={**dotnet.variables, **(env or {})}, name="dotnet-trace")
    assert tool.wait(deadline) == 0, tool.log
    return path


def trace_event_command(path):
    return [newest_dotnet().host, peer("TraceEventStatistics"), path]


def trace_event_statistics(path):
    return json.loads(subprocess.run(trace_event_command(path), check=True, stdout=subprocess.PIPE).stdout)


def assert_agrees_with_trace_event(path, process):
    theirs, jit, gc = trace_event_statistics(path), process["totals"]["jit"], process["totals"]["gc"]
    assert (jit["methods"] or 0) == theirs["methods"]
    assert (jit["seconds"] or 0) == pytest.approx(theirs["jit_seconds"], abs=1e-6)
    assert list(gc["by_generation"].values()) == theirs["collections"]
    assert gc["pause_seconds"] == pytest.approx(theirs["pause_seconds"], abs=1e-6)


@dataclass(frozen=True)
class EventClass:
    provider: str
    id: int
    name: str
    keywords: int
    version: int
    level: int


@dataclass(frozen=True)
class Event:
    kind: EventClass
    writer: int
    sequence: int
    thread: int
    ticks: int
    is_sorted: bool
    stack: tuple
    payload: bytes


@dataclass
class Stream:
    date: bytes
    ticks: int
    ticks_per_second: int
    pointer_size: int
    pid: int
    events: list = field(default_factory=list)


class _Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size:self.at]

    def numbers(self, layout):
        return struct.unpack("<" + layout, self.take(struct.calcsize("<" + layout)))

    def varint(self):
        value = 0
        for shift in itertools.count(0, 7):
            [byte] = self.take(1)
            value |= (byte & 0x7F) << shift
            if byte < 0x80:
                return value

    def text(self):
        return b"".join(iter(lambda: self.take(2), b"\0\0")).decode("utf-16-le")


def _records(block):
    block.take(20)
    kind = sequence = writer = thread = stack = ticks = size = 0
    while block.at < len(block.data):
        [flags] = block.take(1)
        kind = block.varint() if flags & 0x01 else kind
        if flags & 0x02:
            sequence, writer, _ = sequence + block.varint(), block.varint(), block.varint()
        sequence = (sequence + 1) % 2**32
        thread = block.varint() if flags & 0x04 else thread
        stack = block.varint() if flags & 0x08 else stack
        ticks = (ticks + block.varint()) % 2**64
        block.take(16 * (flags & 0x30).bit_count())
        size = block.varint() if flags & 0x80 else size
        yield kind, writer, sequence, thread, ticks, bool(flags & 0x40), stack, block.take(size)


def parse(data):
    """Takes what a 64-bit runtime writes."""
    cursor, classes, stacks = _Cursor(data), {}, {}
    cursor.take(len(START) + 21)
    stream = Stream(cursor.take(16), *cursor.numbers("QQII8x"))
    while cursor.take(2) == b"\6\5":
        name = cursor.take(*cursor.numbers("10xI"))
        [size] = cursor.numbers("xI")
        cursor.take(-cursor.at % 4)
        block = _Cursor(cursor.take(size))
        if name == b"StackBlock":
            first, count = block.numbers("II")
            stacks.update({first + i: block.numbers(f"{block.numbers('I')[0] // 8}Q") for i in range(count)})
        elif name == b"MetadataBlock":
            for row in (_Cursor(record[-1]) for record in _records(block)):
                [number] = row.numbers("I")
                classes[number] = EventClass(row.text(), *row.numbers("I"), row.text(), *row.numbers("QII"))
        elif name == b"EventBlock":
            stream.events += [Event(classes[kind], *middle, stacks.get(stack, ()), payload)
                              for kind, *middle, stack, payload in _records(block)]
    return stream


def _utf16(text):
    return f"{text}\0".encode("utf-16-le")


def _varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + _varint(value >> 7)


def _counted(text):
    return _varint(len(text.encode())) + text.encode()


def _sized(data):
    return struct.pack("<H", len(data)) + data


def _batches(stream):
    """Yields the classes that are new, a block of stacks, and events with the numbers of their class and stack."""
    classes, pointer = {}, "Q" if stream.pointer_size == 8 else "I"
    for first in range(0, len(stream.events), EVENTS_PER_BLOCK):
        events, known = stream.events[first:first + EVENTS_PER_BLOCK], len(classes)
        numbered = [(classes.setdefault(event.kind, len(classes) + 1), first + i + 1, event)
                    for i, event in enumerate(events)]
        stacks = b"".join(struct.pack(f"<I{len(event.stack)}{pointer}", len(event.stack) * stream.pointer_size,
                                      *event.stack) for event in events)
        yield list(classes.items())[known:], struct.pack("<II", first + 1, len(events)) + stacks, numbered


def _plain_record(number, stack, event):
    body = struct.pack("<IIQQIIQ32xI", number | event.is_sorted << 31, event.sequence, event.thread, event.writer, 0,
                       stack, event.ticks, len(event.payload)) + event.payload
    return struct.pack("<I", len(body)) + body


def _class_record(kind, number):
    payload = (struct.pack("<I", number) + _utf16(kind.provider) + struct.pack("<I", kind.id) + _utf16(kind.name) +
               struct.pack("<QIII", kind.keywords, kind.version, kind.level, 0))
    return _plain_record(0, 0, Event(kind, 0, 0, 0, 0, False, (), payload))


def version_4(stream, version=4):
    """With headers that are not compressed, which the format allows and runtimes do not use."""
    def start(name, version):
        return b"\5\5\1" + struct.pack("<III", version, version, len(name)) + name + b"\6"

    def add(name, block):
        out.extend(start(name, 2) + struct.pack("<I", len(block)))
        out.extend(bytes(-len(out) % 4) + block + b"\6")

    out = bytearray(START + start(b"Trace", version) + stream.date + struct.pack(
        "<QQIIII", stream.ticks, stream.ticks_per_second, stream.pointer_size, stream.pid, 2, 1000000) + b"\6")
    head = struct.pack("<HH16x", 20, 0)
    for classes, stacks, events in _batches(stream):
        if classes:
            add(b"MetadataBlock", head + b"".join(_class_record(*pair) for pair in classes))
        add(b"StackBlock", stacks)
        add(b"EventBlock", head + b"".join(_plain_record(*numbered) for numbered in events))
    return bytes(out + b"\1")


def version_6(stream, major=6):
    def block(kind, data):
        return struct.pack("<I", kind << 24 | len(data)) + data

    def class_row(kind, number):
        options = struct.pack("<BQBBBB", 3, kind.keywords, 8, kind.level, 9, kind.version)
        return _sized(_varint(number) + _counted(kind.provider) + _varint(kind.id) + _counted(kind.name) + bytes(2) +
                      _sized(options))

    def event_rows(events):
        sequence = ticks = 0
        for number, stack, event in events:
            fields = (number, (event.sequence - sequence - 1) % 2**32, indexes[event.writer], 0, indexes[event.thread],
                      stack, (event.ticks - ticks) % 2**64, 1, len(event.payload))
            yield bytes([0x9F | event.is_sorted << 6]) + b"".join(map(_varint, fields)) + event.payload
            sequence, ticks = event.sequence, event.ticks

    threads = sorted({thread for event in stream.events for thread in (event.thread, event.writer)})
    indexes = {thread: index for index, thread in enumerate(threads)}
    parts = [b"Nettrace", struct.pack("<III", 0, major, 0),
             block(1, stream.date + struct.pack("<QQII", stream.ticks, stream.ticks_per_second, stream.pointer_size, 1)
                   + _counted("ProcessId") + _counted(str(stream.pid))),
             block(6, b"".join(_sized(_varint(index) + b"\2" + _varint(stream.pid) + b"\3" + _varint(thread))
                               for thread, index in indexes.items())),
             block(8, struct.pack("<II", 1, 1) + b"\x85" + _counted("key") + _counted("value"))]
    for classes, stacks, events in _batches(stream):
        parts += [block(3, bytes(2) + b"".join(class_row(*pair) for pair in classes)), block(5, stacks),
                  block(2, struct.pack("<HH16x", 20, 1) + b"".join(event_rows(events)))]
    return b"".join([*parts, block(0, b"")])


def _narrow(payload, offsets):
    for offset in sorted(offsets, reverse=True):
        payload = payload[:offset + 4] + payload[offset + 8:]
    return payload


def _with_windows_path(event):
    """For the path of a module, and the command line."""
    start = {(RUNTIME, 152): 24, (RUNDOWN, 154): 24, (EVENTPIPE, 1): 0}.get((event.kind.provider, event.kind.id))
    rest = _Cursor(event.payload[start:])
    text = "" if start is None else rest.text()
    if not text.startswith("/"):
        return event.payload
    return event.payload[:start] + _utf16("C:" + text.replace("/", "\\")) + rest.data[rest.at:]


def as_32_bit_windows(stream):
    """Narrows the pointers of stacks, and of the events that clrwatch reads and whose manifest has some."""
    pointers = {10: [18], 30: [0, 8], 31: [0], 33: [0, 8]}
    method_addresses = {(RUNTIME, 143), (RUNTIME, 144), (RUNDOWN, 144)}
    scale = stream.ticks_per_second // WINDOWS_TICKS_PER_SECOND

    def convert(event):
        payload = _with_windows_path(event)
        if event.kind.provider == RUNTIME:
            payload = _narrow(payload, pointers.get(event.kind.id, []))
        if (event.kind.provider, event.kind.id) in method_addresses:
            payload = payload[:20] + bytes(4) + payload[24:]
        # TraceEvent would misread the pointers of a heap's history, so that event becomes another provider's.
        kind = replace(event.kind, provider="Other") if event.kind.id == HEAP_HISTORY else event.kind
        return replace(event, kind=kind, ticks=event.ticks // scale, payload=payload,
                       stack=tuple(address % 2**32 for address in event.stack))

    return replace(stream, ticks=stream.ticks // scale, ticks_per_second=WINDOWS_TICKS_PER_SECOND, pointer_size=4,
                   events=[convert(event) for event in stream.events])
