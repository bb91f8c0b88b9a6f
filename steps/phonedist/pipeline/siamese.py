"""Stage 4: pre-training the Siamese encoder, and measuring distances with it."""

from pathlib import Path

from phonedist.models.catalogue import read_description
from phonedist.runtime.errors import UserError
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.settings import conf_files, load_settings
from phonedist.runtime.stamps import STAMP, require_fresh
from phonedist.runtime.step import Step


def pretrain(
    distances: Path,
    model: Path,
    *,
    set: str = "",
    seed: int = 0,
    num_threads: int = 2,
    cmd: str | None = None,
) -> None:
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    order = {"distances": distances, "settings": load_settings("siamese", set), "seed": seed}
    with Step(model, order, [distances / STAMP, *conf_files("siamese.toml")]) as step:
        if not step.is_current():
            step.start()
            task = order | {"draft": step.draft, "scratch": step.scratch}
            run_jobs(step, cmd, "siamese:pretrain", [task], threads=num_threads)


def measure(model: Path, distances: Path, out: Path, *, num_threads: int = 2, cmd: str | None = None) -> None:
    if read_description(model)["task"] != "distances":
        raise UserError(f"{model} is a grader or a classifier. Name the output of steps/train_siamese.sh.")
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    with Step(out, {}, [distances / STAMP, model / STAMP, model / "weights.safetensors"]) as step:
        if not step.is_current():
            step.start()
            task = {"folder": model, "distances": distances, "draft": step.draft, "out": out}
            run_jobs(step, cmd, "siamese:measure", [task], threads=num_threads)
