"""A throwaway machine that boots a real systemd. It needs root, and no network.

Its /usr and its package database are those of this host or of another root, under an overlay in memory. Its /etc and
/var are new, so none of the host's services start, and the checkout is not there.
"""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from .process import Process
from .waiting import DEADLINE, wait_for

POWER_OFF = signal.SIGRTMIN + 4

BOOT = r"""
folder=$1 base=$2; shift 2
mount -t tmpfs tmpfs "$folder"
mkdir -m 755 "$folder/root"; cd "$folder/root"; umask 022
overlay() {
    mkdir -p ".$1" "$folder/upper$1" "$folder/work$1"
    mount -t overlay overlay -o "lowerdir=$base$1,upperdir=$folder/upper$1,workdir=$folder/work$1" ".$1"
}
overlay /usr
overlay /var/lib/dpkg
mount -t tmpfs -o mode=755 tmpfs usr/local
rm -f usr/sbin/policy-rc.d var/lib/dpkg/statoverride var/lib/dpkg/triggers/File
ln -s usr/bin usr/sbin usr/lib usr/lib64 .

mkdir -p etc/systemd/system root var/log
cp -a "$base/etc/ld.so.cache" "$base/etc/alternatives" "$base/etc/os-release" etc
cp usr/share/base-passwd/passwd.master etc/passwd
cp usr/share/base-passwd/group.master etc/group
echo 127.0.0.1 localhost >etc/hosts
systemd-id128 new >etc/machine-id
for unit in getty.target systemd-logind.service systemd-firstboot.service ldconfig.service; do
    ln -s /dev/null "etc/systemd/system/$unit"
done

mount -t tmpfs tmpfs /run
mount -t cgroup2 none /sys/fs/cgroup
exec systemd-nspawn --boot --directory="$PWD" --machine=test --private-network --register=no --keep-unit \
    --link-journal=no --resolv-conf=off --timezone=off --console=pipe "$@"
"""

# With its parent gone, `unshare` ends, and so does everything in its pid namespace.
ENTER = """
echo $$ >"$1/cgroup.procs"; shift
exec setpriv --pdeathsig KILL unshare --pid --fork --kill-child --mount-proc --cgroup sh -ec "$@"
"""


def children_of(pid):
    return subprocess.run(["pgrep", "--parent", str(pid)], capture_output=True, text=True).stdout.split()


class Machine:
    """`mounts` maps paths inside to the host's folders that show there, read-only."""

    def __init__(self, mounts, root="/"):
        hierarchy = subprocess.check_output(["findmnt", "-nf", "-t", "cgroup2", "-o", "TARGET"], text=True).strip()
        self._folder = Path(tempfile.mkdtemp(prefix="clrwatch-machine-"))
        self._cgroup = Path(hierarchy) / self._folder.name
        self._cgroup.mkdir()
        (self._folder / "memory").mkdir()
        binds = [f"--bind-ro={outside}:{inside}" for inside, outside in mounts.items()]
        self._box = Process("systemd-nspawn", ["sh", "-ec", ENTER, "sh", self._cgroup, BOOT, "sh",
                                               self._folder / "memory", root, *binds],
                            {"PATH": "/usr/sbin:/usr/bin"}, self._folder / "boot.log")
        self._init = None

    def __enter__(self):
        try:
            wait_for(lambda: not self._box.running or self._has_booted(), what="systemd to boot")
            assert self._box.running, f"the machine did not boot:\n{self._box.log}"
        except BaseException:
            self.__exit__()
            raise
        return self

    def _has_booted(self):
        for pid in (child for nspawn in children_of(self._box.pid) for child in children_of(nspawn)):
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/comm").read_text() == "systemd\n":
                    self._init = int(pid)
        return self._init and self.run("systemctl is-system-running", check=False).stdout in ("running\n", "degraded\n")

    def __exit__(self, *_):
        try:
            if self._init and self._box.running:
                os.kill(self._init, POWER_OFF)
                self._box.wait()
        finally:
            self._box.kill()
            wait_for(lambda: "populated 0" in (self._cgroup / "cgroup.events").read_text(), what="the machine's end")
            for folder, _, _ in os.walk(self._cgroup, topdown=False):
                os.rmdir(folder)
            self._box.log_path.unlink()
            (self._folder / "memory").rmdir()
            self._folder.rmdir()

    def run(self, script, check=True, stdin=""):
        """Runs a shell script inside, as root, and returns a CompletedProcess with both outputs as text."""
        command = ["nsenter", f"--target={self._init}", "--all", "bash", "-ec", script]
        result = subprocess.run(command, env={"PATH": "/usr/sbin:/usr/bin", "HOME": "/root"}, input=stdin,
                                capture_output=True, encoding="utf-8", errors="replace", timeout=DEADLINE)
        assert not check or result.returncode == 0, \
            f"{script} ended with status {result.returncode}:\n{result.stdout}{result.stderr}"
        return result

    def write(self, path, text):
        self.run(f"install -D -m 644 /dev/stdin {path}", stdin=text)

    def unit(self, name, field):
        return self.run(f"systemctl show --value --property={field} {name}").stdout.strip()

    def journal(self, unit=None):
        return self.run(f"journalctl --sync; journalctl --output=cat {f'--unit={unit}' if unit else ''}").stdout

    def get(self, path):
        """The JSON of a 200 from the installed daemon, so that support.live takes a machine for a daemon."""
        return json.loads(self.run(f"curl -sS --fail-with-body 'http://127.0.0.1:9787{path}'").stdout)
