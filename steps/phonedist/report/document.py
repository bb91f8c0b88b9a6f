"""The shape that RESULTS.md and report.html share."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Table:
    title: str
    header: list[str]
    rows: list[list[Any]]
    note: str = ""
    is_matrix: bool = False  # counts, to be shaded by row


@dataclass
class Section:
    title: str
    note: str = ""
    tables: list[Table] = field(default_factory=list)

    def add(
        self, title: str, header: list[str], rows: list[list[Any]], note: str = "", is_matrix: bool = False
    ) -> None:
        if rows:
            self.tables.append(Table(title, header, rows, note, is_matrix))


def number(estimate: dict[str, float | None] | None, form: str = ".3f") -> str:
    """A figure with its interval, or a dash where it is undefined."""
    if not estimate or estimate["value"] is None:
        return "-"
    return f"{estimate['value']:{form}} ({estimate['low']:{form}} to {estimate['high']:{form}})"


def percent(estimate: dict[str, float | None] | None) -> str:
    return number(estimate, ".1%")
