"""Spreading work on recordings over jobs."""

from pathlib import Path
from typing import Any

import polars as pl

from phonedist.kaldi import losses
from phonedist.kaldi.data_dir import files_named
from phonedist.runtime.files import read_json
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.step import Step


def listen(
    step: Step, function: str, table: pl.DataFrame, order: dict[str, Any], nj: int, cmd: str | None
) -> tuple[list[Any], losses.Losses]:
    """Give each job a run of the table's utterances, in order of recording. Returns the jobs' results, and
    the utterances that they could not use."""
    nj = min(nj, len(table))
    step.start(bulk=files_named(table["wav"]), layout=nj)
    ordered = table.sort(pl.int_range(pl.len()).min().over("wav"), "channel", "start", maintain_order=True)
    tasks = []
    for job in range(nj):
        path = step.scratch / f"{job}.todo"
        if not path.exists():
            ordered[job * len(table) // nj : (job + 1) * len(table) // nj].write_ipc(path.with_suffix(".new"))
            path.with_suffix(".new").rename(path)
        tasks.append(order | {"todo": path})
    results = run_jobs(step, cmd, function, tasks) if tasks else []
    lost = {utt: (spk, why) for task in tasks for utt, spk, why in read_json(task["todo"].with_suffix(".lost"))}
    return results, lost


def feature_rate(data: Path) -> int:
    """The rate of the data dir's features, if stage 1 made them. Nothing listens to a wider band."""
    path = data / "audio.json"
    return min(int(read_json(path)["plp"]["sample_frequency"]), 16000) if path.exists() else 16000
