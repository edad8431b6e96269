"""A child process whose every wait has a deadline."""

import queue
import signal
import subprocess
import threading

from .waiting import DEADLINE


class Process:
    """Standard output is read by line. Both outputs are kept in a log file."""

    def __init__(self, name, argv, env, log_path):
        self.name = name
        self.log_path = log_path
        self._lines = queue.SimpleQueue()
        log = open(log_path, "ab", buffering=0)
        self._child = subprocess.Popen(argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                                       bufsize=0)
        self.pid = self._child.pid
        self._reader = threading.Thread(target=self._read_output, args=[log], daemon=True)
        self._reader.start()

    def _read_output(self, log):
        with log, self._child.stdout as output:
            for line in output:
                log.write(line)
                self._lines.put(line.decode(errors="replace").rstrip("\n"))
        self._lines.put(None)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    @property
    def running(self):
        return self._child.poll() is None

    def read_line(self, deadline=DEADLINE):
        try:
            line = self._lines.get(timeout=deadline)
        except queue.Empty:
            raise AssertionError(f"{self.name} printed no line in {deadline} s:\n{self.log}") from None
        assert line is not None, f"{self.name} ended with status {self.wait()}:\n{self.log}"
        return line

    def write_line(self, text=""):
        self._child.stdin.write(f"{text}\n".encode())

    def send_signal(self, number):
        self._child.send_signal(number)

    def wait(self, deadline=DEADLINE):
        """Returns the exit status, or minus the signal that ended the process."""
        try:
            status = self._child.wait(deadline)
        except subprocess.TimeoutExpired:
            raise AssertionError(f"{self.name} still runs after {deadline} s:\n{self.log}") from None
        self._child.stdin.close()
        # Lets the log catch up. A surviving grandchild can hold the pipe open, hence the limit.
        self._reader.join(1)
        return status

    def stop(self, number=signal.SIGTERM, deadline=DEADLINE):
        # Thawed first: a later SIGCONT can cancel the stop that LeakSanitizer waits for at exit, which then hangs.
        self.send_signal(signal.SIGCONT)
        self.send_signal(number)
        return self.wait(deadline)

    def kill(self):
        return self.stop(signal.SIGKILL)
