"""A private LTTng with `clrwatch serve` on it, as a user gets it without any configuration."""

import contextlib

from support import live, profiles
from support.daemon import Daemon
from support.lttng import RelayPorts
from support.paths import BUILD
from support.sandbox import Sandbox
from support.waiting import DEADLINE, wait_for

PROGRAMS = BUILD / "tests" / "bench" / "programs"


@contextlib.contextmanager
def watched_host(*flags, token=None, possible_cpus=None):
    """Gives the sandbox and its ready daemon."""
    with Sandbox() as sandbox:
        if possible_cpus:
            sandbox.pretend_possible_cpus(possible_cpus)
        if token:
            (sandbox.folder / "token").write_text(token)
            flags += ("--token-file", sandbox.folder / "token")
        daemon = Daemon(sandbox, *RelayPorts().flags, *flags).ready()
        daemon.headers = {"Authorization": f"Bearer {token}"} if token else {}
        yield sandbox, daemon


def watchers(sandbox, daemon):
    """The pids of clrwatch and of LTTng's daemons."""
    return [daemon.process.pid, *lttng_pids(sandbox)]


def lttng_pids(sandbox):
    return [pid for name in ("sessiond", "consumerd", "relayd") for pid in live.pids_of(sandbox, f"lttng-{name}")]


def ingest(daemon):
    return live.status(daemon)["ingest"]


def has_lost(counters):
    return bool(counters["events_discarded"] or counters["packets_lost"])


def describe_loss(counters):
    return f"{counters['events_discarded']:,} events and {counters['packets_lost']:,} packets lost"


def await_events(daemon, count):
    """Returns the ingest counters once `count` events are accounted for. A lost packet hides how many it held."""
    return wait_for(lambda: ingest(daemon), what=f"{count:,} events",
                    until=lambda now: now["events"] + now["events_discarded"] >= count or now["packets_lost"])


class Emitter:
    """programs/synthetic_emitter.c. The constructor returns once the processes that stay have announced themselves."""

    def __init__(self, sandbox, processes, methods, seconds, short_lived=0):
        self._seconds = seconds
        variables = {**profiles.runtime_variables("standard"), "LTTNG_UST_REGISTER_TIMEOUT": "30000"}
        self._process = sandbox.spawn(PROGRAMS / "synthetic_emitter", processes, methods, short_lived, seconds,
                                      env=variables)
        self.events_at_start = int(self._process.read_line())

    def release(self):
        self._process.write_line()

    def finish(self):
        """Waits for the last method, and returns the number of events fired in all. The processes stay."""
        return int(self._process.read_line(3 * self._seconds + DEADLINE))
