"""Copies of a data dir's speakers as poorer equipment would record them, to train a robust model on."""

import io
from pathlib import Path

import numpy as np
import soundfile

from phonedist.kaldi.file_names import SCORE_TABLES
from phonedist.kaldi.tables import read_pairs
from phonedist.pipeline.corpora.data_dirs import Corpus
from phonedist.runtime.errors import UserError
from phonedist.runtime.progress import track
from phonedist.speech.audio import UnusableError, resampled
from phonedist.speech.recordings import MODEL_RATE, Listener, list_utterances

COPIES = ("clean", "narrow", "coded")
_WITHOUT_TEXT = 3  # one speaker in so many has a coded copy with no text, for the recogniser to transcribe


def write_degraded(data: Path, draft: Path, out: Path, seed: int) -> None:
    """Speaker S becomes clean-S, narrow-S and coded-S, whom `spk2person` ties together."""
    table, listener, corpus = list_utterances(data), Listener(MODEL_RATE), Corpus()
    numbers = {speaker: k for k, speaker in enumerate(table["spk"].unique(maintain_order=True))}
    labels = {name: read_pairs(data / name) for name in (*SCORE_TABLES, "utt2phone_scores", "text")}
    (draft / "audio").mkdir(exist_ok=True)
    for number, row in enumerate(track(table.to_dicts(), "degrading recordings")):
        try:
            samples = listener(row)
        except UnusableError as error:
            raise UserError(f"{data}: '{row['utt']}' cannot be used: {error}. Mend or remove it.") from None
        for kind, copy in enumerate(COPIES):
            utt, spk, path = f"{copy}-{row['utt']}", f"{copy}-{row['spk']}", f"audio/{copy}-{number}.flac"
            random = np.random.default_rng([seed, kind, numbers[row["spk"]]])  # a speaker keeps one channel
            soundfile.write(draft / path, *_degraded(samples, copy, random))
            corpus.speaker_of[utt] = spk
            corpus.set("wav.scp", utt, (out / path).absolute())
            corpus.set("spk2person", spk, row["spk"])
            for name, values in labels.items():
                old, new = (row["spk"], spk) if name.startswith("spk") else (row["utt"], utt)
                if old in values and not (
                    name == "text" and copy == "coded" and numbers[row["spk"]] % _WITHOUT_TEXT == 0
                ):
                    corpus.set(name, new, values[old])
    corpus.notes = {name: (data / name).read_text().strip() for name in ["score_scale"] if (data / name).exists()}
    corpus.write(draft, frozenset(corpus.speaker_of.values()))


def _degraded(samples: np.ndarray, copy: str, random: np.random.Generator) -> tuple[np.ndarray, int]:
    if copy == "clean":
        return samples, MODEL_RATE
    rate = 8000 if copy == "narrow" else MODEL_RATE
    tilt, noise, gain, is_coded = (
        random.uniform(-0.5, 0.5),
        random.uniform(-55, -25),
        random.uniform(-25, 0),
        random.random() < 0.5,
    )
    samples = samples + tilt * np.roll(samples, 1)
    samples = samples + 10 ** (noise / 20) * samples.std() * random.standard_normal(len(samples))
    samples = resampled(samples * 0.7 / np.abs(samples).max() * 10 ** (gain / 20), MODEL_RATE, rate)
    if copy == "coded" or is_coded:
        soundfile.write(coded := io.BytesIO(), samples, rate, format="MP3", compression_level=random.uniform(0.5, 0.9))
        samples = soundfile.read(io.BytesIO(coded.getvalue()))[0]
    return samples.clip(-1, 1), rate
