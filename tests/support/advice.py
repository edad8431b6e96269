"""Following the advice of alerts and findings, as an operator would."""

import json
import re

from .paths import CLRWATCH
from .watching import watched_process


def findings_view(daemon, program):
    return daemon.get(f"/api/v1/processes/{watched_process(daemon, program.pid)['id']}/findings")


def findings(daemon, program):
    return {row["code"]: row["evidence"] for row in findings_view(daemon, program)["findings"]}


def command_in(text):
    """The words after `clrwatch` in the first command that the text quotes."""
    return re.search(r"`clrwatch ([^`]+)`", text)[1].split()


def follow(sandbox, text, *flags):
    """Runs that command, and returns its answer."""
    return json.loads(sandbox.run(CLRWATCH, *command_in(text), "--format=json", *flags, deadline=180).stdout)
