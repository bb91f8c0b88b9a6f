"""Whisper's encoder for audio of any length up to 30 s, straight from its safetensors.

transformers pads every input to 30 s and takes seconds to import; this does neither.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from phonedist.runtime.files import read_json
from phonedist.speech.recordings import MODEL_RATE

FRAMES_A_SECOND = 50
_WINDOW, _HOP = 400, 160


def fast_format() -> tuple[torch.device, torch.dtype]:
    """A GPU if there is one, and bfloat16 where the processor multiplies it natively."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def _mel_filters(bands: int) -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(MODEL_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / MODEL_RATE)
    return np.stack([np.interp(hertz, edges[k : k + 3], [0, 2 / (edges[k + 2] - edges[k]), 0]) for k in range(bands)])


class WhisperEncoder:
    def __init__(self, folder: Path, depth: int | None = None) -> None:
        config = read_json(folder / "config.json")
        self.depth, self._heads = (
            min(depth or 99, config["encoder_layers"]),
            config["encoder_attention_heads"],
        )
        self._device, self._dtype = fast_format()
        self._filters = torch.from_numpy(_mel_filters(config["num_mel_bins"])).float()
        self._weights = {}
        with safe_open(folder / "model.safetensors", "pt") as file:
            for key in file.keys():  # noqa: SIM118 (it is no dictionary)
                name = key.partition("encoder.")[2]
                if name and not (name.startswith("layers.") and int(name.split(".")[1]) >= self.depth):
                    self._weights[name] = file.get_tensor(key).to(self._device, self._dtype)

    @torch.inference_mode()
    def layers(self, samples: np.ndarray) -> Iterator[Tensor]:
        """The output of each layer in turn: a row for every 20 ms."""
        spectra = torch.stft(
            torch.from_numpy(samples), _WINDOW, _HOP, window=torch.hann_window(_WINDOW), return_complex=True
        )
        levels = (self._filters @ torch.view_as_real(spectra[:, :-1]).square().sum(dim=2)).clamp(min=1e-10).log10()
        x = ((levels.maximum(levels.max() - 8) + 4) / 4).to(self._device, self._dtype)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            x = functional.gelu(functional.conv1d(x, *self._of(name), stride=stride, padding=1))
        x = x.T + self._weights["embed_positions.weight"][: x.shape[1]]
        for layer in (f"layers.{k}" for k in range(self.depth)):
            normal = self.normalised(x, f"{layer}.self_attn_layer_norm")
            queries, keys, values = (
                functional.linear(normal, *self._of(f"{layer}.self_attn.{part}_proj"))
                .view(1, len(x), self._heads, -1)
                .transpose(1, 2)
                for part in "qkv"
            )
            attended = functional.scaled_dot_product_attention(queries, keys, values)
            x = x + functional.linear(
                attended.transpose(1, 2).reshape(x.shape), *self._of(f"{layer}.self_attn.out_proj")
            )
            wide = functional.linear(self.normalised(x, f"{layer}.final_layer_norm"), *self._of(f"{layer}.fc1"))
            x = x + functional.linear(functional.gelu(wide), *self._of(f"{layer}.fc2"))
            yield x

    def normalised(self, x: Tensor, name: str = "layer_norm") -> Tensor:
        return functional.layer_norm(x, x.shape[1:], *self._of(name))

    def _of(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")
