"""Containers under runc, with the mounts, variables and privileges that the shipped Kubernetes files give them."""

import contextlib
import json
import signal
import tempfile
from pathlib import Path

import pytest
import yaml

from support.container import BRIDGE_FOLDER, Container
from support.live import has_compiled, has_exited, has_thrown, processes
from support.paths import ROOT, WORKLOADS
from support.sandbox import NOBODY
from support.waiting import wait_for

pytestmark = pytest.mark.needs_root("runs containers")

DAEMON_POD = yaml.safe_load((ROOT / "packaging/container/daemonset.yaml").read_text())["spec"]["template"]["spec"]
APPLICATION_POD = yaml.safe_load((ROOT / "packaging/container/application.yaml").read_text())["spec"]
TOKEN = "0123456789abcdef" * 4


def mounts_of(sandbox, pod):
    """What a kubelet would mount. The sandbox has its own copies of the host's two folders."""
    def source(volume):
        if "hostPath" in volume:
            return volume["hostPath"]["path"]
        folder = Path(tempfile.mkdtemp(dir=sandbox.folder))
        if "secret" in volume:
            (folder / "token").write_text(TOKEN)
            (folder / "token").chmod(volume["secret"]["defaultMode"])
        return folder

    sources = {volume["name"]: source(volume) for volume in pod["volumes"]}
    return {mount["mountPath"]: (sources[mount["name"]], "ro" if mount.get("readOnly") else "rw")
            for mount in pod["containers"][0]["volumeMounts"]}


@pytest.fixture
def container(sandbox):
    with contextlib.ExitStack() as containers:
        def start(*arguments, **options):
            started = Container(sandbox, *arguments, **options)
            containers.callback(started.remove)
            return started

        yield start


@pytest.fixture
def application(sandbox, container, any_dotnet):
    """application(*steps) starts the workload as pid 1 of the application's pod, as a user other than root."""
    def start(*steps, variables=(), **options):
        env = {variable["name"]: variable["value"].replace("/usr/lib/clrwatch", BRIDGE_FOLDER)
               for variable in APPLICATION_POD["containers"][0]["env"]}
        env.update(any_dotnet.variables, LTTNG_UST_REGISTER_TIMEOUT=30000, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1)
        env.update(variables)
        mounts = {"/opt/dotnet": (any_dotnet.host.parent, "ro"), "/opt/app": (WORKLOADS, "ro"),
                  **mounts_of(sandbox, APPLICATION_POD)}
        return container(["/opt/dotnet/dotnet", "/opt/app/Workload.dll", *steps], mounts, env, uid=NOBODY, **options)

    return start


class DaemonPod:
    """Its network is its own and has only loopback, so it is asked from inside."""

    def __init__(self, sandbox, container):
        [spec] = DAEMON_POD["containers"]
        self.container = container(["/opt/clrwatch", *spec["args"]], mounts_of(sandbox, DAEMON_POD),
                                   capabilities=spec["securityContext"]["capabilities"]["add"],
                                   shares=["pid"] if DAEMON_POD["hostPID"] else [])
        wait_for(self._is_ready, what="the daemon's pod")

    def _is_ready(self):
        assert self.container.process.running, self.container.process.log
        with contextlib.suppress(AssertionError):
            return self.get("/readyz")

    def get(self, path):
        return json.loads(self.container.run("curl", "-sS", "--fail-with-body", "--oauth2-bearer", TOKEN,
                                             f"http://127.0.0.1:9787{path}").stdout)


def only_process(daemon, until):
    return wait_for(lambda: processes(daemon), until=lambda found: len(found) == 1 and until(found[0]))[0]


def assert_exact_and_identified(daemon, shop):
    own = shop.process.report()
    process = only_process(daemon, lambda process: has_compiled(own["jit_count"])(process) and process["host_pid"])
    assert process["totals"]["gc"]["collections"] == own["collection_count_0"] > 0
    assert process["totals"]["exceptions"]["thrown"] == own["first_chance_exceptions"] > 0
    assert (process["name"], process["pid"], process["host_pid"]) == ("Workload", 1, shop.host_pid)
    assert (process["profile"]["process"], process["notes"]) == ("standard", [])
    assert daemon.get(f"/api/v1/processes/{process['id']}/system")["container_id"] == shop.id


def test_pid_1_is_counted_exactly_and_its_oom_kill_is_noticed(serve, relay_ports, application):
    daemon = serve(*relay_ports.flags).ready()
    # Left alone, the runtime keeps its heap below the container's limit, and throws instead.
    shop = application("lambda:200", "throw:7", "collect:3", "report", "wait", "retain:1000", memory_bytes=128 << 20,
                       variables={"DOTNET_GCHeapHardLimit": "0x80000000"})
    assert_exact_and_identified(daemon, shop)

    shop.process.release()
    assert shop.process.wait() == 128 + signal.SIGKILL
    ending = only_process(daemon, has_exited)["exit"]
    assert (ending["kind"], ending["signal"]) == ("out_of_memory", "SIGKILL")


def test_the_daemonset_watches_a_pod_and_finds_it_again_after_a_restart(sandbox, container, application):
    daemon = DaemonPod(sandbox, container)
    shop = application("lambda:200", "throw:7", "collect:3", "report", "wait", "throw:2", "wait")
    assert_exact_and_identified(daemon, shop)
    assert "Wrote" in daemon.container.run("/opt/clrwatch", "export", "/tmp/pod.trace.zip").stdout

    daemon.container.process.stop()
    daemon = DaemonPod(sandbox, container)
    wait_for(lambda: daemon.container.run("lttng", "list", "--userspace").stdout,
             until=lambda listing: "DotNETRuntime" in listing, what="the application to register again")
    shop.process.release()
    assert only_process(daemon, lambda process: has_thrown(2)(process) and process["host_pid"])["name"] == "Workload"
    shop.remove()
    only_process(daemon, has_exited)
