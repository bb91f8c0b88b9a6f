"""The grader of `best`: a model of phrases and a model of speakers, averaged."""

from typing import NamedTuple

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.models.best import diagnosis, doubt
from phonedist.models.best.evidence import Evidence, Examiner
from phonedist.models.best.ridge import Ridge
from phonedist.models.best.sample import Sample
from phonedist.models.model import Model, Prediction
from phonedist.runtime.progress import track


def blend(model: Model, phrase_means: np.ndarray, whole: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The speaker model counts for half, and for less with less speech than it learnt from."""
    slope, offset, usual_size = model.weights["blend"]
    share = np.minimum(1, 1.25 * sizes / usual_size) / 2
    return (1 - share) * (slope * phrase_means + offset) + share * whole


class Verdict(NamedTuple):
    score: float
    interval: np.ndarray
    halves: np.ndarray
    flag: str
    aspects: dict[str, float]
    utterances: dict[str, dict[str, float]]
    utterance_flags: dict[str, str]
    evidence: Evidence
    distances: np.ndarray  # the shrunk log distances


class Grader:
    def __init__(self, model: Model) -> None:
        self.model, self.examiner, self.doubt = model, Examiner(model), doubt.Doubt(model.get("doubt"))
        self.of_phrases = [(group, Ridge(model.get(f"phrase{k}"))) for k, group in enumerate(model.notes["aspects"])]
        self.of_speakers = Ridge(model.get("speaker"))

    def __call__(self, data: Extraction, speaker: int) -> Verdict:
        sample = Sample(data, speaker, bool(self.model.notes["encoder"]))
        evidence = self.examiner.examine(sample, self.examiner.raw_measures(sample))
        used, owners = np.unique(sample.phrases.utterances, return_inverse=True)
        names, is_off = (
            [sample.utterance_names[k] for k in used],
            self.doubt.mismatches(evidence, owners[sample.phrase]),
        )
        phrases = {
            aspect: np.where(is_off[owners], self.doubt.capped(values), values)
            for aspects, ridge in self.of_phrases
            for aspect, values in zip(aspects, ridge(evidence.phrases).T, strict=True)
        }
        groups = np.stack([owners >= 0, owners % 2 == 0, owners % 2 == 1][: 3 if len(used) > 1 else 1])
        blocks, sizes = self.examiner.speaker_blocks(evidence, groups), groups @ np.bincount(sample.phrase)
        scores = blend(
            self.model, groups @ phrases["score"] / groups.sum(axis=1), self.of_speakers(blocks)[:, 0], sizes
        )
        reasons = self.doubt.reasons(evidence, {name: block[:1] for name, block in blocks.items()}, is_off)
        if doubt.MISMATCH in reasons:
            scores = self.doubt.capped(scores)
        by_utterance = {aspect: np.bincount(owners, values) / np.bincount(owners) for aspect, values in phrases.items()}
        return Verdict(
            float(scores[0]),
            self.doubt.interval(scores[0], sizes[0]),
            scores[1:] if len(used) > 1 else np.full(2, np.nan),
            "; ".join(reasons),
            {aspect: float(values.mean()) for aspect, values in phrases.items() if aspect != "score"},
            {aspect: dict(zip(names, values.tolist(), strict=True)) for aspect, values in by_utterance.items()},
            {name: doubt.MISMATCH for name, off in zip(names, is_off, strict=True) if off},
            evidence,
            blocks["distances"][0],
        )


def predict(model: Model, data: Extraction) -> Prediction:
    grader, count = Grader(model), len(data.speakers)
    found = Prediction(np.empty(count), np.empty((count, 2)), halves=np.empty((count, 2)))
    assert found.interval is not None and found.halves is not None
    for k in track(range(count), "grading speakers"):
        verdict = grader(data, k)
        found.values[k], found.interval[k], found.halves[k] = verdict.score, verdict.interval, verdict.halves
        found.flags |= {k: verdict.flag} if verdict.flag else {}
        if doubt.MISMATCH not in verdict.flag:
            found.diagnoses[k] = diagnosis.diagnose(model, verdict.evidence, verdict.distances)
        found.utterance_flags |= verdict.utterance_flags
        for aspect, score in verdict.aspects.items():
            found.aspects.setdefault(aspect, np.empty(count))[k] = score
        for aspect, scores in verdict.utterances.items():
            found.utterances.setdefault(aspect, {}).update(scores)
    return found
