"""The utterances of a data dir as sound: wav.scp, cut by segments."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phonedist.kaldi.data_dir import join_scp, read_segments, read_utterances
from phonedist.kaldi.tables import read_table
from phonedist.speech.audio import UnusableError, read_audio, resampled

MODEL_RATE = 16000  # of the aligner, the recognisers and the encoder
MAX_UTTERANCE_MINUTES = 70
_SILENT_PEAK = 10 / 32768
_SEGMENT_OVERSHOOT = 0.5  # seconds, as in Kaldi

Utterance = dict[str, Any]  # a row of `list_utterances`


def list_utterances(data: Path) -> pl.DataFrame:
    """Columns `utt`, `spk`, `wav`, `start`, `end` and `channel`; `wav` is null where there is no recording."""
    utterances, segments = read_utterances(data), read_segments(data)
    if segments is None:
        whole = {"start": 0.0, "end": None, "channel": None}
        return join_scp(data / "wav.scp", utterances, "wav").select("utt", "spk", "wav", **whole)
    recordings = read_table(data / "wav.scp").select(reco="key", wav="value")
    segments = segments.with_columns(pl.col("end").replace(float("inf"), None))
    joined = utterances.join(segments.join(recordings, on="reco"), on="utt", how="left", maintain_order="left")
    return joined.select("utt", "spk", "wav", "start", "end", "channel")


class Listener:
    """Reads utterances at one rate. It keeps the last recording, so read them in order of recording."""

    def __init__(self, rate: int, folder: Path = Path()) -> None:
        self.rate, self.folder = rate, folder
        self._recording = lru_cache(maxsize=1)(self._read)

    def __call__(self, utterance: Utterance) -> np.ndarray:
        if utterance["wav"] is None:
            raise UnusableError("no recording in wav.scp")
        samples = self._recording(utterance["wav"], utterance["channel"])
        if isinstance(samples, str):
            raise UnusableError(samples)
        seconds = len(samples) / self.rate
        end = utterance["end"] or seconds
        if end > seconds + _SEGMENT_OVERSHOOT:
            raise UnusableError(f"its segment ends at {end:g} s, but {utterance['wav']} at {seconds:.2f} s")
        samples = samples[int(utterance["start"] * self.rate + 0.5) : int(end * self.rate + 0.5)]
        if len(samples) > MAX_UTTERANCE_MINUTES * 60 * self.rate:
            raise UnusableError(f"it is past the limit of {MAX_UTTERANCE_MINUTES} minutes. Cut it with `segments`")
        if len(samples) < self.rate // 10:
            raise UnusableError(f"{utterance['wav']}: it is shorter than 0.1 s")
        if np.ptp(samples) < 2 * _SILENT_PEAK:
            raise UnusableError(f"{utterance['wav']}: it is silent")
        return samples

    def for_models(self, utterance: Utterance) -> np.ndarray:
        """At the models' rate, and no wider in band than the features."""
        return resampled(self(utterance), self.rate, MODEL_RATE)

    def _read(self, entry: str, channel: int | None) -> np.ndarray | str:
        try:
            return read_audio(entry, self.rate, channel, self.folder)
        except UnusableError as error:
            return str(error)  # kept too, so that a bad recording is not read again for each segment
