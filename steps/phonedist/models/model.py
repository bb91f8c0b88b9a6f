"""What every system is given and gives back, and how a model is saved: JSON and safetensors, never code."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from phonedist.evaluation.folds import assign_folds
from phonedist.models.catalogue import FORMAT_VERSION, read_description
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import write_json, write_lines
from phonedist.runtime.settings import Settings

Weights = dict[str, np.ndarray]


@dataclass
class Target:
    """The labels of some of an extraction's speakers: scores, or indices into `classes`."""

    speakers: np.ndarray
    values: np.ndarray
    classes: list[str] = field(default_factory=list)
    aspects: dict[str, dict[str, float]] = field(default_factory=dict)  # utterance scores; "score" is the total
    phone_scores: dict[str, dict[str, float]] = field(default_factory=dict)  # by utterance and phone
    persons: np.ndarray | None = None  # equal for speakers who are one person

    def subset(self, rows: np.ndarray) -> Target:
        persons = None if self.persons is None else self.persons[rows]
        return Target(self.speakers[rows], self.values[rows], self.classes, self.aspects, self.phone_scores, persons)

    def folds(self, count: int, seed: int) -> np.ndarray:
        """For cross-validation. All of one person is in one fold."""
        persons = self.speakers if self.persons is None else self.persons
        _, first, owners = np.unique(persons, return_index=True, return_inverse=True)
        return assign_folds(self.values[first], count, seed)[owners]


@dataclass
class Workshop:
    """What a system may use while it trains."""

    seed: int
    scratch: Path  # survives a crash
    pretrained: Path | None = None  # the output of stage 4


@dataclass
class Prediction:
    """`values` has a score, or a row of class probabilities, for each speaker."""

    values: np.ndarray
    interval: np.ndarray | None = None  # low and high, meant to hold 90% of true scores
    flags: dict[int, str] = field(default_factory=dict)
    aspects: dict[str, np.ndarray] = field(default_factory=dict)
    utterances: dict[str, dict[str, float]] = field(default_factory=dict)  # by aspect
    diagnoses: dict[int, dict[str, Any]] = field(default_factory=dict)
    utterance_flags: dict[str, str] = field(default_factory=dict)
    distances: np.ndarray | None = None
    halves: np.ndarray | None = None  # scores from odd and from even utterances; NaN with just one


@dataclass
class Model:
    system: str
    task: str
    recipe: dict[str, Any]
    settings: dict[str, Settings]
    classes: list[str] = field(default_factory=list)
    notes: dict[str, Any] = field(default_factory=dict)
    weights: Weights = field(default_factory=dict)

    def put(self, part: str, weights: Weights) -> None:
        self.weights |= {f"{part}.{name}": value for name, value in weights.items()}

    def get(self, part: str) -> Weights:
        prefix = f"{part}."
        return {name.removeprefix(prefix): w for name, w in self.weights.items() if name.startswith(prefix)}

    def save(self, folder: Path) -> None:
        if broken := [name for name, value in self.weights.items() if not np.isfinite(value).all()]:
            raise UserError(f"training diverged, in {broken[0]}. Lower the learning rate in conf/.")
        write_lines(folder / "phones.txt", self.recipe["phones"])
        arrays = {name: np.array(value, order="C") for name, value in self.weights.items()}
        (folder / "weights.safetensors").write_bytes(save(arrays))
        described = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "weights"}
        write_json(folder / "model.json", {"format_version": FORMAT_VERSION, **described})

    @classmethod
    def load(cls, folder: Path) -> Model:
        described = read_description(folder)
        try:
            weights = load_file(folder / "weights.safetensors")
        except (SafetensorError, FileNotFoundError) as error:
            raise UserError(f"{folder}/weights.safetensors cannot be read ({error}). Copy it again.") from None
        return cls(**{name: value for name, value in described.items() if name != "format_version"}, weights=weights)
