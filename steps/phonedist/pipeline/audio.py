"""Stages 1 and 2: features, text and alignments from recordings."""

import logging
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from phonedist.runtime.errors import UserError
from phonedist.runtime.settings import conf_files, find_conf, load_settings
from phonedist.runtime.stamps import STAMP
from phonedist.runtime.step import Step
from phonedist.speech.plp_options import PlpOptions, read_plp_options
lazy from phonedist.pipeline import audio_outputs

log = logging.getLogger(__name__)


def make_plp(
    data: Path,
    out: Path,
    *,
    plp_config: Path | None = None,
    options: PlpOptions | None = None,
    max_lost: float = 0.1,
    nj: int = 1,
    cmd: str | None = None,
) -> None:
    """`options`, such as a model's, take the place of any config file."""
    files = [] if options else [plp_config] if plp_config else conf_files("plp.conf")
    order = {"options": asdict(options or read_plp_options(plp_config or find_conf("plp.conf")))}
    with _step(data, out, order, max_lost, [*files, data / "text", data / "lexicon.txt"]) as step:
        if not step.is_current():
            audio_outputs.make_plp(step, data, order, max_lost, nj, cmd)


def recognize(
    data: Path,
    out: Path,
    *,
    ignore_text: bool = False,
    set: str = "",
    max_lost: float = 0.1,
    nj: int = 1,
    cmd: str | None = None,
) -> None:
    model = load_settings("recognizer", set)["model"]
    inputs = [data / "text", *conf_files("recognizer.toml"), Path(model) / "model.safetensors"]
    with _step(data, out, {"model": model, "ignore_text": ignore_text}, max_lost, inputs) as step:
        if not step.is_current():
            audio_outputs.recognize(step, data, model, ignore_text, max_lost, nj, cmd)


def align(
    data: Path,
    out: Path,
    *,
    text: Path | None = None,
    max_lost: float = 0.1,
    nj: int = 1,
    cmd: str | None = None,
) -> None:
    text = text or data / "text"
    if not text.is_file():
        raise UserError(f"{text} does not exist. Run steps/recognize.sh, and pass its text with --text.")
    inputs = [text, *(text.with_name(name) for name in (STAMP, "lost")), data / "lexicon.txt"]
    with _step(data, out, {}, max_lost, inputs) as step:
        if not step.is_current():
            audio_outputs.align(step, data, text, max_lost, nj, cmd)


def _step(data: Path, out: Path, settings: dict[str, Any], max_lost: float, inputs: Iterable[Path]) -> Step:
    if not (data / "wav.scp").is_file():
        raise UserError(f"{data}/wav.scp does not exist. This step needs a data dir with recordings.")
    if out.resolve() == data.resolve():
        raise UserError(f"{out} is the input, which is never changed. Name a new folder for the output.")
    tables = (data / name for name in (STAMP, "utt2spk", "wav.scp", "segments", "audio.json", "lost"))
    return Step(out, settings | {"max_lost": max_lost, "cwd": Path.cwd()}, [*tables, *inputs], editable=True)
