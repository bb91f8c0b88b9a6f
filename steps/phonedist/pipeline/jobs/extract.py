"""The two kinds of job of stage 3."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phonedist.features import fluency, gaussians
from phonedist.kaldi.aligned_speech import AlignedSpeech
from phonedist.kaldi.alignment_source import Piece
from phonedist.kaldi.alignment_text import parsed_chunks
from phonedist.kaldi.ark_writer import write_ark
from phonedist.kaldi.placement import Placer
from phonedist.runtime.progress import track


def parse_alignment(store: Path, pieces: list[tuple[int, Any]]) -> list[dict[str, Any]]:
    """Store the pieces as sorted binary chunks, and describe each chunk."""
    placer = Placer(pl.read_ipc(store / "utterances.arrow"))
    described = []
    for number, fields in track(pieces, "reading the alignment"):
        piece = Piece(*fields)
        known_ids = set(placer.ids) if piece.kind == "textgrids" else set()
        for part, ctm in enumerate(parsed_chunks(piece, known_ids)):
            placed, strays = placer.place(ctm, piece.frames_per_unit, Path(piece.name))
            name = f"{piece.tier}.{number:05}.{part:05}.npy"
            np.save(store / name, placed)
            first, last = placed["utterance"][[0, -1]].tolist() if len(placed) else (0, -1)
            counts = np.bincount(placed["symbol"], minlength=len(ctm.symbols)).tolist()
            described.append(
                {"file": name, "tier": piece.tier, "first": first, "last": last, "strays": strays}
                | {"symbols": ctm.symbols, "counts": counts, "an_id": "".join(ctm.keys[:1]).partition(" ")[0]}
            )
    return described


def accumulate(store: Path, scratch: Path, min_frames: int, shards: list[list[int]]) -> list[dict[str, Any]]:
    aligned = AlignedSpeech(store)
    return [_shard(aligned, scratch, min_frames, *shard) for shard in track(shards, "measuring distances")]


def _shard(aligned: AlignedSpeech, scratch: Path, min_frames: int, first: int, stop: int) -> dict[str, Any]:
    phones, shift = aligned.index["phones"], aligned.index["frame_shift"]
    column = aligned.utterances["spk"][first:stop]
    speakers, owners = column.unique(maintain_order=True), column.rle_id().to_numpy().astype(np.int64)
    vowels, stats = fluency.vowel_mask(phones), gaussians.empty_stats(len(speakers), len(phones), 0)
    each, word_owners, word_labels = np.empty((stop - first, fluency.COLUMNS)), [], []
    for numbers, speech in aligned.stream(first, stop):
        if stats.shape[2] == 1:  # the width is known only once a matrix has been read
            stats = gaussians.empty_stats(len(speakers), len(phones), aligned.width)
        mine = owners[numbers]
        gaussians.accumulate(speech.frames, speech.bounds, speech.phones, mine, stats)
        each[numbers] = fluency.tally(speech, vowels, shift)
        word_owners.append(mine[speech.words["utterance"]])
        word_labels.append(speech.words["label"])
    measured = {
        "frames": fluency.FRAMES,
        "last_frame": fluency.LAST_FRAME,
        "ends_silent": fluency.ENDS_SILENT,
    }
    measured |= {"phone_frames": fluency.LISTED_FRAMES, "word_frames": fluency.WORDS + 1}
    measured |= {"dead_frames": fluency.DEAD_FRAMES}
    measures = pl.DataFrame({name: each[:, place] for name, place in measured.items()})
    speech_frames = each[:, fluency.SPAN] - each[:, fluency.SILENCES + 1]
    measures.with_columns(speech_frames=speech_frames).write_ipc(scratch / f"{first}.measures")

    each[each[:, fluency.LISTED_FRAMES] == 0] = 0  # a lost utterance counts for nothing
    summed = np.add.reduceat(each, np.flatnonzero(np.diff(owners, prepend=-1)))
    distinct = fluency.distinct_words(np.concatenate(word_owners), np.concatenate(word_labels), len(speakers))
    features = fluency.fluency_features(summed, distinct, shift, "f0" in aligned.utterances)
    outputs = {
        "stats": stats,
        "distances": gaussians.phone_distances(stats, min_frames),
        "fluency": np.stack(list(features.values()), axis=1).astype(np.float32),
    }
    kept = summed[:, fluency.PHONES] > 0
    names = speakers.filter(kept).to_list()
    indexes = {kind: write_ark(scratch / f"{first}.{kind}", names, values[kept]) for kind, values in outputs.items()}
    return {"first": first, "width": aligned.width, "fluency_names": list(features), **indexes}
