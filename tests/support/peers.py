"""The programs of tests/peers, which show what other projects' libraries make of our output, or write themselves."""

import subprocess

from .paths import ROOT
from .requirements import unavailable


def peer(name):
    """Returns the path of its assembly, building it if need be."""
    if subprocess.run([ROOT / "scripts/build-peers"]).returncode:
        unavailable("scripts/build-peers failed; it needs a .NET SDK and a NuGet feed")
    return ROOT / "build/peers" / name / f"{name}.dll"
