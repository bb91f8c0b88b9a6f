"""Forced alignment of words and phones, with pocketsphinx."""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from pocketsphinx import Decoder

from phonedist.speech.audio import UnusableError
from phonedist.speech.lexicon import Lexicon
from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.signal import is_narrowband, levelled, may_hold_speech

FRAMES_A_SECOND = 100
_HOP = MODEL_RATE // FRAMES_A_SECOND
_BEAMS = (1e-60, 1e-150, 0.0)  # each retry is looser, and the last prunes nothing
_WHOLE_FRAMES, _PIECE_FRAMES = 7500, 3000  # the phone pass needs memory for frames times phones
_NATS_A_POINT = 1024 * math.log(1.0001)
_MOST_PHONES_A_SECOND = 30
_LEAST_MEAN_FRAMES = 4.5  # nobody speaks so fast: the search has squeezed in words that are not there


class Span(NamedTuple):
    symbol: str
    start: int
    frames: int
    confidence: float


def as_pcm(samples: np.ndarray) -> np.ndarray:
    """16-bit samples at one level, with a little fixed noise in place of digital silence."""
    if is_narrowband(samples, MODEL_RATE):  # the model expects a high band, so mirror the low one into it
        mirrored = 0.2 * np.diff(samples, prepend=samples[0])
        mirrored[1::2] *= -1
        samples = samples + mirrored
    noise = np.resize(np.random.default_rng(0).standard_normal(MODEL_RATE, np.float32), len(samples))
    return (levelled(samples) * 32000 + 3 * noise).clip(-32768, 32767).astype(np.int16)


def decode(decoder: Decoder, pcm: np.ndarray) -> None:
    decoder.reinit_feat()  # or the noise estimate of one utterance would carry into the next
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()


class Aligner:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._decoder = Decoder(lm=None, dict=None, bestpath=False, silprob=0.1, loglevel="FATAL")
        self._known: set[str] = set()

    def __call__(self, samples: np.ndarray, words: list[str]) -> tuple[list[Span], list[Span]]:
        """Phones with position marks, and words. A confidence is the likelihood of an average frame,
        as a share of the best state's."""
        if not words:
            raise UnusableError("its text has no words")
        if not may_hold_speech(samples, MODEL_RATE):
            raise UnusableError("it holds no speech")
        phone_count = sum(len(self._learn(word)[0].split()) for word in words)
        if phone_count > _MOST_PHONES_A_SECOND * len(samples) / MODEL_RATE:
            raise UnusableError("its text is too long for its recording")
        pcm, phones, timed = as_pcm(samples), [], []
        for first, stop, part in self._pieces(pcm, words):
            more_phones, more_words = self._align(pcm[first * _HOP : stop * _HOP], part)
            phones += [span._replace(start=first + span.start) for span in more_phones]
            timed += [span._replace(start=first + span.start) for span in more_words]
        if np.mean([span.frames for span in phones if "_" in span.symbol]) < _LEAST_MEAN_FRAMES:
            raise UnusableError("its words were not found in it")
        return phones, timed

    def _learn(self, word: str) -> list[str]:
        variants = self.lexicon.pronunciations(word)
        for k, phones in enumerate(variants if word not in self._known else [], 1):
            self._decoder.add_word(word if k == 1 else f"{word}({k})", phones, update=False)
        self._known.add(word)
        return variants

    def _find_words(self, pcm: np.ndarray, words: list[str], beam: float) -> list[tuple[int, int]] | None:
        """The first and the last frame of each word, if the search got through them all."""
        for name in ("beam", "pbeam", "wbeam"):
            self._decoder.config[name] = beam
        self._decoder.set_align_text(" ".join(words))
        decode(self._decoder, pcm)
        found = [(seg.start_frame, seg.end_frame) for seg in self._decoder.seg() or [] if seg.word[0] not in "<[("]
        return found if len(found) == len(words) else None

    def _pieces(self, pcm: np.ndarray, words: list[str]) -> list[tuple[int, int, list[str]]]:
        """A long answer is cut in its longest pauses."""
        frames = -(-len(pcm) // _HOP)
        if frames <= _WHOLE_FRAMES:
            return [(0, frames, words)]
        found = next(filter(None, (self._find_words(pcm, words, beam) for beam in _BEAMS[:-1])), None)
        if not found:
            raise UnusableError("it could not be aligned with its text, even loosely")
        pauses = [
            (after[0] - before[1], k, (before[1] + after[0] + 1) // 2)
            for k, (before, after) in enumerate(pairwise(found), 1)
        ]
        cuts = [(0, 0)]
        while frames - cuts[-1][1] > _PIECE_FRAMES and (ahead := pauses[cuts[-1][0] :]):
            near = [pause for pause in ahead if _PIECE_FRAMES // 3 < pause[2] - cuts[-1][1] <= _PIECE_FRAMES]
            cuts.append(max(near or ahead[:1])[1:])
        return [(first, stop, words[a:b]) for (a, first), (b, stop) in pairwise([*cuts, (len(words), frames)])]

    def _align(self, pcm: np.ndarray, words: list[str]) -> tuple[list[Span], list[Span]]:
        for beam in _BEAMS:
            try:
                if self._find_words(pcm, words, beam):
                    self._decoder.set_alignment()
                    decode(self._decoder, pcm)
                    return self._spans()
            except RuntimeError:
                continue
        raise UnusableError("it could not be aligned with its text, even loosely")

    def _spans(self) -> tuple[list[Span], list[Span]]:
        def span(symbol: str, entry: Any) -> Span:
            return Span(
                symbol,
                entry.start,
                entry.duration,
                math.exp(min(entry.score, 0) * _NATS_A_POINT / max(entry.duration, 1)),
            )

        phones, words = [], []
        alignment = self._decoder.get_alignment()
        for word in alignment:
            if word.name[0] in "<[":
                phones.append(span("SIL" if word.name[0] == "<" else "SPN", word))
                continue
            inner = [span("SPN" if phone.name[0] == "+" else phone.name, phone) for phone in word]
            marks = ["_B", *["_I"] * (len(inner) - 2), "_E"] if len(inner) > 1 else ["_S"]
            phones += [phone._replace(symbol=phone.symbol + mark) for phone, mark in zip(inner, marks, strict=True)]
            words.append(span(word.name.partition("(")[0], word))
        return phones, words
