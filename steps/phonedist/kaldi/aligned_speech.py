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

Tiers = dict[str, tuple[np.ndarray, np.ndarray]]  # the intervals of phones and of words, with their `edges_of`
_NO_PITCH = np.empty((0, 1), np.float32)


@dataclass
class Speech:
    """Utterances, numbered from 0. Utterance k has the frames `bounds[k]` to `bounds[k + 1]`."""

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
        around = (rows[:, None] + offsets).clip(self.bounds[after - 1], self.bounds[after] - 1)
        return frames.take(around, axis=0).reshape(len(rows), len(offsets) * frames.shape[1])


class AlignedSpeech:
    """A folder with `utterances.arrow`, `index.json`, and the parsed chunks of the alignment."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index: dict[str, Any] = read_json(folder / "index.json")
        self.utterances = pl.read_ipc(folder / "utterances.arrow")
        self.width: int = self.index["width"]
        self._chunks: dict[str, tuple[np.ndarray, np.ndarray]] = {}

    def read(self, first: int, stop: int) -> Speech:
        features, f0 = self._everything
        return self._joined(features.read(first, stop), f0, self._tiers(first, stop), np.arange(stop - first), first)

    def stream(self, first: int, stop: int) -> Iterator[tuple[np.ndarray, Speech]]:
        """Pieces small enough for the processor's cache, each with the numbers of its utterances, from `first`.

        They come ark by ark, since a speaker's utterances may be spread over many.
        """
        (features, f0), tiers = self._readers(self.utterances[first:stop]), self._tiers(first, stop)
        order = features.ark_by_ark()
        for reader in filter(None, (features, f0)):
            reader.reorder(order)
        for block in features.blocks():
            self.width, chosen = features.width, order[block.first : block.first + len(block.bounds) - 1]
            yield chosen, self._joined(block, f0, tiers, chosen, first)

    @cached_property
    def _everything(self) -> tuple[Scp, Scp | None]:
        return self._readers(self.utterances)

    def _readers(self, table: pl.DataFrame) -> tuple[Scp, Scp | None]:
        def reader(column: str, width: int) -> Scp:
            entries = table.select(key="utt", value=column, line=f"{column}_line")
            return Scp(Path(self.index["data"]) / f"{column}.scp", entries, Path(self.index["cwd"]), width)

        return reader("feats", self.width), reader("f0", 1) if "f0" in table.columns else None

    def _joined(self, block: Block, f0: Scp | None, tiers: Tiers, chosen: np.ndarray, first: int) -> Speech:
        fitted = []
        for name, (spans, edges) in tiers.items():
            found, faulty = intervals.fit(spans, edges, chosen, block.bounds)
            if faulty >= 0:
                frames = np.diff(block.bounds)[chosen == spans[faulty]["utterance"]][0]
                raise self._misfit(name, spans[faulty], frames, first)
            fitted.append(found)
        pitch = f0.read(block.first, block.first + len(chosen)) if f0 else Block(0, block.bounds, _NO_PITCH)
        if f0 and not np.array_equal(pitch.bounds, block.bounds):
            raise UserError(f"{f0.path} does not match feats.scp. Remove it, or make both again.")
        return Speech(block.bounds, block.values, fitted[0], fitted[1], pitch.values[:, 0])

    def _tiers(self, first: int, stop: int) -> Tiers:
        phones, words = self._tier("phones", first, stop), self._tier("words", first, stop)
        if self.index["words_from"] != "word.ctm" or self.index["has_marks"]:
            words = _with_derived_words(phones, words, stop - first)
        else:  # without words, the utterance would look disfluent
            phones = phones[np.isin(phones["utterance"], words["utterance"]) | (phones["label"] == NOISE)]
        both = {"phones": phones, "words": words}
        return {name: (spans, intervals.edges_of(spans, stop - first)) for name, spans in both.items()}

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

    def _misfit(self, tier: str, span: np.void, frames: int, first: int) -> UserError:
        shift = self.index["frame_shift"]
        place = f"{self.index['ali']}: the {tier} of '{self.utterances['utt'][first + int(span['utterance'])]}'"
        if span["end"] > frames + intervals.SURPLUS_ROWS:
            return UserError(
                f"{place} run to {span['end'] * shift:.2f} s, but its {frames} frames end at {frames * shift:.2f} "
                "s. Check --frame-shift, and that the alignment was made from these features."
            )
        return UserError(f"{place} overlap at {span['start'] * shift:.2f} s. Give each utterance one alignment.")


def _with_derived_words(phones: np.ndarray, words: np.ndarray, utterance_count: int) -> np.ndarray:
    """Add words for the utterances that have none."""
    wanted = np.ones(utterance_count, bool)
    wanted[words["utterance"]] = False
    if not wanted.any():
        return words
    derived = np.empty(len(phones), intervals.INTERVAL)
    derived = derived[: intervals.derive_words(phones, wanted, derived)]
    return in_order(np.concatenate([words, derived])) if len(words) else derived
