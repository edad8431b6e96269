"""A private place to run LTTng daemons and the programs they trace."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from .process import Process
from .waiting import DEADLINE, wait_for

IS_ROOT = os.geteuid() == 0
NOBODY = 65534
SYSTEM_SESSIOND_SOCKET = "/run/lttng/client-lttng-sessiond"

# Root's session daemon ignores LTTNG_HOME, so root needs its own copy of the two folders that LTTng meets in.
HOLD_NAMESPACE = """
mkdir -p /run/lttng
mount -t tmpfs -o mode=755 tmpfs /run/lttng
mount -t tmpfs tmpfs /dev/shm
echo ready
exec cat
"""

# Settings of the developer's own that would change what is traced.
FOREIGN_VARIABLES = ("LTTNG_", "DOTNET_", "COMPlus_", "LD_PRELOAD")


def can_isolate():
    """A member of the group `tracing` is always sent to the system's session daemon, whatever LTTNG_HOME says."""
    return IS_ROOT or not os.access(SYSTEM_SESSIOND_SOCKET, os.W_OK)


class Sandbox:
    """Commands run with their own LTTNG_HOME and, as root, in their own mount and host name namespaces.

    The network and the pids are the machine's, so a test reaches loopback ports and sees real pids.
    `unprivileged=True` runs a command as `nobody`; for an ordinary user it changes nothing.
    """

    def __init__(self):
        if not can_isolate():
            raise RuntimeError("this user controls the system's lttng-sessiond, so a private one cannot be used")
        # Short, because socket paths are limited to 108 bytes.
        self.folder = Path(tempfile.mkdtemp(prefix="clrwatch-", dir="/tmp"))
        self.folder.chmod(0o755)
        self.processes = []
        self._holder = None
        self._mounts = {}
        if IS_ROOT:
            argv = ["unshare", "--mount", "--uts", "--propagation", "private", "sh", "-ec", HOLD_NAMESPACE]
            self._holder = Process("unshare", argv, os.environ, self.folder / "unshare.log")
            self._holder.read_line()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def home(self, unprivileged=False):
        """The user's HOME, LTTNG_HOME and TMPDIR."""
        as_nobody = unprivileged and IS_ROOT
        home = self.folder / ("nobody" if as_nobody else "home")
        home.mkdir(exist_ok=True)
        if as_nobody:
            os.chown(home, NOBODY, NOBODY)
        return home

    def reachable(self, path, unprivileged=True):
        """Returns a name for `path` that `nobody` can use even when the checkout lies in root's home."""
        if not (unprivileged and IS_ROOT):
            return path
        folder = path if path.is_dir() else path.parent
        if folder not in self._mounts:
            mount = self.folder / f"mount{len(self._mounts)}"
            mount.mkdir()
            self.run("mount", "--bind", "-o", "ro", folder, mount)
            self._mounts[folder] = mount
        return self._mounts[folder] / path.relative_to(folder)

    def join_tracing_group(self):
        """Makes `tracing` the name of the unprivileged user's group, inside this sandbox. Needs root."""
        groups = self.folder / "group"
        groups.write_text(f"root:x:0:\ntracing:x:{NOBODY}:\n")
        groups.chmod(0o644)
        self.run("mount", "--bind", groups, "/etc/group")

    def pretend_possible_cpus(self, count):
        """LTTng makes a buffer for each possible CPU, online or not. Needs root."""
        possible = self.folder / "possible"
        possible.write_text(f"0-{max(count, os.cpu_count()) - 1}\n")
        possible.chmod(0o644)
        self.run("mount", "--bind", possible, "/sys/devices/system/cpu/possible")

    def spawn(self, *argv, env=None, unprivileged=False, name=None, kind=Process):
        """Starts a command, which the sandbox stops at the end if it still runs."""
        name = name or Path(argv[0]).name
        log_path = self.folder / f"{len(self.processes)}-{name}.log"
        process = kind(name, *self._command(argv, env, unprivileged), log_path)
        self.processes.append(process)
        return process

    def run(self, *argv, env=None, unprivileged=False, check=True, deadline=DEADLINE):
        """Runs a command to its end, and returns a CompletedProcess with both outputs as text."""
        command, environment = self._command(argv, env, unprivileged)
        result = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
                                encoding="utf-8", errors="replace", timeout=deadline)
        assert not check or result.returncode == 0, \
            f"{' '.join(map(str, argv))} ended with status {result.returncode}:\n{result.stdout}{result.stderr}"
        return result

    def _command(self, argv, env, unprivileged):
        home = self.home(unprivileged)
        environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN_VARIABLES)}
        for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
            environment.pop(name, None)
        environment.update(HOME=str(home), LTTNG_HOME=str(home), TMPDIR=str(home), CLRWATCH_SANDBOX=str(self.folder))

        # Each wrapper execs the next, so the pid is the command's. `env` comes last to keep LD_PRELOAD off them.
        command = ["nsenter", f"--target={self._holder.pid}", "--mount", "--uts"] if IS_ROOT else []
        if unprivileged and IS_ROOT:
            command += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", f"--groups={NOBODY}"]
        command += ["env", f"--chdir={home}", *(f"{name}={value}" for name, value in (env or {}).items())]
        return command + [str(word) for word in argv], environment

    def running(self):
        """Maps pid to command line for every live process that descends from a command of this sandbox."""
        mark = f"CLRWATCH_SANDBOX={self.folder}".encode()
        namespace = self._holder and os.readlink(f"/proc/{self._holder.pid}/ns/mnt")
        found = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if namespace:
                    ours = os.readlink(entry / "ns/mnt") == namespace and int(entry.name) != self._holder.pid
                else:
                    ours = entry.stat().st_uid == os.geteuid() and mark in (entry / "environ").read_bytes().split(b"\0")
                if ours:
                    found[int(entry.name)] = (entry / "cmdline").read_text(errors="replace").replace("\0", " ").strip()
        return found

    def close(self):
        """Stops what was spawned, newest first, and fails if any of it has left a process behind."""
        try:
            for process in reversed(self.processes):
                process.stop()
            wait_for(self.running, 10, until=lambda left: not left, what="leftover processes to end")
        finally:
            for pid in self.running():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            if self._holder:
                self._holder.kill()
            shutil.rmtree(self.folder, ignore_errors=True)
