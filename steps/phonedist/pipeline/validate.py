"""Checking a data dir, and reporting all its problems at once."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import polars as pl

from phonedist.evaluation.truth import Truth
from phonedist.kaldi import data_dir, file_names
from phonedist.kaldi.alignment_source import find_alignment
from phonedist.kaldi.alignment_text import parsed_chunks
from phonedist.kaldi.file_names import ctm_in
from phonedist.kaldi.scp import Scp
from phonedist.kaldi.tables import read_table
from phonedist.pipeline.extract import extract
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.progress import quiet_about, track
from phonedist.speech.audio import UnusableError
from phonedist.speech.recordings import MODEL_RATE, Listener, list_utterances

log = logging.getLogger(__name__)

_MOST_OF_A_KIND = 20


def validate(data: Path, *, ali: Path | None = None, lang: Path | None = None) -> str:
    """Every check runs, whatever the others found. All features or recordings are read."""
    problems: dict[str, None] = {}

    def passes(check: Callable[[], object]) -> bool:
        try:
            found = check()
            listed = list(found) if isinstance(found, Iterator) else []
        except UserError as error:
            listed = [str(error)]
        problems.update(dict.fromkeys(listed[:_MOST_OF_A_KIND]))
        if len(listed) > _MOST_OF_A_KIND:
            problems[f"... and {len(listed) - _MOST_OF_A_KIND} more like the last"] = None
        return not listed

    has_features, has_audio = (data / "feats.scp").exists(), (data / "wav.scp").exists()
    ali = ali or ctm_in(data)
    sound = [passes(partial(data_dir.read_segments, data)), passes(partial(data_dir.read_frame_shift, data))]
    for name in filter(lambda name: (data / name).exists(), ("text", "reco2file_and_channel")):
        passes(partial(read_table, data / name, empty_values=True))
    sound.append(passes(partial(_bad_matrices, data)) if has_features or not has_audio else False)
    sound.append(passes(partial(_bad_alignment, ali)) if ali else False)
    if passes(partial(data_dir.read_utterances, data)):
        truth, utterances = Truth(data), data_dir.read_utterances(data)
        passes(partial(data_dir.check_spk2utt, data, utterances))
        for name in (*file_names.SCORE_TABLES, "spk2age"):
            passes(partial(truth.numbers, name))
        for name in (*file_names.CLASS_TABLES, "spk2gender"):
            passes(partial(truth.classes, name))
        if has_features:
            passes(partial(data_dir.join_scp, data / "feats.scp", utterances, "feats"))
        elif has_audio:
            passes(partial(_bad_recordings, data))
        if ali and all(sound):
            passes(partial(_try_extraction, data, ali, lang))
        elif ali and has_features:
            log.info("mend the problems below, and run again to check the alignment against the features")
    if problems:
        raise UserError(
            f"{data} has {counted(len(problems), 'problem')}:\n" + "\n".join(f"  {text}" for text in problems)
        )
    return f"{data} is fit for phonedist" + ("." if ali or has_audio else ", but no alignment was checked: pass --ali.")


def _bad_matrices(data: Path) -> Iterator[str]:
    table = read_table(data / "feats.scp")
    scp = Scp(data / "feats.scp", table)
    for index in track(range(len(table)), "reading features"):
        try:
            scp.read(index, index + 1)
        except UserError as error:
            yield str(error)


def _bad_alignment(ali: Path) -> Iterator[str]:
    for piece in find_alignment(ali, data_dir.DEFAULT_FRAME_SHIFT, 10, 1).pieces:
        try:
            for _ in parsed_chunks(piece, set()):
                pass
        except UserError as error:
            yield str(error)


def _bad_recordings(data: Path) -> Iterator[str]:
    listener = Listener(MODEL_RATE)
    for utterance in track(list_utterances(data).sort("wav", "start").to_dicts(), "reading recordings"):
        try:
            listener(utterance)
        except UnusableError as error:
            yield f"{data}/wav.scp: '{utterance['utt']}' cannot be used: {error}."


def _try_extraction(data: Path, ali: Path, lang: Path | None) -> None:
    """A trial extraction."""
    with tempfile.TemporaryDirectory() as folder, quiet_about(folder):
        extract(data, ali, Path(folder), lang=lang, max_lost=1)
        lost, brief = (read_table(Path(folder, name), empty_values=True) for name in ("lost", "spk2flag"))
    if len(lost):
        why = lost.select(pl.format("{} ({})", "key", pl.col("value").str.replace(r"\S+ ", ""))).to_series()
        log.warning("%s would be lost: %s", counted(len(lost), "utterance"), listing(why, _MOST_OF_A_KIND))
    if len(brief):
        log.warning("too little speech to judge: %s", listing(brief["key"], _MOST_OF_A_KIND))
