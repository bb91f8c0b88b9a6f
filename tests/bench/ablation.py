from pathlib import Path

import numpy as np

from phonedist.evaluation.truth import Truth
from phonedist.features.extraction import Extraction
from phonedist.models.best import accent, grader_training
from phonedist.models.model import Model, Target, Workshop
from phonedist.runtime.settings import load_settings

GRADE_PARTS = [
    "fluency",
    "duration",
    "gop",
    "phone_means phone_measures",
    "distances speaker_means",
    "encoder",
    "embedding sound",
    "foresight expectation",
    "plausibility",
]
CLASS_PARTS = ["distances", "phones", "contexts", "durations", "embeddings"]
SEEDS = range(3)


def main(scratch, data, distances, embeddings=None):
    """Each row adds one part to those above it. The figures are means over three divisions into ten folds."""
    truth, extraction = Truth(Path(data)), Extraction(Path(distances), embeddings and Path(embeddings))
    labels = truth.speaker_scores() or truth.classes("spk2l1")
    values = np.array([labels[speaker] for speaker in extraction.speakers])
    classes, numbers = np.unique(values, return_inverse=True) if values.dtype != float else ([], values)
    target = Target(np.arange(len(values)), numbers, list(classes), truth.utterance_scores())
    model = Model("best", "", extraction.recipe, {"best": load_settings("best")})
    model.notes["encoder"] = extraction.embeddings.encoder
    lesson = (accent if target.classes else grader_training).gather(model, extraction, target, Workshop(0, scratch))
    known, used = lesson if target.classes else lesson.speakers, []
    for part in filter(lambda part: part.split()[0] in known, CLASS_PARTS if target.classes else GRADE_PARTS):
        used += part.split()
        figures = [(classify if target.classes else grade)(model, lesson, target, used, seed) for seed in SEEDS]
        print(f"+ {part:28}", *(f"{name} {np.mean([f[name] for f in figures]):.3f}" for name in figures[0]))


def classify(model, blocks, target, used, seed):
    accent.learn(model, {name: blocks[name] for name in used}, target, seed)
    return {"balanced accuracy": model.notes["cross_validation"]["balanced_accuracy"]["value"]}


def grade(model, lesson, target, used, seed):
    speakers = {name: block * (name in used) for name, block in lesson.speakers.items()}
    phrases = {name: block for name, block in lesson.phrases.items() if name in used}
    totals = {"score": lesson.targets["score"]}
    by_phrase, scores = grader_training.learn(
        model, lesson._replace(speakers=speakers, phrases=phrases, targets=totals), target, seed
    )
    return {
        "speaker PCC": np.corrcoef(scores, target.values)[0, 1],
        "MSE": np.mean((scores - target.values) ** 2),
        "utterance PCC": np.corrcoef(by_phrase, totals["score"])[0, 1],
    }
