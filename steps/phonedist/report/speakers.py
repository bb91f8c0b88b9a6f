"""One record for each speaker, from a folder of predictions, and the spreadsheet of them."""

import csv
import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from phonedist.kaldi.file_names import ASPECTS
from phonedist.kaldi.tables import read_numbers, read_pairs
from phonedist.runtime.files import read_json, read_text


@dataclass
class Assessment:
    """What a model makes of one speaker. `score` is None for one who could not be scored, and for a classifier.

    `flag` says why a human should listen. Each item of `practise` and `merged` has `phones`, `ipa`, an
    `example`, a `count`, and `instances` with their recording, word, start and end.
    """

    speaker: str
    score: float | None = None
    interval: list[float] | None = None
    cefr: str | None = None
    aspects: dict[str, float] = field(default_factory=dict)
    probabilities: dict[str, float] = field(default_factory=dict)  # of a classifier, the likeliest first
    flag: str = ""
    practise: list[dict[str, Any]] = field(default_factory=list)
    merged: list[dict[str, Any]] = field(default_factory=list)


@dataclass
class Roster:
    """The assessments, and what the page needs to draw each speaker's heat map and vowels."""

    assessments: list[Assessment]
    legend: dict[str, Any] | None = None
    pictures: dict[str, dict[str, Any]] = field(default_factory=dict)


def read_roster(folder: Path) -> Roster:
    scores, intervals, chances = (
        read_numbers(folder / f"spk2{name}") for name in ("score", "interval", "probabilities")
    )
    aspects = {aspect: read_numbers(folder / f"spk2{aspect}") for aspect in ASPECTS}
    flags, levels = read_pairs(folder / "spk2flag"), read_pairs(folder / "spk2cefr")
    classes = read_text(folder / "classes.txt").split() if chances else []
    feedback = read_json(folder / "feedback.json") if (folder / "feedback.json").exists() else {"speakers": {}}
    found = []
    for speaker in scores or chances:
        one = Assessment(
            speaker, interval=intervals.get(speaker), cefr=levels.get(speaker), flag=flags.get(speaker, "")
        )
        one.score = scores[speaker][0] if scores else None
        one.aspects = {aspect: table[speaker][0] for aspect, table in aspects.items() if table}
        one.probabilities = dict(sorted(zip(classes, chances.get(speaker, []), strict=True), key=lambda item: -item[1]))
        if told := feedback["speakers"].get(speaker):
            one.practise, one.merged = told.pop("practise"), told.pop("merged")
        found.append(one)
    for key, kind, reason in (line.split(" ", 2) for line in read_text(folder / "unscored").splitlines()):
        found += [Assessment(key, flag=f"not scored: {reason}")] * (kind == "speaker:")
    return Roster(sorted(found, key=lambda one: one.speaker), feedback.get("legend"), feedback["speakers"])


def as_rows(assessments: list[Assessment]) -> list[list[str]]:
    """A header and a row for each speaker. Columns that are empty for everyone are left out, but for the first two."""

    def figure(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    def sounds(items: list[dict[str, Any]]) -> str:
        return "; ".join("/".join(item["phones"]) + f" ({item['example']})" * bool(item["example"]) for item in items)

    header = [
        "speaker",
        "score",
        "low",
        "high",
        "cefr",
        *ASPECTS,
        "class",
        "probability",
        "practise",
        "merged",
        "flag",
    ]
    rows = [
        [one.speaker, figure(one.score), *(map(figure, one.interval) if one.interval else ["", ""]), one.cefr or ""]
        + [figure(one.aspects.get(aspect)) for aspect in ASPECTS]
        + [next(iter(one.probabilities), ""), figure(max(one.probabilities.values(), default=None))]
        + [sounds(one.practise), sounds(one.merged), one.flag]
        for one in assessments
    ]
    kept = [k for k, title in enumerate(header) if k < 2 or title == "flag" or any(row[k] for row in rows)]
    return [[row[k] for k in kept] for row in (header, *rows)]


def as_csv(assessments: list[Assessment]) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    header, *rows = as_rows(assessments)
    is_text = [title not in ("score", "low", "high", *ASPECTS) for title in header]
    guarded = (
        [
            "'" * (text and cell.lstrip().startswith(("=", "+", "-", "@"))) + cell
            for cell, text in zip(row, is_text, strict=True)
        ]
        for row in rows
    )
    sheet = io.StringIO()
    csv.writer(sheet).writerows([header, *guarded])
    return "\ufeff" * (not sheet.getvalue().isascii()) + sheet.getvalue()  # the mark tells Excel that it is UTF-8
