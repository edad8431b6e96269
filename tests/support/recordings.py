"""Recorded traces, what is known to be in them, and `clrwatch report`."""

import atexit
import functools
import json
import os
import re
import shutil
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .daemon import SANITIZER_REPORT
from .paths import CLRWATCH, DATA, ROOT
from .waiting import DEADLINE

# Further recordings, which are not ours to publish, may lie beside the checkout.
EXTERNAL = ROOT.parent / "shared" / "traces"


@dataclass(frozen=True)
class Recording:
    archive: Path

    @property
    def name(self):
        return self.archive.name.split(".")[0]

    @functools.cached_property
    def folder(self):
        """Unpacked once and shared between tests. Use `unpack` for a copy to change."""
        parent = tempfile.mkdtemp(prefix="clrwatch-recording-")
        atexit.register(shutil.rmtree, parent, ignore_errors=True)
        shutil.unpack_archive(self.archive, parent)
        for path in Path(parent).rglob("*"):
            os.utime(path)  # our fixtures are dated 1970, which a zip cannot hold
        return Path(parent)

    def unpack(self, parent):
        """Returns a private copy, in a new folder under `parent`."""
        return Path(shutil.copytree(self.folder, Path(parent) / self.name))

    @functools.cached_property
    def truth(self):
        return json.loads((self.folder / self.name / "truth.json").read_text())


KILLED = Recording(DATA / "net10-detailed-killed.tar.xz")
EXITED = Recording(DATA / "net8-standard-exited.tar.xz")
FIXTURES = [KILLED, EXITED]
CTF2 = Recording(DATA / "net10-ctf2-killed.tar.xz")
STORMS = [Recording(DATA / "net8-storms.tar.xz"), Recording(DATA / "net10-storms.tar.xz")]
HEALTHY = Recording(DATA / "net8-healthy.tar.xz")
EAGER_START = Recording(DATA / "net10-eager-start.tar.xz")


def external_with_truth():
    """Those whose truth.json also has totals derived through Babeltrace. Empty without the folder."""
    return [Recording(archive) for archive in sorted(EXTERNAL.glob("*.tar.xz"))]


def external_with_count():
    """Pairs of a zip and the number of user-space events in the table of the README beside it."""
    return [(Recording(readme.parent / name), int(count.replace(",", "")))
            for readme in sorted(EXTERNAL.glob("*/README.md"))
            for name, count in re.findall(r"^\| `(\S+\.zip)` \| ([\d,]+) \|", readme.read_text(), re.MULTILINE)]


def name_of(value):
    """For the `ids` of a parametrized test."""
    return getattr(value, "name", None)


def metadata_of(folder):
    """The metadata file of a recording that holds one trace."""
    [metadata] = folder.rglob("metadata")
    return metadata


def streams_of(folder):
    """The stream files of a recording that holds one trace."""
    return sorted(metadata_of(folder).parent.glob("*_[0-9]*"))


@dataclass
class Packet:
    offset: int
    content_size: int
    size: int


def packets_of(stream):
    """Where the packets of a stream file lie, in bytes. Holds for what LTTng 2.8 and later writes on 64-bit systems."""
    content, packets, offset = stream.read_bytes(), [], 0
    while offset < len(content):
        content_bits, packet_bits = struct.unpack_from("<QQ", content, offset + 48)
        packets.append(Packet(offset, content_bits // 8, packet_bits // 8))
        offset += packet_bits // 8
    return packets


def make_endless(stream):
    """Ends a stream file with a hole that takes minutes to search. Returns a function that lets a reader finish."""
    size = stream.stat().st_size
    os.truncate(stream, 2**40)
    return lambda: os.truncate(stream, size)


def run_clrwatch(*arguments, **options):
    """Returns a CompletedProcess with both outputs as text. Fails on a crash or a sanitizer's report."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    result = subprocess.run([CLRWATCH, *map(str, arguments)], encoding="utf-8", timeout=DEADLINE, **options)
    assert result.returncode >= 0 and not SANITIZER_REPORT.search(result.stderr or ""), \
        f"{result.args} crashed with status {result.returncode}:\n{result.stderr}"
    return result


def report_with_warnings(trace, *flags):
    """Returns the JSON of `clrwatch report`, which has to succeed, and its standard error."""
    result = run_clrwatch("report", "--format=json", *flags, trace)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout), result.stderr


def report(trace, *flags):
    """Returns the JSON of `clrwatch report`, which has to succeed without a warning."""
    parsed, warnings = report_with_warnings(trace, *flags)
    assert warnings == ""
    return parsed
