"""Writing archives. This is the only module that imports kaldiio, whose licence is restrictive."""

import io
import math
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import kaldiio
import numpy as np

from phonedist.runtime.files import write_lines

Index = list[tuple[str, int]]
_BUFFER_BYTES = 1 << 20


class Ark:
    """`index` has each key with the offset of its value."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.index: Index = []

    def add(self, key: str, value: np.ndarray) -> None:
        self._file.write(f"{key} ".encode())
        self.index.append((key, self._file.tell()))
        kaldiio.save_mat(self._file, value)


@contextmanager
def open_ark(path: Path) -> Iterator[Ark]:
    with path.open("wb", buffering=_BUFFER_BYTES) as file:
        yield Ark(file)


def write_ark(path: Path, keys: list[str], values: np.ndarray) -> Index:
    """An entry for each row of `values`. They share a shape, and so a header."""
    blank = io.BytesIO()
    kaldiio.save_mat(blank, np.zeros(values.shape[1:], values.dtype))
    header = blank.getvalue()[: blank.tell() - values.itemsize * math.prod(values.shape[1:])]
    index, at = [], 0
    with path.open("wb", buffering=_BUFFER_BYTES) as file:
        for key, value in zip(keys, np.ascontiguousarray(values), strict=True):
            at += file.write(f"{key} ".encode())
            index.append((key, at))
            at += file.write(header) + file.write(value.data)
    return index


def join_arks(parts: Iterable[tuple[Path, Index]], path: Path, final_folder: Path) -> None:
    """Concatenate archives, and write an scp that points to where the result will stand."""
    lines, final = [], str((final_folder / path.name).absolute())
    with path.open("wb") as ark:
        for part, index in parts:
            before = ark.tell()
            lines += [f"{key} {final}:{before + offset}" for key, offset in index]
            with part.open("rb") as source:
                shutil.copyfileobj(source, ark, _BUFFER_BYTES)
    write_lines(path.with_suffix(".scp"), sorted(lines, key=lambda line: line.partition(" ")[0]))
