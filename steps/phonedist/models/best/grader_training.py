"""Training the grader of `best`, with every training speaker judged as a stranger would be."""

from typing import NamedTuple

import numpy as np

from phonedist.features import fluency
from phonedist.features.extraction import Extraction
from phonedist.models.best import diagnosis, doubt
from phonedist.models.best.evidence import Examiner
from phonedist.models.best.grader import blend
from phonedist.models.best.listener_training import train_listener
from phonedist.models.best.ridge import Blocks, Kernel, fit_ridge, stacked
from phonedist.models.best.sample import Sample
from phonedist.models.model import Model, Target, Workshop
from phonedist.runtime.progress import track

_SUMMARIES = "fluency", "duration", "gop", "encoder", "foresight", "plausibility"
PHRASE_KERNEL = Kernel(
    dict.fromkeys(_SUMMARIES, 0.06),
    {"phone_means": 0.04, "phone_measures": 0.02, "embedding": 0.25, "sound": 0.3, "expectation": 0.25},
    (0.5, 2.0),
)
SPEAKER_KERNEL = Kernel(
    dict.fromkeys(_SUMMARIES, 0.04),
    {"distances": 0.01, "speaker_means": 0.03, "embedding": 0.03, "sound": 0.03, "expectation": 0.03},
    (0.03, 0.1, 0.3),
)
_MOST_PHRASES = 8000  # that the listeners and the phrase model learn from; the speaker model sees everyone
_MOST_OF_ONE_SPEAKER = 40
_GOOD_QUANTILE = 0.4
_RIDGE_FOLDS = 10


class Lesson(NamedTuple):
    """The evidence on the training speakers. `phrases` and what follows are of those studied closely."""

    speakers: Blocks
    sizes: np.ndarray  # in phones
    signs: np.ndarray
    phrases: Blocks
    owners: np.ndarray
    targets: dict[str, np.ndarray]


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    learn(model, gather(model, data, target, workshop), target, workshop.seed)


def gather(model: Model, data: Extraction, target: Target, workshop: Workshop) -> Lesson:
    """Train the listeners, and examine each speaker with the one that has not heard them."""

    def read(row: int) -> Sample:
        return Sample(data, int(target.speakers[row]), bool(model.notes["encoder"]))

    settings, random = model.settings["best"], np.random.default_rng(workshop.seed)
    folds, studied, total = target.folds(max(2, settings["listeners"]), workshop.seed), {}, 0
    for row in random.permutation(len(folds)).tolist():
        studied[row] = read(row)
        if (total := total + min(studied[row].count, _MOST_OF_ONE_SPEAKER)) >= _MOST_PHRASES:
            break
    samples, rows = list(studied.values()), np.array(list(studied))
    targets = [_phrase_targets(sample, target, row) for row, sample in studied.items()]
    scores = [each["score"][sample.phrase] for each, sample in zip(targets, samples, strict=True)]
    spread = np.sqrt(np.mean([sample.centred[sample.speech.spoken_rows].var(axis=0) for sample in samples], axis=0))
    model.weights["gain"] = 1 / np.where(spread > 1e-6, spread, np.inf)
    model.notes["listeners"] = int(folds.max()) + 1
    vowels = fluency.vowel_mask(data.phones)
    for fold in range(model.notes["listeners"]):
        others = np.flatnonzero(folds[rows] != fold)
        lesson = (
            [samples[k] for k in others],
            _good([scores[k] for k in others]),
            vowels,
            model.weights["gain"],
        )
        checkpoint = workshop.scratch / f"listener {fold + 1}.safetensors"
        model.put(f"listener{fold}", train_listener(*lesson, settings, workshop.seed + fold, checkpoint))
    examiner = Examiner(model)
    raw = {row: examiner.raw_measures(studied[row], folds[row]) for row in track(rows.tolist(), "listening")}
    model.put("norms", examiner.fit_norms(samples, list(raw.values()), _good(scores)))

    speakers, sizes, signs, phrases, picks, products = [], [], [], {}, {}, np.array(0)
    for row in track(range(len(folds)), "examining speakers"):
        sample = studied.get(row) or read(row)
        evidence = examiner.examine(sample, raw.get(row) or examiner.raw_measures(sample, folds[row]))
        speakers.append(examiner.speaker_blocks(evidence, np.ones((1, sample.count), bool)))
        sizes.append(len(sample.labels))
        signs.append(doubt.warning_signs(evidence))
        products = products + diagnosis.phone_lesson(evidence, data.phones, target.phone_scores)
        if row in studied:
            picks[row] = random.permutation(sample.count)[:_MOST_OF_ONE_SPEAKER]
            phrases[row] = {name: block[picks[row]] for name, block in evidence.phrases.items()}
    model.put("quality", diagnosis.fit_quality(products))
    picked = [
        {aspect: values[picks[row]] for aspect, values in each.items()}
        for row, each in zip(studied, targets, strict=True)
    ]
    owners = np.repeat(rows, [len(picks[row]) for row in studied])
    return Lesson(
        stacked(speakers),
        np.array(sizes),
        np.array(signs),
        stacked([phrases[row] for row in studied]),
        owners,
        stacked(picked),
    )


def _good(scores: list[np.ndarray]) -> list[np.ndarray]:
    bar = np.quantile(np.concatenate(scores), _GOOD_QUANTILE)
    return [each >= bar for each in scores]


def _phrase_targets(sample: Sample, target: Target, row: int) -> dict[str, np.ndarray]:
    """A phrase takes its utterance's scores. With no total of its own, it takes the speaker's."""
    names = [sample.utterance_names[k] for k in sample.phrases.utterances]
    aspects: dict[str, dict[str, float]] = {"score": {}, **target.aspects}
    return {
        aspect: np.array([scores.get(name, target.values[row] if aspect == "score" else np.nan) for name in names])
        for aspect, scores in aspects.items()
    }


def learn(model: Model, lesson: Lesson, target: Target, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Fit both models and their doubt. Returns the out-of-fold scores of the phrases and of their speakers."""
    folds = target.folds(_RIDGE_FOLDS, seed)
    together: dict[bytes, list[str]] = {}  # aspects that are known for the same phrases share one regression
    for aspect, values in lesson.targets.items():
        if len(np.unique(folds[lesson.owners[~np.isnan(values)]])) > 1:
            together.setdefault(np.isnan(values).tobytes(), []).append(aspect)
    model.notes["aspects"], held_out = list(together.values()), []
    for k, aspects in enumerate(together.values()):
        values = np.stack([lesson.targets[aspect] for aspect in aspects], axis=1)
        known = ~np.isnan(values[:, 0])
        blocks = {name: block[known] for name, block in lesson.phrases.items()}
        weights, outputs = fit_ridge(blocks, PHRASE_KERNEL, values[known], folds[lesson.owners[known]])
        model.put(f"phrase{k}", weights)
        held_out.append(outputs)
    some = np.random.default_rng(seed).permutation(len(folds))[: model.settings["best"]["most_speakers"]]
    some = np.union1d(some, lesson.owners)
    blocks = {name: block[some] for name, block in lesson.speakers.items()}
    weights, whole = fit_ridge(blocks, SPEAKER_KERNEL, target.values[some, None], folds[some])
    model.put("speaker", weights)

    rows, owners = np.unique(lesson.owners, return_inverse=True)
    by_phrase, truth = held_out[0][:, 0], target.values[rows]
    means = np.bincount(owners, by_phrase) / np.bincount(owners)
    slope = np.clip(np.cov(means, truth, bias=True)[0, 1] / max(means.var(), 1e-12), 0, 2)
    model.weights["blend"] = np.array([slope, truth.mean() - slope * means.mean(), np.median(lesson.sizes)])
    scores = blend(model, means, whole[np.searchsorted(some, rows), 0], lesson.sizes[rows])
    scatter = slope**2 * np.mean((by_phrase - means[owners]) ** 2) * np.median(lesson.sizes[rows] / np.bincount(owners))
    model.put("doubt", doubt.fit_intervals(scores, truth, lesson.sizes[rows], scatter))
    model.put("doubt", doubt.fit_referral(lesson.speakers, lesson.phrases, lesson.signs, lesson.sizes, target.values))
    proficient = lesson.speakers["distances"][target.values >= np.quantile(target.values, 0.75)]
    model.weights["proficient"] = np.stack([proficient.mean(axis=0), proficient.std(axis=0)])
    return by_phrase, scores
