"""`cmake --install`, and the files that go with the program."""

import os
import re
import shutil
import subprocess

import pytest

from support import profiles
from support.daemon import Daemon
from support.live import FAST, has_thrown, process_of
from support.paths import BUILD, CLRWATCH, ROOT, WORKLOADS
from support.workload import Workload

UNITS = ("clrwatch.service", "clrwatch-relay.service")


def output_of(*argv, **options):
    result = subprocess.run(argv, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]+", text))


def commands():
    return re.findall(r"^  ([a-z-]+) ", output_of(CLRWATCH, "--help"), re.MULTILINE)


def manual(prefix, page):
    return output_of("zcat", prefix / "share/man" / f"man{page[-1]}" / f"{page}.gz").replace("\\-", "-").replace(
        "\\fB--", "--")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output_of("cmake", "--install", BUILD, "--prefix", folder)
    return folder


@pytest.mark.parametrize("unit", UNITS)
def test_the_unit_is_valid_and_confined(prefix, unit):
    path = prefix / "lib/systemd/system" / unit
    assert "/usr/" not in path.read_text()
    assert output_of("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", path) == ""
    assert "Overall exposure" in output_of("systemd-analyze", "security", "--offline=true", "--threshold=25", path)


@pytest.mark.parametrize("profile", profiles.MASKS)
def test_the_environment_file_is_what_env_prints(prefix, profile):
    printed = output_of(prefix / "bin/clrwatch", "env", "--profile", profile, env={})
    assert (prefix / f"lib/clrwatch/{profile}.env").read_text() == printed
    assert f"LD_PRELOAD={prefix.resolve()}/lib/clrwatch/liblttng-ust.so.0\n" in printed


def test_installing_again_keeps_the_configuration(prefix):
    config = prefix / "etc/clrwatch/clrwatch.conf"
    output_of(prefix / "bin/clrwatch", "check-config", config)
    config.write_text("[session]\nprofile = light\n")
    output_of("cmake", "--install", BUILD, "--prefix", prefix)
    assert config.read_text() == "[session]\nprofile = light\n"


def test_the_man_pages_have_every_command_option_and_setting(prefix):
    sections = {part.split()[0]: part for part in manual(prefix, "clrwatch.1").split(".SS clrwatch ")[1:]}
    assert list(sections) == commands()
    for command, section in sections.items():
        assert options_in(output_of(CLRWATCH, command, "--help")) <= options_in(section)

    settings = (ROOT / "config/clrwatch.conf").read_text().split("[rule ")[0]
    keys = set(re.findall(r"^#(\w+) =", settings, re.MULTILINE))
    assert "listen" in keys and keys <= set(re.findall(r"^\\fB(\w+)\\fR = ", manual(prefix, "clrwatch.conf.5"), re.M))


@pytest.mark.parametrize("typed, offered", [
    ("che", "check-config"),
    ("serve --relay-c", "--relay-control-port"),
    ("env --p", "--profile"),
    ("run --profile d", "detailed"),
    ("report --format j", "json"),
    ("nonsense --l", ""),
])
def test_bash_completes(prefix, typed, offered):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _clrwatch "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[*]}" """
    completion = prefix / "share/bash-completion/completions/clrwatch"
    assert output_of("bash", "-c", script, completion, prefix / "bin/clrwatch", *typed.split()) == f"{offered}\n"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="not a git checkout")
def test_built_from_a_clone_it_works_with_the_clone_gone(sandbox, relay_ports, any_dotnet):
    clone, installed = sandbox.folder / "clone", sandbox.folder / "installed"
    output_of("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    # Unoptimised, to be quick.
    output_of("cmake", "-S", clone, "-B", clone / "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None",
              "-DCLRWATCH_LTO=OFF", f"-DCMAKE_INSTALL_PREFIX={installed}")
    output_of("cmake", "--build", clone / "build", "--parallel", str(os.cpu_count()), "--target", "install")
    shutil.rmtree(clone)

    clrwatch = installed / "bin/clrwatch"
    daemon = Daemon(sandbox, *relay_ports.flags, *FAST, program=clrwatch).ready()
    program = sandbox.spawn(clrwatch, "run", "--", any_dotnet.host, WORKLOADS / "Workload.dll", "throw:4", "wait",
                            env={**any_dotnet.variables, "LTTNG_UST_REGISTER_TIMEOUT": "30000"}, kind=Workload)
    assert process_of(daemon, program, has_thrown(4))["totals"]["jit"]["methods"] > 0
    for path in "/", "/openapi.json", "/docs/runbook.md":
        assert daemon.request(path).status == 200
    daemon.stop()
