"""Stages 5 to 7: grading or classifying a data dir with a saved model."""

from pathlib import Path

from phonedist.models.catalogue import read_description
from phonedist.pipeline.extract import extract
from phonedist.runtime.errors import UserError
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.stamps import STAMP, require_fresh
from phonedist.runtime.step import Step


def predict(
    model: Path,
    data: Path,
    out: Path,
    *,
    ali: Path | None = None,
    lang: Path | None = None,
    distances: Path | None = None,
    min_speech: float = 10.0,
    max_lost: float = 0.1,
    nj: int = 1,
    num_threads: int = 2,
    cmd: str | None = None,
) -> None:
    """Without `distances`, the features are made under `out`, in the way that the model's were."""
    described = read_description(model)
    recipe = described["recipe"]
    if described["task"] == "distances":
        raise UserError(f"{model} is an encoder alone. Use steps/extract_siamese_distances.sh, or another model.")
    if out.resolve() in (data.resolve(), model.resolve()):
        raise UserError(f"{out} is an input. Give the predictions a folder of their own.")
    if distances is None:
        distances = out / "distances"
        made_alike = {"phones": model / "phones.txt", "min_frames": recipe["min_frames"], "width": recipe["width"]}
        limits = {"min_speech": min_speech, "max_lost": max_lost, "nj": nj, "cmd": cmd}
        extract(data, ali or data, distances, lang=lang, **made_alike, **limits)
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    inputs = [distances / STAMP, model / STAMP, model / "model.json", model / "weights.safetensors"]
    with Step(out, {}, inputs) as step:
        if not step.is_current():
            step.start()
            order = {"folder": model, "distances": distances, "draft": step.draft, "out": out}
            run_jobs(step, cmd, "models:predict", [order], threads=num_threads)
