"""Writing archives. This is the only module that imports kaldiio, whose licence is restrictive."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import kaldiio
import numpy as np

from phonedist.runtime.files import write_lines

Index = list[tuple[str, int]]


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
    with path.open("wb") as file:
        yield Ark(file)


def write_ark(path: Path, entries: Iterable[tuple[str, np.ndarray]]) -> Index:
    with open_ark(path) as ark:
        for key, value in entries:
            ark.add(key, value)
    return ark.index


def join_arks(parts: Iterable[tuple[Path, Index]], path: Path, final_folder: Path) -> None:
    """Concatenate archives, and write an scp that points to where the result will stand."""
    lines, final = [], (final_folder / path.name).absolute()
    with path.open("wb") as ark:
        for part, index in parts:
            lines += [f"{key} {final}:{ark.tell() + offset}" for key, offset in index]
            with part.open("rb") as source:
                shutil.copyfileobj(source, ark, 1 << 20)
    write_lines(path.with_suffix(".scp"), sorted(lines, key=lambda line: line.partition(" ")[0]))
