"""The package and its units under a real systemd."""

from support.live import has_exited, has_thrown, note_codes, status
from support.package import ONE_LINE
from support.waiting import wait_for

WEB = "/opt/dotnet/dotnet /opt/app/Web.dll 8080"
WORKLOAD = "/opt/dotnet/dotnet /opt/app/Workload.dll"
CONFIG = "/etc/clrwatch/clrwatch.conf"
TRACES = "/var/lib/clrwatch-relay/*/*"
LIST_FILES = "find /etc /usr/bin /usr/lib/{clrwatch,systemd,sysusers.d} /usr/share/{,doc/}clrwatch /var/lib /run \
    -xdev -path /run/systemd -prune -o -name '*clrwatch*' -print 2>/dev/null || true"


def start_shop(machine):
    """A service that throws three exceptions, and then seven more for each call of the returned function."""
    machine.run("mkfifo -m 666 /run/shop")
    machine.write("/opt/shop", f"exec {WORKLOAD} throw:3 {'wait throw:7 ' * 4} wait <>/run/shop")
    pid = machine.start_application("shop", "sh /opt/shop", ONE_LINE)
    return pid, lambda: machine.run("echo >/run/shop")


def wait_for_new_pid(machine, unit, old):
    wait_for(lambda: machine.unit(unit, "MainPID") not in (old, "0"), what=f"{unit} to be started again")


def test_from_install_to_purge(server):
    web_pid = server.start_application("web", WEB, ONE_LINE)
    web = server.process("Web", lambda process: process["host_pid"] and process["totals"]["jit"]["methods"])
    assert (web["host_pid"], web["profile"]["process"], web["notes"]) == (web_pid, "standard", [])
    wait_for(lambda: server.unit("clrwatch", "StatusText") == "Watching. Processes: 1. Alerts firing: 0.")
    assert server.run("systemctl is-enabled clrwatch").stdout == "enabled\n"
    for unit in "clrwatch", "clrwatch-relay":
        credentials = server.run(f"ps -o user= {server.unit(unit, 'MainPID')}").stdout
        assert credentials == "clrwatch\n"
    assert "tracing" in server.run("id --groups --name clrwatch").stdout.split()
    listening = server.run("awk '$4 == \"0A\" { print $2 }' /proc/net/tcp").stdout.split()
    assert len(listening) >= 4 and all(address.startswith("0100007F:") for address in listening)

    # A reload is checked first, and keeps the process.
    daemon = server.unit("clrwatch", "MainPID")
    server.write(CONFIG, "[alerts]\nlabel = team=shop\n")
    assert server.run("systemctl reload clrwatch", check=False).returncode != 0
    assert f"{CONFIG}:2" in server.journal("clrwatch")
    server.write(CONFIG, "[http]\ncors_origins = https://grafana.example.com\n")
    server.run("systemctl reload clrwatch")
    wait_for(lambda: "access-control-allow-origin" in server.run(
        "curl -si -H 'Origin: https://grafana.example.com' 127.0.0.1:9787/api/v1/status").stdout.lower())
    wait_for(lambda: server.unit("clrwatch", "ActiveState") == "active")
    assert server.unit("clrwatch", "MainPID") == daemon

    # What happens while the daemon is away is counted once: after a stop, a kill and an upgrade.
    shop_pid, throw_seven = start_shop(server)
    shop = server.process("Workload", has_thrown(3))["id"]
    relay = server.unit("clrwatch-relay", "MainPID")
    absences = ["systemctl stop clrwatch", "kill -9 $(systemctl show -P MainPID clrwatch)", "systemctl stop clrwatch"]
    returns = ["systemctl restart clrwatch", "true", "dpkg --install /opt/deb/*.deb"]
    for count, (leave, come_back) in enumerate(zip(absences, returns), 1):
        server.run(leave)
        throw_seven()
        server.run(come_back)
        after = server.ready().process("Workload", has_thrown(3 + 7 * count))
        assert (after["id"], after["totals"]["complete"]) == (shop, True)
        assert status(server)["checkpoint"]["resumed"]
    assert server.unit("clrwatch-relay", "MainPID") == relay
    assert "grafana.example.com" in server.run(f"cat {CONFIG}").stdout

    server.run("lttng create other; dpkg --remove clrwatch")
    assert server.run("pgrep -u clrwatch", check=False).stdout == ""
    sessions = server.run("lttng list").stdout
    assert "other" in sessions and "clrwatch" not in sessions
    server.run(f"test -e {CONFIG}; dpkg --purge clrwatch")
    assert server.run(LIST_FILES).stdout == ""

    # The applications have run through it all, and start without clrwatch.
    assert [server.unit(name, "MainPID") for name in ("web", "shop")] == [str(web_pid), str(shop_pid)]
    server.run("systemctl restart web")
    wait_for(lambda: server.run("curl -s 127.0.0.1:8080").stdout == "ok")


def test_it_waits_for_the_systems_daemons_and_outlives_them(bare_server):
    machine = bare_server
    machine.write(CONFIG + ".own", "[session]\nstart_daemons = yes\n")
    machine.run(f"systemctl mask lttng-sessiond; dpkg --install /opt/deb/*.deb; mv {CONFIG}.own {CONFIG}")
    machine.run("systemctl restart clrwatch")
    wait_for(lambda: machine.unit("clrwatch", "StatusText").startswith("Not ready: no lttng-sessiond runs"))
    assert machine.run("pgrep lttng-sessiond", check=False).stdout == ""

    machine.run("systemctl unmask lttng-sessiond; systemctl start lttng-sessiond")
    machine.ready()
    _, throw_seven = start_shop(machine)
    machine.process("Workload", has_thrown(3))
    (first_trace,) = machine.run(f"ls -d {TRACES}").stdout.split()

    daemon, relay = (machine.unit(unit, "MainPID") for unit in ("clrwatch", "clrwatch-relay"))
    machine.run(f"kill -9 {relay}")
    wait_for(lambda: machine.run(f"ls -d {TRACES}").stdout.split(), until=lambda found: first_trace not in found)
    machine.ready()
    throw_seven()
    machine.process("Workload", has_thrown(10))
    assert status(machine)["outages"]["counts"]["relay_down"] >= 1
    assert machine.unit("clrwatch", "MainPID") == daemon


def test_the_watchdog_replaces_a_frozen_daemon(server):
    server.write("/etc/systemd/system/clrwatch.service.d/quick.conf",
                 "[Service]\nWatchdogSec=3s\nRestartSec=0\nLimitCORE=0\n")
    server.run("systemctl daemon-reload; systemctl restart clrwatch")
    daemon = server.ready().unit("clrwatch", "MainPID")

    server.run(f"kill -STOP {daemon}")
    wait_for_new_pid(server, "clrwatch", daemon)
    assert "Watchdog timeout" in server.ready().journal("clrwatch")


def test_a_container_is_traced_and_a_drop_in_finds_its_host_pid(server):
    """The container has its own pids, mounts, network and IPC, and of LTTng only what docs/containers.md lists."""
    server.run("mkdir /mnt")
    server.write("/opt/container", f"""
        mount -t tmpfs tmpfs /mnt; mkdir /mnt/run; mount --bind /run/lttng /mnt/run
        mount -t tmpfs tmpfs /run; mkdir /run/lttng; mount --bind -o ro /mnt/run /run/lttng
        mount -t tmpfs tmpfs /dev/shm; mount -t tmpfs tmpfs /tmp
        exec setpriv --reuid=1654 --regid=1654 --clear-groups env $(cat /usr/lib/clrwatch/standard.env) \
            {WORKLOAD} throw:5 sleep:600000""")
    server.start_application("container", "+unshare --pid --net --ipc --kill-child --mount-proc sh -e /opt/container")

    inside = server.process("Workload", lambda process: "host_pid_unknown" in note_codes(process))
    assert (inside["pid"], inside["host_pid"]) == (1, None)
    server.process("Workload", has_thrown(5))

    server.run("install -D -m 644 -t /etc/systemd/system/clrwatch.service.d /usr/lib/clrwatch/drop-ins/containers.conf;"
               "systemctl daemon-reload; systemctl restart clrwatch")
    found = server.ready().process("Workload", lambda process: process["host_pid"])
    assert (found["id"], found["notes"]) == (inside["id"], [])
    assert found["host_pid"] == int(server.run("pgrep -u 1654").stdout)

    server.run(f"kill -9 {found['host_pid']}")
    server.process("Workload", has_exited)


def test_doctors_commands_switch_tracing_and_stacks_on(server):
    def obey_doctor(words):
        lines = server.run(f"clrwatch doctor {server.unit('shop', 'MainPID')}", check=False).stdout.splitlines()
        [command] = [after for line, after in zip(lines, lines[1:]) if words in line]
        server.run(command.strip().removeprefix("$ "))

    server.start_application("shop", f"{WORKLOAD} lambda:100/s:600")
    wait_for(lambda: "Workload, pid" in server.run("clrwatch doctor", check=False).stdout)
    obey_doctor("without the tracing variables")
    pid = server.process("Workload", lambda process: process["host_pid"])["host_pid"]

    assert "stacks.conf" in server.run(f"clrwatch stacks {pid}", check=False).stderr
    obey_doctor("CAP_DAC_OVERRIDE")
    server.ready().process("Workload", lambda process: process["host_pid"])
    assert "Workload.DynamicCode.CompileExpression" in server.run(f"clrwatch stacks --duration=1s {pid}").stdout
    assert "may capture" in server.run(f"clrwatch doctor {pid}", check=False).stdout
