"""What `clrwatch report` opens with, and how --process, --from and --to narrow it."""

import re
from datetime import datetime

from support.recordings import EXITED, HEALTHY, STORMS, packets_of, report, run_clrwatch, streams_of
from support.views import view

STORM = STORMS[0]


def unix(text):
    return datetime.fromisoformat(text.replace("Z", "+00:00")).timestamp()


def table_of(*arguments):
    """The rows of the opening table by pid, each by heading."""
    table = run_clrwatch("report", *arguments).stdout.split("\n\n")[1]
    headings, *rows = (re.split(" {2,}", line.strip()) for line in table.splitlines())
    return {int(row[0]): dict(zip(headings, row)) for row in rows if len(row) == len(headings)}


def test_several_processes_get_a_line_each_and_no_more():
    whole, table = report(STORM.folder), table_of(STORM.folder)
    assert len(table) == len(whole["processes"]) == 5
    for process in whole["processes"]:
        row, jit = table[process["pid"]], process["totals"]["jit"]
        assert (row["METHODS"], row["GENERATED"]) == (f"{jit['methods']:,}", f"{jit['unbounded_methods']:,}")
        assert row["ALERTS"] == "1"
    assert "by tier" not in run_clrwatch("report", STORM.folder).stdout
    assert run_clrwatch("report", "--process=*", STORM.folder).stdout.count("by tier") == 5


def test_the_table_marks_lower_bounds(tmp_path):
    stream = max(streams_of(EXITED.unpack(tmp_path)), key=lambda path: path.stat().st_size)
    last = packets_of(stream)[-1]
    stream.write_bytes(stream.read_bytes()[:last.offset + last.content_size // 2])
    [row] = table_of(tmp_path).values()
    assert row["METHODS"].endswith("+")


def test_alerts_come_in_the_order_of_their_starts(tmp_path):
    path = tmp_path / "my.conf"
    path.write_text("[rule Early]\nfigure = jit.methods\nthreshold = 1\nseverity = ticket")
    text = run_clrwatch("report", "--config", path, STORM.folder).stdout
    starts = re.findall(r"^Alert .* from (\S+)", text, re.MULTILINE)
    assert len(set(starts)) > 1 and starts == sorted(starts)


def test_one_process_comes_with_only_its_own_alerts_and_findings():
    whole = report(STORM.folder)
    process = whole["processes"][2]
    own = report(STORM.folder, f"--process={process['pid']}")
    assert own.keys() == whole.keys() and own["processes"] == [process]
    for key in ("alerts", "findings"):
        assert own[key] == [item for item in whole[key] if item["process_id"] == process["id"]] != []


def test_a_process_that_is_not_there_is_an_error_that_lists_the_others():
    result = run_clrwatch("report", "--process=Shop", HEALTHY.folder)
    assert (result.returncode, result.stdout) == (1, "")
    assert "no process fits" in result.stderr and ", Web" in result.stderr


def test_from_and_to_give_the_figures_of_that_time():
    pid = report(STORM.folder)["processes"][0]["pid"]
    rows = view(STORM.folder, "history", f"--process={pid}")["history"]
    first = next(i for i, row in enumerate(rows) if row["jit_unbounded_methods"] > 100)
    expected = sum(row["jit_unbounded_methods"] for row in rows[first + 1:first + 4])
    flags = [f"--from={int(unix(rows[first + 1]['time'])) + 3}", f"--to={rows[first + 4]['time']}", f"--process={pid}"]

    [process] = report(STORM.folder, *flags)["processes"]
    assert process["window"]["jit"]["unbounded_methods"] == expected > 0
    assert process["window"]["from"] == rows[first + 1]["time"] and process["window"]["complete"]
    assert process["totals"]["jit"]["methods"] == sum(row["jit_methods"] for row in rows[:first + 4])
    assert table_of(*flags, STORM.folder)[pid]["GENERATED"] == f"{expected:,}"


def test_only_alerts_of_that_time_are_listed():
    alert = report(STORM.folder)["alerts"][0]
    started, ended = int(unix(alert["started"])), int(unix(alert["ended"]))
    assert report(STORM.folder, f"--to={started - 15}")["alerts"] == []
    assert report(STORM.folder, f"--from={ended + 2}")["alerts"] == []
    during = report(STORM.folder, f"--from={started + 5}", f"--to={started + 15}")["alerts"]
    assert [each["state"] for each in during] == ["firing"] * 5


def test_a_time_outside_the_recording_shows_nothing():
    for flag in ("--to=2001-01-01T00:00:00Z", "--from=2200-01-01T00:00:00Z"):
        assert "shows no process in that time" in run_clrwatch("report", flag, STORM.folder).stdout
