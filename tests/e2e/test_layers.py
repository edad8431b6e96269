"""The check of scripts/lint that refuses call circles, on small projects that CMake really builds."""

import subprocess
import sys

from support.paths import ROOT

PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(sample C)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
file(GLOB sources */*.c)
add_library(sample OBJECT ${sources})
"""


def write_caller(top, path, callee):
    """The file defines a function that is named after it."""
    file = top / path
    file.parent.mkdir(exist_ok=True)
    file.write_text(f"void {callee}(void);\nvoid {file.stem}(void) {{ {callee}(); }}\n")


def check(top):
    result = subprocess.run([sys.executable, ROOT / "scripts/lib/check_calls.py", top / "build"],
                            capture_output=True, text=True)
    return result.returncode, result.stderr


def test_a_circle_of_calls_is_refused_until_it_is_broken(tmp_path):
    def cmake(*arguments):
        subprocess.run(["cmake", *arguments], cwd=tmp_path, check=True)

    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    for path, callee in [("daemon/first.c", "second"), ("daemon/second.c", "third"), ("common/third.c", "first"),
                         ("daemon/outside.c", "first"), ("bridge/apart.c", "outside")]:
        write_caller(tmp_path, path, callee)
    cmake("-B", "build", "-G", "Ninja")
    status, message = check(tmp_path)
    assert status == 1 and "has not been compiled" in message

    cmake("--build", "build")
    status, message = check(tmp_path)
    assert status == 1
    assert sorted(message.splitlines()) == ["  common/third.c uses daemon/first.c: first",
                                            "  daemon/first.c uses daemon/second.c: second",
                                            "  daemon/second.c uses common/third.c: third",
                                            "These files form a circle:"]

    write_caller(tmp_path, "common/third.c", "apart")  # which is in another program
    cmake("--build", "build")
    assert check(tmp_path) == (0, "")
