"""What a pretrained model made of each spoken phone and each phrase, as steps/extract_embeddings.sh stores it."""

from pathlib import Path
from typing import Any

import numpy as np

from phonedist.runtime.files import read_json


class Embeddings:
    """`index.json` gives each speaker's file, first row and count. `encoder` is None where there are none."""

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder or Path()
        self._index: dict[str, Any] = read_json(folder / "index.json") if folder else {"encoder": None}
        self.encoder: str | None = self._index["encoder"]
        self.why_none: str = self._index.get("why_none", "no recordings were given")
        self.phrase_widths: dict[str, int] = self._index.get("phrase_widths", {})

    def of(self, speaker: str) -> np.ndarray:
        """Phones by layers by width."""
        return self._rows(self._index["speakers"][speaker], self._index["shape"])

    def of_phrases(self, speaker: str) -> dict[str, np.ndarray]:
        """Named blocks of features, each with a row for each phrase."""
        if not self.phrase_widths:
            return {}
        *edges, width = np.cumsum(list(self.phrase_widths.values()))
        rows = self._rows(self._index["phrases"][speaker], [width])
        return dict(zip(self.phrase_widths, np.hsplit(rows, edges), strict=True))

    def _rows(self, place: tuple[str, int, int], shape: list[int]) -> np.ndarray:
        (name, first, count), size = place, int(np.prod(shape))
        stored = np.fromfile(self._folder / name, np.float16, count * size, offset=2 * first * size)
        return stored.reshape(count, *shape).astype(np.float32)
