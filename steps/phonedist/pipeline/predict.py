"""Stages 5 to 7: grading or classifying a data dir with a saved model."""

from pathlib import Path
from typing import Any

from phonedist.kaldi.file_names import ctm_in
from phonedist.models.catalogue import read_description
from phonedist.pipeline import audio
from phonedist.pipeline.embed import embed_with
from phonedist.pipeline.extract import extract
from phonedist.runtime.errors import UserError
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.stamps import STAMP, require_fresh
from phonedist.runtime.step import Step
from phonedist.speech.plp_options import PlpOptions


def predict(
    model: Path,
    data: Path,
    out: Path,
    *,
    ali: Path | None = None,
    lang: Path | None = None,
    distances: Path | None = None,
    embeddings: Path | None = None,
    set: str = "",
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
    features = data
    if distances is None:
        distances = out / "distances"
        jobs: dict[str, Any] = {"max_lost": max_lost, "nj": nj, "cmd": cmd}
        has_alignment = ali or ctm_in(data)
        ali = ali or data
        if (data / "wav.scp").exists() and not (data / "feats.scp").exists():
            features, plp = out / "plp", recipe["audio"].get("plp")
            audio.make_plp(data, features, options=PlpOptions(**plp) if plp else None, **jobs)
        if (data / "wav.scp").exists() and not has_alignment:
            ali = out / "ali"
            audio.recognize(features, out / "text", set=set, **jobs)
            audio.align(features, ali, text=out / "text" / "text", **jobs)
        made_alike = {
            "phones": model / "phones.txt",
            "min_frames": recipe["min_frames"],
            "width": recipe["width"],
        }
        extract(features, ali, distances, lang=lang, min_speech=min_speech, **made_alike, **jobs)
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    inputs = [distances / STAMP, model / STAMP, model / "model.json", model / "weights.safetensors"]
    if not (encoder := described["notes"].get("encoder")):
        embeddings = None
    elif embeddings is None:
        embed_with(encoder, features, distances, embeddings := out / "embeddings", nj, cmd)
    if embeddings:
        require_fresh(embeddings, "stage 3 (steps/extract_embeddings.sh)")
        inputs.append(embeddings / STAMP)
    with Step(out, {}, inputs) as step:
        if not step.is_current():
            step.start()
            order = {
                "folder": model,
                "distances": distances,
                "embeddings": embeddings,
                "draft": step.draft,
                "out": out,
            }
            run_jobs(step, cmd, "models:predict", [order], threads=num_threads)
