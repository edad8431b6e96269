"""`clrwatch report` on recordings that are cut off or damaged: all that is readable, a warning, and never a crash."""

import json
import os
import random
import re
import shutil
import struct
import tarfile
import zipfile

import pytest

from support.babeltrace import count_events
from support.recordings import (EXITED, KILLED, metadata_of, packets_of, report, report_with_warnings, run_clrwatch,
                                streams_of)

HEADER_SIZE = 84
INDEX_HEADER_SIZE = 16


def overwrite(path, offset, content):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(content)


def assert_incomplete(parsed):
    assert parsed["ingest"]["damaged_places"] > 0
    assert [process["totals"]["complete"] for process in parsed["processes"]] == [False]


@pytest.fixture
def folder(tmp_path):
    return KILLED.unpack(tmp_path)


@pytest.fixture
def stream(folder):
    """A stream of several packets."""
    stream = max(streams_of(folder), key=lambda path: len(packets_of(path)))
    assert len(packets_of(stream)) > 1
    shutil.rmtree(stream.parent / "index")  # Babeltrace would trust it over a changed stream
    return stream


def events_without(folder, stream, dropped):
    """What Babeltrace counts once that packet is taken out whole."""
    content = stream.read_bytes()
    stream.write_bytes(content[:dropped.offset] + content[dropped.offset + dropped.size:])
    count = count_events(folder)
    stream.write_bytes(content)
    return count


@pytest.mark.sanitize
def test_a_cut_packet_gives_its_whole_events(folder, stream):
    last = packets_of(stream)[-1]
    os.truncate(stream, last.offset + last.content_size - 1)
    parsed, warnings = report_with_warnings(folder)

    assert parsed["ingest"]["events"] == KILLED.truth["events"] - 1
    assert parsed["ingest"]["packets_lost"] == 1
    assert_incomplete(parsed)
    [offset] = re.findall(rf"{re.escape(str(stream))}: offset (\d+): the packet is cut off", warnings)
    assert last.offset < int(offset) < stream.stat().st_size
    assert "Incomplete: packets missing or damaged: 1." in run_clrwatch("report", folder).stdout


def test_a_cut_header_loses_only_its_packet(folder, stream):
    last = packets_of(stream)[-1]
    expected = events_without(folder, stream, last)
    os.truncate(stream, last.offset + HEADER_SIZE - 1)
    parsed, warnings = report_with_warnings(folder)

    assert (parsed["ingest"]["events"], parsed["ingest"]["packets_lost"]) == (expected, 1)
    assert f"{stream}: offset {last.offset}: the packet is cut off in its header" in warnings
    assert_incomplete(parsed)


@pytest.mark.parametrize("has_sequence", [True, False])
def test_reading_goes_on_after_a_damaged_header(folder, stream, has_sequence):
    expected = events_without(folder, stream, packets_of(stream)[0])
    overwrite(stream, 0, b"junk")
    if not has_sequence:
        overwrite(metadata_of(folder), metadata_of(folder).read_bytes().index(b"packet_seq_num"), b"x")
    parsed, warnings = report_with_warnings(folder)

    assert (parsed["ingest"]["events"], parsed["ingest"]["packets_lost"]) == (expected, 1)
    assert f"{stream}: offset 0: no packet starts here" in warnings
    assert_incomplete(parsed)


def test_a_damaged_size_does_not_hide_the_packets_after_it(folder, stream):
    overwrite(stream, 56, struct.pack("<Q", 8 * 100_000_000))
    parsed, warnings = report_with_warnings(folder)
    assert parsed["ingest"]["events"] == KILLED.truth["events"]
    assert f"{stream}: offset 0: " in warnings


def test_a_damaged_event_loses_the_rest_of_its_packet(folder, stream):
    expected = events_without(folder, stream, packets_of(stream)[0])
    overwrite(stream, HEADER_SIZE, struct.pack("<H", 60000))
    parsed, warnings = report_with_warnings(folder)

    assert parsed["ingest"]["events"] == expected
    assert f"{stream}: offset {HEADER_SIZE}: the metadata does not describe this event" in warnings
    assert_incomplete(parsed)


def test_a_damaged_event_class_leaves_the_others(folder):
    metadata = metadata_of(folder)
    content = metadata.read_bytes()
    assert "DotNETRuntime:GCHeapStats_V1" not in KILLED.truth["events_by_name"]
    overwrite(metadata, content.index(b"}", content.index(b"GCHeapStats_V1")), b"{")
    parsed, warnings = report_with_warnings(folder)

    assert parsed["ingest"]["events"] == KILLED.truth["events"]
    assert re.search(rf"{re.escape(str(metadata))}: .* at text offset \d+", warnings)


def test_an_unreadable_trace_leaves_the_others(tmp_path, folder):
    os.truncate(metadata_of(folder), 100)
    EXITED.unpack(tmp_path)
    parsed, warnings = report_with_warnings(tmp_path)
    assert parsed["ingest"]["events"] == EXITED.truth["events"]
    assert f"{metadata_of(folder)}: the metadata is cut off at offset 100" in warnings


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("fault", ["is missing", "is empty"])
def test_a_recording_without_one_of_its_streams_is_incomplete(folder, fault, has_index):
    stream = streams_of(folder)[0]
    if not has_index:
        shutil.rmtree(stream.parent / "index")
    if fault == "is missing":
        stream.unlink()
    else:
        os.truncate(stream, 0)
    parsed, warnings = report_with_warnings(folder)
    assert f"{stream} {fault}" in warnings
    assert_incomplete(parsed)


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_the_index_in_an_archive_tells_that_the_last_stream_is_missing(tmp_path, folder, kind):
    stream = streams_of(folder)[-1]
    stream.unlink()
    parsed, warnings = report_with_warnings(shutil.make_archive(tmp_path / "packed", kind, folder))
    assert f"/{stream.name} is missing" in warnings
    assert_incomplete(parsed)


def test_the_index_tells_that_a_stream_is_cut_between_packets(folder):
    stream = max(streams_of(folder), key=lambda path: len(packets_of(path)))
    os.truncate(stream, packets_of(stream)[-1].offset)
    parsed, warnings = report_with_warnings(folder)
    assert f"{stream} has {stream.stat().st_size} bytes, although its index lists" in warnings
    assert_incomplete(parsed)


def test_a_stream_that_has_had_no_packet_is_whole(folder):
    trace = metadata_of(folder).parent
    (trace / "clr_2").touch()
    (trace / "index" / "clr_2.idx").write_bytes((trace / "index" / "clr_0.idx").read_bytes()[:INDEX_HEADER_SIZE])
    assert [process["totals"]["complete"] for process in report(folder)["processes"]] == [True]


def pack(archive, files):
    """Keeps the order of the files."""
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
            for file in files:
                packed.write(file, file.name)
    else:
        with tarfile.open(archive, "w" if archive.suffix == ".tar" else f"w:{archive.suffix[1:]}") as packed:
            for file in files:
                packed.add(file, file.name)
    return archive


def files_of(folder):
    return [metadata_of(folder), *streams_of(folder)]


@pytest.mark.parametrize("name", ["cut.zip", "cut.tar", "cut.tar.gz", "cut.tar.xz"])
def test_a_cut_archive_gives_its_start(tmp_path, name):
    archive = pack(tmp_path / name, files_of(EXITED.folder))
    os.truncate(archive, archive.stat().st_size * 3 // 4)
    parsed, warnings = report_with_warnings(archive)

    assert 0 < parsed["ingest"]["events"] < EXITED.truth["events"]
    assert re.search(rf"{re.escape(str(archive))}/clr_\d+: offset \d+: ", warnings)
    assert_incomplete(parsed)


def test_an_archive_that_is_cut_between_two_streams_is_incomplete(tmp_path):
    archive = pack(tmp_path / "cut.tar", files_of(EXITED.folder))
    with tarfile.open(archive) as packed:
        os.truncate(archive, packed.getmembers()[-1].offset + 100)
    assert_incomplete(report_with_warnings(archive)[0])


@pytest.mark.sanitize
def test_a_damaged_entry_of_a_zip_leaves_those_after_it(tmp_path, folder, stream):
    archive = pack(tmp_path / "damaged.zip", [stream, *(file for file in files_of(folder) if file != stream)])
    overwrite(archive, 30 + len(stream.name), b"\xff")  # no kind of deflate block
    stream.unlink()
    parsed, warnings = report_with_warnings(archive)

    assert parsed["ingest"]["events"] == count_events(folder)
    assert f"{archive}/{stream.name}: offset 0: " in warnings
    assert_incomplete(parsed)


def mangle(path, chance):
    """Half of the damage hits the first packet's header, where it does the most."""
    content = bytearray(path.read_bytes())
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(min(HEADER_SIZE, len(content)) if chance.random() < 0.5 else len(content))
        length = chance.choice([1, 1, 8, 3000])
        content[at:at + length] = chance.choice([chance.randbytes(length), b"\0" * length, b"\xff" * length, b""])
    path.write_bytes(content[:chance.randint(0, len(content))] if chance.random() < 0.2 else content)


@pytest.mark.sanitize
@pytest.mark.parametrize("victim", ["metadata", "stream", "a.zip", "a.tar.gz"])
def test_random_damage_never_crashes(tmp_path, victim):
    trace = EXITED.unpack(tmp_path)
    if victim.startswith("a."):
        trace = path = pack(tmp_path / victim, files_of(trace))
    else:
        path = metadata_of(trace) if victim == "metadata" else streams_of(trace)[-1]
    sound = path.read_bytes()

    for seed in range(int(os.environ.get("CLRWATCH_DAMAGE_ROUNDS", 15))):
        path.write_bytes(sound)
        mangle(path, random.Random(seed))
        result = run_clrwatch("report", "--format=json", trace)
        assert result.returncode in ([0] if victim == "stream" else [0, 1]), f"seed {seed}"
        if result.returncode == 1 or json.loads(result.stdout)["ingest"]["damaged_places"]:
            assert str(trace) in result.stderr, f"seed {seed}"
