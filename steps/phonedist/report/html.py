"""report.html: one file, which opens offline."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from phonedist.report.document import Section
from phonedist.report.speakers import Roster


def as_html(
    title: str,
    note: str,
    rosters: dict[str, Roster],
    scale: dict[str, Any] | None,
    sections: Sequence[Section] = (),
    plots: Sequence[tuple[str, str]] = (),
) -> str:
    """`rosters` has the speakers of each set. The page draws a speaker only when they are chosen."""
    speakers = [
        vars(one) | roster.pictures.get(one.speaker, {}) | {"set": name}
        for name, roster in rosters.items()
        for one in roster.assessments
    ]
    legend = next((roster.legend for roster in rosters.values() if roster.legend), None)
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")), autoescape=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    data = {"speakers": speakers, "legend": legend, "scale": scale, "sets": len(rosters)}
    return environment.get_template("report.html").render(
        title=title, note=note, sections=sections, plots=plots, data=data
    )
