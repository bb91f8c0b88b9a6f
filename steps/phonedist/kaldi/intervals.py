"""Phones and words as arrays of frame intervals, in order of utterance and time."""

import numpy as np

from phonedist.kaldi.phones import BEGIN, END, NOISE, SILENCE, SINGLE
from phonedist.kaldi.scp import SURPLUS_ROWS
from phonedist.kaldi.words import WORD
from phonedist.runtime.kernels import kernel, loop

# A phone's label is its place in the inventory, and its mark its position in the word.
# A word's label tells it from other words, and its mark is its kind.
INTERVAL = np.dtype([(name, np.int32) for name in ("utterance", "start", "end", "label", "mark")])
_DERIVED = 1 << 30  # labels from here up are of words known only by their phones


@loop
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
def fit(intervals: np.ndarray, edges: np.ndarray, chosen: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, int]:
    """The intervals of the chosen utterances, which are numbered anew. Utterance u has those from `edges[u]` on.

    Rounding overlaps and small overshoots are clipped, and what that leaves empty is dropped.
    Also returns the index of an interval that passes its features or overlaps the next, or -1.
    """
    count = 0
    for u in chosen:
        count += edges[u + 1] - edges[u]
    fitted, count = np.empty(count, INTERVAL), 0
    for k, u in enumerate(chosen):
        frames = bounds[k + 1] - bounds[k]
        for i in range(edges[u], edges[u + 1]):
            end = intervals[i]["end"]
            following = intervals[i + 1]["start"] if i + 1 < edges[u + 1] else end
            if end > following + 1 or (frames and end > frames + SURPLUS_ROWS):
                return fitted[:count], i
            fitted[count] = intervals[i]
            fitted[count]["utterance"], fitted[count]["end"] = k, min(end, following, frames)
            count += fitted[count]["end"] > fitted[count]["start"]
    return fitted[:count], -1


@kernel
def edges_of(intervals: np.ndarray, utterance_count: int) -> np.ndarray:
    """Where each utterance's intervals start, and where the last one's stop."""
    edges = np.zeros(utterance_count + 1, np.int64)
    for i in range(len(intervals)):
        edges[intervals[i]["utterance"] + 1] = i + 1
    for u in range(1, len(edges)):
        edges[u] = max(edges[u], edges[u - 1])
    return edges


@loop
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
