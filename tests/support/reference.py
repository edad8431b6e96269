"""The files and tables that derive from the daemon's own declarations. scripts/update-reference writes them."""

import functools
import json
import subprocess
import textwrap

from .paths import BUILD, ROOT

DEFAULT_FILE = ROOT / "config" / "clrwatch.conf"

INTRODUCTION = """\
# The configuration of clrwatch. Each setting is shown with its default; take away the # to change one.
# Check the file with `clrwatch check-config`, then apply it with `systemctl reload clrwatch` or SIGHUP.
# A flag of `clrwatch serve` overrides the file. The manual's configuration.md and alerts.md say more.
"""

EXAMPLES = """\
# Other values for some applications, by a shell pattern for their names. The first section that matches applies.
#
#   [rule JitStorm for Billing.*]
#   threshold = 100

# A rule of your own, on any figure of `window` in /api/v1/processes.
#
#   [rule InducedCollections]
#   figure = gc.induced
#   window = 5m
#   threshold = 10
#   advice = Something calls GC.Collect.
"""

SECTION_NOTES = {
    "webhook": "Posts each change as JSON. For more than one, give each section a name: [webhook chat].",
}


@functools.cache
def declarations():
    return json.loads(subprocess.run([BUILD / "tests" / "describe_settings"], check=True, capture_output=True).stdout)


def settings_by_section():
    sections = {}
    for setting in declarations()["settings"] + declarations()["target_settings"]:
        for section in setting["sections"].split():
            sections.setdefault(section, []).append(setting)
    return sections


def _comment(text):
    return "".join(f"# {line}\n" for line in textwrap.wrap(text, 116))


def _entry(key, value):
    return f"#{key} = {value or ''}".rstrip() + "\n"


def default_file():
    parts = [INTRODUCTION]
    for section, settings in settings_by_section().items():
        parts.append(f"{_comment(SECTION_NOTES.get(section, ''))}[{section}]\n" + "\n".join(
            _comment(setting["help"]) + _entry(setting["key"], setting["default"]) for setting in settings))
    parts.append("# The keys of a rule:\n#\n" + "".join(
        f"#   {setting['key']:<16}{setting['help']}\n" for setting in declarations()["rule_settings"]))
    for rule in declarations()["rules"]:
        unit = f" Unit: {rule['unit'].replace('_', ' ')}." if "threshold" in rule["values"] else ""
        parts.append(f"{_comment(rule['description'] + unit)}[rule {rule['name']}]\n" + "".join(
            _entry(key, value) for key, value in rule["values"].items() if key not in ("advice", "runbook")))
    return "\n".join([*parts, EXAMPLES])


def derived_files():
    """Maps each path to what it should hold."""
    return {DEFAULT_FILE: default_file()}
