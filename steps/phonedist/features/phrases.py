"""Utterances cut into phrases of sentence length, so that long answers and short prompts look alike."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from phonedist.kaldi.aligned_speech import Speech
from phonedist.kaldi.intervals import rows_of, word_of_each
from phonedist.kaldi.phones import SILENCE

_WHOLE, _SHORTEST, _USUAL, _LONGEST = 40, 12, 22, 30  # in phones
_MARGIN_FRAMES = 50


@dataclass
class Phrases:
    """Each "utterance" of `speech` is a phrase with spoken phones. They are the source's, in the same order."""

    speech: Speech
    utterances: np.ndarray  # the source utterance of each
    starts: np.ndarray  # its first frame there

    def __len__(self) -> int:
        return len(self.utterances)


def cut_phrases(speech: Speech) -> Phrases:
    spoken = speech.spoken
    first_rows, last_rows = speech.rows(spoken)
    opens_word = np.diff(word_of_each(spoken, speech.words), prepend=-2) != 0
    merit = np.where(opens_word, first_rows - np.roll(last_rows, 1), -1000)
    edges = np.flatnonzero(np.diff(spoken["utterance"], prepend=-1, append=-1)).tolist()
    places = np.arange(_SHORTEST, _LONGEST)
    firsts = []
    for at, stop in pairwise(edges):
        firsts.append(at)
        while stop - at > _WHOLE:  # cut in the longest pause or, with none, near the usual length
            at += int(places[(merit[at + places] - np.abs(places - _USUAL) / 2).argmax()])
            firsts.append(at)
    utterances = spoken["utterance"][firsts]
    onsets, ends = first_rows[firsts], last_rows[np.array([*firsts[1:], len(spoken)]) - 1]
    lows = np.maximum.reduce([onsets - _MARGIN_FRAMES, speech.bounds[utterances], np.append(0, ends[:-1])])
    highs = np.minimum.reduce([ends + _MARGIN_FRAMES, speech.bounds[utterances + 1], np.append(onsets[1:], 1 << 62)])

    def moved(spans: np.ndarray) -> np.ndarray:
        starts, stops = speech.rows(spans)
        phrase = np.searchsorted(onsets, (starts + stops) // 2, "right") - 1
        inside = (phrase >= 0) & ((starts + stops) // 2 < ends[phrase])
        spans, phrase = spans[inside], phrase[inside]
        spans["utterance"] = phrase
        spans["start"] = np.maximum(starts[inside], onsets[phrase]) - lows[phrase]
        spans["end"] = np.minimum(stops[inside], ends[phrase]) - lows[phrase]
        return spans

    rows, bounds = rows_of(lows, highs - lows), np.append(0, (highs - lows).cumsum())
    phones, words = moved(speech.phones[speech.phones["label"] != SILENCE]), moved(speech.words)
    cut = Speech(bounds, speech.frames[rows], phones, words, speech.f0[rows] if len(speech.f0) else speech.f0)
    return Phrases(cut, utterances, lows - speech.bounds[utterances])
