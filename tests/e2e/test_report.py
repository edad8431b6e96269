"""`clrwatch report` on sound recordings."""

import os
import pty
import re
import select
import shutil
import subprocess
import tarfile
import zipfile

import pytest

from support.paths import CLRWATCH
from support.recordings import (CTF2, EXITED, FIXTURES, KILLED, external_with_count, external_with_truth,
                                make_endless, metadata_of, name_of, report, report_with_warnings, run_clrwatch,
                                streams_of)
from support.waiting import DEADLINE, wait_for


def only_process(parsed):
    [process] = parsed["processes"]
    return process


def replace_in_metadata(folder, old, new):
    """Keeps the length, as the text lies in packets."""
    metadata = metadata_of(folder)
    content = metadata.read_bytes()
    assert old in content and len(new) <= len(old)
    metadata.write_bytes(content.replace(old, new.ljust(len(old))))


@pytest.mark.sanitize
@pytest.mark.parametrize("recording", [*FIXTURES, CTF2], ids=name_of)
def test_figures_equal_the_runtimes_own(recording):
    parsed = report(recording.archive)
    [own] = [process["self_reported"] for process in recording.truth["processes"]]
    process = only_process(parsed)
    jit, gc, loader = (process["totals"][group] for group in ("jit", "gc", "loader"))

    assert parsed["ingest"]["events"] == recording.truth["events"]
    assert parsed["ingest"]["events_discarded"] == parsed["ingest"]["packets_lost"] == 0
    assert (process["name"], process["host"], process["pid"]) == ("Workload", "fixture", own["pid"])
    assert process["runtime_version"] == own["runtime"]
    assert process["state"] == {"exit": "exited", "sigkill": "unknown"}[recording.truth["ending"]]
    assert process["seen_from_start"] and process["totals"]["complete"]

    assert jit["methods"] == sum(jit["by_tier"].values()) == own["jit_count"]
    assert jit["seconds"] == pytest.approx(own["jit_ns"] / 1e9, rel=0.1)
    assert 0 < jit["il_bytes"] <= own["il_bytes"]
    for generation in range(3):
        collected = sum(gc["by_generation"][f"gen{older}"] for older in range(generation, 3))
        assert collected == own[f"collection_count_{generation}"]
    assert gc["pause_seconds"] == pytest.approx(own["pause_ns"] / 1e9, abs=own["pause_ns"] / 1e10 + 0.002)
    assert gc["allocated_bytes"] == pytest.approx(own["allocated_bytes"], rel=0.05)
    assert process["totals"]["exceptions"]["thrown"] == own["first_chance_exceptions"]
    left_loaded = loader["assemblies_loaded"] - loader["assemblies_unloaded"]
    assert left_loaded == (0 if recording is EXITED else own["assemblies"])


def test_a_figure_outside_the_profile_is_null():
    assert only_process(report(KILLED.folder))["totals"]["loader"]["binds_failed"] == 2
    assert only_process(report(EXITED.folder))["totals"]["loader"]["binds_failed"] is None


DERIVED_KEYS = {
    "jit.methods": "jit_count", "jit.dynamic_methods": "jit_dynamic", "jit.il_bytes": "il_bytes",
    "jit.native_bytes": "native_bytes", "jit.seconds": "jit_ns", "loader.assemblies_loaded": "assemblies_loaded",
    "loader.assemblies_unloaded": "assemblies_unloaded", "loader.binds_failed": "assembly_binds_failed",
    "loader.r2r_found": "r2r_found", "loader.r2r_not_found": "r2r_not_found", "gc.collections": "gc_count",
    "gc.induced": "gc_induced", "gc.pauses": "gc_pauses", "gc.pause_seconds": "gc_pause_ns",
    "gc.pause_max_seconds": "gc_pause_max_ns", "gc.allocated_bytes": "allocated_bytes",
    "exceptions.thrown": "exceptions",
}


@pytest.mark.parametrize("recording", external_with_truth(), ids=name_of)
def test_figures_equal_those_derived_through_babeltrace(recording):
    parsed = report(recording.archive)
    truths = {process["vpid"]: process["derived_whole_trace"] for process in recording.truth["processes"]}
    assert sorted(process["pid"] for process in parsed["processes"]) == sorted(truths)
    assert parsed["ingest"]["events"] == sum(sum(truth["events"].values()) for truth in truths.values())

    for process in parsed["processes"]:
        totals, truth = process["totals"], truths[process["pid"]]
        assert process["runtime_version"] == truth["runtime"]
        for path, key in DERIVED_KEYS.items():
            group, figure = path.split(".")
            # The truth leaves out both what is zero and what was not measured.
            assert round((totals[group][figure] or 0) * (1e9 if key.endswith("_ns") else 1)) == truth.get(key, 0), path
        assert {tier: count for tier, count in totals["jit"]["by_tier"].items() if count} == truth["jit_by_tier"]
        generations = {name[-1]: count for name, count in totals["gc"]["by_generation"].items() if count}
        assert generations == truth.get("gc_by_generation", {})


@pytest.mark.parametrize("recording, events", external_with_count(), ids=name_of)
def test_zips_of_other_tracer_versions_are_read_whole(recording, events):
    parsed, warnings = report_with_warnings(recording.archive)
    assert parsed["ingest"]["events"] == events
    assert all(" is missing, " in line for line in warnings.splitlines())  # one was published with a single stream


@pytest.mark.parametrize("packing", ["zip", "tar", "gztar"])
def test_an_archive_gives_what_its_folder_gives(tmp_path, packing):
    archive = shutil.make_archive(tmp_path / "packed", packing, EXITED.folder)
    assert report(archive) == report(EXITED.folder) == report(metadata_of(EXITED.folder).parent)


def zipped(file, times=1):
    """Moves the file into a zip beside it, and that into another."""
    for _ in range(times):
        with zipfile.ZipFile(f"{file}.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(file, f"attachments/{os.path.basename(file)}")
            archive.writestr("__MACOSX/._trace.zip", "what Finder adds")
        os.remove(file)
        file = f"{file}.ZIP"
    return file


@pytest.mark.sanitize
@pytest.mark.parametrize("packing, wrappings", [("zip", 0), ("zip", 1), ("gztar", 2)])
def test_the_one_archive_in_a_folder_or_an_archive_is_read(tmp_path, packing, wrappings):
    archive = zipped(shutil.make_archive(tmp_path / "app.trace", packing, EXITED.folder), wrappings)
    assert report(tmp_path) == report(archive) == report(EXITED.folder)


def test_an_archive_beside_its_unpacked_traces_is_left_alone(tmp_path):
    shutil.copy(KILLED.archive, tmp_path)
    EXITED.unpack(tmp_path)
    assert report(tmp_path) == report(EXITED.folder)


def test_archives_that_are_not_read_are_named(tmp_path):
    def refusal():
        result = run_clrwatch("report", tmp_path)
        assert result.returncode == 1
        return result.stderr

    (tmp_path / "text.zip").write_text("plain text")
    assert "text.zip is neither a folder of traces nor a zip" in refusal()
    archive = shutil.copy(EXITED.archive, tmp_path)
    assert f"several archives, such as {archive} and {tmp_path}/text.zip" in refusal()
    (tmp_path / "text.zip").unlink()
    zipped(archive, 3)
    assert f"{EXITED.archive.name} lies inside too many other archives" in refusal()


def test_an_archive_may_come_through_a_pipe():
    with subprocess.Popen(["cat", EXITED.archive], stdout=subprocess.PIPE) as cat:
        piped = run_clrwatch("report", "/dev/stdin", stdin=cat.stdout)
    assert piped.stdout == run_clrwatch("report", EXITED.archive).stdout != ""


def test_the_names_in_an_archive_never_reach_the_disk(tmp_path):
    (spool := tmp_path / "spool").mkdir()
    with tarfile.open(tmp_path / "upward.tar", "w") as archive:
        archive.add(metadata_of(EXITED.folder).parent, "../escaped")
    result = run_clrwatch("report", tmp_path / "upward.tar", cwd=spool, env={**os.environ, "TMPDIR": str(spool)})
    assert "Workload" in result.stdout
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["spool", "upward.tar"]


@pytest.mark.sanitize
def test_results_do_not_depend_on_the_workers(tmp_path):
    for recording in FIXTURES + external_with_truth():
        (tmp_path / recording.name).symlink_to(recording.folder)
    alone = report(tmp_path)
    assert len(alone["processes"]) >= len(FIXTURES)
    for workers in (1, 2, 7):
        assert report(tmp_path, f"--workers={workers}") == alone


def test_a_trace_that_is_there_twice_counts_once(tmp_path):
    EXITED.unpack(tmp_path / "one")
    EXITED.unpack(tmp_path / "two")
    assert only_process(report(tmp_path))["totals"] == only_process(report(EXITED.folder))["totals"]


def test_a_kernel_trace_and_other_files_are_passed_over(tmp_path):
    replace_in_metadata(KILLED.unpack(tmp_path), b'\tdomain = "ust";', b'domain="kernel";')
    result = run_clrwatch("report", tmp_path)
    assert result.returncode == 1 and "only kernel traces" in result.stderr

    (metadata_of(EXITED.unpack(tmp_path)).parent / "notes.txt").write_text("not a stream")
    assert report(tmp_path) == report(EXITED.folder)


def test_a_trace_without_the_pid_names_the_command_that_adds_it(tmp_path):
    replace_in_metadata(EXITED.unpack(tmp_path), b"_vpid;", b"_none;")
    parsed, warnings = report_with_warnings(tmp_path)
    assert parsed["processes"] == [] and parsed["ingest"]["events"] == EXITED.truth["events"]
    assert "lttng add-context --userspace" in warnings and "--type=vpid" in warnings


def test_the_text_report_shows_the_figures():
    result = run_clrwatch("report", EXITED.folder)
    own = EXITED.truth["processes"][0]["self_reported"]
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith(f"{EXITED.truth['events']:,} events, 1 .NET process\n")
    assert f"Workload, pid {own['pid']} on fixture, .NET {own['runtime']}, state exited" in result.stdout
    assert re.search(rf"jit +methods +{own['jit_count']:,}\n", result.stdout)
    assert re.search(rf"gc +collections +{own['collection_count_0']}\n", result.stdout)
    assert re.search(r"types loaded +not measured\n", result.stdout)
    assert "Incomplete" not in result.stdout


def test_text_from_a_trace_cannot_steer_the_terminal(tmp_path):
    replace_in_metadata(EXITED.unpack(tmp_path), b'"fixture"', b'"\x1b[2J\xff"')
    assert "on \\u001b[2J\ufffd," in run_clrwatch("report", tmp_path).stdout
    assert only_process(report(tmp_path))["host"] == "\x1b[2J\ufffd"


def test_a_terminal_shows_progress_and_is_left_clean(tmp_path):
    finish = make_endless(streams_of(EXITED.unpack(tmp_path))[0])
    terminal, its_side = pty.openpty()
    shown = bytearray()

    def read_terminal():
        while select.select([terminal], [], [], 0)[0]:
            shown.extend(os.read(terminal, 4096))
        return bytes(shown)

    with subprocess.Popen([CLRWATCH, "report", tmp_path], stdout=subprocess.PIPE, stderr=its_side) as command:
        try:
            wait_for(read_terminal, until=re.compile(rb"Reading: \d+ %, \d+ events\r").search)
            finish()
            output = command.communicate(timeout=DEADLINE)[0]
            wait_for(read_terminal, until=lambda text: text.endswith(b"\x1b[K"))
        finally:
            command.kill()
            os.close(terminal)
            os.close(its_side)
    assert command.returncode == 0
    assert b"Workload" in output and b"Reading" not in output


@pytest.mark.parametrize("arguments, message", [
    ([], "missing TRACE"),
    (["a", "b"], 'unexpected argument "b"'),
    (["--format=xml", "a"], "expected text or json"),
    (["a", "--format"], "--format needs a value"),
    (["--from=noon", "a"], '--from "noon": expected a time'),
    (["--from=1800000000", "--to=1700000000", "a"], "--to must be later"),
    (["--from=1800000000", "--view=jit", "a"], "--from does not go with --view"),
    (["--workers=0", "a"], "--workers"),
    (["--nonesuch", "a"], "unknown option --nonesuch"),
])
def test_wrong_usage_exits_with_2(arguments, message):
    result = run_clrwatch("report", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr and "clrwatch report --help" in result.stderr


def test_help_goes_to_standard_output():
    result = run_clrwatch("report", "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert "--format text|json" in result.stdout


@pytest.mark.parametrize("name, content, message", [
    (None, None, "No such file"),
    ("input/notes.txt", b"", "holds no trace"),
    ("input", b"plain text", "neither a folder of traces nor a zip or tar"),
    ("input/metadata", b"", "no CTF trace"),
    ("input/metadata", b'\x1e{"type": "preamble", "version": 2}\n', "CTF 2 as LTTng writes it, and this has no UUID"),
])
def test_what_is_no_recording_exits_with_1(tmp_path, name, content, message):
    if name:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    result = run_clrwatch("report", tmp_path / "input")
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and str(tmp_path / "input") in result.stderr


def test_output_that_cannot_be_written_exits_with_1():
    with open("/dev/full", "w") as full:
        result = run_clrwatch("report", EXITED.folder, stdout=full)
    assert result.returncode == 1 and "cannot write" in result.stderr
