"""The jobs of stage 4."""

from pathlib import Path

from phonedist.features.extraction import Extraction
from phonedist.models.compatibility import check_compatible
from phonedist.models.model import Model, Workshop
from phonedist.models.siamese import pretraining
from phonedist.pipeline.predictions import write_distances
from phonedist.runtime.files import write_json
from phonedist.runtime.settings import Settings


def pretrain(distances: Path, settings: Settings, seed: int, draft: Path, scratch: Path) -> None:
    data = Extraction(distances)
    model = Model("siamese", "distances", data.recipe, {"siamese": settings}, notes={"seed": seed})
    pretraining.pretrain(model, data, Workshop(seed, scratch))
    model.save(draft)


def measure(folder: Path, distances: Path, draft: Path, out: Path) -> None:
    model, data = Model.load(folder), Extraction(distances)
    check_compatible(model.recipe, data)
    learned, figures = pretraining.learned_distances(model, data)
    write_distances(learned, data, draft, out)
    write_json(draft / "pairs.json", figures)
