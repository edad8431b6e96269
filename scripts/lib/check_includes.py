"""Checks that includes point one way. Arguments: C files, named from the top of the checkout."""

import re
import sys
from pathlib import Path

# A folder of daemon/ may include itself and those before it.
STAGES = ("config proc discovery ingest ctf clr lttng eventpipe stats tracker analysis capture watchlist "
          "sampler alerts store http api web app cli").split()
# The one header that the bridge shares with the daemon. It says why.
SHARED_WITH_BRIDGE = "../common/origin.h"
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(path):
    """Returns "bridge", "common", a folder of daemon/, "main" for daemon/'s own files, or None for the rest."""
    if path.parts[0] == "daemon":
        return path.parts[1] if len(path.parts) > 2 else "main"
    return path.parts[0] if path.parts[0] in ("bridge", "common", "tests") else None


def allowed_layers(layer):
    if layer in ("bridge", "common"):
        return [layer]
    if layer == "main":
        return ["common", *STAGES, "main"]
    return ["common", *STAGES[:STAGES.index(layer) + 1]]


def included_layer(source, name):
    for folder in (source.parent, Path("daemon"), Path()):
        header = (folder / name).resolve()
        if header.is_file() and header.is_relative_to(Path.cwd()):
            return layer_of(header.relative_to(Path.cwd()))
    return None


def problems(source):
    layer = layer_of(source)
    if layer in (None, "tests"):
        return
    if layer not in ("bridge", "common", "main", *STAGES):
        yield f"{source}: give daemon/{layer} its place in STAGES of scripts/lib/check_includes.py"
        return
    for number, line in enumerate(source.read_text().splitlines(), 1):
        include = INCLUDE.match(line)
        target = include and included_layer(source, include[1])
        if target and target not in allowed_layers(layer) and include[1] != SHARED_WITH_BRIDGE:
            yield f"{source}:{number}: {layer} may not include {include[1]}, which belongs to {target}"


if __name__ == "__main__":
    found = [problem for name in sys.argv[1:] for problem in problems(Path(name))]
    sys.exit("\n".join(found) or None)
