"""Compares what clrwatch said of a case with what it should have said, and makes the table."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from .cases import Case

ALERT_WITHIN = 300  # seconds from the start of the program


@dataclass
class Outcome:
    case: Case
    began: float | None = None  # the Unix time of the first life's start
    pids: list[int] = field(default_factory=list)
    alerts: list[dict] = field(default_factory=list)  # those that have fired, the earliest first
    callers: list[dict] = field(default_factory=list)
    failure: str | None = None  # why the run shows nothing about clrwatch

    @property
    def alert(self) -> dict | None:
        """The alert that the case is about: the expected one, or a page that should not be."""
        return next((alert for alert in self.alerts if alert["rule"] == self.case.rule or
                     (not self.case.rule and alert["severity"] == "page")), None)

    @property
    def seconds_to_alert(self) -> float | None:
        return self.alert and datetime.fromisoformat(self.alert["started"]).timestamp() - self.began

    @property
    def place(self) -> str | None:
        caller = self.callers[0] if self.callers else {}
        return f"{PurePosixPath(caller['file']).name}:{caller['line']}" if caller.get("file") else None

    @property
    def knows_only_method(self) -> bool:
        return bool(self.place) and self.callers[0]["line_kind"] == "method"

    @property
    def names_guilty_code(self) -> bool:
        if not self.place or self.place.partition(":")[0] != self.case.file:
            return False
        line = self.callers[0]["line"]
        return self.case.is_in_guilty_method(line) if self.knows_only_method else line in self.case.guilty_lines()

    def misses(self) -> list[str]:
        case, alert = self.case, self.alert
        if self.failure:
            return [self.failure]
        if not case.rule:
            return ["it paged"] if alert else []
        if not alert:
            return [f"no {case.rule}"]
        lacking = [word for word in case.cure if word.lower() not in alert["advice"].lower()]
        guilty = [f"{case.file}:{line}" for line in case.guilty_lines()]
        checks = [(self.seconds_to_alert <= ALERT_WITHIN, f"later than {ALERT_WITHIN} s"),
                  (alert["causes"], "no cause"),
                  (not lacking, f"the advice lacks {', '.join(lacking)}"),
                  (self.names_guilty_code, f"not {' or '.join(guilty)}")]
        return [miss for holds, miss in checks if not holds]


def row(outcome: Outcome) -> list[str]:
    alert, misses = outcome.alert, outcome.misses()
    place = f"{outcome.place} (method)" if outcome.knows_only_method else outcome.place
    return [outcome.case.name,
            ", ".join(dict.fromkeys(fired["rule"] for fired in outcome.alerts)) or "quiet",
            f"{outcome.seconds_to_alert:.0f} s" if alert else "",
            f"`{alert['causes'][0]['cause']}`" if alert and alert["causes"] else "",
            place or (f"`{outcome.callers[0]['method']}`" if outcome.callers else ""),
            f"missed: {'; '.join(misses)}" if misses else "met"]


def table(outcomes: list[Outcome]) -> str:
    heading = ["Case", "Verdict", "Time to alert", "Cause", "Caller", "Result"]
    rows = [heading, ["---"] * len(heading), *map(row, outcomes)]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |" for cells in rows)
