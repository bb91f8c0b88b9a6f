"""Greedy English recognition, on up to 30 s of audio."""

from pathlib import Path

import numpy as np
import torch

from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.signal import levelled
from phonedist.speech.whisper.decoder import Decoder
from phonedist.speech.whisper.encoder import Encoder
from phonedist.speech.whisper.transformer import Memory

# Whisper goes on in the style of its prompt, so this one makes it keep fillers and repeats.
_PROMPT = "<|startofprev|> Um, so, uh, I, I think that, er, it is, it is good."
_LEAST_SECONDS, _SPARE_SECONDS = 12, 3  # it learnt on 30 s, and repeats itself on much less
_MOST_TOKENS_A_SECOND = 7
_DOUBTFUL, _NO_SPEECH = -0.5, 0.6  # a mean log probability, and the model's own chance that nobody spoke


class Transcriber:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._decoder = Encoder(folder, rough=True), Decoder(folder, rough=True)
        self._start = self._decoder.tokens(_PROMPT) + self._decoder.opening
        special = self._decoder.tokenizer.token_to_id
        self._no_speech = special("<|nospeech|>") or special("<|nocaptions|>")

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray) -> str:
        seconds, decoder = len(samples) / MODEL_RATE, self._decoder
        padded = np.zeros(min(30, max(_LEAST_SECONDS, int(seconds) + _SPARE_SECONDS)) * MODEL_RATE, np.float32)
        padded[: len(samples)] = levelled(samples)
        heard = decoder.hear(self._encoder.normalised(self._encoder.layers(padded)[-1]))

        def next_logits(tokens: list[int], past: dict[str, Memory]) -> torch.Tensor:
            return decoder.logits(decoder.layers(tokens, heard, past)[-1][-1:])[0]

        said: list[int] = []
        past: dict[str, Memory] = {}
        log_chance = 0.0
        while len(said) < 8 + _MOST_TOKENS_A_SECOND * seconds:
            logits = next_logits(said[-1:] or self._start, past)
            logits[decoder.banned if said else [*decoder.banned, decoder.end]] = -torch.inf
            chance, token = logits[: decoder.end + 1].log_softmax(dim=0).max(dim=0)
            log_chance += chance.item()
            if token == decoder.end:
                break
            said.append(int(token))
        is_doubtful = log_chance < _DOUBTFUL * (len(said) + 1)
        if is_doubtful and next_logits(decoder.opening[:1], {}).softmax(dim=0)[self._no_speech] > _NO_SPEECH:
            return ""
        return decoder.tokenizer.decode(said)
