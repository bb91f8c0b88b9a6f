"""The features that a grade rests on: for each phrase, and for a speaker's phrases together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phonedist.features import fluency, gaussians
from phonedist.features.groups import group_means
from phonedist.models.best.listener import listen
from phonedist.models.best.ridge import Blocks
from phonedist.models.best.sample import Sample
from phonedist.models.model import Model, Weights

_PRIOR_FRAMES = 50  # how strongly a speaker's Gaussians are drawn to the population's
_PHRASE_PRIOR_FRAMES = 10
_DEPENDS_ON_THE_CUT = ("speech_share", "distinct_words_per_root_word", "words_per_utterance")


@dataclass
class Evidence:
    sample: Sample
    measures: dict[str, np.ndarray]  # for each phone, in standard deviations from proficient speakers
    phrases: Blocks

    @cached_property
    def match(self) -> np.ndarray:
        """How much each phone sounds like the one that the text calls for, by the sharpest measures at hand."""
        sharpest = [z for name, z in self.measures.items() if name in ("encoder_0", "encoder_1")]
        return np.mean(sharpest or [self.measures["gop"]], axis=0)


class Examiner:
    """Turns a speaker's speech into evidence, with the listeners and norms of a model."""

    def __init__(self, model: Model) -> None:
        self.recipe = model.recipe
        self.vowels, self.gain = fluency.vowel_mask(model.recipe["phones"]), model.weights["gain"]
        self.listeners = [model.get(f"listener{fold}") for fold in range(model.notes["listeners"])]
        self.norms = model.get("norms")

    def raw_measures(self, sample: Sample, fold: int | None = None) -> dict[str, np.ndarray]:
        """By the listener that has not heard this fold or, for a new speaker, by all of them."""
        heard = [
            listen(w, sample, self.vowels, self.gain)
            for w in (self.listeners if fold is None else [self.listeners[fold]])
        ]
        return {name: np.mean([each[name] for each in heard], axis=0) for name in heard[0]}

    def fit_norms(self, samples: list[Sample], raw: list[dict[str, np.ndarray]], good: list[np.ndarray]) -> Weights:
        """The mean and spread of each measure for each phone in good speech, and the population's Gaussians."""
        count, chosen = len(self.vowels), np.concatenate(good)
        labels = np.concatenate([sample.labels for sample in samples])[chosen]
        norms: Weights = {}
        for name in raw[0]:
            values = np.concatenate([measures[name] for measures in raw])[chosen]
            means = values.mean(axis=0) + group_means(values - values.mean(axis=0), labels, count, 5)
            squares = (values - means[labels]) ** 2
            spreads = np.sqrt(squares.mean(axis=0) + group_means(squares - squares.mean(axis=0), labels, count, 20))
            norms |= {f"{name}.mean": means, f"{name}.spread": spreads + 0.05}
        norms["gaussians"] = gaussians.population(
            np.sum([_speaker_stats(s, count).sum(axis=0) for s in samples], axis=0)
        )
        centred = [gaussians.row_stats(self._phrase_frames(s), s.labels[s.phone_of_frame], count) for s in samples]
        self.norms = norms | {"frames": gaussians.moments(np.sum(centred, axis=0))[0].astype(np.float32)}
        return self.norms

    def examine(self, sample: Sample, raw: dict[str, np.ndarray]) -> Evidence:
        labels, phrase, count, phones = sample.labels, sample.phrase, sample.count, len(self.vowels)
        z = {
            name: (v - self.norms[f"{name}.mean"][labels]) / self.norms[f"{name}.spread"][labels]
            for name, v in raw.items()
        }
        blocks = {"fluency": self._fluency(sample), **sample.phrase_features}
        for family in dict.fromkeys(name.partition("_")[0] for name in z):
            members = sorted(name for name in z if name.partition("_")[0] == family)
            blocks[family] = np.hstack([self._summary(z[name], sample) for name in members])
        cells = phrase * phones + labels
        drift = self._phrase_frames(sample) - self.norms["frames"][labels[sample.phone_of_frame]]
        blocks["phone_means"] = group_means(
            drift, cells[sample.phone_of_frame], count * phones, _PHRASE_PRIOR_FRAMES
        ).reshape(count, -1)
        by_phone = np.stack([z["duration"], z["gop"]], axis=1).clip(-4, 4)
        blocks["phone_measures"] = group_means(by_phone, cells, count * phones, 2).reshape(count, -1)
        if (embeddings := sample.embeddings).size:
            weights = sample.lengths / group_means(sample.lengths, phrase, count)[phrase]
            blocks["embedding"] = group_means(
                embeddings * weights[:, None, None].astype(np.float32), phrase, count
            ).reshape(count, -1)
        return Evidence(sample, z, blocks)

    def speaker_blocks(self, evidence: Evidence, groups: np.ndarray) -> Blocks:
        """A row for each row of `groups`, which is a mask over the phrases."""
        shares = (groups / groups.sum(axis=1, keepdims=True)).astype(np.float32)
        blocks = {name: shares @ block for name, block in evidence.phrases.items()}
        stats = np.tensordot(groups.astype(float), _speaker_stats(evidence.sample, len(self.vowels)), 1)
        means, blocks["distances"] = gaussians.shrunk_log_distances(stats, self.norms["gaussians"], _PRIOR_FRAMES)
        return blocks | {"speaker_means": means.reshape(len(groups), -1).astype(np.float32)}

    def _phrase_frames(self, sample: Sample) -> np.ndarray:
        return sample.centred[sample.speech.spoken_rows] * self.gain

    def _fluency(self, sample: Sample) -> np.ndarray:
        speech, shift = sample.speech, self.recipe["frame_shift"]
        tallies = fluency.tally(speech, self.vowels, shift)
        named = fluency.fluency_features(tallies, np.zeros(sample.count), shift, len(speech.f0) > 0)
        columns = [named[name] for name in self.recipe["fluency"] if name not in _DEPENDS_ON_THE_CUT]
        return np.log(0.1 + np.stack([*columns, tallies[:, fluency.PHONES]], axis=1)).astype(np.float32)

    def _summary(self, values: np.ndarray, sample: Sample) -> np.ndarray:
        """Mean, spread, the shares far below and above, the means of vowels and consonants, the extreme words."""
        phrase, count = sample.phrase, sample.count
        mean, square, *tails = group_means(
            np.stack([values, values**2, values < -1, values > 1], axis=1), phrase, count
        ).T
        kinds = group_means(values, 2 * phrase + self.vowels[sample.labels], 2 * count).reshape(count, 2).T
        words, firsts = (
            group_means(values, sample.word, sample.word[-1] + 1)[sample.word],
            np.flatnonzero(np.diff(phrase, prepend=-1)),
        )
        extremes = np.minimum.reduceat(words, firsts), np.maximum.reduceat(words, firsts)
        return np.stack([mean, np.sqrt(np.maximum(square - mean**2, 0)), *tails, *kinds, *extremes], axis=1)


def _speaker_stats(sample: Sample, phones: int) -> np.ndarray:
    cells = (sample.phrase * phones + sample.labels)[sample.phone_of_frame]
    return gaussians.row_stats(sample.dynamic_frames, cells, sample.count * phones).reshape(sample.count, phones, -1)
