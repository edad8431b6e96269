"""The configuration file: as people write it, when it is wrong, and on reload."""

import os
import re

import pytest

from support.live import FAST, configured, has_thrown, process_of, status
from support.recordings import EXITED, STORMS, run_clrwatch
from support.reference import DEFAULT_FILE, derived_files

CLEAN = """\
[stats]
workers = 3
[rule JitStorm]
threshold = 1500
jit_time = 0.5
share = 0.25
min_age = 90s
advice = "Call the team; see #shop"
enabled = no
"""

AS_TYPED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": "\ufeff" + CLEAN,
    "no final newline": CLEAN.rstrip(),
    "case": re.sub(r"^[^=\n]+|no$", lambda match: match[0].upper(), CLEAN, flags=re.M),
    "indented": re.sub(r"^", " \t", CLEAN, flags=re.M),
    "tight": CLEAN.replace(" = ", "="),
    "colons": CLEAN.replace(" = ", ": "),
    "no-break spaces": CLEAN.replace(" = ", "\xa0=\xa0"),
    "quotes": re.sub(r"= (\w\S*)$", r"= '\1'", CLEAN, flags=re.M).replace('"Call', "“Call").replace('shop"', "shop”"),
    "comments": "; ours\n" + CLEAN.replace("\n", "  # why\n\n"),
    "dashes": CLEAN.replace("min_age", "min-age").replace("jit_time", "jit time"),
    "units": CLEAN.replace("1500", "1,500/s").replace("0.5", "500 ms").replace("0.25", "25%").replace("90s", "1m 30s"),
    "words": CLEAN.replace("90s", "1.5 minutes").replace("= no", "= Off"),
    "split section": CLEAN.replace("share", "[stats]\n[rule jitstorm]\nshare"),
}


def storm_settings(daemon):
    return daemon.get("/api/v1/rules?rule=JitStorm")["rules"][0]["settings"]


def check(tmp_path, content):
    path = tmp_path / "my.conf"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run_clrwatch("check-config", path)


@pytest.mark.sanitize
def test_it_reads_as_a_person_means_it(serve, sandbox):
    daemon = serve("--replay", EXITED.folder, *configured(sandbox, CLEAN)).ready()
    clean = storm_settings(daemon)
    assert status(daemon)["workers"] == 3
    assert [clean[key] for key in ("threshold", "jit_time", "share", "min_age_seconds", "advice", "enabled")] == \
        [1500, 0.5, 0.25, 90, "Call the team; see #shop", False]
    for name, text in AS_TYPED.items():
        configured(sandbox, "[stats]\nworkers = 3")
        assert daemon.reload() and storm_settings(daemon) != clean
        configured(sandbox, "")[1].write_bytes(text.encode())
        assert daemon.reload() and storm_settings(daemon) == clean, name
    assert "has changed" not in daemon.log


def test_a_long_url_stays_whole(serve, sandbox):
    url = f"https://wiki.example.com/{'p' * 400}?a=b;c=d#storms"
    daemon = serve("--replay", EXITED.folder, *configured(sandbox, f"[rule JitStorm]\nrunbook = {url} # ours"))
    assert storm_settings(daemon)["runbook"] == url


@pytest.mark.sanitize
@pytest.mark.parametrize("content, line, words", [
    ("[http]\n\nlsiten = :80", 3, 'the nearest is "listen"'),
    ("[http]\nworkers = 2", 2, "belongs under [stats]"),
    ("[htpt]", 1, "the nearest is [http]"),
    ("workers = 2", 1, "[SECTION]"),
    ("[stats]\r\nworkers = many", 2, '"many"'),
    ("[stats]\nworkers = 2\nworkers = 3", 3, "line 2"),
    ("[stats]\nworkers", 2, "KEY = VALUE"),
    ("[session]\nlive_timer = 5 parsecs", 2, "duration"),
    ("[rule JitStorm]\ntreshold = 5", 2, 'the nearest is "threshold"'),
    ("[rule JitStorm]\nthreshold = 1,5", 2, '"1,5"'),
    ("[rule JitStorm]\nthreshold = 5 MB", 2, "methods_per_second"),
    ("[rule GcPressure]\nthreshold = 20", 2, "20%"),
    ("[rule GcPressure for Shop]\nthreshold = 100%", 2, "never fire"),
    ("[rule Mine]\nfigure = gc.pause_seconds\nper_second = yes\nthreshold = 5", 4, "500%"),
    ("[rule SlowWarmup]\nthreshold = 10", 2, "write 10% for a share of the time, or 10s/s"),
    ("[rule JitStorm]\njit_time = 5", 2, "5%"),
    ("[rule JitStorm]\nshare = 50", 2, "20%"),
    ("[rule JitStorm]\nresolve_ratio = 500ms", 2, "a share"),
    ("[rule JitStorm]\nthreshold = -1", 2, "to 1000000000000000,"),
    ("[rule JitStorm]\nseverity = page.", 2, "one word"),
    ("[state]\nfolder = ~/state", 2, "~ is not expanded"),
    ("[relay]\nfolder = /home/$USER/relay", 2, "not expanded"),
    ("[alerts]\nlabels = team=a\nlabels = team=b", 3, "team"),
    ("[alerts]\nexternal_url = http://example.com/?key=s3cr3t", 2, "no ? or #"),
    ("[alertmanager]\nheader = X-Key: s3cr3t", 1, "needs a url"),
    ("[rule JitStrom]\nthreshold = 5", 1, "JitStorm"),
    ("[rule Mine]\nfigure = gc.indced\nthreshold = 5", 2, "gc.induced"),
    ("[rule Mine]\nfigure = gc.induced", 1, "threshold"),
    ("[alerts]\nlabels = host=a", 2, "host"),
    ("[webhook]\nurl = hooks.example.com/s3cr3t", 2, "http"),
    ("[webhook]\ntimeout = 1s", 1, "url"),
    ("[rule JitStorm]\nadvice = \"open", 2, "quote"),
    ("[rule JitStorm]\nadvice = Gr\xf6\xdfe".encode("latin-1"), 2, "UTF-8"),
    ("[alerts]\n# " + "x" * 16000, 2, "longer"),
], ids=lambda value: str(value)[:30])
def test_an_error_names_the_file_the_line_and_the_way_out(tmp_path, content, line, words):
    result = check(tmp_path, content)
    assert result.returncode == 1 and f"my.conf:{line}: " in result.stderr and words in result.stderr
    assert "s3cr3t" not in result.stderr


@pytest.mark.parametrize("content, words", [
    (CLEAN.encode("utf-16"), "UTF-16"),
    (b"#\n" * 600_000, "1 MiB"),
    (b"[webhook]\nurl_file = absent", "absent"),
    (b"[http]\nlisten = 0.0.0.0:9787", "token"),
    (b"[relay]\ndata_port = 5344", "data_port and [relay] live_port are both port 5344"),
    (b"[http]\nlisten = localhost:5342", "control_port and [http] listen"),
    (b"[session]\nname = shop/web", "no /"),
    (b"[state]\nfolder = absent/state", "absent does not exist"),
    (b"[state]\nfolder = my.conf", "Not a directory"),
    (b"[relay]\nfolder = my.conf/relay", "Not a directory"),
    (b"[webhook]\nurl = https://127.0.0.1:1\nca_file = my.conf", "no PEM certificate"),
    (b"[alertmanager]\nurl = http://127.0.0.1:1/api/v1/alerts", "API v2"),
], ids=lambda value: str(value)[:30])
def test_the_file_as_a_whole_and_those_that_it_names_are_checked(tmp_path, content, words):
    result = check(tmp_path, content)
    assert result.returncode == 1 and words in result.stderr


def test_a_large_share_or_time_can_be_stated_with_its_unit(tmp_path):
    result = check(tmp_path, "[rule GcPressure]\nthreshold = 99%\n[rule SlowWarmup]\nthreshold = 4s/s\n"
                             "[rule Locks]\nfigure = contention.seconds\nper_second = yes\nthreshold = 20\n"
                             "[state]\nfolder = new/")
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("as_flag", [False, True])
def test_a_relative_relay_folder_starts_where_it_was_named(serve, sandbox, relay_ports, as_flag):
    folder = sandbox.home() / "relay"
    path = configured(sandbox, f"[relay]\nfolder = {os.path.relpath(folder, sandbox.folder)}")[1]
    flags = ("--relay-folder", "relay") if as_flag else ("--config", os.path.relpath(path, sandbox.home()))
    daemon = serve(*relay_ports.flags, *FAST, *flags).ready()
    assert os.path.samefile(status(daemon)["control"]["relay_folder"], folder)


def test_an_alert_states_a_size_as_the_file_does(tmp_path):
    path = tmp_path / "my.conf"
    path.write_text("[rule Busy]\nfigure = gc.allocated_bytes\nthreshold = 1.5M")
    shown = run_clrwatch("report", "--config", path, STORMS[0].folder).stdout
    assert re.search(r"gc.allocated_bytes at [\d.]+ [MG]iB in 1m, above 1.5 MiB", " ".join(shown.split()))


def test_the_default_file_states_the_defaults(serve, sandbox):
    plain = serve("--replay", EXITED.folder).ready()
    spelt_out = re.sub(r"^#(?=\w+ = )", "", DEFAULT_FILE.read_text(), flags=re.M)
    spelt_out += "[webhook]\nurl = http://127.0.0.1:1"
    daemon = serve("--replay", EXITED.folder, *configured(sandbox, spelt_out)).ready()
    assert [rule["settings"] for rule in daemon.get("/api/v1/rules")["rules"]] == \
        [rule["settings"] for rule in plain.get("/api/v1/rules")["rules"]]
    assert run_clrwatch("check-config", DEFAULT_FILE).returncode == 0


def test_what_derives_from_the_daemons_tables_is_up_to_date(sandbox):
    for path, text in derived_files().items():
        assert path.read_text() == text, f"{path.name} is out of date; run scripts/update-reference"


@pytest.mark.sanitize
def test_a_reload_keeps_the_statistics_and_a_rejected_one_the_settings(serve, sandbox, relay_ports, any_workload):
    daemon = serve(*relay_ports.flags, *FAST, *configured(sandbox, "")).ready()
    program = any_workload("throw:3", "wait", "throw:4", "wait")
    before = process_of(daemon, program, has_thrown(3))

    configured(sandbox, "[rule JitStorm]\nthreshold = 77\n[stats]\nworkers = 5")
    assert daemon.reload() and storm_settings(daemon)["threshold"] == 77
    assert "workers has changed, and takes effect at the next restart" in daemon.log and status(daemon)["workers"] == 2

    configured(sandbox, "[rule JitStorm]\nthreshold = 5\nwindwo = 1m")
    assert not daemon.reload() and storm_settings(daemon)["threshold"] == 77
    assert "clrwatch.conf:3" in daemon.log and daemon.metric("reloads_rejected_total") == 1

    program.release()
    assert process_of(daemon, program, has_thrown(7))["id"] == before["id"]
