"""Where things are. CLRWATCH_BUILD names the build under test."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("CLRWATCH_BUILD", "build")
CLRWATCH = BUILD / "clrwatch"
BRIDGE = BUILD / "bridge" / "liblttng-ust.so.0"
WORKLOADS = ROOT / "build" / "workloads"
PLATFORMS = ROOT / "build-platforms"  # scripts/test-platforms fills it
DATA = ROOT / "tests" / "data"
