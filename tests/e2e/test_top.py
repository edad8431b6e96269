"""`clrwatch top`, in a pipe and on a terminal."""

import os
import pty
import select
import subprocess
import termios

import pyte
import pytest

from support.live import configured
from support.paths import CLRWATCH
from support.ports import free_port
from support.recordings import EXITED, HEALTHY, KILLED, run_clrwatch
from support.views import replace_in_events
from support.waiting import DEADLINE, wait_for

LASTING_ALERT = "[rule Compiles]\nfigure = jit.unbounded_methods\nwindow = 1h\nthreshold = 1000"


@pytest.mark.sanitize
def test_in_a_pipe_it_prints_one_table(serve, sandbox):
    daemon = serve("--replay", HEALTHY.folder, *configured(sandbox, LASTING_ALERT)).ready()
    lines = run_clrwatch("top", "--all", "--url", daemon.url).stdout.splitlines()
    assert lines[1].startswith("FIRING Compiles: Workload")
    heading, *rows = [line.split() for line in lines[3:]]
    assert heading[:3] == ["PID", "*JIT/s", "GEN/s"]
    assert sorted(int(row[0]) for row in rows) == sorted(HEALTHY.truth["pids"].values())
    assert [row[0] for row in rows if row[-1] == "[Compiles]"] == [str(HEALTHY.truth["pids"]["burst"])]
    assert [float(row[1]) for row in rows] == sorted((float(row[1]) for row in rows), reverse=True)


def test_a_name_cannot_steer_the_terminal(serve, tmp_path):
    folder = KILLED.unpack(tmp_path)
    replace_in_events(folder, b"Workload, V", b"\x1b[2Jevil, V")
    text = run_clrwatch("top", "--url", serve("--replay", folder).ready().url).stdout
    assert "\\u001b[2Jevil" in text and "\x1b" not in text


def test_without_a_daemon_it_says_so():
    result = run_clrwatch("top", "--url", f"http://127.0.0.1:{free_port()}")
    assert result.returncode == 1 and "no answer from clrwatch" in result.stderr


def test_on_a_terminal_it_sorts_refreshes_and_quits(serve):
    daemon = serve("--replay", EXITED.folder).ready()
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (12, 80))
    screen = pyte.Screen(80, 12)
    stream = pyte.ByteStream(screen)

    def shown():
        while select.select([ours], [], [], 0)[0]:
            stream.feed(os.read(ours, 65536))
        return "\n".join(screen.display)

    def await_text(*parts):
        wait_for(shown, until=lambda text: all(part in text for part in parts), what=parts)

    with subprocess.Popen([CLRWATCH, "top", "--url", daemon.url], stdin=theirs, stdout=theirs,
                          env={"TERM": "linux"}) as top:
        try:
            await_text("*JIT/s", "q: quit")
            assert "Workload" not in shown()
            os.write(ours, b"a")
            await_text("Workload (exited)")
            os.write(ours, b"\x1b[C")
            await_text("*GEN/s")
            os.write(ours, b"\x1b[C" * 7)
            await_text("CPU%", "*RSS", "Workload (exited)")
            daemon.stop()
            await_text("no answer from clrwatch")
            os.write(ours, b"q")
            assert top.wait(DEADLINE) == 0
        finally:
            top.kill()
            os.close(ours)
            os.close(theirs)
