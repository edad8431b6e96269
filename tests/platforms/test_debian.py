"""The package under the systemd and the LTTng of later Debian releases. scripts/test-platforms runs this."""

import json

import pytest

from e2e import test_systemd
from support.live import has_compiled, has_thrown
from support.package import JOURNAL_CHARACTERS_SHOWN, ONE_LINE, Server
from support.paths import PLATFORMS
from support.waiting import wait_for

on_forky = pytest.mark.parametrize("suite", ["forky"])

test_from_install_to_purge = test_systemd.test_from_install_to_purge
test_a_container = test_systemd.test_a_container_is_traced_and_a_drop_in_finds_its_host_pid


@pytest.fixture(params=["trixie", "forky"])
def suite(request):
    return request.param


@pytest.fixture
def bare_server(suite, any_dotnet):
    """It has everything that was built for the suite in /opt/built."""
    folder = PLATFORMS / suite
    [package] = folder.glob("build-deb/*.deb")
    with Server(package, any_dotnet, (folder / "root").resolve(), {"/opt/built": folder}) as machine:
        yield machine
        print(machine.journal()[-JOURNAL_CHARACTERS_SHOWN:])


def assert_exact_counts(server):
    server.run("mkfifo -m 666 /run/shop")
    server.write("/opt/shop", f"exec {test_systemd.WORKLOAD} throw:7 collect:2 lambda:500 report wait <>/run/shop")
    server.start_application("shop", "sh /opt/shop", ONE_LINE, "StandardOutput=file:/run/report")
    report = wait_for(lambda: server.run("grep '}$' /run/report", check=False).stdout, what="the report")
    totals = server.process("Workload", has_compiled(json.loads(report)["jit_count"]))["totals"]
    assert (totals["complete"], totals["exceptions"]["thrown"], totals["gc"]["induced"]) == (True, 7, 2)


def doctors_command(server, words):
    def commands():
        lines = server.run("clrwatch doctor", check=False).stdout.splitlines()
        return [after for line, after in zip(lines, lines[1:]) if "PROBLEM" in line and words in line]

    return wait_for(commands, what=words)[0].strip().removeprefix("$ ")


def test_the_service_counts_exactly_in_the_default_format(server, suite):
    assert_exact_counts(server)
    assert server.run("ps -o user= -C clrwatch").stdout == "clrwatch\n"
    metadata = server.run("find /var/lib/clrwatch-relay -name metadata -exec cat {} +").stdout
    assert {"trixie": "/* CTF 1.8 */", "forky": '"preamble"'}[suite] in metadata
    assert "Problems: 0" in server.run("clrwatch doctor").stdout


@on_forky
def test_an_upgrade_lets_in_the_user_that_the_release_made(bare_server):
    bare_server.run("dpkg --install /opt/built/released-deb/*.deb")
    wait_for(lambda: "Permission denied" in bare_server.unit("clrwatch", "StatusText"))
    assert_exact_counts(bare_server.install())


@on_forky
def test_doctors_command_mends_a_lost_membership(server):
    server.run(r"sed -i '/^tracing:/s/clrwatch$//' /etc/group /etc/gshadow")
    server.run(doctors_command(server, "group database"))
    server.ready().start_application("shop", f"{test_systemd.WORKLOAD} throw:3 sleep:600000", ONE_LINE)
    server.process("Workload", has_thrown(3))
