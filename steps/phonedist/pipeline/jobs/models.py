"""The jobs that train a model, and that apply one."""

import logging
from collections import Counter
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from phonedist.evaluation.truth import Truth
from phonedist.features.extraction import Extraction
from phonedist.models.catalogue import SYSTEMS
from phonedist.models.compatibility import check_compatible
from phonedist.models.model import Model, Target, Workshop
from phonedist.pipeline.predictions import write_predictions
from phonedist.pipeline.targets import classes_to_learn, scores_to_learn
from phonedist.runtime.errors import UserError, counted
from phonedist.runtime.settings import Settings

log = logging.getLogger(__name__)


def train(
    data: Path,
    distances: Path,
    task: str,
    system: str,
    settings: dict[str, Settings],
    seed: int,
    pretrained: Path | None,
    embeddings: Path | None,
    scale: str | None,
    country_l1: str | None,
    min_speakers: int,
    draft: Path,
    scratch: Path,
) -> None:
    extraction, truth = Extraction(distances, embeddings), Truth(data)
    model = Model(system, task, extraction.recipe, settings, notes={"seed": seed})
    labels: dict[str, Any]
    if task == "grade":
        labels = scores_to_learn(truth, extraction.speakers)
        model.notes |= {"scale": asdict(truth.scale(scale)), "mean": float(np.mean(list(labels.values())))}
    else:
        chosen = classes_to_learn(truth, extraction.speakers, task, country_l1, min_speakers)
        counts = Counter(chosen.of_speaker.values())
        model.classes = sorted(counts, key=str.casefold)
        labels = {speaker: model.classes.index(name) for speaker, name in chosen.of_speaker.items()}
        model.notes |= {
            "l1": chosen.l1,
            "left_out": chosen.left_out,
            "counts": [counts[c] for c in model.classes],
        }
    model.notes["speakers"] = len(labels)
    log.info("training on %s of %d", counted(len(labels), "labelled speaker"), len(extraction.speakers))
    rows = np.array([row for row, speaker in enumerate(extraction.speakers) if speaker in labels])
    values = np.array([labels[extraction.speakers[row]] for row in rows])
    target = Target(rows, values, model.classes, {} if model.classes else truth.utterance_scores())
    target.phone_scores = {} if model.classes else truth.phone_scores()
    persons = truth.classes("spk2person")
    target.persons = np.array([persons.get(name, name) for name in (extraction.speakers[row] for row in rows)])
    _module(model).fit(model, extraction, target, Workshop(seed, scratch, pretrained))
    model.save(draft)


def predict(folder: Path, distances: Path, embeddings: Path | None, draft: Path, out: Path) -> None:
    model, extraction = Model.load(folder), Extraction(distances, embeddings)
    doubts = check_compatible(model.recipe, extraction)
    try:
        prediction = _module(model).predict(model, extraction)
    except KeyError as error:
        raise UserError(f"{folder} lacks {error}: its files are not of one model. Copy it again.") from error
    if not np.isfinite(prediction.values).all():
        raise UserError(f"{folder} gives no finite result, so its weights are damaged. Copy or train it again.")
    write_predictions(prediction, doubts, model, extraction, draft, out)


def _module(model: Model) -> ModuleType:
    return import_module(f"phonedist.models.{SYSTEMS[model.system].module}")
