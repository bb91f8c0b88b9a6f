"""The baseline features, from tallies that add over any group of utterances.

A silence is a gap between two phones of one utterance. Energy is column 0 of the features. Energy and
pitch are measured against their own utterance, so that neither gain nor voice height counts.
"""

import numpy as np

from phonedist.kaldi.aligned_speech import Speech
from phonedist.kaldi.phones import NOISE, SILENCE, is_vowel
from phonedist.kaldi.words import FILLER, PARTIAL
from phonedist.runtime.kernels import loop

LONG_SILENCE_SECONDS = 0.5
_DIGITAL_SILENCE = -15.942  # Kaldi's floor of log energy

# These take three columns each: count, sum and sum of squares. Durations are in frames.
PHONES, VOWELS, WORDS, SILENCES, LONG_SILENCES, ENERGY, PITCH, ENERGY_STEP, PITCH_STEP = range(0, 27, 3)
UTTERANCES, FRAMES, SPAN, FILLERS, PARTIALS, REPEATS = range(27, 33)
LISTED_FRAMES, DEAD_FRAMES, LAST_FRAME, ENDS_SILENT, COLUMNS = range(33, 38)  # for checks, not features


def tally(speech: Speech, vowels: np.ndarray, frame_shift: float) -> np.ndarray:
    """A row for each utterance. `vowels` comes from `vowel_mask`."""
    tallies = np.zeros((speech.utterance_count, COLUMNS))
    long_silence = round(LONG_SILENCE_SECONDS / frame_shift)
    _tally(speech.frames, speech.f0, speech.bounds, speech.phones, speech.words, vowels, long_silence, tallies)
    return tallies


def vowel_mask(phones: list[str]) -> np.ndarray:
    return np.array([is_vowel(name) for name in phones])


@loop
def _count(tallies: np.ndarray, utterance: int, column: int, value: float) -> None:
    tallies[utterance, column] += 1
    tallies[utterance, column + 1] += value
    tallies[utterance, column + 2] += value * value


@loop
def _tally(
    frames: np.ndarray,
    f0: np.ndarray,
    bounds: np.ndarray,
    phones: np.ndarray,
    words: np.ndarray,
    vowels: np.ndarray,
    long_silence: int,
    tallies: np.ndarray,
) -> None:
    current, last_end = -1, 0
    for phone in phones:
        u, length = phone["utterance"], float(phone["end"] - phone["start"])
        tallies[u, LAST_FRAME], tallies[u, ENDS_SILENT] = phone["end"], phone["label"] == SILENCE
        if phone["label"] == SILENCE:
            continue
        gap = float(phone["start"] - last_end) if u == current else 0.0
        current, last_end = u, phone["end"]
        tallies[u, SPAN] += gap + length
        if gap > 1:
            _count(tallies, u, SILENCES, gap)
        if gap >= long_silence:
            _count(tallies, u, LONG_SILENCES, gap)
        if phone["label"] == NOISE:
            continue
        _count(tallies, u, PHONES, length)
        tallies[u, LISTED_FRAMES] += length * (phone["label"] >= 0)
        if phone["label"] >= 0 and vowels[phone["label"]]:
            _count(tallies, u, VOWELS, length)
        first, stop = bounds[u] + phone["start"], bounds[u] + phone["end"]
        total = squares = steps = dead = 0.0
        previous = np.float64(frames[first, 0])
        for frame in range(first, stop):
            energy = np.float64(frames[frame, 0])
            total, squares, steps = total + energy, squares + energy * energy, steps + abs(energy - previous)
            dead, previous = dead + (abs(energy - _DIGITAL_SILENCE) < 0.002), energy
        tallies[u, ENERGY] += length
        tallies[u, ENERGY + 1] += total
        tallies[u, ENERGY + 2] += squares
        tallies[u, ENERGY_STEP] += length - 1
        tallies[u, ENERGY_STEP + 1] += steps
        tallies[u, DEAD_FRAMES] += dead
        for frame in range(first, stop if len(f0) else first):
            if f0[frame] > 0:
                _count(tallies, u, PITCH, 12 * np.log2(f0[frame]))
                if frame > first and f0[frame - 1] > 0:
                    _count(tallies, u, PITCH_STEP, min(abs(12 * np.log2(f0[frame] / f0[frame - 1])), 3.0))
    for i, word in enumerate(words):
        u = word["utterance"]
        _count(tallies, u, WORDS, float(word["end"] - word["start"]))
        tallies[u, FILLERS] += word["mark"] == FILLER
        tallies[u, PARTIALS] += word["mark"] == PARTIAL
        if i and words[i - 1]["utterance"] == u and word["mark"] != FILLER:
            tallies[u, REPEATS] += words[i - 1]["label"] == word["label"]
    for u in range(len(tallies)):
        tallies[u, UTTERANCES], tallies[u, FRAMES] = 1, bounds[u + 1] - bounds[u]
        for column in (ENERGY, PITCH):  # centre on the utterance
            tallies[u, column + 2] -= tallies[u, column + 1] ** 2 / max(tallies[u, column], 1)
            tallies[u, column + 1] = 0


def distinct_words(owners: np.ndarray, labels: np.ndarray, owner_count: int) -> np.ndarray:
    pairs = np.sort(owners.astype(np.int64) << 32 | labels)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] >> 32, minlength=owner_count)


def fluency_features(
    tallies: np.ndarray, distinct: np.ndarray, frame_shift: float, with_pitch: bool
) -> dict[str, np.ndarray]:
    """Named features for each row of summed tallies. Times are in seconds, and pitch in semitones."""
    t = tallies.T

    def per(amount: np.ndarray, count: np.ndarray) -> np.ndarray:
        return amount / np.maximum(count, 1)

    def mean(column: int) -> np.ndarray:
        return per(t[column + 1], t[column])

    def spread(column: int) -> np.ndarray:
        return np.sqrt(np.maximum(per(t[column + 2], t[column]) - mean(column) ** 2, 0))

    disfluencies = t[FILLERS] + t[PARTIALS] + t[REPEATS]
    features = {
        "speaking_rate": per(t[WORDS], t[SPAN]) / frame_shift,
        "phone_rate": per(t[PHONES], t[SPAN]) / frame_shift,
        "articulation_rate": per(t[PHONES], t[PHONES + 1]) / frame_shift,
        "vowel_frequency": per(t[VOWELS], t[SPAN]) / frame_shift,
        "speech_share": per(t[PHONES + 1], t[FRAMES]),
        "silence_share": per(t[SILENCES + 1], t[SPAN]),
        "silences_per_word": per(t[SILENCES], t[WORDS]),
        "long_silences_per_word": per(t[LONG_SILENCES], t[WORDS]),
        "silences_per_utterance": per(t[SILENCES], t[UTTERANCES]),
        "long_silences_per_utterance": per(t[LONG_SILENCES], t[UTTERANCES]),
        "words_per_utterance": per(t[WORDS], t[UTTERANCES]),
        "distinct_words_per_root_word": per(distinct, np.sqrt(t[WORDS])),
        "disfluencies_per_utterance": per(disfluencies, t[UTTERANCES]),
        "disfluency_share": per(disfluencies, t[WORDS]),
        "filler_share": per(t[FILLERS], t[WORDS]),
        "energy_spread": spread(ENERGY),
        "energy_step": mean(ENERGY_STEP),
    }
    timed = {
        "silence": SILENCES,
        "long_silence": LONG_SILENCES,
        "word": WORDS,
        "phone": PHONES,
        "vowel": VOWELS,
    }
    for name, column in timed.items():
        features[f"{name}_duration_mean"] = mean(column) * frame_shift
        features[f"{name}_duration_spread"] = spread(column) * frame_shift
    if with_pitch:
        features["pitch_spread"], features["pitch_step"] = spread(PITCH), mean(PITCH_STEP)
        features["voiced_share"] = per(t[PITCH], t[ENERGY])
    return features
