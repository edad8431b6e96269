"""Containers under the real runc. It needs root. Their image is this host's /usr, so nothing is downloaded."""

import json
import secrets

from .paths import BRIDGE, CLRWATCH
from .workload import Workload

BRIDGE_FOLDER = "/opt/bridge"
IMAGE = {**{path: path for path in ("/usr", "/etc/ld.so.cache", "/etc/passwd", "/etc/group")},
         "/opt/clrwatch": CLRWATCH, "/opt/clrwatch-main": CLRWATCH.with_name("clrwatch-main"),
         BRIDGE_FOLDER: BRIDGE.parent}


class Container:
    """`mounts` maps paths inside to pairs of a path in the sandbox and "ro" or "rw".

    It has every namespace of its own but those in `shares`. Its cgroup is named by its id, as an engine does it.
    """

    def __init__(self, sandbox, argv, mounts, env=None, uid=0, capabilities=(), shares=(), memory_bytes=None):
        self.id = secrets.token_hex(32)
        self._sandbox = sandbox
        self._runc = "runc", "--root", sandbox.folder / "runc"
        bundle = sandbox.folder / self.id
        (bundle / "root/var").mkdir(parents=True)
        for link, target in ("lib", "usr/lib"), ("lib64", "usr/lib64"), ("bin", "usr/bin"), ("var/run", "../run"):
            (bundle / "root" / link).symlink_to(target)
        (bundle / "root/run").mkdir()

        sandbox.run("runc", "spec", "--bundle", bundle)
        spec = json.loads((bundle / "config.json").read_text())
        spec["root"] = {"path": "root", "readonly": True}
        spec["process"].update(
            terminal=False, args=list(map(str, argv)), user={"uid": uid, "gid": uid}, rlimits=[],
            env=["PATH=/usr/bin", *(f"{name}={value}" for name, value in (env or {}).items())],
            capabilities={kind: [f"CAP_{name}" for name in capabilities]
                          for kind in ("bounding", "effective", "permitted")})
        read_only = {inside: (outside, "ro") for inside, outside in IMAGE.items()}
        spec["mounts"] += [{"destination": inside, "type": "bind", "source": str(outside), "options": ["bind", mode]}
                           for inside, (outside, mode) in {**read_only, **mounts}.items()]
        spec["linux"]["namespaces"] = [entry for entry in spec["linux"]["namespaces"] if entry["type"] not in shares]
        if memory_bytes:
            spec["linux"]["resources"]["memory"] = {"limit": memory_bytes, "swap": memory_bytes}
        (bundle / "config.json").write_text(json.dumps(spec))
        # Without --keep, the cgroup and its count of OOM kills may go before a busy machine has run the daemon.
        self.process = sandbox.spawn(*self._runc, "run", "--keep", "--bundle", bundle, self.id, kind=Workload)

    @property
    def host_pid(self):
        return json.loads(self._sandbox.run(*self._runc, "state", self.id).stdout)["pid"]

    def run(self, *argv):
        return self._sandbox.run(*self._runc, "exec", self.id, *argv)

    def remove(self):
        self._sandbox.run(*self._runc, "delete", "--force", self.id, check=False)
        self.process.wait()
