"""The figures by which a classifier is judged."""

from typing import Any

import numpy as np

from phonedist.evaluation.metrics import accuracies, calibration_error
from phonedist.evaluation.truth import Truth
from phonedist.kaldi.labels import fold


def true_classes(truth: Truth, task: str, classes: list[str], l1: str | None) -> dict[str, int]:
    """The speakers whom a model can get right: of one of its classes and, for country, of its L1."""
    index = {fold(name): k for k, name in enumerate(classes)}
    languages = truth.classes("spk2l1")
    return {
        speaker: index[fold(name)]
        for speaker, name in truth.classes(f"spk2{task}").items()
        if fold(name) in index and not (l1 and fold(languages.get(speaker, l1)) != fold(l1))
    }


def judge_classifier(
    probabilities: dict[str, list[float]], known: dict[str, int], levels: dict[str, str]
) -> dict[str, Any]:
    """`levels` has the CEFR level of speakers, where the scale has a mapping."""
    speakers = [speaker for speaker in probabilities if speaker in known]
    if not speakers:
        return {"speakers": 0}
    chances, y = np.array([probabilities[s] for s in speakers]), np.array([known[s] for s in speakers])
    predicted, count = chances.argmax(axis=1), chances.shape[1]
    level_of = np.array([levels.get(speaker, "") for speaker in speakers])
    return {
        "speakers": len(speakers),
        **accuracies(y, predicted),
        "calibration_error": calibration_error(chances.max(axis=1), predicted == y),
        "confusion": np.bincount(y * count + predicted, minlength=count * count).reshape(count, count).tolist(),
        "by_level": {
            level: {"speakers": int(at.sum()), "accuracy": accuracies(y[at], predicted[at])["accuracy"]}
            for level in sorted(set(level_of.tolist()) - {""}, key=lambda level: (len(level) == 2, level))
            for at in [level_of == level]
        },
    }
