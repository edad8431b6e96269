"""`clrwatch run` and `clrwatch env`."""

import shutil
import signal

import pytest

from support import profiles
from support.live import FAST, frozen, has_thrown, process_of
from support.paths import BRIDGE, CLRWATCH


def variables_in(text):
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def variables_under_run(sandbox, *flags, env=None):
    return variables_in(sandbox.run(CLRWATCH, "run", *flags, "--", "env", env=env).stdout)


@pytest.mark.parametrize("profile", profiles.MASKS)
def test_env_prints_what_run_sets(sandbox, profile):
    printed = variables_in(sandbox.run(CLRWATCH, "env", "--profile", profile).stdout)

    assert printed.items() <= variables_under_run(sandbox, "--profile", profile).items()
    assert printed["LD_PRELOAD"] == str(BRIDGE.resolve())
    for name, value in profiles.runtime_variables(profile).items():
        assert printed[name].lower() == printed[name.replace("DOTNET_", "COMPlus_")].lower() == value.lower()


def test_run_keeps_what_is_preloaded_and_adds_the_bridge_once(sandbox):
    twice = sandbox.run(CLRWATCH, "run", "--", CLRWATCH, "run", "--", "env",
                        env={"LD_PRELOAD": "libm.so.6 libdl.so.2"})
    assert variables_in(twice.stdout)["LD_PRELOAD"] == f"libm.so.6:libdl.so.2:{BRIDGE.resolve()}"


def test_run_overrides_variables_that_would_silence_the_runtime(sandbox):
    variables = variables_under_run(sandbox, env={"DOTNET_LTTng": "0", "DOTNET_EnableEventLog": "0"})
    assert variables["DOTNET_LTTng"] == variables["DOTNET_EnableEventLog"] == "1"


def test_run_becomes_the_program(sandbox):
    assert sandbox.run(CLRWATCH, "run", "--", "sh", "-c", "exit 42", check=False).returncode == 42
    assert sandbox.run(CLRWATCH, "run", "echo", "--profile", "--help").stdout == "--profile --help\n"

    signals = ("grep", "^Sig[BI]", "/proc/self/status")
    assert sandbox.run(CLRWATCH, "run", "--", *signals).stdout == sandbox.run(*signals).stdout

    shell = sandbox.spawn(CLRWATCH, "run", "--", "sh", "-c", "echo $$; read -r line")
    assert int(shell.read_line()) == shell.pid
    assert shell.stop(signal.SIGUSR1) == -signal.SIGUSR1


def test_run_loads_none_of_the_daemons_libraries(sandbox):
    assert "libcurl" in sandbox.run(CLRWATCH, "--version", env={"LD_DEBUG": "files"}).stderr
    for options in ["--"], ["--profile", "light"], ["--profile=detailed", "--"]:
        assert "libcurl" not in sandbox.run(CLRWATCH, "run", *options, "true", env={"LD_DEBUG": "files"}).stderr
    assert "expected light" in sandbox.run(CLRWATCH, "run", "--profile", "heavy", "true", check=False).stderr


def test_run_says_what_it_cannot_run(sandbox):
    result = sandbox.run(CLRWATCH, "run", "--", "no-such-program", check=False)
    assert result.returncode == 1 and "no-such-program" in result.stderr
    assert sandbox.run(CLRWATCH, "run", check=False).returncode == 2


def test_without_the_bridge_run_goes_on_untraced_and_env_fails(sandbox):
    alone = shutil.copy(CLRWATCH, sandbox.home())

    result = sandbox.run(alone, "run", "--", "env")
    assert "untraced" in result.stderr and "DOTNET_EnableEventLog" not in result.stdout
    result = sandbox.run(alone, "env", check=False)
    assert (result.returncode, result.stdout) == (1, "") and BRIDGE.name in result.stderr


def test_the_bridge_loads_from_a_folder_with_a_space(sandbox):
    folder = sandbox.home() / "my tools"
    shutil.copytree(BRIDGE.parent, folder / "bridge", ignore=shutil.ignore_patterns("CMakeFiles"))

    result = sandbox.run(shutil.copy(CLRWATCH, folder), "run", "--", "cat", "/proc/self/maps")
    assert f"{folder}/bridge/" in result.stdout and not result.stderr


def test_a_program_never_waits_for_clrwatch(serve, relay_ports, any_workload):
    any_workload("throw:1", launcher="run").finish()

    daemon = serve(*relay_ports.flags, *FAST).ready()
    with frozen(daemon.process.pid):
        program = any_workload("throw:2", launcher="run")
        program.finish()
    assert process_of(daemon, program, has_thrown(2))["totals"]["complete"]
