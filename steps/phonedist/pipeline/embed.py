"""Stage 3, where there are recordings: a pretrained model's view of phones and phrases, for the system `best`."""

import logging
from pathlib import Path

from phonedist.runtime.errors import UserError
from phonedist.runtime.files import write_json
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.settings import conf_files, load_settings
from phonedist.runtime.stamps import STAMP, require_fresh
from phonedist.runtime.step import Step
from phonedist.speech.whisper.hub import find_whisper
lazy from phonedist.kaldi.data_dir import files_named
lazy from phonedist.pipeline.listening import feature_rate
lazy from phonedist.speech.recordings import list_utterances

log = logging.getLogger(__name__)

UNAVAILABLE = "unavailable"  # a file that marks the output of a step which could not download its model


def embed(data: Path, distances: Path, out: Path, *, set: str = "", nj: int = 1, cmd: str | None = None) -> None:
    embed_with(load_settings("encoder", set)["model"], data, distances, out, nj, cmd)


def embed_with(name: str, data: Path, distances: Path, out: Path, nj: int, cmd: str | None) -> None:
    """Without the encoder or the recordings, the output says why it is empty, and `best` learns without it."""
    require_fresh(distances, "stage 3 (steps/extract_phone_distances.sh)")
    folder, why_none = None, "the encoder is turned off" if name == "none" else f"{data} has no wav.scp"
    if is_wanted := name != "none" and (data / "wav.scp").exists():
        try:
            folder = find_whisper(name)
        except UserError as error:
            why_none = str(error)
            log.warning("no embeddings: %s", why_none)
    inputs = [distances / STAMP, data / "wav.scp", data / "segments", *conf_files("encoder.toml")]
    with Step(out, {"name": name, "folder": folder}, inputs) as step:
        if step.is_current():
            return
        if not folder:
            step.start()
            write_json(step.draft / "index.json", {"encoder": None, "why_none": why_none})
            if is_wanted:
                (step.draft / UNAVAILABLE).touch()
            return
        table = list_utterances(data)
        nj = min(nj, table["spk"].n_unique())
        step.start(bulk=[*files_named(table["wav"]), folder / "model.safetensors"], layout=nj)
        order = {
            "data": data,
            "distances": distances,
            "encoder": folder,
            "rate": feature_rate(data),
            "jobs": nj,
        }
        jobs = run_jobs(step, cmd, "embeddings:embed", [order | {"job": k, "draft": step.draft} for k in range(nj)])
        if why_none := next(filter(None, (job.get("why_none") for job in jobs)), ""):
            log.warning("no embeddings: %s", why_none)
            write_json(step.draft / "index.json", {"encoder": None, "why_none": why_none})
        else:
            index = {"encoder": name} | next(job for job in jobs if job["speakers"])
            for kind in ("speakers", "phrases"):
                index[kind] = {speaker: place for job in jobs for speaker, place in job[kind].items()}
            write_json(step.draft / "index.json", index)
