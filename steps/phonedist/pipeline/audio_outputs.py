"""What stages 1 and 2 ask of their jobs, and the folders that they make of the answers."""

import logging
import shutil
from pathlib import Path
from typing import Any

import polars as pl

from phonedist.kaldi import losses
from phonedist.kaldi.ark_writer import join_arks
from phonedist.kaldi.tables import read_pairs, write_pairs, write_speakers
from phonedist.pipeline.listening import feature_rate, listen
from phonedist.runtime.errors import counted
from phonedist.runtime.files import read_text, write_json, write_lines
from phonedist.runtime.settings import RECIPE
from phonedist.runtime.step import Step
from phonedist.speech.plp_options import PlpOptions
from phonedist.speech.recordings import list_utterances
from phonedist.speech.whisper.hub import find_whisper

log = logging.getLogger(__name__)


def make_plp(step: Step, data: Path, order: dict[str, Any], max_lost: float, nj: int, cmd: str | None) -> None:
    """The output is a whole data dir of the utterances that have features."""
    table = list_utterances(data)
    jobs, lost = listen(step, "plp:make_plp", table, order, nj, cmd)
    kept = table.filter(~pl.col("utt").is_in(list(lost)))
    losses.account(step.draft, step.out, lost, losses.read_losses(data), kept["spk"].to_list(), max_lost)
    for name in ("feats", "f0"):
        join_arks(
            [(step.scratch / f"{k}.{name}", job[name]) for k, job in enumerate(jobs)],
            step.draft / f"{name}.ark",
            step.out,
        )
    for name in ("utt2dur", "utt2num_frames", "utt2band"):
        write_pairs(step.draft / name, {utt: value for job in jobs for utt, value in job[name].items()})
    write_speakers(step.draft, dict(kept.select("utt", "spk").rows()))
    names = set(kept["utt"])
    for name in ("segments", "text", "wav.scp"):
        if pairs := read_pairs(data / name):
            by_recording = name == "wav.scp" and (data / "segments").exists()
            write_pairs(
                step.draft / name,
                {key: value for key, value in pairs.items() if by_recording or key in names},
            )
    if (data / "lexicon.txt").exists():
        shutil.copyfile(data / "lexicon.txt", step.draft / "lexicon.txt")
    options = PlpOptions(**order["options"])
    write_lines(step.draft / "frame_shift", [f"{options.shift_samples / options.rate:g}"])
    bands = [band for job in jobs for band in job["utt2band"].values()]
    write_json(
        step.draft / "audio.json",
        {"plp": order["options"], "narrow_share": bands.count("narrow") / len(bands)},
    )


def recognize(step: Step, data: Path, model: str, ignore_text: bool, max_lost: float, nj: int, cmd: str | None) -> None:
    """`text` has every utterance, `recognized` those that a recogniser wrote, and `errors` its mistakes."""
    table, given = _with_text(data, data / "text"), {}
    if not ignore_text:
        given = dict(table.filter(pl.col("text") != "").select("utt", "text").rows())
    todo = table.filter(~pl.col("utt").is_in(list(given)))
    if len(todo):
        log.info("recognising %s with %s", counted(len(todo), "utterance"), model)
        model = model if model == "pocketsphinx" else str(find_whisper(model))
    jobs, lost = listen(step, "recognition:recognize", todo, {"model": model, "rate": feature_rate(data)}, nj, cmd)
    kept = [spk for utt, spk in table.select("utt", "spk").rows() if utt not in lost]
    losses.account(step.draft, step.out, lost, losses.read_losses(data), kept, max_lost)
    heard = {utt: text for job in jobs for utt, text in job["text"].items()}
    write_pairs(step.draft / "text", given | heard)
    write_pairs(step.draft / "recognized", heard)
    write_pairs(step.draft / "errors", {utt: counts for job in jobs for utt, counts in job["errors"].items()})


def align(step: Step, data: Path, text: Path, max_lost: float, nj: int, cmd: str | None) -> None:
    earlier = losses.read_losses(data) | losses.read_losses(text.parent)
    table = _with_text(data, text).filter((pl.col("text") != "") | ~pl.col("utt").is_in(list(earlier)))
    order = {
        "rate": feature_rate(data),
        "lexicon": data / "lexicon.txt" if (data / "lexicon.txt").exists() else None,
    }
    jobs, lost = listen(step, "alignment:align", table, order, nj, cmd)
    kept = [spk for utt, spk in table.select("utt", "spk").rows() if utt not in lost]
    losses.account(step.draft, step.out, lost, earlier, kept, max_lost)
    for tier in ("phone", "word"):
        with (step.draft / f"{tier}.ctm").open("wb") as joined:
            for k in range(len(jobs)):
                with (step.scratch / f"{k}.{tier}").open("rb") as part:
                    shutil.copyfileobj(part, joined)
    names = ["SPN", *read_text(RECIPE / "conf" / "phones" / "cmu39.txt").split()]
    symbols = ["<eps>", "SIL", "SPN", *(f"{name}_{mark}" for name in names for mark in "BEIS")]
    write_lines(step.draft / "phones.txt", (f"{symbol} {number}" for number, symbol in enumerate(symbols)))
    if guessed := {word: phones for job in jobs for word, phones in job.items()}:
        log.info("guessed %s from spelling; see %s", counted(len(guessed), "pronunciation"), step.out / "guessed")
    write_pairs(step.draft / "guessed", guessed)


def _with_text(data: Path, text: Path) -> pl.DataFrame:
    table, texts = list_utterances(data), read_pairs(text)
    return table.with_columns(text=pl.Series([texts.get(utt, "") for utt in table["utt"]], dtype=pl.String))
