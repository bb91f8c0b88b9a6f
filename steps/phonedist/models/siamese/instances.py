"""Phone instances, read from disk a speaker at a time."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.features.groups import standardised
from phonedist.kaldi.intervals import rows_of, word_of_each
from phonedist.runtime.settings import Settings

_CACHE_BYTES = 1 << 30
_CONTEXT_STEP = 3


@dataclass
class Instances:
    """Instance k has `lengths[k]` rows of `frames` from `starts[k]`. Those of one word are neighbours."""

    frames: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    phones: np.ndarray
    words: np.ndarray
    utterances: np.ndarray
    speakers: np.ndarray  # numbered from 0 within a batch

    def __len__(self) -> int:
        return len(self.starts)

    def pick(self, rows: np.ndarray) -> Instances:
        """These instances, with a copy of their frames alone."""
        lengths = self.lengths[rows]
        starts, frames = lengths.cumsum() - lengths, self.frames[rows_of(self.starts[rows], lengths)]
        rest = self.phones, self.words, self.utterances, self.speakers
        return Instances(frames, starts, lengths, *(column[rows] for column in rest))

    def perturbed(self, size: float, random: np.random.Generator) -> Instances:
        """Each instance shifted by a random offset, so that the network cannot learn it by heart."""
        offsets = size * random.standard_normal((len(self), self.frames.shape[1]), np.float32)
        return replace(self, frames=self.frames + offsets.repeat(self.lengths, axis=0))

    @classmethod
    def join(cls, parts: list[Instances]) -> Instances:
        """A batch with one speaker for each part."""
        frames, lengths, phones, words, utterances = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("frames", "lengths", "phones", "words", "utterances")
        )
        speakers = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
        return cls(frames, lengths.cumsum() - lengths, lengths, phones, words, utterances, speakers)


class InstanceReader:
    """Frames are normalised by their own speaker. A small set stays in memory; a large one is read as needed."""

    def __init__(self, data: Extraction, settings: Settings) -> None:
        self.data, self.offsets = data, context_offsets(settings)
        longest = data.table["seconds"].to_numpy().max() / data.recipe["frame_shift"]
        size = longest * (4 * data.recipe["width"] * len(self.offsets) + 8)
        fits = size * len(data.speakers) < _CACHE_BYTES
        self.read = lru_cache(maxsize=None if fits else 0)(self._read)
        if not fits:  # torch keeps a plan for each batch shape, which over a long run takes gigabytes
            os.environ.update(ONEDNN_PRIMITIVE_CACHE_CAPACITY="0", LRU_CACHE_CAPACITY="1")

    def _read(self, speaker: int) -> Instances:
        speech = self.data.speech(speaker)
        spoken = speech.spoken
        lengths = (spoken["end"] - spoken["start"]).astype(np.int64)
        normal = standardised(speech.frames, speech.frames[speech.spoken_rows])
        frames = speech.spliced(normal, speech.spoken_rows, self.offsets)
        columns = (
            spoken["label"],
            word_of_each(spoken, speech.words),
            spoken["utterance"],
            np.zeros(len(spoken)),
        )
        return Instances(frames, lengths.cumsum() - lengths, lengths, *(c.astype(np.int64) for c in columns))


def context_offsets(settings: Settings) -> np.ndarray:
    """The frames that are stacked into one input, relative to it."""
    return _CONTEXT_STEP * (np.arange(settings["stacked_frames"]) - settings["stacked_frames"] // 2)
