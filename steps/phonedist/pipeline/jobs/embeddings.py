"""The job that runs a pretrained model over each phrase, and stores what it makes of it."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.features.phrases import cut_phrases
from phonedist.runtime.progress import track
from phonedist.speech.audio import UnusableError
from phonedist.speech.recordings import MODEL_RATE, Listener, list_utterances
from phonedist.speech.whisper.embedder import Embedder


def embed(data: Path, distances: Path, encoder: Path, rate: int, job: int, jobs: int, draft: Path) -> dict[str, Any]:
    """Returns this job's part of the index."""
    extraction, listener, embedder = Extraction(distances), Listener(rate), Embedder(encoder)
    recordings, count = list_utterances(data), len(extraction.speakers)
    rows = {utt: row for row, utt in enumerate(recordings["utt"])}

    def hear(utt: str) -> np.ndarray:
        try:
            return listener.for_models(recordings.row(rows[utt], named=True))
        except UnusableError as error:
            raise UnusableError(f"'{utt}' cannot be heard ({error})") from None

    index: dict[str, Any] = {"speakers": {}, "phrases": {}}
    phones = phrases = 0
    with (draft / f"{job}.vectors").open("wb") as phone_file, (draft / f"{job}.phrases").open("wb") as phrase_file:
        for speaker in track(range(job * count // jobs, (job + 1) * count // jobs), "encoding speakers"):
            name, first_phone, first_phrase = extraction.speakers[speaker], phones, phrases
            try:
                for phrase in _phrases(extraction, speaker, hear):
                    vectors, blocks = embedder(*phrase)
                    phone_file.write(vectors.astype(np.float16).tobytes())
                    phrase_file.write(np.concatenate(list(blocks.values())).astype(np.float16).tobytes())
                    phones, phrases = phones + len(vectors), phrases + 1
            except UnusableError as error:
                return {"why_none": str(error)}
            index["speakers"][name] = f"{job}.vectors", first_phone, phones - first_phone
            index["phrases"][name] = f"{job}.phrases", first_phrase, phrases - first_phrase
            index |= {"shape": vectors.shape[1:], "phrase_widths": {key: len(block) for key, block in blocks.items()}}
    return index


def _phrases(
    extraction: Extraction, speaker: int, hear: Callable[[str], np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray, list[str] | None]]:
    """Each phrase's samples, its phones' times, and its words if the alignment spells them."""
    speech, names, shift = extraction.speech(speaker), extraction.utterances(speaker), extraction.recipe["frame_shift"]
    phrases, vocabulary, heard = cut_phrases(speech), extraction.spellings, -1
    lengths, seconds = np.diff(phrases.speech.bounds), np.diff(speech.bounds) * shift
    phones, words = (
        np.split(tier, np.searchsorted(tier["utterance"], np.arange(1, len(phrases))))
        for tier in (phrases.speech.spoken, phrases.speech.words)
    )
    for k, (utterance, start) in enumerate(zip(phrases.utterances, phrases.starts, strict=True)):
        if utterance != heard:
            samples, heard = hear(names[utterance]), utterance
            if abs(len(samples) / MODEL_RATE - seconds[utterance]) > 0.25:
                raise UnusableError(f"the recording and the features of '{names[utterance]}' differ in length")
        first, stop = (round(frame * shift * MODEL_RATE) for frame in (start, start + lengths[k]))
        said = [vocabulary[label] for label in words[k]["label"] if label < len(vocabulary)] if vocabulary else None
        yield samples[first:stop], np.stack([phones[k]["start"], phones[k]["end"]], axis=1) * shift, said
