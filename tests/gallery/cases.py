"""The cases of the gallery, and what clrwatch has to say of each."""

from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).parent
STORM = "JitStorm"


@dataclass(frozen=True)
class Case:
    name: str
    rule: str | None = None  # has to fire; with None, nothing may page
    cure: tuple[str, ...] = ()  # the advice holds each of these, in any case of letters
    file: str | None = None  # its comment `// guilty: NAME...` marks the lines of which the caller has to be one
    program: str = "Shop"
    starts_after: float = 0
    restarts_after: float | None = None  # seconds from an exit to the next life
    exit_status: int | None = None  # None for a program that runs until it is stopped

    def guilty_lines(self) -> list[int]:
        lines = (SOURCES / self.program / self.file).read_text().splitlines() if self.file else []
        return [number for number, line in enumerate(lines, 1) if self.name in line.partition("// guilty:")[2].split()]

    def is_in_guilty_method(self, first_line: int) -> bool:
        """Whether a guilty line follows that one before its method's closing brace."""
        lines = (SOURCES / self.program / self.file).read_text().splitlines()
        return any(first_line <= guilty and "    }" not in lines[first_line - 1:guilty]
                   for guilty in self.guilty_lines())


LIBRARY_FAULTS = [
    Case("ef-core", STORM, ("EF Core", "parameter"), "OrderSearch.cs"),
    Case("dapper", STORM, ("Dapper", "parameter"), "OrderStore.cs"),
    Case("autofac", STORM, ("Autofac", "regist", "once"), "Invoicing.cs"),
    Case("mapster", STORM, ("TypeAdapterConfig",), "OrderViews.cs"),
    Case("newtonsoft", STORM, ("resolver", "Json.NET"), "OrderExport.cs"),
    Case("text-json", STORM, ("JsonSerializerOptions",), "AuditLog.cs"),
    Case("dynamic-linq", STORM, ("Dynamic", "parse", "once"), "OrderFilter.cs"),
    Case("castle", STORM, ("ProxyGenerator",), "Payments.cs"),
    Case("roslyn", STORM, ("script", "CreateDelegate"), "Discounts.cs"),
    Case("xslt", STORM, ("XslCompiledTransform",), "Receipts.cs"),
    Case("call-site", STORM, ("dynamic", "interface"), "Inbox.cs"),
    Case("as-queryable", STORM, ("AsQueryable",), "Catalogue.cs"),
    Case("regex-cache", STORM, ("Regex.CacheSize",), "Routing.cs"),
]

HEALTHY = [
    Case("powershell", program="pwsh"),
    Case("msbuild", program="msbuild", exit_status=0),
    Case("msbuild-repeated", program="msbuild", restarts_after=30, exit_status=0),
    Case("ef-core-late"),
    Case("roslyn-late"),
    Case("late-plugin"),
    Case("large-neighbour", starts_after=60),  # after the storms have begun, whose callers must keep their names
]

OWN_FAULTS = [
    Case("one-module", STORM, ("type", "once"), "RowMappers.cs"),
    Case("random-names", STORM, ("assembl", "once"), "RowMappers.cs"),
    Case("nameless", STORM, ("DynamicMethod",), "RowMappers.cs"),
    Case("generics", STORM, ("generic",), "Columns.cs"),
    Case("outnumbered", STORM, ("delegate",), "Formulas.cs"),
    Case("bursts", STORM, ("delegate",), "Formulas.cs"),
    Case("short-life", STORM, ("delegate",), "Program.cs", program="Importer", restarts_after=1, exit_status=1),
    Case("script-files", STORM, ("script", "once"), "Scripts.cs"),
    Case("script-structs", STORM, ("script", "once"), "Scripts.cs"),
]

CASES = {case.name: case for case in [
    *(form for fault in LIBRARY_FAULTS for form in (fault, Case(f"{fault.name}-mended"))), *HEALTHY, *OWN_FAULTS]}
