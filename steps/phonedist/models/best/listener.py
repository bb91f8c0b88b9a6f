"""What proficient speech is like, learnt from the better training speakers, and how far a phone strays from it.

There are three views of a phone: its frames through a small classifier (goodness of pronunciation), its
length in context, and, with an encoder, its embedding through a linear discriminant.
"""

import numpy as np

from phonedist.features.groups import group_means, log_softmax
from phonedist.models.best.sample import Sample
from phonedist.models.model import Weights

OFFSETS = np.array([-12, -8, -5, -3, -1, 0, 1, 3, 5, 8, 12])
_DURATION_SHRINKAGE = 10
_FRAMES_AT_ONCE = 2048


def classifier_inputs(sample: Sample, rows: np.ndarray | slice, gain: np.ndarray) -> np.ndarray:
    return sample.speech.spliced(sample.centred * gain, sample.speech.spoken_rows[rows], OFFSETS)


def duration_contexts(sample: Sample, vowels: np.ndarray) -> np.ndarray:
    """For each phone, its places in one table of additive effects on log length."""
    label, word, kinds = sample.labels, sample.word, len(vowels) + 1
    first, last = np.diff(word, prepend=-1) != 0, np.diff(word, append=-1) != 0
    in_last_word = np.isin(word, word[np.diff(sample.phrase, append=-1) != 0])
    effects = [
        (label, kinds),
        (4 * label + 2 * first + last, 4 * kinds),
        (2 * np.bincount(word)[word].clip(max=8) + vowels[label], 18),
        (4 * in_last_word + 2 * last + vowels[label], 8),
        (kinds * label + sample.neighbours(1, kinds - 1), kinds * kinds),
        (kinds * label + sample.neighbours(-1, kinds - 1), kinds * kinds),
    ]
    offsets = np.cumsum([1, *(size for _, size in effects[:-1])])
    return np.stack([0 * label, *(place + offset for (place, _), offset in zip(effects, offsets, strict=True))], axis=1)


def fit_durations(contexts: np.ndarray, lengths: np.ndarray, phones: int) -> np.ndarray:
    """Ridge regression by backfitting."""
    size = 27 + 5 * (phones + 1) + 2 * (phones + 1) ** 2
    effects, rest = np.zeros(size), np.log(lengths)
    for _ in range(5):
        for k, places in enumerate(contexts.T):
            rest += effects[places]
            effects[places] = group_means(rest, places, size, _DURATION_SHRINKAGE if k else 0)[places]
            rest -= effects[places]
    return effects.astype(np.float32)


def fit_discriminant(embeddings: np.ndarray, labels: np.ndarray, phones: int) -> np.ndarray:
    """For each layer, the weights and (in the last row) the biases of a softmax over phones."""
    layers = []
    for vectors in embeddings.transpose(1, 0, 2):
        centre = vectors.mean(axis=0)
        means = centre + group_means(vectors - centre, labels, phones)
        scatter = (vectors - means[labels]).T @ (vectors - means[labels]) / len(vectors)
        ridge = (0.02 + len(scatter) / len(vectors)) * scatter.trace() / len(scatter) + 1e-6
        slopes = np.linalg.solve(scatter + ridge * np.eye(len(scatter)), (means - centre).T)
        layers.append(np.vstack([slopes, -((means + centre) * slopes.T).sum(axis=1) / 2]) / 2)
    return np.array(layers, np.float32).reshape(len(layers), embeddings.shape[2] + 1, phones)


def listen(weights: Weights, sample: Sample, vowels: np.ndarray, gain: np.ndarray) -> dict[str, np.ndarray]:
    """Named measures of each phone."""
    labels, owner, count = sample.labels, sample.phone_of_frame, len(sample.labels)
    inputs = classifier_inputs(sample, slice(None), gain)
    logs = np.concatenate(
        [_classify(weights, inputs[at : at + _FRAMES_AT_ONCE]) for at in range(0, len(inputs), _FRAMES_AT_ONCE)]
    )
    own, chances = logs[np.arange(len(logs)), labels[owner]], np.exp(logs)
    mean_logs, each = group_means(logs, owner, count), np.arange(count)
    measures = {
        "duration": np.log(sample.lengths) - weights["durations"][duration_contexts(sample, vowels)].sum(axis=1),
        "gop": mean_logs[each, labels],
        "gop_margin": mean_logs[each, labels] - mean_logs.max(axis=1),
        "gop_peak": np.maximum.reduceat(own, sample.lengths.cumsum() - sample.lengths),
        "gop_chance": group_means(np.exp(own), owner, count),
        "gop_entropy": group_means((chances * logs).sum(axis=1), owner, count),
    }
    for layer, (vectors, plane) in enumerate(
        zip(sample.embeddings.transpose(1, 0, 2), weights["discriminant"], strict=True)
    ):
        logs = log_softmax(vectors @ plane[:-1] + plane[-1])
        measures |= {
            f"encoder_{layer}": logs[each, labels],
            f"encoder_{layer}_chance": np.exp(logs[each, labels]),
        }
    return measures


def _classify(weights: Weights, x: np.ndarray) -> np.ndarray:
    for layer in range(3):
        x = (np.maximum(x, 0, out=x) if layer else x) @ weights[f"{layer}.weight"].T
        x += weights[f"{layer}.bias"]
    return log_softmax(x)
