"""Label tables as people keep them: Kaldi's two columns, or CSV and TSV from a spreadsheet."""

import csv
import logging
import math
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from phonedist.kaldi.file_names import label_files
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.files import read_text

log = logging.getLogger(__name__)

CEFR_LEVELS = ("pre-A1", "A1", "A2", "B1", "B2", "C1", "C2")  # as scores, they count from 0
_UNKNOWN = {"", "na", "n/a", "nan", "#n/a", "none", "null", "unknown", "-", "?"}
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)

Cell = tuple[str, str]  # a value, and the `file:line` where it stands


def find_labels(data: Path, name: str) -> Path | None:
    found = list(filter(Path.exists, label_files(data, [name])))
    if len(found) > 1:
        raise UserError(f"{data} has both {found[0].name} and {found[1].name}. Keep one.")
    return found[0] if found else None


def fold(name: str) -> str:
    """The form in which names are compared: `El Salvador` is `el_salvador`."""
    return "_".join(name.casefold().replace("_", " ").split())


def loose_id(key: str) -> str:
    """What is left of an id after a spreadsheet has taken it for a number, or someone has retyped it."""
    return re.sub(r"^0+(?=\d+(\.0+)?$)|(?<=\d)\.0+$", "", fold(key.removeprefix("'")))


class IdMatcher:
    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = set(ids)
        self._loose: dict[str, list[str]] = {}

    def find(self, key: str, where: str) -> str | None:
        if key in self.ids:
            return key
        for known in () if self._loose else sorted(self.ids):
            self._loose.setdefault(loose_id(known), []).append(known)
        matches = self._loose.get(loose_id(key), [])
        if len(matches) > 1:
            raise UserError(f"{where}: '{key}' could be any of {listing(matches)}. Write the id in full.")
        return matches[0] if matches else None


def read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """Line numbers and cells. The separator is the one that ends the first cell of most lines."""
    lines = read_text(path).split("\n")
    pattern = re.compile(r'\s*(?:"[^"]*"|[^\s,;|]+(?: [^\t,;|]*?[^\d\s,;|][^\t,;|]*?|(?: \d+)+(?=[\t;|]))?) *([\t,;|])')
    votes = Counter(match[1] if (match := pattern.match(line)) else " " for line in lines if line.strip(" \t,;"))
    separator = max(votes, key=votes.__getitem__, default=" ")
    if separator in " \t" and not any("\t" in line.strip().partition("\t")[2] or '"' in line for line in lines):
        split = (line.split("\t", 1) if "\t" in line.strip() else line.split(None, 1) for line in lines)
        rows = list(enumerate(split, 1))
    else:
        reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
        try:
            rows = [(reader.line_num, cells) for cells in reader]
        except csv.Error as error:
            raise UserError(f"{path}:{reader.line_num}: {error}. Check the quotes on that line.") from None
    return [(number, [cell.strip() for cell in cells]) for number, cells in rows if "".join(cells).strip()]


def is_known(value: str) -> bool:
    return value.casefold() not in _UNKNOWN


def remember(cells: dict[str, Cell], key: str, value: str, where: str) -> None:
    first, first_place = cells.setdefault(key, (value, where))
    if fold(first) != fold(value):
        raise UserError(f"{where}: '{key}' has '{value[:60]}', but '{first[:60]}' at {first_place}. Keep one.")


def read_cells(data: Path, name: str, ids: Iterable[str]) -> dict[str, Cell]:
    """The known values of the table NAME, such as spk2score, for those ids that it has."""
    if not (path := find_labels(data, name)):
        return {}
    rows, matcher = read_rows(path), IdMatcher(ids)
    title = name.partition("2")[2]
    if any(len(cells) == 2 and fold(cells[0]) == title for _, cells in rows[:5]) and not any(
        cells[0] in matcher.ids for _, cells in rows
    ):
        rows = [(number, cells[1::-1] + cells[2:]) for number, cells in rows]  # the header puts the value first
    exact = {cells[0] for _, cells in rows} & matcher.ids
    found: dict[str, Cell] = {}
    seen, strangers, column, width = False, [], 1, 2
    for number, cells in rows:
        where, titles = f"{path}:{number}", [fold(cell) for cell in cells]
        key = matcher.find(cells[0], where)
        if key is None or (key != cells[0] and key in exact):
            if not seen and title in titles[1:]:
                column, width = titles.index(title, 1), len(cells)
            strangers += cells[:1] * seen
            continue
        seen, value = True, "".join(cells[column : column + 1])
        if any(cells[width:]):
            raise UserError(
                f"{where}: more than an id and a value. Keep two columns, or head the right one "
                f"'{title}'; in a CSV, quote decimal commas."
            )
        if is_known(value):
            remember(found, key, value, where)
    if rows and not seen:
        raise UserError(f"{path}: no id, such as '{rows[-1][1][0][:60]}', is in utt2spk. Start each line with one.")
    if strangers:
        log.warning("%s: ignored %s not in utt2spk: %s", path, counted(len(strangers), "id"), listing(strangers))
    return found


def parse_scores(cells: dict[str, Cell]) -> tuple[dict[str, float], bool]:
    """Scores, and whether they were CEFR levels."""
    levels = {fold(level).replace("-", "_"): float(rank) for rank, level in enumerate(CEFR_LEVELS)}
    scores, kinds = {}, set()
    for key, (text, where) in cells.items():
        level = levels.get(fold(text).replace("-", "_"))
        number = text.replace("\N{MINUS SIGN}", "-")
        scores[key] = float(number.replace(",", ".")) if _NUMBER.fullmatch(number) else math.nan
        if level is not None:
            scores[key] = level
        if not abs(scores[key]) < 1e9:
            raise UserError(f"{where}: '{text}' is no score. Write a number or a CEFR level, or leave it blank.")
        kinds.add(level is not None)
        if len(kinds) > 1:
            raise UserError(f"{where}: CEFR levels and numbers are mixed. Use one scale.")
    commas = [(text, where) for text, where in cells.values() if "," in text]
    if commas and all(re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) for text, _ in commas):
        text, where = commas[0]
        raise UserError(f"{where}: the comma in '{text}' may mark decimals or thousands. Use a decimal point.")
    return scores, kinds == {True}


def parse_classes(cells: dict[str, Cell]) -> dict[str, str]:
    """Each class under its commonest spelling, with underscores for spaces."""
    spellings = Counter("_".join(text.split()) for text, _ in cells.values())
    commonest = {fold(name): name for name in sorted(spellings, key=lambda name: (spellings[name], name))}
    return {key: commonest[fold(text)] for key, (text, _) in cells.items()}
