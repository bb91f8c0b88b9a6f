"""`phonedist grade`: scores and feedback for recordings."""

import argparse
import logging
import os
from pathlib import Path

from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_text
lazy from phonedist.pipeline.assess import assess, write_assessments
lazy from phonedist.report.speakers import as_rows

log = logging.getLogger(__name__)

_SHOWN_COLUMNS = ("speaker", "score", "low", "high", "cefr", "class", "probability", "practise", "flag")
_MOST_ROWS = 60


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="phonedist grade",
        description="Score recordings of English, and say which sounds to practise. A file is one speaker, and so "
        "is each sub-folder of a folder. A recording's text may stand beside it, as NAME.txt; with no text, the "
        "words are recognised.",
    )
    parser.add_argument("recordings", nargs="+", type=Path, metavar="AUDIO_FILE_OR_FOLDER")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("grades"),
        metavar="DIR",
        help="for scores.csv, scores.json and report.html (default: grades)",
    )
    parser.add_argument(
        "--model", type=Path, metavar="DIR", help="a model that the recipe trained (default: the bundled one)"
    )
    texts = parser.add_mutually_exclusive_group()
    texts.add_argument("--text", help="what was read, in every recording that has no text of its own")
    texts.add_argument("--text-file", type=Path, metavar="FILE", help="the same, from a file")
    parser.add_argument("--table", type=Path, metavar="FILE", help="a CSV with the columns file or speaker, and text")
    parser.add_argument("--set", default="", metavar="FILE.NAME=VALUE", help="such as recognizer.model=pocketsphinx")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8), metavar="N", help="cores to use")
    options = parser.parse_intermixed_args(arguments)
    if options.text and len(options.text) < 256 and options.text.endswith(".txt") and Path(options.text).is_file():
        options.text_file = Path(options.text)
    text = read_text(options.text_file) if options.text_file else options.text

    options.out.mkdir(parents=True, exist_ok=True)  # fail now if it cannot be written
    roster = assess(options.recordings, options.model, text, options.table, options.set, max(options.jobs, 1))
    write_assessments(roster, options.model, options.out)
    header, *rows = as_rows(roster.assessments)
    columns = [
        [row[k] or "-" for row in (header, *rows[:_MOST_ROWS])]
        for k, title in enumerate(header)
        if title in _SHOWN_COLUMNS
    ]
    for cells in zip(*([cell.ljust(max(map(len, column))) for cell in column] for column in columns), strict=True):
        print("  ".join(cells).rstrip())
    if len(rows) > _MOST_ROWS:
        print(f"... and {len(rows) - _MOST_ROWS} more")
    log.info("wrote %s and %s", options.out / "scores.csv", options.out / "report.html")
    if not any(one.score is not None or one.probabilities for one in roster.assessments):
        raise UserError("no recording could be scored. The column 'flag' says why.")
