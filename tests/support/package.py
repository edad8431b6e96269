"""The Debian package, and a machine that has it installed. conftest.py loads the fixtures."""

import subprocess

import pytest

from .live import processes
from .machine import Machine
from .paths import BUILD, WORKLOADS
from .requirements import require_root
from .waiting import wait_for

ONE_LINE = "EnvironmentFile=-/usr/lib/clrwatch/standard.env"
JOURNAL_CHARACTERS_SHOWN = 8000


@pytest.fixture(scope="session")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder], check=True, umask=0o022)
    (package,) = folder.glob("*.deb")
    return package


class Server(Machine):
    """It has the package in /opt/deb, .NET in /opt/dotnet and the workloads in /opt/app."""

    def __init__(self, package, dotnet, root="/", mounts=None):
        super().__init__({"/opt/deb": package.parent, "/opt/dotnet": dotnet.host.parent, "/opt/app": WORKLOADS,
                          **(mounts or {})}, root)
        self._variables = " ".join(f"{name}={value}" for name, value in dotnet.variables.items())

    def install(self):
        self.run("dpkg --install /opt/deb/*.deb")
        return self.ready()

    def ready(self):
        wait_for(lambda: self.get("/readyz"), what="the service to be ready")
        return self

    def start_application(self, name, command, *lines):
        """Starts it as a service of a user of its own, in systemd's usual sandbox, and returns its main pid."""
        self.write(f"/etc/systemd/system/{name}.service", "\n".join([
            "[Service]", f"ExecStart={command}", "DynamicUser=yes", f"Environment={self._variables}",
            "Environment=LTTNG_UST_REGISTER_TIMEOUT=30000", *lines, ""]))
        self.run(f"systemctl daemon-reload; systemctl start {name}")
        return int(self.unit(name, "MainPID"))

    def process(self, name, until=lambda process: True):
        """Waits until the daemon knows one process of that name, which `until` accepts, and returns it."""
        return wait_for(lambda: [process for process in processes(self) if process["name"] == name],
                        until=lambda found: len(found) == 1 and until(found[0]), what=name)[0]


@pytest.fixture
def bare_server(deb, any_dotnet):
    require_root("boots systemd")
    with Server(deb, any_dotnet) as machine:
        machine.run("dpkg --purge clrwatch")  # the host may have it
        yield machine
        print(machine.journal()[-JOURNAL_CHARACTERS_SHOWN:])


@pytest.fixture
def server(bare_server):
    return bare_server.install()
