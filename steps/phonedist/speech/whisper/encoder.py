"""Whisper's encoder, for audio of any length up to 30 s."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from phonedist.speech.recordings import MODEL_RATE
from phonedist.speech.whisper.transformer import Transformer

FRAMES_A_SECOND = 50
_WINDOW, _HOP = 400, 160


def _mel_filters(bands: int) -> np.ndarray:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz and logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(MODEL_RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hertz = np.fft.rfftfreq(_WINDOW, 1 / MODEL_RATE)
    return np.stack([np.interp(hertz, edges[k : k + 3], [0, 2 / (edges[k + 2] - edges[k]), 0]) for k in range(bands)])


class Encoder(Transformer):
    def __init__(self, folder: Path, rough: bool = False) -> None:
        super().__init__(folder, "encoder", rough)
        self._filters = torch.from_numpy(_mel_filters(self.config["num_mel_bins"])).float()

    def layers(self, samples: np.ndarray) -> list[Tensor]:
        """The output of each layer: a row for every 20 ms."""
        spectra = torch.stft(
            torch.from_numpy(samples), _WINDOW, _HOP, window=torch.hann_window(_WINDOW), return_complex=True
        )
        levels = (self._filters @ torch.view_as_real(spectra[:, :-1]).square().sum(dim=2)).clamp(min=1e-10).log10()
        x = ((levels.maximum(levels.max() - 8) + 4) / 4).to(self.device, self.dtype)
        for name, stride in (("conv1", 1), ("conv2", 2)):
            x = functional.gelu(functional.conv1d(x, *self.of(name), stride=stride, padding=1))
        x, outputs = self.weights["embed_positions.weight"][: x.shape[1]] + x.T, []
        for layer in self.names:
            normal = self.normalised(x, f"{layer}.self_attn_layer_norm")
            x = x + self.attended(normal, f"{layer}.self_attn", self.memory(normal, f"{layer}.self_attn"))
            outputs.append(x := x + self.fed_forward(x, layer))
        return outputs
