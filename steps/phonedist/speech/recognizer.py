"""Recognising speech that has no text: Whisper, or pocketsphinx where no model can be downloaded."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pocketsphinx import Decoder

from phonedist.speech.aligner import as_pcm, decode
from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.signal import cut_at_pauses, may_hold_speech
lazy from phonedist.speech.whisper.transcriber import Transcriber

Recognizer = Callable[[np.ndarray], str]


def load_recognizer(model: str) -> Recognizer:
    """`model` is "pocketsphinx" or the folder of a Whisper model."""
    hear = _sphinx() if model == "pocketsphinx" else Transcriber(Path(model))

    def recognize(samples: np.ndarray) -> str:
        pieces = cut_at_pauses(samples, MODEL_RATE, 27)
        return " ".join(_without_loops(hear(piece)) for piece in pieces if may_hold_speech(piece, MODEL_RATE)).strip()

    return recognize


def _sphinx() -> Recognizer:
    decoder = Decoder(loglevel="FATAL")

    def hear(samples: np.ndarray) -> str:
        decode(decoder, as_pcm(samples))
        return decoder.hyp().hypstr if decoder.hyp() else ""

    return hear


def _without_loops(text: str) -> str:
    """A speaker may repeat a phrase. Four times or more is a recogniser going round in circles."""
    return re.sub(r"(\S.{0,80}?)(?:[\s,.]*\1){3,}", lambda loop: loop[1] if len(loop[1]) > 1 else loop[0], text)
