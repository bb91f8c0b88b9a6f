"""Features with their phones and words, for any run of utterances, from what the extraction step stores."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phonedist.kaldi import intervals
from phonedist.kaldi.phones import NOISE
from phonedist.kaldi.placement import in_order
from phonedist.kaldi.scp import Block, Scp
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_json


@dataclass
class Speech:
    """Consecutive utterances, numbered from 0. Utterance k has the frames `bounds[k]` to `bounds[k + 1]`."""

    first: int
    bounds: np.ndarray
    frames: np.ndarray
    phones: np.ndarray
    words: np.ndarray
    f0: np.ndarray  # in hertz, 0 where unvoiced; empty where there is no audio

    @property
    def utterance_count(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def spoken(self) -> np.ndarray:
        """The phones of the inventory, without silence and noise."""
        return self.phones[self.phones["label"] >= 0]

    def rows(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where intervals start and end in `frames`."""
        offsets = self.bounds[spans["utterance"]]
        return offsets + spans["start"], offsets + spans["end"]

    @cached_property
    def spoken_rows(self) -> np.ndarray:
        starts, ends = self.rows(self.spoken)
        return intervals.rows_of(starts, ends - starts)

    def spliced(self, frames: np.ndarray, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Each of those rows, stacked with its neighbours within the utterance."""
        after = np.searchsorted(self.bounds, rows, "right")[:, None]
        return frames[(rows[:, None] + offsets).clip(self.bounds[after - 1], self.bounds[after] - 1)].reshape(
            len(rows), len(offsets) * frames.shape[1]
        )


class AlignedSpeech:
    """A folder with `utterances.arrow`, `index.json`, and the parsed chunks of the alignment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: dict[str, Any] = read_json(folder / "index.json")
        self.utterances = pl.read_ipc(folder / "utterances.arrow")
        self.width: int = self.index["width"]
        self._chunks: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def read(self, first: int, stop: int) -> Speech:
        return next(self.stream(first, stop, at_once=True))

    def stream(self, first: int, stop: int, *, at_once: bool = False) -> Iterator[Speech]:
        """The utterances, in pieces small enough for the processor's cache."""
        features = self._scp("feats", first, stop, self.width)
        f0 = self._scp("f0", first, stop, 1) if "f0" in self.utterances.columns else None
        phones, words = self._tier("phones", first, stop), self._tier("words", first, stop)
        if self.index["words_from"] != "word.ctm" or self.index["has_marks"]:
            words = _with_derived_words(phones, words, stop - first)
        else:  # without words, the utterance would look disfluent
            phones = phones[np.isin(phones["utterance"], words["utterance"]) | (phones["label"] == NOISE)]
        edges = [np.searchsorted(tier["utterance"], np.arange(stop - first + 1)) for tier in (phones, words)]
        for block in [features.read()] if at_once else features.blocks():
            low, high = block.first, block.first + len(block.bounds) - 1
            self.width = features.width
            fitted = [
                self._fit(tier[edge[low] : edge[high]], name, block, first)
                for tier, edge, name in zip((phones, words), edges, ("phones", "words"), strict=True)
            ]
            pitch = f0.read(low, high) if f0 else Block(low, block.bounds, np.empty((0, 1), np.float32))
            if f0 and not np.array_equal(pitch.bounds, block.bounds):
                raise UserError(f"{f0.path} does not match feats.scp. Remove it, or make both again.")
            yield Speech(first + low, block.bounds, block.values, fitted[0], fitted[1], pitch.values[:, 0])

    def _scp(self, column: str, first: int, stop: int, width: int) -> Scp:
        table = self.utterances[first:stop].select(key="utt", value=column, line=f"{column}_line")
        return Scp(Path(self.index["data"]) / f"{column}.scp", table, Path(self.index["cwd"]), width)

    def _tier(self, tier: str, first: int, stop: int) -> np.ndarray:
        parts = []
        for chunk in self.index["chunks"]:
            if chunk["tier"] == tier and chunk["first"] < stop and chunk["last"] >= first:
                if chunk["file"] not in self._chunks:
                    self._chunks = {name: kept for name, kept in self._chunks.items() if len(self._chunks) < 16}
                    lines = np.load(self.folder / chunk["file"], mmap_mode="r").view(np.ndarray)
                    self._chunks[chunk["file"]] = lines, np.array(chunk["meanings"], np.int32)
                lines, meanings = self._chunks[chunk["file"]]
                low, high = (bisect_left(lines["utterance"], edge) for edge in (first, stop))
                parts.append((lines[low:high], meanings))
        found, count = np.empty(sum(len(lines) for lines, _ in parts), intervals.INTERVAL), 0
        for lines, meanings in parts:
            count += intervals.interpret(lines, meanings, first, found[count:])
        return in_order(found[:count]) if len(parts) > 1 else found[:count]

    def _fit(self, spans: np.ndarray, tier: str, block: Block, first: int) -> np.ndarray:
        count, faulty = intervals.fit(spans, block.first, block.bounds)
        if faulty < 0:
            return spans[:count]
        span, shift = spans[faulty], self.index["frame_shift"]
        frames = np.diff(block.bounds)[span["utterance"] - block.first]
        place = f"{self.index['ali']}: the {tier} of '{self.utterances['utt'][first + int(span['utterance'])]}'"
        if span["end"] > frames + intervals.SURPLUS_ROWS:
            raise UserError(
                f"{place} run to {span['end'] * shift:.2f} s, but its {frames} frames end at {frames * shift:.2f} "
                "s. Check --frame-shift, and that the alignment was made from these features."
            )
        raise UserError(f"{place} overlap at {span['start'] * shift:.2f} s. Give each utterance one alignment.")


def _with_derived_words(phones: np.ndarray, words: np.ndarray, utterance_count: int) -> np.ndarray:
    """Add words for the utterances that have none."""
    wanted = np.ones(utterance_count, bool)
    wanted[words["utterance"]] = False
    if not wanted.any():
        return words
    derived = np.empty(len(phones), intervals.INTERVAL)
    derived = derived[: intervals.derive_words(phones, wanted, derived)]
    return in_order(np.concatenate([words, derived])) if len(words) else derived
