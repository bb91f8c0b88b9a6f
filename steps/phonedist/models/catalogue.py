"""The systems and tasks, and the description of a saved model. Nothing heavy is imported here."""

from pathlib import Path
from typing import Any, NamedTuple

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import read_json

FORMAT_VERSION = 1
TASKS = {"grade": "spk2score", "l1": "spk2l1", "country": "spk2country"}


class System(NamedTuple):
    module: str  # has `fit(model, data, target, workshop)` and `predict(model, data)`
    sections: tuple[str, ...]  # its files in conf/
    tasks: tuple[str, ...] = tuple(TASKS)


SYSTEMS = {
    "best": System("best.system", ("best",)),
    "base": System("dnn", ("dnn",)),
    "pdf": System("dnn", ("dnn",)),
    "base_pdf": System("dnn", ("dnn",)),
    "gp": System("gp", ("gp",), ("grade",)),
    "siamese": System("siamese.system", ("siamese_grader", "dnn")),
}


def find_system(name: str) -> System:
    if name not in SYSTEMS:
        raise UserError(f"there is no system '{name}'. Choose from {listing(SYSTEMS, 10)}.")
    return SYSTEMS[name]


def read_description(folder: Path) -> dict[str, Any]:
    if not (folder / "model.json").is_file():
        raise UserError(f"{folder} holds no model. Name a folder with model.json, such as EXP/grade/best/model.")
    described = read_json(folder / "model.json")
    parts = {"format_version", "system", "task", "recipe", "settings", "classes", "notes"}
    version = described.get("format_version") if isinstance(described, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(f"{folder} has model format {version}, which is newer than this phonedist. Upgrade it.")
    if version != FORMAT_VERSION or set(described) != parts:
        raise UserError(f"{folder}/model.json does not describe a phonedist model. Copy it again.")
    find_system(described["system"])
    return dict(described)
