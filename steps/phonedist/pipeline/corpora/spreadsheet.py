"""The optional spreadsheet beside a folder of recordings: a row for each speaker, or for each file."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from phonedist.kaldi import labels
from phonedist.kaldi.file_names import ASPECTS
from phonedist.pipeline.corpora.data_dirs import Corpus
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.speech.audio import AUDIO_SUFFIXES

log = logging.getLogger(__name__)

_HEADINGS = {
    "speaker": "speaker|speaker_?id|speaker_name|spk|student|learner|candidate|name|id",
    "file": "file|file_?name|recording|audio|path|utterance",
    "score": "score|grade|total|level|cefr",
    "l1": "l1|first_language|native_language|mother_tongue|language",
    "text": "text|transcript|transcription|prompt|sentence",
    "gender": "gender|sex",
    "split": "split|set",
    **{name: name for name in ("country", "age", *ASPECTS)},
}
_SCORES = ("score", *ASPECTS)


@dataclass
class Recording:
    path: Path
    name: str  # the path within the folder, without its suffix
    speaker_name: str
    utterance: str

    @property
    def speaker(self) -> str:
        return as_id(self.speaker_name)


def as_id(name: str) -> str:
    return "_".join(name.split())


def has_text_column(path: Path) -> bool:
    with path.open("rb") as file:
        pattern = rf'(?im)(^|[,;\t"])\s*({_HEADINGS["text"]})\s*($|[,;\t"])'
        return path.suffix.lower() in (".csv", ".tsv") and bool(re.search(pattern.encode(), file.read(4096)))


def apply_spreadsheet(path: Path, recordings: list[Recording], corpus: Corpus) -> dict[str, str]:
    """Fill the corpus's tables. With both columns, `speaker` says whose each `file` is. Returns the split."""
    by_speaker: dict[str, list[Recording]] = {}
    by_file: dict[str, list[Recording]] = {}
    for recording in recordings:
        by_speaker.setdefault(recording.speaker, []).append(recording)
        for name in {recording.name, recording.path.stem}:
            by_file.setdefault(as_id(name), []).append(recording)
    speakers, files = labels.IdMatcher(by_speaker), labels.IdMatcher(by_file)
    cells: dict[str, dict[str, labels.Cell]] = {}
    matched, strangers = [], []
    for where, row in _rows(path):
        if name := row.pop("file", "").replace("\\", "/").removeprefix("./"):
            name = name.removesuffix(Path(name).suffix) if Path(name).suffix.lower() in AUDIO_SUFFIXES else name
            tried = [f"{row.get('speaker')}/{name}", name, name.rpartition("/")[2]]
            found = next((by_file[key] for text in tried if (key := files.find(as_id(text), where))), [])
            if len(found) > 1:
                raise UserError(f"{where}: '{name}' could be {listing(r.name for r in found)}. Add its folder.")
            if found and row.get("speaker") and "/" not in found[0].name:
                found[0].speaker_name = row["speaker"]
                found[0].utterance = f"{found[0].speaker}-{as_id(found[0].name)}"
        else:
            found = by_speaker.get(speakers.find(as_id(row.get("speaker", "")), where) or "", [])
        matched.append((where, row, found, bool(name)))
        strangers += [] if found else [name or row.get("speaker") or where]
    if len(strangers) == len(matched):
        raise UserError(
            f"{path}: no row names a recording or a speaker, such as '{recordings[0].speaker}'. Check them."
        )
    if strangers:
        log.warning("%s: no recording for %s: %s", path, counted(len(strangers), "row"), listing(strangers))
    for where, row, found, is_of_file in matched:
        row.pop("speaker", None)
        for column, value in row.items() if found else []:
            of_utterance = column == "text" or (is_of_file and column in _SCORES)
            table = "text" if column == "text" else f"{'utt' if of_utterance else 'spk'}2{column}"
            for key in {r.utterance if of_utterance else r.speaker for r in found} if labels.is_known(value) else []:
                labels.remember(cells.setdefault(table, {}), key, " ".join(value.split()), where)
    for table, values in cells.items():
        if table.partition("2")[2] in (*_SCORES, "age"):
            labels.parse_scores(values)  # so that a fault is reported at its line of the spreadsheet
        corpus.tables[table] = {key: text for key, (text, _) in values.items()}
    corpus.tables.pop("spk2split", None)
    return {speaker: _side(*cell) for speaker, cell in cells.get("spk2split", {}).items()}


def _side(text: str, where: str) -> str:
    if (side := text.lower().removesuffix("ing")) not in ("train", "test"):
        raise UserError(f"{where}: the split is '{text}'. Write train or test.")
    return side


def _rows(path: Path) -> list[tuple[str, dict[str, str]]]:
    """Each row below the header, with its place."""
    rows = labels.read_rows(path)
    headers = (at for at, (_, cells) in enumerate(rows) if len(cells) > 1 and {"speaker", "file"} & {*_columns(cells)})
    if (at := next(headers, None)) is None:
        raise UserError(f"{path} has no header with a column 'speaker' or 'file'. Add one; see docs/recordings.md.")
    number, titles = rows[at]
    columns = _columns(titles)
    if twice := [title for title, column in zip(titles, columns, strict=True) if column and columns.count(column) > 1]:
        raise UserError(f"{path}:{number}: the columns {listing(twice)} mean the same. Rename or remove one.")
    if unused := [title for title, column in zip(titles, columns, strict=True) if title and not column]:
        log.info("%s: not using the columns %s", path, listing(unused, 20))
    for number, cells in rows[at + 1 :]:
        if any(cells[len(columns) :]):
            raise UserError(f"{path}:{number}: more cells than headings. Quote any cell that holds the separator.")
    return [
        (f"{path}:{number}", {column: cell for column, cell in zip(columns, cells, strict=False) if column})
        for number, cells in rows[at + 1 :]
    ]


def _columns(titles: list[str]) -> list[str]:
    """What each title means, or "". A column's own name beats its synonyms."""
    plain = [labels.fold(re.sub(r"\(.*\)|[:*]", "", title).replace("-", " ")) for title in titles]
    named = [next((name for name, forms in _HEADINGS.items() if re.fullmatch(forms, title)), "") for title in plain]
    return [name if title == name or name not in plain else "" for title, name in zip(plain, named, strict=True)]
