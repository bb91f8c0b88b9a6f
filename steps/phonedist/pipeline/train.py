"""Stages 5 to 7: training a grader or a classifier."""

from pathlib import Path

from phonedist.kaldi.file_names import CLASS_TABLES, SCORE_TABLES, label_files
from phonedist.models.catalogue import find_system
from phonedist.runtime.errors import UserError
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.settings import conf_files, load_settings
from phonedist.runtime.stamps import STAMP, require_fresh
from phonedist.runtime.step import Step


def train(
    data: Path,
    distances: Path,
    model: Path,
    *,
    task: str = "grade",
    system: str = "best",
    siamese: Path | None = None,
    embeddings: Path | None = None,
    scale: str | None = None,
    country_l1: str | None = None,
    min_speakers: int = 5,
    set: str = "",
    seed: int = 0,
    num_threads: int = 2,
    cmd: str | None = None,
) -> None:
    chosen = find_system(system)
    if task not in chosen.tasks:
        raise UserError(f"the system '{system}' does {', '.join(chosen.tasks)}, not '{task}'. Choose another.")
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    inputs = [
        distances / STAMP,
        data / "utt2spk",
        *(p for s in chosen.sections for p in conf_files(f"{s}.toml")),
    ]
    if task == "grade":
        inputs += [
            *label_files(data, [*SCORE_TABLES, "utt2phone_scores"]),
            data / "score_scale",
            *conf_files("scales.toml"),
        ]
    else:
        inputs += label_files(data, CLASS_TABLES if task == "country" else ["spk2l1"])
    if system == "siamese":
        if not siamese:
            raise UserError("the system 'siamese' needs --siamese DIR, the output of steps/train_siamese.sh.")
        require_fresh(siamese, "stage 4 (steps/train_siamese.sh)")
        inputs.append(siamese / STAMP)
    inputs += label_files(data, ["spk2person"])
    if embeddings := (embeddings if system == "best" else None):
        require_fresh(embeddings, "stage 3 (steps/extract_embeddings.sh)")
        inputs.append(embeddings / STAMP)
    order = {"data": data, "distances": distances, "task": task, "system": system, "seed": seed}
    order |= {"settings": {section: load_settings(section, set) for section in chosen.sections}}
    order |= {
        "pretrained": siamese if system == "siamese" else None,
        "embeddings": embeddings,
        "scale": scale,
    }
    order |= {"country_l1": country_l1 if task == "country" else None, "min_speakers": min_speakers}
    with Step(model, order, inputs) as step:
        if not step.is_current():
            step.start()
            task_order = order | {"draft": step.draft, "scratch": step.scratch}
            run_jobs(step, cmd, "models:train", [task_order], threads=num_threads)
