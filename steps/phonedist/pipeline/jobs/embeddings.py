"""The job that runs a pretrained encoder over each phrase, and keeps its mean over each phone."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from phonedist.features.extraction import Extraction
from phonedist.features.phrases import cut_phrases
from phonedist.runtime.progress import track
from phonedist.speech.audio import UnusableError
from phonedist.speech.recordings import MODEL_RATE, Listener, list_utterances
from phonedist.speech.signal import levelled
from phonedist.speech.whisper_encoder import FRAMES_A_SECOND, WhisperEncoder


def embed(data: Path, distances: Path, encoder: Path, rate: int, job: int, jobs: int, draft: Path) -> dict[str, Any]:
    extraction, listener, network = Extraction(distances), Listener(rate), WhisperEncoder(encoder)
    recordings = {row["utt"]: row for row in list_utterances(data).iter_rows(named=True)}
    shift, places, shape, written = extraction.recipe["frame_shift"], {}, [], 0
    count = len(extraction.speakers)
    with (draft / f"{job}.vectors").open("wb") as file:
        for speaker in track(range(job * count // jobs, (job + 1) * count // jobs), "encoding speakers"):
            speech, names = extraction.speech(speaker), extraction.utterances(speaker)
            phrases, heard = cut_phrases(speech), -1
            spoken, lengths = phrases.speech.spoken, np.diff(phrases.speech.bounds)
            edges = np.searchsorted(spoken["utterance"], np.arange(len(phrases) + 1))
            for k, (utterance, start) in enumerate(zip(phrases.utterances, phrases.starts, strict=True)):
                if utterance != heard:
                    try:
                        samples, heard = listener.for_models(recordings[names[utterance]]), utterance
                    except UnusableError as error:
                        return {"why_none": f"'{names[utterance]}' cannot be heard ({error})"}
                    if abs(len(samples) / MODEL_RATE - np.diff(speech.bounds)[utterance] * shift) > 0.25:
                        return {"why_none": f"the recording and the features of '{names[utterance]}' differ in length"}
                first, stop = (round(frame * shift * MODEL_RATE) for frame in (start, start + lengths[k]))
                vectors = _phone_means(network, samples[first:stop], spoken[edges[k] : edges[k + 1]], shift)
                file.write(vectors.tobytes())
                shape = list(vectors.shape[1:])
            places[extraction.speakers[speaker]] = f"{job}.vectors", written, len(spoken)
            written += len(spoken)
    return {"speakers": places, "shape": shape}


def _phone_means(network: WhisperEncoder, samples: np.ndarray, phones: np.ndarray, shift: float) -> np.ndarray:
    """From the layer two thirds of the way up, which knows most of sounds, and from the last."""
    samples = np.pad(levelled(samples), (0, MODEL_RATE // 20))
    pieces = []
    for piece in np.array_split(samples, 1 + len(samples) // (29 * MODEL_RATE)):
        layers = list(network.layers(piece))
        pieces.append(torch.stack([layers[2 * len(layers) // 3 - 1], layers[-1]], dim=1))
    states = torch.cat(pieces).float()
    states = functional.layer_norm(states, states.shape[-1:]).cpu()
    starts, ends = (np.floor(phones[edge] * shift * FRAMES_A_SECOND + 0.501) for edge in ("start", "end"))
    starts, time = starts.clip(max=len(states) - 1)[:, None], np.arange(len(states))
    inside = (time >= starts) & (time < np.maximum(ends[:, None], starts + 1))
    weights = torch.from_numpy(inside / inside.sum(axis=1, keepdims=True)).float()
    return torch.tensordot(weights, states, 1).half().numpy()
