"""What Whisper makes of a phrase whose words and phones are known."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.signal import levelled
from phonedist.speech.whisper.decoder import Decoder
from phonedist.speech.whisper.encoder import FRAMES_A_SECOND, Encoder
from phonedist.speech.whisper.transformer import Memory

_MOST_TOKENS = 400


class Embedder:
    def __init__(self, folder: Path) -> None:
        self._encoder, self._decoder = Encoder(folder), Decoder(folder)
        spellings = [str(self._decoder.tokenizer.id_to_token(token)).lower() for token in range(self._decoder.end)]
        classes: dict[str, int] = {"": 0}  # tokens that differ only in case share a class; 0 is punctuation
        keys = (spelling if any(c.isascii() and c.isalnum() for c in spelling) else "" for spelling in spellings)
        self._classes = torch.tensor([classes.setdefault(key, len(classes)) for key in keys])
        self._silence = self._heard(self._encoder.layers(np.zeros(MODEL_RATE // 2, np.float32))[-1])

    @torch.inference_mode()
    def __call__(
        self, samples: np.ndarray, times: np.ndarray, words: list[str] | None
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The encoder's mean over each phone, whose start and end are a row of `times`; and the phrase's features.

        They come from the layer two thirds of the way up, which knows most of sounds, and from the last.
        """
        samples = np.pad(levelled(samples), (0, MODEL_RATE // 20))
        pieces = map(self._encoder.layers, np.array_split(samples, 1 + len(samples) // (29 * MODEL_RATE)))
        states = torch.cat([torch.stack([each[2 * len(each) // 3 - 1], each[-1]], dim=1) for each in pieces])
        standard = _standard(states)
        features = {"sound": standard.mean(dim=0).flatten().numpy()}
        if words is not None:
            features["foresight"], features["expectation"] = self._follow(self._heard(states[:, 1]), words)
            features["plausibility"] = self._follow(self._silence, words)[0]
        return _means_between(standard, times), features

    def _heard(self, top: Tensor) -> list[Memory]:
        return self._decoder.hear(self._encoder.normalised(top))

    def _follow(self, heard: list[Memory], words: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """Lead the decoder through the words: how well it would have foreseen them, and its mean state."""
        decoder = self._decoder
        written = [word.capitalize() if k == 0 or word[:2] in ("i", "i'") else word for k, word in enumerate(words)]
        tokens = [decoder.tokens(f" {word}") for word in written or ["Um"]]
        said = [token for word in tokens for token in word][:_MOST_TOKENS]
        layers = decoder.layers(decoder.opening + said[:-1], heard, {})
        states = torch.stack([layers[len(layers) // 2 - 1], layers[-1]], dim=1)[-len(said) :]
        raw = decoder.logits(states[:, 1]).softmax(dim=1).cpu()
        chances = torch.zeros(len(said), len(self._classes)).index_add_(1, self._classes, raw[:, : decoder.end])
        chances[:, 0] = 0
        chances /= chances.sum(dim=1, keepdim=True) + 1e-12
        owners = np.repeat(np.arange(len(tokens)), [len(word) for word in tokens])[: len(said)]
        return _summary(chances, self._classes[said], owners), _standard(states).mean(dim=0).flatten().numpy()


def _standard(states: Tensor) -> Tensor:
    return functional.layer_norm(states.float(), states.shape[-1:]).cpu()


def _means_between(states: Tensor, times: np.ndarray) -> np.ndarray:
    starts, ends = np.floor(times.T * FRAMES_A_SECOND + 0.501)
    starts, time = starts.clip(max=len(states) - 1)[:, None], np.arange(len(states))
    inside = (time >= starts) & (time < np.maximum(ends[:, None], starts + 1))
    return torch.tensordot(torch.from_numpy(inside / inside.sum(axis=1, keepdims=True)).float(), states, 1).numpy()


def _summary(chances: Tensor, said: Tensor, owners: np.ndarray) -> np.ndarray:
    """Of the log chances of the tokens said, of their words (`owners`), and of the decoder's own choices."""
    logs = (chances + 1e-9).log_()
    own, top = logs[torch.arange(len(said)), said].numpy(), logs.amax(dim=1).numpy()
    words, certainty = np.bincount(owners, own), (chances * logs).sum(dim=1).numpy()
    averaged = [own, np.exp(own), own - top, own == top, own < -3, np.log(0.1 - own), top, certainty]
    return np.array([*map(np.mean, [*averaged, words, np.exp(words)]), own.min(), np.median(own)])
