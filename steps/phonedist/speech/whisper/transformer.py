"""The weights of Whisper's encoder or decoder, and the operations that both are made of."""

from pathlib import Path

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from phonedist.runtime.files import read_json

Memory = tuple[Tensor, Tensor]  # the keys and values that attention looks at


def fast_format(rough: bool) -> tuple[torch.device, torch.dtype]:
    """A GPU if there is one, else the shortest numbers that the processor multiplies natively."""
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.float32
    if torch.cpu._is_avx512_bf16_supported():
        return torch.device("cpu"), torch.bfloat16
    return torch.device("cpu"), torch.int8 if rough and torch.cpu._is_vnni_supported() else torch.float32


class Transformer:
    """`rough` allows 8-bit products: good enough to choose words by, but not to measure with."""

    def __init__(self, folder: Path, part: str, rough: bool) -> None:
        self.config = read_json(folder / "config.json")
        self.names = [f"layers.{k}" for k in range(self.config[f"{part}_layers"])]
        self._heads = self.config[f"{part}_attention_heads"]
        self.device, dtype = fast_format(rough)
        self.dtype = dtype if dtype.is_floating_point else torch.float32
        self.weights: dict[str, Tensor] = {}
        with safe_open(folder / "model.safetensors", "pt") as file:
            for key in file.keys():  # noqa: SIM118 (it is no dictionary)
                if name := key.removeprefix("model.").partition(f"{part}.")[2]:
                    self.weights[name] = file.get_tensor(key).to(self.device, self.dtype)
        self._bytes: dict[str, tuple[Tensor, Tensor]] | None = {} if dtype == torch.int8 else None

    def of(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self.weights[f"{name}.weight"], self.weights.get(f"{name}.bias")

    def linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self.of(name)
        if self._bytes is None:
            return functional.linear(x, weight, bias)
        if name not in self._bytes:
            self._bytes[name] = _in_bytes(weight)
        (rows, row_steps), (columns, column_steps) = _in_bytes(x), self._bytes[name]
        product = torch._int_mm(rows, columns.T).float().mul_(row_steps).mul_(column_steps.T)
        return product if bias is None else product.add_(bias)

    def normalised(self, x: Tensor, name: str = "layer_norm") -> Tensor:
        return functional.layer_norm(x, x.shape[1:], *self.of(name))

    def memory(self, x: Tensor, name: str) -> Memory:
        return self._by_head(x, f"{name}.k_proj"), self._by_head(x, f"{name}.v_proj")

    def attended(self, x: Tensor, name: str, memory: Memory, causal: bool = False) -> Tensor:
        found = functional.scaled_dot_product_attention(self._by_head(x, f"{name}.q_proj"), *memory, is_causal=causal)
        return self.linear(found.transpose(1, 2).reshape(x.shape), f"{name}.out_proj")

    def fed_forward(self, x: Tensor, layer: str) -> Tensor:
        wide = self.linear(self.normalised(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")
        return self.linear(functional.gelu(wide), f"{layer}.fc2")

    def _by_head(self, x: Tensor, name: str) -> Tensor:
        return self.linear(x, name).view(1, len(x), self._heads, -1).transpose(1, 2).contiguous()


def _in_bytes(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Each row as whole numbers up to 127, and what one step of them is worth."""
    steps = matrix.abs().amax(dim=1, keepdim=True).clamp_(min=1e-12).div_(127)
    return (matrix / steps).round_().to(torch.int8), steps
