"""How stage 3 is split into jobs: parse the alignment once, in pieces; accumulate by speaker; merge."""

import logging
from collections import Counter
from pathlib import Path
from typing import Any

import polars as pl

from phonedist.kaldi import data_dir, phones
from phonedist.kaldi.alignment_source import AlignmentSource, Piece, find_alignment
from phonedist.kaldi.tables import read_pairs
from phonedist.kaldi.words import plain_word, word_kind
from phonedist.pipeline.extract import DEFAULT_LANG, Request
from phonedist.pipeline.extract_merge import merge
from phonedist.pipeline.splitting import job_count, speaker_ranges
from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.files import write_json
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.step import Step

log = logging.getLogger(__name__)

# A job holds one shard in memory at a time.
_SHARD_LINES = 500_000
_SHARD_VALUES = 4_000_000


def run_extraction(step: Step, request: Request, nj: int, cmd: str | None) -> None:
    utterances = _read_data(request.data)
    shift = request.frame_shift or data_dir.read_frame_shift(request.data) or data_dir.DEFAULT_FRAME_SHIFT
    if not 0.001 <= shift <= 0.2:
        raise UserError(f"--frame-shift is in seconds, such as 0.01; {shift:g} cannot be right.")
    speaker_count = utterances["spk"].rle_id()[-1] + 1
    nj = job_count(nj, speaker_count)
    source = find_alignment(request.ali, shift, request.lm_weight, nj)
    archives = [
        path for name in ("feats", "f0") if name in utterances for path in data_dir.files_named(utterances[name])
    ]
    step.start(bulk=[*archives, *source.files, source.folder / "phones.txt"], layout=nj)
    store = step.draft / "aligned"
    store.mkdir(exist_ok=True)
    if not (store / "utterances.arrow").exists():
        utterances.write_ipc(store / ".utterances")
        (store / ".utterances").rename(store / "utterances.arrow")

    tasks = [{"store": store, "pieces": pieces} for pieces in _deal(source.pieces, nj)]
    parsed = run_jobs(step, cmd, "extract:parse_alignment", tasks, nogil=source.pieces[0].kind != "textgrids")
    chunks = sorted((chunk for job in parsed for chunk in job), key=lambda chunk: chunk["file"])
    index = _interpret(chunks, request, source)
    index |= {"data": str(request.data.absolute()), "ali": str(request.ali), "cwd": str(Path.cwd())}
    index |= {"frame_shift": shift, "width": request.width}
    write_json(store / "index.json", index)

    lines = sum(sum(chunk["counts"]) for chunk in chunks)
    values = speaker_count * len(index["phones"]) ** 2
    per_job = max(lines // _SHARD_LINES, values // _SHARD_VALUES) // nj + 1
    shards = speaker_ranges(utterances["spk"], nj * per_job)
    common = {"store": store, "scratch": step.scratch, "min_frames": request.min_frames}
    tasks = [{**common, "shards": shards[job::nj]} for job in range(nj)]
    done = run_jobs(step, cmd, "extract:accumulate", tasks, nogil=True)
    merge(step, request, utterances, index, sorted((s for job in done for s in job), key=lambda s: s["first"]))


def _read_data(data: Path) -> pl.DataFrame:
    utterances = data_dir.read_utterances(data)
    data_dir.check_spk2utt(data, utterances)
    utterances = data_dir.join_scp(data / "feats.scp", utterances, "feats")
    if (data / "f0.scp").exists():
        utterances = data_dir.join_scp(data / "f0.scp", utterances, "f0")
    if (segments := data_dir.read_segments(data)) is not None:
        utterances = utterances.join(segments, on="utt", how="left", maintain_order="left")
        if files := read_pairs(data / "reco2file_and_channel"):
            named = {reco: " ".join(value.split()) for reco, value in files.items()}
            utterances = utterances.with_columns(file=pl.col("reco").replace_strict(named, default=None))
    return utterances


def _deal(pieces: list[Piece], nj: int) -> list[list[tuple[int, Piece]]]:
    """Numbered pieces for each job, the largest first to the least loaded. Small inputs make one job."""
    hands: list[list[tuple[int, Piece]]] = [[] for _ in range(min(nj, len(pieces)))]
    if sum(piece.bytes for piece in pieces) < 1 << 23:
        hands = hands[:1]
    for number, piece in sorted(enumerate(pieces), key=lambda item: -item[1].bytes):
        min(hands, key=lambda hand: sum(held.bytes for _, held in hand)).append((number, piece))
    return hands


def _interpret(chunks: list[dict[str, Any]], request: Request, source: AlignmentSource) -> dict[str, Any]:
    """Choose the inventory, and give each chunk the (label, mark) of each of its symbols."""
    counts = {"phones": Counter[str](), "words": Counter[str]()}
    for chunk in chunks:
        counts[chunk["tier"]].update({s: n for s, n in zip(chunk["symbols"], chunk["counts"], strict=True) if n})
    strays = [chunk for chunk in chunks if chunk["tier"] == "phones" and chunk["strays"]]
    if not counts["phones"]:
        seen = f"ids such as '{strays[0]['an_id']}'" if strays else "no lines"
        raise UserError(f"{request.ali} has {seen}, and none in {request.data}/utt2spk. Align this data dir.")
    if strays:
        ignored = counted(sum(chunk["strays"] for chunk in strays), "line")
        log.info("%s: ignored %s outside the utterances of %s", request.ali, ignored, request.data)

    symbols = sorted(counts["phones"])
    table = _symbol_table(request, source, symbols)
    spelled = dict(zip(symbols, table.spell(symbols, request.ali), strict=True))
    inventory = table.phones_among(table.names) or sorted(table.phones_among(spelled.values()))
    if request.phones:
        inventory = phones.read_inventory(request.phones, table)
    named = {spelled[symbol]: count for symbol, count in counts["phones"].items()}
    labels, unlisted = phones.label_symbols(named, inventory, table, request.ali)
    if unlisted:
        log.warning("%s: phones outside the inventory have no distances: %s", request.ali, listing(unlisted))

    vocabulary = {word: number for number, word in enumerate(sorted({*map(plain_word, counts["words"])}))}
    meanings = {
        "phones": {symbol: labels[name] for symbol, name in spelled.items()},
        "words": {word: (vocabulary[plain_word(word)], word_kind(plain_word(word))) for word in counts["words"]},
    }
    has_marks = any(mark for label, mark in labels.values() if label >= 0)
    return {
        "phones": inventory,
        "words": list(vocabulary),
        "has_marks": has_marks,
        "words_from": "word.ctm" if vocabulary else "marks" if has_marks else "pauses",
        "chunks": [
            {name: chunk[name] for name in ("file", "tier", "first", "last")}
            | {"meanings": [meanings[chunk["tier"]].get(symbol, (0, -1)) for symbol in chunk["symbols"]]}
            for chunk in chunks
            if any(chunk["counts"])
        ],
    }


def _symbol_table(request: Request, source: AlignmentSource, symbols: list[str]) -> phones.SymbolTable:
    """An alignment dir knows its own numbering best. A data/lang that nobody named is used if it fits."""
    lang = request.lang or DEFAULT_LANG
    folders = [request.ali, source.folder, lang] if request.ali.is_dir() else [request.lang, source.folder, lang]
    found = next((folder for folder in folders if folder and (folder / "phones.txt").exists()), None)
    if request.lang and not (request.lang / "phones.txt").exists():
        raise UserError(f"{request.lang} has no phones.txt. Name a Kaldi lang dir, or leave --lang out.")
    table = phones.SymbolTable.read(found and found / "phones.txt", lang)
    by_name = not all(symbol.isdecimal() for symbol in symbols)
    if by_name and not request.lang and not {*phones.SymbolTable().phones_among(symbols)} <= {*table.names}:
        return phones.SymbolTable()
    return table
