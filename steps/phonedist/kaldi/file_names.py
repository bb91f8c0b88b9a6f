"""The names under which a data dir holds its labels and alignments."""

from collections.abc import Iterable
from pathlib import Path

ASPECTS = ("accuracy", "fluency", "prosody")
SCORE_TABLES = [f"{owner}2{aspect}" for aspect in ("score", *ASPECTS) for owner in ("spk", "utt")]
CLASS_TABLES = ["spk2l1", "spk2country"]
GROUP_TABLES = ["spk2gender", "spk2age"]
RATING_TABLES = ["spk2ratings", "utt2ratings"]


def label_files(data: Path, names: Iterable[str]) -> list[Path]:
    """Every file that might hold one of these tables."""
    return [data / f"{name}{suffix}" for name in names for suffix in ("", ".csv", ".tsv", ".txt")]


def ctm_in(folder: Path, tier: str = "phone") -> Path | None:
    return next(filter(Path.exists, (folder / f"{tier}.ctm", folder / f"{tier}.ctm.gz")), None)
