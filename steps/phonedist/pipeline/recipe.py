"""What run.sh settles before it starts work."""

import logging
from pathlib import Path

from phonedist.models.catalogue import find_system
from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import wait_for_lock
from phonedist.runtime.settings import RECIPE, load_settings
lazy from phonedist.evaluation.truth import Truth
lazy from phonedist.pipeline.targets import NothingToLearnError, classes_to_learn, scores_to_learn

log = logging.getLogger(__name__)

_STAGES = {"grade": 5, "l1": 6, "country": 7}
_RESERVED = ("train", "model", "log")


def lock(exp: Path, descriptor: int) -> None:
    """Lock a file that the calling shell holds open, and so keeps locked."""
    wait_for_lock(descriptor, exp)


def plan(
    train: Path,
    tests: list[Path],
    systems: str,
    country_l1: str | None,
    min_speakers: int,
    set: str,
    stages: str,
) -> str:
    """Check the sets and settings, and return a `TASK/SYSTEM` for each model that the labels allow."""
    chosen = {name: find_system(name) for name in systems.split()}
    for section in {override.partition(".")[0] for override in set.split()}:
        load_settings(section if (RECIPE / "conf" / f"{section}.toml").exists() else "dnn", set)
    truth, names = Truth(train), [set_name(test) for test in tests]
    for test, name in zip(tests, names, strict=True):
        if name in _RESERVED or names.count(name) > 1:
            raise UserError(f"the test set {test} needs a name of its own, not '{name}'. Link to it by another.")
        if shared := sorted({*truth.speakers} & {*Truth(test).speakers}):
            raise UserError(f"{train} and {test} share the speakers {listing(shared)}. Keep each in one set.")
    models = []
    for task, stage in _STAGES.items():
        try:
            if task == "grade":
                scores_to_learn(truth, truth.speakers)
            else:
                rare = classes_to_learn(truth, truth.speakers, task, country_l1, min_speakers).left_out
                if rare and str(stage) in stages:
                    listed = listing((f"{name} ({count})" for name, count in rare.items()), 50)
                    log.info("stage %d leaves out classes of under %d speakers: %s", stage, min_speakers, listed)
        except NothingToLearnError as reason:
            if str(stage) in stages:
                log.info("skipping stage %d: %s", stage, reason)
        else:
            models += [f"{task}/{name}" for name, system in chosen.items() if task in system.tasks]
    return " ".join(models)


def set_name(data: Path) -> str:
    return data.name if data.name not in ("", "..") else data.resolve().name
