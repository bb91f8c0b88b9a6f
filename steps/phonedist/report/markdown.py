"""RESULTS.md: tables padded so that they also read well in a terminal."""

import re

from phonedist.report.document import Section, Table


def as_markdown(sections: list[Section]) -> str:
    parts = ["# Results"]
    for section in sections:
        parts += [f"## {_literal(section.title)}", _literal(section.note)]
        for table in section.tables:
            parts += [f"### {_literal(table.title)}", _literal(table.note), _grid(table)]
    return "\n\n".join(filter(None, parts)) + "\n"


def _literal(text: object) -> str:
    """Users' names stay text when the file is rendered."""
    return re.sub(r"([\\`*\[\]<>|&])", r"\\\1", str(text))


def _grid(table: Table) -> str:
    header, *rows = [[_literal(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)
