"""Reading the matrices that an scp lists: files, offsets, ranges, pipes, binary and text."""

import io
import mmap
import re
import struct
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from phonedist.kaldi import matrices
from phonedist.kaldi.pipes import read_pipe
from phonedist.kaldi.tables import read_table, split_entries
from phonedist.runtime.errors import UserError

SURPLUS_ROWS = 3  # how far a range or an alignment may pass the last row
_BLOCK_VALUES = 1 << 19  # a block stays in the processor's cache
_ENTRIES_AT_ONCE = 2048
_RANGE = re.compile(r"(?:(\d{1,9}):(\d{1,9})|:)(?:,(?:(\d{1,9}):(\d{1,9})|:))?")


class Block(NamedTuple):
    """Consecutive entries, stacked. Entry `first + k` has the rows from `bounds[k]` to `bounds[k + 1]`."""

    first: int
    bounds: np.ndarray
    values: np.ndarray


class Scp:
    """The entries of a table with columns `key`, `value` and `line`, which must all be equally wide."""

    def __init__(self, path: Path, table: pl.DataFrame, folder: Path = Path(), width: int = 0) -> None:
        self.path, self.folder, self.width = path, folder, width
        self._mapped = lru_cache(maxsize=32)(self._map)
        self._adopt(table.hstack(split_entries(table["value"])))

    def _adopt(self, table: pl.DataFrame) -> None:
        self.table, self._sources, self._ranges = table, table["source"], table["range"]
        self._offsets = table["offset"].to_numpy(writable=True)
        self._runs = self._sources.rle_id().to_numpy()
        self._has_range = self._ranges.is_not_null().to_numpy()

    def ark_by_ark(self) -> np.ndarray:
        """A stable order of the entries that brings those of one file together."""
        ranks = self._sources[np.flatnonzero(np.diff(self._runs, prepend=-1))].fill_null("").rank("dense")
        return ranks.to_numpy()[self._runs].argsort(kind="stable")

    def reorder(self, order: np.ndarray) -> None:
        self._adopt(self.table[order])

    def blocks(self, first: int = 0, stop: int | None = None) -> Iterator[Block]:
        stop = len(self.table) if stop is None else stop
        changes = first + 1 + np.flatnonzero(np.diff(self._runs[first:stop]))
        cuts = sorted({*range(first, stop, _ENTRIES_AT_ONCE), *changes.tolist(), stop})
        for low, high in pairwise(cuts):
            if self._sources[low] is None:  # an absent entry has no rows
                yield Block(low, np.zeros(high - low + 1, np.int64), np.empty((0, self.width), np.float32))
            else:
                yield from self._read_run(low, high)

    def read(self, first: int = 0, stop: int | None = None) -> Block:
        blocks = list(self.blocks(first, stop))
        lengths = np.concatenate([[0], *(np.diff(block.bounds) for block in blocks)])
        filled = [block.values for block in blocks if len(block.values)]
        return Block(
            first,
            lengths.cumsum(),
            np.ascontiguousarray(np.concatenate([np.empty((0, self.width), np.float32), *filled])),
        )

    def _read_run(self, low: int, high: int) -> Iterator[Block]:
        source = self._sources[low]
        try:
            content = read_pipe(source, self.folder) if source.endswith("|") else self._mapped(source)
        except UserError as error:
            raise self._fault(low, f"cannot be read: {error}") from None
        except OSError as error:
            remedy = "Relative paths start at the folder where you stand"
            raise self._fault(low, f"cannot be read ({source}: {error.strerror}). {remedy}") from None
        headers = _headers(content, self._offsets[low:high])
        if not (headers["kind"] == matrices.NOT_BINARY).any():
            yield from self._decode(low, content, headers)
            return
        for index in range(low, high):
            header, entry = headers[index - low : index - low + 1], content
            if header["kind"][0] == matrices.NOT_BINARY:
                entry = self._text_as_binary(index, content)
                header = _headers(entry, np.zeros(1, np.int64))
            yield from self._decode(index, entry, header)

    def _decode(self, low: int, content: bytes | mmap.mmap, headers: np.ndarray) -> Iterator[Block]:
        for k in np.flatnonzero(headers["kind"] > matrices.NOT_BINARY).tolist():
            raise self._fault(low + k, f"{matrices.FAULTS[headers['kind'][k]]}. Make the ark and scp again")
        for k in np.flatnonzero(self._has_range[low : low + len(headers)]).tolist():
            self._apply_range(low + k, headers[k])
        rows, widths = headers["wanted_rows"], headers["wanted_columns"]
        self.width = self.width or int(widths[rows.argmax()])
        for k in np.flatnonzero((widths != self.width) & (rows > 0)).tolist():
            raise self._fault(low + k, f"has {widths[k]} columns, not {self.width}. Use one kind of features")
        bounds = np.concatenate([[0], rows.cumsum()])
        cuts = np.flatnonzero(np.diff(bounds[:-1] * self.width // _BLOCK_VALUES)) + 1
        data = np.frombuffer(content, np.uint8)
        for count, (a, b) in enumerate(pairwise([0, *cuts.tolist(), len(headers)]), 1):
            values = np.empty((self.width, bounds[b] - bounds[a]), np.float32)
            if (k := matrices.decode(data, headers[a:b], values)) >= 0:
                remedy = "Digital silence does this without dither: make the features again with --dither=1"
                raise self._fault(low + a + k, f"holds NaN or infinity. {remedy}")
            yield Block(low + a, bounds[a : b + 1] - bounds[a], values.T)
            if isinstance(content, mmap.mmap) and (count % 64 == 0 or b == len(headers)):
                content.madvise(mmap.MADV_DONTNEED)  # or every page read would count as this job's memory

    def _apply_range(self, index: int, header: np.void) -> None:
        text, rows, columns = self._ranges[index], header["rows"], header["columns"]
        if match := _RANGE.fullmatch(text):
            whole = 0, rows - 1, 0, columns - 1
            top, bottom, left, right = (int(n or end) for n, end in zip(match.groups(), whole, strict=True))
            if top <= bottom < rows + SURPLUS_ROWS and top < rows and left <= right < columns:
                header["first_row"], header["wanted_rows"] = top, min(bottom + 1, rows) - top
                header["first_column"], header["wanted_columns"] = left, right + 1 - left
                return
        raise self._fault(index, f"has {rows} rows and {columns} columns, so no range [{text}]. Correct it")

    def _text_as_binary(self, index: int, content: bytes | mmap.mmap) -> bytes:
        start = int(self._offsets[index])
        try:
            if not content[start : start + 16].lstrip().startswith(b"[") or content.find(b"]", start) < 0:
                raise ValueError
            text = content[content.find(b"[", start) + 1 : content.find(b"]", start)]
            with warnings.catch_warnings(action="ignore"):  # an empty matrix is valid
                values = np.loadtxt(io.BytesIO(text), np.float32, ndmin=2)
        except ValueError:
            raise self._fault(index, "is not a Kaldi matrix. Check the offset, or make the scp again") from None
        return struct.pack("<5sbibi", b"\0BFM ", 4, len(values), 4, values.shape[1]) + values.tobytes()

    def _map(self, source: str) -> bytes | mmap.mmap:
        with (self.folder / source).open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.read(1) else b""

    def _fault(self, index: int, problem: str) -> UserError:
        entry = self.table.row(int(index), named=True)
        return UserError(f"{self.path}:{entry['line']}: '{entry['key']}' ({entry['value'][:200]}) {problem}.")


def _headers(content: bytes | mmap.mmap, offsets: np.ndarray) -> np.ndarray:
    headers = np.empty(len(offsets), matrices.HEADER)
    matrices.read_headers(np.frombuffer(content, np.uint8), offsets, headers)
    return headers


def read_vectors(scp: Path) -> np.ndarray:
    """One row for each entry of an scp of vectors."""
    return Scp(scp, read_table(scp)).read().values
