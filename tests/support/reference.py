"""The files and tables that derive from the daemon's own declarations. scripts/update-reference writes them."""

import functools
import json
import re
import subprocess
import textwrap

from .daemon import Daemon
from .paths import BUILD, ROOT
from .prometheus import samples
from .recordings import KILLED
from .sandbox import Sandbox
from .typescript import declarations_of

DEFAULT_FILE = ROOT / "config" / "clrwatch.conf"
PAGE_TYPES = ROOT / "daemon" / "web" / "page" / "schemas.d.ts"
PROCESS_LABELS = ("host", "app", "service", "pid", "process_id")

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


def _table(heads, rows):
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heads, ["---"] * len(heads), *rows])


def _code(words):
    return ", ".join(f"`{word}`" for word in words)


def rules_table():
    def defaults(values):
        return _code(f"{key} = {value}" for key, value in values.items()
                     if key not in ("enabled", "severity", "advice", "runbook") and value != "0s")

    return _table(["Rule", "Severity", "Means", "Defaults"], [
        [f"[{rule['name']}](runbook.md#{rule['name'].lower()})", rule["values"]["severity"], rule["description"],
         defaults(rule["values"])] for rule in declarations()["rules"]])


def metrics_table(text):
    own_labels = {}
    for name, labels, _ in samples(text):
        own_labels[name.removesuffix("_count")] = [label for label in labels if label not in PROCESS_LABELS]
    return _table(["Metric", "Type", "Further labels", "Meaning"], [
        [f"`{name}`", kind, _code(own_labels.get(name, [])), meaning]
        for name, meaning, kind in re.findall(r"^# HELP (\S+) (.*)\n# TYPE \S+ (.*)", text, re.MULTILINE)])


def routes_table(description):
    return _table(["Route", "Gives", "Parameters"], [
        [f"`{'' if method == 'get' else method.upper() + ' '}{path.replace('/api/v1/processes/{id}/', '…/')}`",
         route["summary"],
         _code(parameter["name"] for parameter in route["parameters"] if parameter["in"] == "query")]
        for path, methods in description["paths"].items() for method, route in methods.items()])


def _with_table(page, table):
    """A page's derived table lies between two comments."""
    path = ROOT / "docs" / page
    return path, re.sub(r"(?s)(?<=<!-- derived -->\n).*(?=<!-- end -->)", lambda _: f"\n{table}\n", path.read_text())


def derived_files():
    """Maps each path to what it should hold."""
    with Sandbox() as sandbox:
        daemon = Daemon(sandbox, "--replay", KILLED.folder).ready()
        metrics, description = daemon.request("/metrics").text, daemon.get("/openapi.json")
    return dict([(DEFAULT_FILE, default_file()), _with_table("alerts.md", rules_table()),
                 _with_table("metrics.md", metrics_table(metrics)), _with_table("api.md", routes_table(description)),
                 (PAGE_TYPES, declarations_of(description))])
