"""The package as a user builds it from a clone, installed afresh and over the released one, at default settings."""

import shutil
import subprocess
from pathlib import Path

from support.live import alerts, has_thrown, status
from support.package import ONE_LINE, Server
from support.paths import ROOT
from support.requirements import require_root
from support.waiting import wait_for

RELEASED = "65ca204"
SECONDS_TO_A_STORM = 400  # it pages after about three minutes
GUILTY_LINE = "return rule.Compile()(order);"


def package_of(revision, folder):
    """Builds it in a clone, which is then deleted."""
    clone = folder / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), clone], check=True)
    subprocess.run(["git", "-C", clone, "checkout", "--quiet", revision], check=True)
    built = subprocess.check_output([clone / "scripts/package"], text=True).strip()
    package = Path(shutil.move(built, folder))
    shutil.rmtree(clone)
    return package


def assert_a_storm_pages_with_its_line(server):
    pid = server.start_application("demo", "/opt/dotnet/dotnet /opt/app/Demo.dll", ONE_LINE)
    [alert] = wait_for(lambda: alerts(server, "?state=firing&rule=JitStorm"), SECONDS_TO_A_STORM)
    assert (alert["service"], alert["causes"][0]["cause"]) == ("Demo", "expression")
    [source] = [path for path in (ROOT / "tests/workloads/Demo").glob("*.cs") if GUILTY_LINE in path.read_text()]
    line = 1 + [text.strip() for text in source.read_text().splitlines()].index(GUILTY_LINE)
    assert f"{source.name}:{line}" in server.run(f"clrwatch stacks {pid}").stderr


def test_over_the_released_package_and_afresh(any_dotnet, tmp_path_factory):
    require_root("boots systemd")
    old, new = (package_of(revision, tmp_path_factory.mktemp("deb")) for revision in (RELEASED, "HEAD"))
    with Server(old, any_dotnet, mounts={"/opt/new": new.parent}) as server:
        server.run("dpkg --purge clrwatch; mkfifo -m 666 /run/shop")  # the host may have it
        server.install()
        server.write("/opt/shop", "exec /opt/dotnet/dotnet /opt/app/Workload.dll throw:3 wait throw:7 wait <>/run/shop")
        pid = server.start_application("shop", "sh /opt/shop", ONE_LINE)
        before = server.process("Workload", has_thrown(3))

        server.run("dpkg --install /opt/new/*.deb")
        assert new.name.split("_")[1] in server.ready().run("clrwatch --version").stdout
        assert status(server)["checkpoint"]["resumed"]
        wait_for(lambda: not status(server)["outages"]["open"], what="the old session to be replaced")
        server.ready().run("echo >/run/shop")
        assert server.process("Workload", has_thrown(10))["id"] == before["id"]
        assert server.unit("shop", "MainPID") == str(pid)
        assert_a_storm_pages_with_its_line(server)

    with Server(new, any_dotnet) as server:
        server.run("dpkg --purge clrwatch")
        assert_a_storm_pages_with_its_line(server.install())
