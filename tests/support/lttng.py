"""LTTng daemons and sessions inside a sandbox."""

from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from . import profiles
from .ports import free_port, is_listening
from .waiting import wait_for

CONTEXTS = ("vpid", "vtid", "procname", "pid_ns")
CHANNEL = "clr"


@dataclass
class RelayPorts:
    control: int = field(default_factory=free_port)
    data: int = field(default_factory=free_port)
    live: int = field(default_factory=free_port)

    @property
    def url(self):
        """The value for `clrwatch serve --attach`."""
        return f"net://127.0.0.1:{self.live}"

    @property
    def flags(self):
        """The flags that make `clrwatch serve` use, or start, a relay on these ports."""
        return ["--relay-control-port", self.control, "--relay-data-port", self.data, "--relay-live-port", self.live]


@dataclass
class Session:
    lttng: "Lttng"
    name: str
    path: Path = None  # the trace's folder; None for a live session

    def start(self):
        self.lttng.run("start", self.name)

    def stop(self):
        """Returns once everything traced so far is written out."""
        self.lttng.run("stop", self.name)

    def destroy(self):
        self.lttng.run("destroy", self.name)


class Lttng:
    """One user's LTTng. Nothing runs until it is asked for, so a test can leave the daemons to clrwatch."""

    def __init__(self, sandbox, unprivileged=False):
        self.sandbox = sandbox
        self.unprivileged = unprivileged

    def run(self, *arguments, check=True):
        """Runs the `lttng` command."""
        return self.sandbox.run("lttng", "--no-sessiond", *arguments, unprivileged=self.unprivileged, check=check)

    def has_sessiond(self):
        return self.run("list", check=False).returncode == 0

    def sessions(self):
        """Maps each session's name to "active" or "inactive"."""
        listed = ElementTree.fromstring(self.run("--mi=xml", "list").stdout).iterfind(".//{*}session")
        return {session.findtext("{*}name"): "active" if session.findtext("{*}enabled") == "true" else "inactive"
                for session in listed}

    def start_sessiond(self):
        process = self.sandbox.spawn("lttng-sessiond", "--no-kernel", f"--agent-tcp-port={free_port()}",
                                     unprivileged=self.unprivileged)
        self._await(process, self.has_sessiond)
        return process

    def start_relayd(self, ports):
        process = self.sandbox.spawn(
            "lttng-relayd", f"--control-port=tcp://127.0.0.1:{ports.control}",
            f"--data-port=tcp://127.0.0.1:{ports.data}", f"--live-port=tcp://127.0.0.1:{ports.live}",
            f"--output={self.sandbox.home(self.unprivileged) / 'relay'}", unprivileged=self.unprivileged)
        self._await(process, lambda: all(map(is_listening, (ports.control, ports.data, ports.live))))
        return process

    @staticmethod
    def _await(process, answers):
        wait_for(lambda: not process.running or answers(), what=f"{process.name} to answer")
        assert process.running, f"{process.name} ended:\n{process.log}"

    def disk_session(self, name="recording", **settings):
        """Makes a session that writes to `session.path`. The settings are those of `_configure`."""
        session = Session(self, name, self.sandbox.home(self.unprivileged) / "traces" / name)
        self.run("create", name, f"--output={session.path}")
        return self._configure(session, **settings)

    def live_session(self, ports, name="live", timer_us=100_000, **settings):
        self.run("create", name, f"--live={timer_us}", f"--ctrl-url=tcp://127.0.0.1:{ports.control}",
                 f"--data-url=tcp://127.0.0.1:{ports.data}")
        return self._configure(Session(self, name), **settings)

    def _configure(self, session, profile="standard", contexts=CONTEXTS, subbuffer_size="1M", subbuffers=8, start=True):
        """`profile=None` enables no events, for a test that picks its own."""
        where = ["--userspace", f"--session={session.name}"]
        self.run("enable-channel", *where, f"--subbuf-size={subbuffer_size}", f"--num-subbuf={subbuffers}", CHANNEL)
        where.append(f"--channel={CHANNEL}")
        if contexts:
            self.run("add-context", *where, *(f"--type={context}" for context in contexts))
        for rule in profiles.event_rules(profile) if profile else []:
            self.run("enable-event", *where, *rule)
        if start:
            session.start()
        return session
