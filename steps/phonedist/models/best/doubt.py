"""How far a grade can be trusted: its interval, and the reasons to refer a speaker to a human."""

import numpy as np

from phonedist.features.groups import group_means
from phonedist.models.best.evidence import Evidence
from phonedist.models.best.ridge import Blocks
from phonedist.models.model import Weights

COVERAGE = 0.9
MISMATCH = "the sound does not match the words"
PARTLY_OFF = "some utterances do not match their words"
NOISY = "the recording is noisy"
UNFAMILIAR = "unlike the training speakers"

_WATCHED = ("fluency", "duration", "gop", "encoder", "embedding", "speaker_means")
_NOVELTY_MARGIN, _ALIEN_MARGIN = 1.25, 1.6
_CHANCE_DEVIATIONS = 1.0
_ENCODER_MISMATCH = -1.5  # nine in ten unrelated sentences lie below; it holds where no training speaker is as weak
_UNFORESEEN = -3.5  # the mean log chance of a token; nearly all unrelated sentences lie below


def fit_intervals(scores: np.ndarray, truth: np.ndarray, sizes: np.ndarray, scatter: float) -> Weights:
    """From out-of-fold scores. The error's variance changes with the score, plus `scatter` over the phones said.

    The interval's width is the conformal quantile of the errors in those units.
    """
    errors, ends = np.abs(scores - truth), np.quantile(scores, [0.1, 0.9])
    trend = np.cov(scores, errors, bias=True)[0, 1] / max(scores.var(), 1e-12) * len(scores) / (len(scores) + 50)
    relative = (1 + trend * (ends - scores.mean()) / max(errors.mean(), 1e-12)).clip(0.5, 2)
    floor = max(np.mean(errors**2 - scatter / sizes), np.mean(errors**2) / 4, 1e-12)
    fitted = {"ends": ends, "relative": relative, "variances": np.array([floor, scatter])}
    ratios = np.sort(errors / _deviation(fitted, scores, sizes))
    return fitted | {"width": ratios[min(len(ratios), int(np.ceil(COVERAGE * (len(ratios) + 1)))) - 1]}


def _deviation(w: Weights, scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.interp(scores, w["ends"], w["relative"]) * np.sqrt(w["variances"][0] + w["variances"][1] / sizes)


def warning_signs(evidence: Evidence) -> list[float]:
    """The speaker's mean match, its variance within them, and how far their speech rises above its background."""
    match, energy = evidence.match, evidence.sample.centred[:, 0]
    by_phrase = group_means(match, evidence.sample.phrase, evidence.sample.count)
    scatter = np.mean((by_phrase - match.mean()) ** 2 * np.bincount(evidence.sample.phrase))
    return [match.mean(), max(scatter, match.var()), np.ptp(np.quantile(energy, [0.05, 0.95]))]


def fit_referral(
    speakers: Blocks, phrases: Blocks, signs: np.ndarray, sizes: np.ndarray, scores: np.ndarray
) -> Weights:
    """The limits lie a margin beyond nearly all the training speakers."""
    match, scatter, contrast = signs.T
    weights = {
        "match": np.array([np.quantile(match, 0.01), np.sqrt(scatter.mean())]),
        "least_contrast": np.array(0.7 * np.quantile(contrast, 0.02)),
        "cap": np.array(np.quantile(scores, 0.1)),
        "usual_size": np.array(np.median(sizes)),
    }
    for name in filter(speakers.__contains__, _WATCHED):
        weights |= {
            f"{name}.mean": speakers[name].mean(axis=0),
            f"{name}.variance": speakers[name].var(axis=0),
        }
    if "embedding" in phrases:
        weights["most_alien"] = np.array(_ALIEN_MARGIN * np.quantile(_strays(weights, phrases, "embedding"), 0.99))
    novelty = _novelty(weights, speakers, sizes)
    return weights | {"most_novelty": np.array(_NOVELTY_MARGIN * (1 + 10 / len(sizes)) * np.quantile(novelty, 0.98))}


def _strays(w: Weights, blocks: Blocks, name: str) -> np.ndarray:
    """Each row's mean squared standard score among the training speakers."""
    variance = w[f"{name}.variance"]
    return ((blocks[name] - w[f"{name}.mean"]) ** 2 / (variance + 0.01 * variance.mean() + 1e-12)).mean(axis=1)


def _novelty(w: Weights, speakers: Blocks, sizes: np.ndarray) -> np.ndarray:
    """Features from little speech are expected to stray further."""
    strays = [_strays(w, speakers, name) for name in _WATCHED if f"{name}.mean" in w]
    return np.mean(strays, axis=0) * np.sqrt(np.minimum(1, sizes / w["usual_size"]))


class Doubt:
    def __init__(self, weights: Weights) -> None:
        self._w = weights

    def interval(self, score: float, size: int) -> np.ndarray:
        return score + np.array([-1, 1]) * self._w["width"] * _deviation(self._w, np.array(score), np.array(size))

    def capped(self, scores: np.ndarray) -> np.ndarray:
        """No higher than the weakest tenth of the training speakers."""
        return np.minimum(scores, self._w["cap"])

    def mismatches(self, evidence: Evidence, groups: np.ndarray) -> np.ndarray:
        """Which groups of phones match their text worse than the weakest speakers do, or are not speech at all."""
        lowest, deviation = self._w["match"]
        lowest = min(lowest, _ENCODER_MISMATCH) if "encoder_0" in evidence.measures else lowest
        sizes = np.bincount(groups)
        leeway = _CHANCE_DEVIATIONS * deviation / np.sqrt(sizes)
        if "foresight" in evidence.phrases:  # where the decoder heard other words, the doubt counts against the text
            foresight = group_means(evidence.phrases["foresight"][evidence.sample.phrase, 0], groups, len(sizes))
            leeway = np.where(foresight < _UNFORESEEN, -leeway, leeway)
        is_off = group_means(evidence.match, groups, len(sizes)) < lowest - leeway
        if "most_alien" in self._w:  # music is far from every phone alike, so it matches no worse than speech
            is_alien = _strays(self._w, evidence.phrases, "embedding") > self._w["most_alien"]
            is_off |= group_means(is_alien[evidence.sample.phrase], groups, len(sizes)) > 0.5
        return is_off

    def reasons(self, evidence: Evidence, speaker: Blocks, utterance_is_off: np.ndarray) -> list[str]:
        size = len(evidence.sample.labels)
        is_off = self.mismatches(evidence, np.zeros(size, int))[0]
        found = {
            MISMATCH: is_off,
            PARTLY_OFF: not is_off and utterance_is_off.mean() >= 0.25,
            NOISY: warning_signs(evidence)[2] < self._w["least_contrast"],
            UNFAMILIAR: _novelty(self._w, speaker, np.array([size]))[0] > self._w["most_novelty"],
        }
        return [reason for reason, holds in found.items() if holds]
