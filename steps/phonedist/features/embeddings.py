"""A pretrained encoder's vector for each spoken phone, as steps/extract_embeddings.sh stores them."""

from pathlib import Path
from typing import Any

import numpy as np

from phonedist.runtime.files import read_json


class Embeddings:
    """`index.json` gives each speaker's file, first row and count. `encoder` is None where there are none."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or Path()
        index: dict[str, Any] = read_json(folder / "index.json") if folder else {"encoder": None}
        self.encoder: str | None = index["encoder"]
        self.why_none: str = index.get("why_none", "no recordings were given")
        self._shape, self._places = index.get("shape", []), index.get("speakers", {})

    def of(self, speaker: str) -> np.ndarray:
        """Phones by layers by width."""
        name, first, count = self._places[speaker]
        size = int(np.prod(self._shape))
        stored = np.fromfile(self._folder / name, np.float16, count * size, offset=2 * first * size)
        return stored.reshape(count, *self._shape).astype(np.float32)
