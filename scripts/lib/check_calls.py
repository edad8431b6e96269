"""Checks that no files call each other, directly or round a circle. Argument: a CMake folder that has been built.

A file depends on another if its object uses a function or a variable that the other's object defines.
"""

import json
import shlex
import subprocess
import sys
from collections import deque
from pathlib import Path

# The folders that are linked together. A name in one program means nothing in the other.
PROGRAMS = (("common", "daemon"), ("bridge",))
UNDEFINED_KINDS = ("U", "w", "v")

# For each file, the files that it depends on, and the symbols that it takes from each.
Graph = dict[str, dict[str, list[str]]]


def source_folder(build: Path) -> Path:
    lines = (build / "CMakeCache.txt").read_text().splitlines()
    return next(Path(line.partition("=")[2]) for line in lines if line.startswith("CMAKE_HOME_DIRECTORY:"))


def objects_of(build: Path, folders: tuple[str, ...]) -> dict[str, Path]:
    """Maps sources to objects. CMake's list is used because the objects of deleted sources stay on the disk."""
    top, objects = source_folder(build), {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source, words = Path(entry["file"]), shlex.split(entry["command"])
        if any(source.is_relative_to(top / folder) for folder in folders):
            objects.setdefault(str(source.relative_to(top)), Path(entry["directory"], words[words.index("-o") + 1]))
    return objects


def read_graph(objects: dict[str, Path]) -> Graph:
    sources = {str(path): source for source, path in objects.items()}
    listing = subprocess.run(["nm", "--extern-only", "--portability", "--print-file-name", *sources],
                             stdout=subprocess.PIPE, text=True, check=True).stdout
    definer, uses = {}, []
    for line in listing.splitlines():
        path, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        if kind in UNDEFINED_KINDS:
            uses.append((sources[path], symbol))
        else:
            definer[symbol] = sources[path]

    graph: Graph = {source: {} for source in objects}
    for source, symbol in uses:
        if symbol in definer:
            graph[source].setdefault(definer[symbol], []).append(symbol)
    return graph


def shortest_circle(graph: Graph, start: str) -> list[str]:
    """Returns the files on the shortest way from `start` back to itself, or none if there is no such way."""
    ways, seen = deque([[start]]), {start}
    while ways:
        way = ways.popleft()
        if start in graph[way[-1]]:
            return way
        for following in sorted(graph[way[-1]].keys() - seen):
            seen.add(following)
            ways.append([*way, following])
    return []


def describe(graph: Graph, circle: list[str]) -> str:
    steps = zip(circle, [*circle[1:], circle[0]])
    return "These files form a circle:" + "".join(
        f"\n  {user} uses {used}: {', '.join(graph[user][used])}" for user, used in steps)


def problems(build: Path) -> list[str]:
    if not (build / "compile_commands.json").is_file():
        return [f"{build} is not a build folder: it has no compile_commands.json"]
    found = []
    for folders in PROGRAMS:
        objects = objects_of(build, folders)
        unbuilt = [source for source, path in objects.items() if not path.is_file()]
        if unbuilt:
            return [f"{unbuilt[0]} has not been compiled; build {build} first"]
        if not objects:
            return [f"{build} compiles nothing from {' or '.join(folders)}"]
        graph = read_graph(objects)
        circles = {frozenset(circle): circle for source in sorted(graph) if (circle := shortest_circle(graph, source))}
        found += [describe(graph, circle) for circle in circles.values()]
    return found


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: check_calls.py BUILD_FOLDER")
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
