"""The classifier of `best`: how each sound, in each common context, differs from the population's."""

from collections import Counter

import numpy as np

from phonedist.evaluation.metrics import accuracies
from phonedist.features import gaussians
from phonedist.features.extraction import Extraction
from phonedist.features.groups import group_means, log_softmax
from phonedist.kaldi.intervals import rows_of
from phonedist.models.best.ridge import Blocks, Kernel, Ridge, fit_ridge, stacked
from phonedist.models.best.sample import Sample
from phonedist.models.model import Model, Prediction, Target, Weights, Workshop
from phonedist.runtime.progress import track

KERNEL = Kernel({}, {"distances": 0.12, "phones": 0.25, "contexts": 0.5, "durations": 0.12, "embeddings": 1.2}, (0.15,))
_MOST_CONTEXTS = 250
_SURVEYED_SPEAKERS = 500
_PARTS = 3  # of a phone: beginning, middle and end
_EMBEDDING_AXES = 64
_FOLDS = 10


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    order = np.random.default_rng(workshop.seed).permutation(len(target.values))
    target = target.subset(np.sort(order[: model.settings["best"]["most_speakers"]]))
    learn(model, gather(model, data, target, workshop), target, workshop.seed)


def gather(model: Model, data: Extraction, target: Target, workshop: Workshop) -> Blocks:
    def read(speaker: int) -> Sample:
        return Sample(data, int(speaker), bool(model.notes["encoder"]))

    surveyed = np.random.default_rng(workshop.seed).permutation(target.speakers)[:_SURVEYED_SPEAKERS]
    norms = _fit_norms([read(speaker) for speaker in track(surveyed.tolist(), "surveying speakers")], len(data.phones))
    model.put("norms", norms)
    return stacked(
        [_describe(read(speaker), norms) for speaker in track(target.speakers.tolist(), "describing speakers")]
    )


def learn(model: Model, blocks: Blocks, target: Target, seed: int) -> None:
    """Ridge regression onto the classes, all weighing alike; out-of-fold outputs then set the softmax's gain."""
    y, classes = target.values, len(target.classes)
    importance = len(y) / classes / np.bincount(y)[y]
    weights, outputs = fit_ridge(blocks, KERNEL, np.eye(classes)[y], target.folds(_FOLDS, seed), importance)
    model.put("ridge", weights)
    centre, spread = outputs.mean(axis=0), outputs.std(axis=0) + 1e-9
    standard = (outputs - centre) / spread
    hedged = np.eye(classes)[y] * (1 - 1 / len(y)) + 1 / len(y) / classes  # so that a perfect record is not certainty

    def loss(gain: float) -> float:
        return float(-importance @ (hedged * log_softmax(gain * standard)).sum(axis=1))

    model.weights["calibration"] = np.stack([centre, min(np.geomspace(0.05, 20, 60), key=loss) / spread])
    model.notes["cross_validation"] = accuracies(y, standard.argmax(axis=1))


def predict(model: Model, data: Extraction) -> Prediction:
    norms, ridge, (centre, gain) = model.get("norms"), Ridge(model.get("ridge")), model.weights["calibration"]
    samples = (Sample(data, k, bool(model.notes["encoder"])) for k in track(range(len(data.speakers)), "classifying"))
    outputs = np.concatenate([ridge(_describe(sample, norms)) for sample in samples])
    return Prediction(np.exp(log_softmax((outputs - centre) * gain)))


def _triphones(sample: Sample, phones: int) -> np.ndarray:
    return (sample.neighbours(1, phones) * (phones + 1) + sample.labels) * (phones + 1) + sample.neighbours(-1, phones)


def _units(sample: Sample, contexts: np.ndarray, phones: int) -> np.ndarray:
    """Each phone's place among the common contexts, which follow the plain phones."""
    triphones = _triphones(sample, phones)
    return np.where(np.isin(triphones, contexts), phones + np.searchsorted(contexts, triphones), sample.labels)


def _parts(sample: Sample, units: np.ndarray) -> np.ndarray:
    """For each frame, its unit and its part of the phone."""
    owner = sample.phone_of_frame
    places = rows_of(0 * sample.lengths, sample.lengths)
    return _PARTS * units[owner] + _PARTS * (2 * places + 1) // (2 * sample.lengths[owner])


def _views(sample: Sample, norms: Weights) -> dict[str, tuple[np.ndarray, np.ndarray, int, float]]:
    """For each block: the rows, their groups, the number of groups, and the rows that the prior is worth."""
    phones = len(norms["gaussians"])
    units, count = _units(sample, norms["contexts"], phones), phones + len(norms["contexts"])
    lengths = np.log(sample.lengths)[:, None]
    views = {
        "phones": (sample.dynamic_frames, _parts(sample, sample.labels), _PARTS * phones, 10.0),
        "contexts": (sample.dynamic_frames, _parts(sample, units), _PARTS * count, 3.0),
        "durations": (lengths - lengths.mean(), units, count, 1.0),
    }
    if "axes" in norms:
        views["embeddings"] = sample.embeddings[:, 0] @ norms["axes"], sample.labels, phones, 1.0
    return views


def _fit_norms(samples: list[Sample], phones: int) -> Weights:
    """The contexts that a third of the speakers say, and the population's mean in each view."""
    said = Counter(triphone for sample in samples for triphone in set(_triphones(sample, phones).tolist()))
    common = sorted(said, key=lambda triphone: (-said[triphone], triphone))[:_MOST_CONTEXTS]
    norms = {"contexts": np.sort(np.array([t for t in common if 3 * said[t] > len(samples)], np.int64))}
    norms["gaussians"] = gaussians.population(np.sum([_stats(sample, phones) for sample in samples], axis=0))
    if samples[0].embeddings.size:
        vectors = np.concatenate([sample.embeddings[:200, 0] for sample in samples])
        units = np.concatenate([_units(sample, norms["contexts"], phones)[:200] for sample in samples])
        gain = 1 / (vectors.std(axis=0) + 1e-6)
        within = (vectors - group_means(vectors, units, phones + len(common))[units]) * gain
        variances, axes = np.linalg.eigh(within.T @ within / len(within))
        norms["axes"] = (gain[:, None] * axes / (np.abs(variances) + 1e-6) ** 0.25)[:, -_EMBEDDING_AXES:].astype(
            np.float32
        )
    totals: Weights = {}
    for sample in samples:
        for name, (rows, groups, count, _) in _views(sample, norms).items():
            totals[name] = totals.get(name, 0) + gaussians.row_stats(rows, groups, count)
    return norms | {f"mean_{name}": gaussians.moments(stats)[0].astype(np.float32) for name, stats in totals.items()}


def _stats(sample: Sample, phones: int) -> np.ndarray:
    return gaussians.row_stats(sample.dynamic_frames, sample.labels[sample.phone_of_frame], phones)


def _describe(sample: Sample, norms: Weights) -> Blocks:
    """Each block has unit length, so that what counts is the kind of accent, not its strength."""
    stats = _stats(sample, len(norms["gaussians"]))[None]
    logs = gaussians.shrunk_log_distances(stats, norms["gaussians"], 10)[1]
    logs -= gaussians.shrunk_log_distances(0 * stats, norms["gaussians"], 10)[1]
    blocks = {"distances": logs - logs.mean()}
    for name, (rows, groups, count, prior) in _views(sample, norms).items():
        blocks[name] = group_means(rows - norms[f"mean_{name}"][groups], groups, count, prior).reshape(1, -1)
    return {name: block / (np.linalg.norm(block) + np.float32(1e-9)) for name, block in blocks.items()}
