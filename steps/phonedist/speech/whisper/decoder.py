"""Whisper's decoder: what it expects to be said next, given the sound and the words so far."""

from pathlib import Path

import torch
from tokenizers import Tokenizer
from torch import Tensor

from phonedist.runtime.files import read_json
from phonedist.speech.whisper.transformer import Memory, Transformer


class Decoder(Transformer):
    def __init__(self, folder: Path, rough: bool = False) -> None:
        super().__init__(folder, "decoder", rough)
        self.tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
        generation = read_json(folder / "generation_config.json")
        language = "<|en|><|transcribe|>" if generation.get("is_multilingual") else ""
        *self.opening, self.end = self.tokens(f"<|startoftranscript|>{language}<|notimestamps|><|endoftext|>")
        self.banned = [token for token in generation.get("suppress_tokens") or [] if token < self.end]

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False).ids

    def hear(self, encoded: Tensor) -> list[Memory]:
        return [self.memory(encoded, f"{layer}.encoder_attn") for layer in self.names]

    def layers(self, tokens: list[int], heard: list[Memory], past: dict[str, Memory]) -> list[Tensor]:
        """The output of each layer: a row for each token. `past` starts empty, and then takes one token at a time."""
        done = past[self.names[0]][0].shape[2] if past else 0
        x = self.weights["embed_tokens.weight"][tokens] + self.weights["embed_positions.weight"][done:][: len(tokens)]
        outputs = []
        for layer, sound in zip(self.names, heard, strict=True):
            normal = self.normalised(x, f"{layer}.self_attn_layer_norm")
            keys, values = self.memory(normal, f"{layer}.self_attn")
            if done:
                keys, values = torch.cat([past[layer][0], keys], dim=2), torch.cat([past[layer][1], values], dim=2)
            past[layer] = keys, values
            x = x + self.attended(normal, f"{layer}.self_attn", past[layer], causal=not done)
            x = x + self.attended(
                self.normalised(x, f"{layer}.encoder_attn_layer_norm"), f"{layer}.encoder_attn", sound
            )
            outputs.append(x := x + self.fed_forward(x, layer))
        return outputs

    def logits(self, top: Tensor) -> Tensor:
        return self.linear(self.normalised(top), "embed_tokens").float()
