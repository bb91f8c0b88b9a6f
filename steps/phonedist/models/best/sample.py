"""One speaker's speech, prepared in the ways that `best` looks at it."""

from functools import cached_property
from typing import Any

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.features.groups import group_means, standardised
from phonedist.features.phrases import cut_phrases
from phonedist.kaldi.intervals import word_of_each


class Sample:
    """Arrays run over the spoken phones, unless their names say frames or phrases."""

    def __init__(self, data: Extraction, speaker: int, with_embeddings: bool) -> None:
        self.phrases = cut_phrases(data.speech(speaker))
        self.speech, self.count = self.phrases.speech, len(self.phrases)
        self.utterance_names = data.utterances(speaker)
        spoken = self.speech.spoken
        self.labels, self.phrase = spoken["label"].astype(np.int64), spoken["utterance"].astype(np.int64)
        self.lengths = (spoken["end"] - spoken["start"]).astype(np.int64)
        self.phone_of_frame = np.repeat(np.arange(len(spoken)), self.lengths)
        opens = np.diff([self.phrase, word_of_each(spoken, self.speech.words)], prepend=-2).any(axis=0)
        self.word = opens.cumsum() - 1
        self._data, self._name = data, data.speakers[speaker] if with_embeddings else None

    @property
    def embeddings(self) -> np.ndarray:
        """Phones by layers by width; with no encoder, there are no layers."""
        return self._data.embeddings.of(self._name) if self._name else np.empty((len(self.labels), 0, 0), np.float32)

    @property
    def phrase_features(self) -> dict[str, np.ndarray]:
        """The pretrained model's, with a row for each phrase."""
        return self._data.embeddings.of_phrases(self._name) if self._name else {}

    @cached_property
    def centred(self) -> np.ndarray:
        """All frames, less the mean spoken frame of their own phrase: no phrase depends on another."""
        spoken = self.speech.frames[self.speech.spoken_rows]
        means = group_means(spoken, self.phrase[self.phone_of_frame], self.count)
        return self.speech.frames - means.repeat(np.diff(self.speech.bounds), axis=0)

    @cached_property
    def dynamic_frames(self) -> np.ndarray:
        """The spoken frames with their slopes, standardised over the whole speaker."""
        around = self.speech.spliced(self.speech.frames, self.speech.spoken_rows, np.arange(-2, 3))
        around = around.reshape(len(around), 5, -1)
        frames = np.hstack([around[:, 2], 2 * (around[:, 4] - around[:, 0]) + around[:, 3] - around[:, 1]])
        return standardised(frames, frames)

    def place_of(self, phone: int) -> dict[str, Any]:
        """The utterance, the word and the times in seconds of one phone."""
        span, phrase = self.speech.spoken[phone : phone + 1], self.phrase[phone]
        start, end = (
            (self.phrases.starts[phrase] + span[edge][0]) * self._data.recipe["frame_shift"]
            for edge in ("start", "end")
        )
        vocabulary, word = self._data.aligned.index["words"], word_of_each(span, self.speech.words)[0]
        label = self.speech.words["label"][word] if word >= 0 else len(vocabulary)
        return {
            "recording": self.utterance_names[self.phrases.utterances[phrase]],
            "word": vocabulary[label] if label < len(vocabulary) else None,
            "start": round(float(start), 2),
            "end": round(float(end), 2),
        }

    def neighbours(self, shift: int, absent: int) -> np.ndarray:
        """The label of the phone before (1) or after (-1), and `absent` at the edge of a phrase."""
        is_inside = np.roll(self.phrase, shift) == self.phrase
        is_inside[0 if shift > 0 else -1] = False
        return np.where(is_inside, np.roll(self.labels, shift), absent)
