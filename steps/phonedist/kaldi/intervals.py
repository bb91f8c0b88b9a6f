"""Phones and words as arrays of frame intervals, in order of utterance and time."""

import numpy as np

from phonedist.kaldi.phones import BEGIN, END, NOISE, SILENCE, SINGLE
from phonedist.kaldi.scp import SURPLUS_ROWS
from phonedist.kaldi.words import WORD
from phonedist.runtime.kernels import kernel

# A phone's label is its place in the inventory, and its mark its position in the word.
# A word's label tells it from other words, and its mark is its kind.
INTERVAL = np.dtype([(name, np.int32) for name in ("utterance", "start", "end", "label", "mark")])
_DERIVED = 1 << 30  # labels from here up are of words known only by their phones


@kernel
def interpret(placed: np.ndarray, meanings: np.ndarray, first_utterance: int, out: np.ndarray) -> int:
    """Copy CTM lines with their symbols' (label, mark). Empty ones and those marked -1 are left out."""
    count = 0
    for i in range(len(placed)):
        line, interval = placed[i], out[count]
        interval["utterance"] = line["utterance"] - first_utterance
        interval["start"], interval["end"] = line["start"], line["end"]
        interval["label"], interval["mark"] = meanings[line["symbol"], 0], meanings[line["symbol"], 1]
        count += interval["end"] > interval["start"] and interval["mark"] >= 0
    return count


@kernel
def fit(intervals: np.ndarray, first_utterance: int, bounds: np.ndarray) -> tuple[int, int]:
    """Clip rounding overlaps and small overshoots, in place, and drop what that leaves empty.

    Returns how many remain, and the index of one that passes its features or overlaps the next, or -1.
    """
    count = 0
    for i in range(len(intervals)):
        interval = intervals[i]
        utterance = interval["utterance"] - first_utterance
        frames = limit = bounds[utterance + 1] - bounds[utterance]
        if i + 1 < len(intervals) and intervals[i + 1]["utterance"] == interval["utterance"]:
            limit = min(limit, intervals[i + 1]["start"])
            if interval["end"] > intervals[i + 1]["start"] + 1:
                return count, i
        if frames and interval["end"] > frames + SURPLUS_ROWS:
            return count, i
        interval["utterance"], interval["end"] = utterance, min(interval["end"], limit)
        if interval["end"] > interval["start"]:
            intervals[count] = interval
            count += 1
    return count, -1


@kernel
def derive_words(phones: np.ndarray, wanted: np.ndarray, words: np.ndarray) -> int:
    """Words of the wanted utterances, from position marks and pauses. Like phones make like words."""
    count, is_open = 0, False
    for i in range(len(phones)):
        phone = phones[i]
        if not wanted[phone["utterance"]] or phone["label"] == SILENCE or phone["label"] == NOISE:
            is_open = False
            continue
        follows = is_open and words[count - 1]["utterance"] == phone["utterance"]
        follows = follows and words[count - 1]["end"] >= phone["start"] - 1
        if not follows or phone["mark"] == BEGIN or phone["mark"] == SINGLE:
            words[count] = phone
            words[count]["label"], words[count]["mark"] = 0, WORD
            count += 1
        word = words[count - 1]
        word["end"], word["label"] = (
            phone["end"],
            (word["label"] * 1_000_003 + phone["label"] + 7) % _DERIVED | _DERIVED,
        )
        is_open = phone["mark"] != END and phone["mark"] != SINGLE
    return count


def word_of_each(phones: np.ndarray, words: np.ndarray) -> np.ndarray:
    """The index of the last word that starts at or before each phone's middle; -1 before the first."""
    middles = phones["utterance"].astype(np.int64) << 32 | (phones["start"] + phones["end"]) // 2
    return np.searchsorted(words["utterance"].astype(np.int64) << 32 | words["start"], middles, "right") - 1


def rows_of(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Every row of each interval, in order."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
