"""A Kaldi data dir: who speaks each utterance, and where its features and audio are."""

import shlex
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from phonedist.kaldi.tables import read_table, refuse, split_entries
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_text

DEFAULT_FRAME_SHIFT = 0.01


def read_utterances(data: Path) -> pl.DataFrame:
    """Columns `utt` and `spk`, sorted by speaker and then by utterance."""
    if not data.is_dir():
        raise UserError(f"{data} is not a folder. Name a Kaldi data dir: one that holds utt2spk.")
    table = read_table(data / "utt2spk")
    refuse(data / "utt2spk", table, pl.col("value").str.contains(" ", literal=True), "write just `utt speaker`")
    return table.select(utt="key", spk="value").sort("spk", "utt")


def check_spk2utt(data: Path, utterances: pl.DataFrame) -> None:
    if not (path := data / "spk2utt").exists():
        return
    listed = read_table(path).with_columns(utt=pl.col("value").str.split(" ")).drop("value").explode("utt")
    listed = listed.filter(pl.col("utt") != "")
    if not listed.select("utt", spk="key").sort("spk", "utt").equals(utterances):
        remedy = "disagrees with utt2spk. Remove it, or run Kaldi's utils/fix_data_dir.sh"
        refuse(path, listed.join(utterances, on="utt", how="left"), pl.col("key") != pl.col("spk"), remedy)
        raise UserError(f"{path} {remedy}.")


def join_scp(path: Path, utterances: pl.DataFrame, column: str) -> pl.DataFrame:
    """Add the columns COLUMN and COLUMN_line, which are null for an utterance that the scp lacks."""
    table = read_table(path)
    entries = table.select(utt="key", **{column: "value", f"{column}_line": "line"})
    if entries["utt"].equals(utterances["utt"]):
        return utterances.hstack(entries.drop("utt"))
    joined = utterances.join(entries, on="utt", how="left", maintain_order="left")
    if joined[column].count() < len(entries):
        unknown = ~pl.col("key").is_in(utterances["utt"].implode())
        refuse(path, table, unknown, "an utterance has no speaker. Add it to utt2spk, or remove it here")
    return joined


def read_segments(data: Path) -> pl.DataFrame | None:
    """Columns `utt`, `reco`, `start`, `end` (infinite for Kaldi's -1) and `channel` (null for all)."""
    if not (path := data / "segments").exists():
        return None
    fields = pl.col("value").str.extract_all(r"\S+").list
    table = read_table(path).with_columns(
        reco=fields.first(),
        start=fields.get(1, null_on_oob=True).cast(pl.Float64, strict=False),
        end=fields.get(2, null_on_oob=True).cast(pl.Float64, strict=False).replace(-1.0, float("inf")),
        channel=fields.get(3, null_on_oob=True).cast(pl.UInt8, strict=False),
    )
    ordered = (pl.col("start") >= 0) & (pl.col("start") < pl.col("end")) & pl.col("end").is_not_nan()
    complete = fields.len() == 3 + pl.col("channel").is_not_null()
    refuse(path, table, ~(ordered & complete), "write `utt recording start end` in seconds, start before end")
    return table.select(pl.col("key").alias("utt"), "reco", "start", "end", "channel")


def read_frame_shift(folder: Path) -> float | None:
    return read_number(folder / "frame_shift", 0.001, 0.2)


def read_number(path: Path, least: float, most: float) -> float | None:
    """The value in an optional one-number file."""
    if not path.exists():
        return None
    value = pl.Series([read_text(path).strip()]).cast(pl.Float64, strict=False).item()
    if value is None or not least <= value <= most:
        raise UserError(f"{path} must hold one number from {least} to {most}. Correct it, or remove it.")
    return float(value)


def files_named(entries: pl.Series) -> list[Path]:
    """The files that scp entries read. In a pipe, that is every word which names a file."""
    sources = split_entries(entries)["source"].drop_nulls().unique()
    names: set[str] = set()
    for source in sources:
        names.update(_files_in_pipe(source) if source.endswith("|") else [source])
    return [Path(name) for name in sorted(names)]


def _files_in_pipe(command: str) -> Iterable[str]:
    try:
        words = shlex.split(command.replace("|", " "))
    except ValueError:  # bash will report the open quote
        words = []
    parts = (part for word in words for part in {word, *word.replace("=", ":").split(":")})
    return (part for part in parts if len(part) < 256 and Path(part).is_file())
