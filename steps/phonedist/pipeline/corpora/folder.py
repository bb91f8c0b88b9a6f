"""Any folder of recordings. A file is one speaker, named by its stem; so is each sub-folder."""

import logging
import os
from pathlib import Path

import numpy as np

from phonedist.evaluation.folds import hold_out
from phonedist.kaldi import labels
from phonedist.pipeline.corpora.data_dirs import Corpus
from phonedist.pipeline.corpora.spreadsheet import Recording, apply_spreadsheet, as_id, has_text_column
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.files import read_text
from phonedist.speech.audio import AUDIO_SUFFIXES

log = logging.getLogger(__name__)

_SHEETS, _BINARY_SHEETS, _TRANSCRIPTS = (".csv", ".tsv"), (".xlsx", ".xls", ".ods"), (".txt", ".lab")
TEXT_SUFFIXES = (*_SHEETS, *_TRANSCRIPTS)


def files_in(folder: Path, skip: Path | None) -> list[Path]:
    """All files but hidden ones and those under `skip`. Links are followed, each folder once."""
    found, seen = [], {skip.resolve()} if skip else set()
    for parent, folders, files in os.walk(folder.absolute(), followlinks=True):
        is_new = Path(parent).resolve() not in seen
        seen.add(Path(parent).resolve())
        folders[:] = sorted(name for name in folders if is_new and not name.startswith((".", "__MACOSX")))
        found += [Path(parent, name) for name in files if is_new and not name.startswith((".", "~$"))]
    return sorted(found)


def read_folders(
    paths: list[Path], table: Path | None, skip: Path | None = None, for_text_only: bool = False
) -> tuple[Corpus, dict[str, str]]:
    """The corpus in those files and folders, and the split that its spreadsheet gives to speakers."""
    recordings, others = [], []
    for path in paths:
        if not path.exists():
            raise UserError(f"{path} does not exist. Name a recording, or a folder of them.")
        for file in files_in(path, skip) if path.is_dir() else [path.absolute()]:
            parts = file.relative_to(path.absolute()).parts or (file.name,)
            if file.suffix.lower() in AUDIO_SUFFIXES or file == path.absolute():
                recordings.append(_recording(file, parts))
            else:
                others.append(file)
    if not recordings:
        raise UserError(f"{listing(paths)}: found no recordings ({' '.join(sorted(AUDIO_SUFFIXES))}). Check the path.")
    for name, clash in _clashes(recordings):
        raise UserError(
            f"{listing(clash)} would all be called '{name}'. Rename them, or put one speaker's in a folder."
        )
    beside_them = [file for file in others if file.parent in map(Path.absolute, paths)]
    table = table or _find_sheet([file for file in beside_them if not for_text_only or has_text_column(file)])
    corpus = Corpus()
    split = apply_spreadsheet(table, recordings, corpus) if table else {}
    beside = {file.with_suffix(""): file for file in others if file.suffix.lower() in _TRANSCRIPTS}
    for recording in recordings:
        corpus.speaker_of[recording.utterance] = recording.speaker
        corpus.set("wav.scp", recording.utterance, recording.path)
        corpus.speaker_names[recording.speaker] = recording.speaker_name
        corpus.file_names[recording.utterance] = recording.name + recording.path.suffix
        stem = recording.path.with_suffix("")
        near = beside.get(stem) or next(
            filter(Path.is_file, (Path(f"{stem}{suffix}") for suffix in _TRANSCRIPTS)), None
        )
        if near and recording.utterance not in corpus.tables.get("text", {}):
            corpus.set("text", recording.utterance, " ".join(read_text(near).split()))
    if ignored := [file.name for file in others if file.suffix.lower() not in (*TEXT_SUFFIXES, ".html", ".json")]:
        log.warning("ignored %s that are not recordings: %s", counted(len(ignored), "file"), listing(ignored))
    return corpus, split


def _recording(file: Path, parts: tuple[str, ...]) -> Recording:
    if (
        not str(file).replace("\N{NO-BREAK SPACE}", "").replace("\N{NARROW NO-BREAK SPACE}", "").isprintable()
        or str(file)[-1] in "| "
    ):
        raise UserError(f"{str(file)!r} has a character that a Kaldi table cannot hold. Rename the file.")
    names = [*parts[:-1], file.stem]
    return Recording(file, "/".join(names), names[0], as_id("-".join(names)))


def _clashes(recordings: list[Recording]) -> list[tuple[str, list[Path]]]:
    """Two files with one name, or two files or folders that would merge into one speaker."""
    by_utterance: dict[str, list[Path]] = {}
    by_speaker: dict[str, dict[Path, None]] = {}
    for recording in recordings:
        by_utterance.setdefault(recording.utterance, []).append(recording.path)
        home = [recording.path, *recording.path.parents][recording.name.count("/")]
        by_speaker.setdefault(recording.speaker, {})[home] = None
    return [
        (name, list(paths)) for group in (by_utterance, by_speaker) for name, paths in group.items() if len(paths) > 1
    ]


def _find_sheet(files: list[Path]) -> Path | None:
    sheets = [file for file in files if file.suffix.lower() in _SHEETS]
    if len(sheets) > 1:
        raise UserError(f"found several spreadsheets: {listing(sheets)}. Keep one there, or name it with --table.")
    for file in files if not sheets else []:
        if file.suffix.lower() in _BINARY_SHEETS:
            raise UserError(f"{file} cannot be read. Save it beside the recordings as 'CSV UTF-8'.")
    return sheets[0] if sheets else None


def test_speakers(corpus: Corpus, split: dict[str, str], share: float, seed: int) -> frozenset[str]:
    """Those whom the spreadsheet puts in the test set or, if it says nothing, a share of each L1 and score range."""
    speakers = sorted(set(corpus.speaker_of.values()))
    chosen = frozenset(speaker for speaker, side in split.items() if side == "test")
    if not split:
        scores = labels.parse_scores({key: (text, "") for key, text in corpus.tables.get("spk2score", {}).items()})[0]
        strata = [(labels.fold(corpus.tables.get("spk2l1", {}).get(s, "")), scores.get(s, -np.inf)) for s in speakers]
        rank = {stratum: k for k, stratum in enumerate(sorted(set(strata)))}
        chosen = frozenset(np.array(speakers)[hold_out(np.array([rank[s] for s in strata]), share, seed)].tolist())
    if not 0 < len(chosen) < len(speakers):
        raise UserError("a training and a test set each need a speaker. Add recordings, or use `phonedist grade`.")
    log.info("%s for training, and %d for testing", counted(len(speakers) - len(chosen), "speaker"), len(chosen))
    return chosen
