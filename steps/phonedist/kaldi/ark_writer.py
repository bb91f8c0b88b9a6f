"""Writing archives. This is the only module that imports kaldiio, whose licence is restrictive."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import kaldiio
import numpy as np

from phonedist.runtime.files import write_lines

Index = list[tuple[str, int]]


def write_ark(path: Path, entries: Iterable[tuple[str, np.ndarray]]) -> Index:
    """Returns each key with the offset of its value."""
    index = []
    with path.open("wb") as ark:
        for key, value in entries:
            ark.write(f"{key} ".encode())
            index.append((key, ark.tell()))
            kaldiio.save_mat(ark, value)
    return index


def join_arks(parts: Iterable[tuple[Path, Index]], path: Path, final_folder: Path) -> None:
    """Concatenate archives, and write an scp that points to where the result will stand."""
    lines, final = [], (final_folder / path.name).absolute()
    with path.open("wb") as ark:
        for part, index in parts:
            lines += [f"{key} {final}:{ark.tell() + offset}" for key, offset in index]
            with part.open("rb") as source:
                shutil.copyfileobj(source, ark, 1 << 20)
    write_lines(path.with_suffix(".scp"), lines)
