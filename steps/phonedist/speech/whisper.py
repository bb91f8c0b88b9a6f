"""Greedy English recognition with Whisper, on up to 30 s of audio."""

from pathlib import Path

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer

from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.whisper_encoder import WhisperEncoder, fast_format

# Whisper goes on in the style of its prompt, so this one makes it keep fillers and repeats.
_PROMPT = " Um, so, uh, I, I think that, er, it is, it is good."
_LEAST_SECONDS, _SPARE_SECONDS = 12, 3  # it learnt on 30 s, and repeats itself on much less
_MOST_TOKENS_A_SECOND = 7
_DOUBTFUL, _NO_SPEECH = -0.5, 0.6  # a mean log probability, and the model's own chance that nobody spoke


class Whisper:
    def __init__(self, folder: Path) -> None:
        transformers.logging.disable_progress_bar()
        self._device, dtype = fast_format()
        self._encoder = WhisperEncoder(folder)
        model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, use_safetensors=True, dtype=dtype)
        self._decoder, self._output = model.model.decoder.to(self._device), model.proj_out.to(self._device)
        self._tokens = Tokenizer.from_file(str(folder / "tokenizer.json"))
        vocabulary = self._tokens.get_vocab()
        special = vocabulary.__getitem__
        self._end, self._no_speech = (
            special("<|endoftext|>"),
            vocabulary.get("<|nospeech|>") or special("<|nocaptions|>"),
        )
        language = ["<|en|>", "<|transcribe|>"] if getattr(model.generation_config, "is_multilingual", False) else []
        prompt = [special("<|startofprev|>"), *self._tokens.encode(_PROMPT, add_special_tokens=False).ids]
        self._start = [*prompt, *map(special, ["<|startoftranscript|>", *language, "<|notimestamps|>"])]
        self._opening = special("<|startoftranscript|>")
        self._banned = [token for token in model.generation_config.suppress_tokens or [] if token < self._end]

    @torch.inference_mode()
    def __call__(self, samples: np.ndarray) -> str:
        seconds = len(samples) / MODEL_RATE
        padded = np.zeros(min(30, max(_LEAST_SECONDS, int(seconds) + _SPARE_SECONDS)) * MODEL_RATE, np.float32)
        padded[: len(samples)] = samples * (0.5 / np.abs(samples).max())
        *_, top = self._encoder.layers(padded)
        heard = self._encoder.normalised(top)[None]

        def next_logits(tokens: list[int], cache: object) -> tuple[torch.Tensor, object]:
            inputs = torch.tensor([tokens], device=self._device)
            step = self._decoder(inputs, encoder_hidden_states=heard, cache=cache, use_cache=True)
            return self._output(step.last_hidden_state[0, -1]).float(), step.cache

        said: list[int] = []
        cache, log_chance = None, 0.0
        while len(said) < 8 + _MOST_TOKENS_A_SECOND * seconds:
            logits, cache = next_logits(said[-1:] or self._start, cache)
            logits[self._banned if said else [*self._banned, self._end]] = -torch.inf
            chance, token = logits[: self._end + 1].log_softmax(dim=0).max(dim=0)
            log_chance += chance.item()
            if token == self._end:
                break
            said.append(int(token))
        if log_chance < _DOUBTFUL * (len(said) + 1):
            opening, _ = next_logits([self._opening], None)
            if opening.softmax(dim=0)[self._no_speech] > _NO_SPEECH:
                return ""
        return str(self._tokens.decode(said))
