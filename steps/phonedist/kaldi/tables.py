"""Kaldi's `key value` tables."""

from collections import defaultdict
from pathlib import Path
from string import digits

import polars as pl

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import MAX_LINE_BYTES, read_text, write_lines

_RANGE = r"\[([^\[\]]*)\]$"


def read_table(path: Path, *, empty_values: bool = False) -> pl.DataFrame:
    """Columns `key`, `value` (the rest of the line) and `line`, in the order of the file."""
    lines = pl.Series("text", [read_text(path).replace("\t", " ")]).str.split("\n")[0].rename("text").str.strip_chars()
    rows = lines.to_frame().with_row_index("line", offset=1).filter(pl.col("text") != "")
    refuse(path, rows, pl.col("text").str.len_bytes() > MAX_LINE_BYTES, "a line is over the limit of 16 MB")
    fields = pl.col("text").str.splitn(" ", 2).struct.rename_fields(["key", "value"])
    table = rows.select(fields, "line").unnest("text")
    table = table.with_columns(pl.col("value").fill_null("").str.strip_chars_start())
    if not empty_values:
        if table.is_empty():
            raise UserError(f"{path} is empty. It needs one `key value` line for each entry.")
        refuse(path, table, pl.col("value") == "", "a key has no value. Write `key value`, with a space between")
    if table["key"].n_unique() < len(table):
        refuse(path, table, ~pl.col("key").is_first_distinct(), "a key is repeated. Keep one line for each")
    return table


def split_entries(values: pl.Series) -> pl.DataFrame:
    """The `source`, `offset` and `range` of scp values, which are SOURCE[:OFFSET][[RANGE]]."""
    rest, ranges = pl.col("value"), pl.lit(None, pl.String)
    if values.str.ends_with("]").any():  # patterns are slow, so only ranges get one
        rest, ranges = rest.str.replace(_RANGE, ""), rest.str.extract(_RANGE)
    table = (
        values.to_frame("value")
        .select(rest, range=ranges)
        .with_columns(head=pl.col("value").str.strip_chars_end(digits))
    )
    offset = pl.col("value").str.strip_prefix(pl.col("head")).cast(pl.Int64, strict=False)
    table = table.with_columns(offset=pl.when(pl.col("head").str.ends_with(":")).then(offset))
    source = pl.when(pl.col("offset").is_null()).then("value").otherwise(pl.col("head").str.strip_suffix(":"))
    return table.select(pl.col("offset").fill_null(0), "range", source=source)


def refuse(path: Path, table: pl.DataFrame, faulty: pl.Expr, problem: str) -> None:
    """Raise one error for all the lines on which `faulty` holds."""
    bad = table.filter(faulty.fill_null(True)).sort("line")
    if not bad.is_empty():
        keys = bad["key"].str.slice(0, 60) if "key" in bad.columns else ["..."] * len(bad)
        places = listing(f"'{key}' on line {line}" for key, line in zip(keys, bad["line"], strict=True))
        raise UserError(f"{path}:{bad['line'][0]}: {problem} ({places}).")


def read_pairs(path: Path) -> dict[str, str]:
    """An optional table as a dictionary; values may be empty."""
    return dict(read_table(path, empty_values=True).select("key", "value").rows()) if path.exists() else {}


def write_pairs(path: Path, pairs: dict[str, str]) -> None:
    """In Kaldi's order: Python sorts text as LC_ALL=C sorts its UTF-8."""
    write_lines(path, (f"{key} {value}".rstrip() for key, value in sorted(pairs.items())))


def write_speakers(folder: Path, speaker_of: dict[str, str]) -> None:
    utterances = defaultdict(list)
    for utterance, speaker in sorted(speaker_of.items()):
        utterances[speaker].append(utterance)
    write_pairs(folder / "utt2spk", speaker_of)
    write_pairs(folder / "spk2utt", {speaker: " ".join(names) for speaker, names in utterances.items()})


def read_numbers(path: Path) -> dict[str, list[float]]:
    return {key: [*map(float, text.strip("[]").split())] for key, text in read_pairs(path).items()}
