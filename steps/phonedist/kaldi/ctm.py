"""Parsing CTM text: `id channel start duration symbol [confidence]`."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from phonedist.runtime.kernels import kernel, loop

CHUNK_BYTES = 1 << 24
MAX_LINE_BYTES = 1 << 16
MAX_SECONDS = 1e6
_LF, _CR, _SPACE, _SEMICOLON, _MINUS, _PLUS, _POINT, _E, _ZERO, _NINE = b"\n\r ;-+.e09"

LINE = np.dtype([("key", "i4"), ("symbol", "i4"), ("start", "f8"), ("end", "f8")])


class BadLineError(Exception):
    """Its arguments are the line's number within the text, and the line."""


class Ctm(NamedTuple):
    """`lines` refer by index to `keys`, each of which is `id channel`, and to `symbols`."""

    lines: np.ndarray
    keys: pl.Series
    symbols: list[str]
    line_count: int


def chunks(stream: IO[bytes], size: float = float("inf")) -> Iterator[bytes]:
    """The whole lines that start in the next `size` bytes, a bounded amount at a time."""
    while size > 0 and (text := stream.read(int(min(size, CHUNK_BYTES)))):
        rest = b"" if text.endswith(b"\n") else stream.readline(MAX_LINE_BYTES)
        size -= len(text) + len(rest)
        yield text + rest


def parse_ctm(text: bytes) -> Ctm:
    text = text.removeprefix(b"\xef\xbb\xbf")
    data = np.frombuffer(text if text.endswith(b"\n") else text + b"\n", np.uint8)
    most = len(data) // 10 + 1  # no line with five fields is shorter
    lines = np.empty(most, LINE)
    pools = np.empty((2, len(data) + 1), np.uint8)
    slots = np.zeros((2, 1 << (2 * most).bit_length()), np.int32)
    ends = np.zeros((2, most + 2), np.int32)
    count, line_count, failed_at = _parse(data, lines, pools, slots, ends)
    if failed_at >= 0:
        raise BadLineError(line_count, text[failed_at : failed_at + 100].splitlines()[0].decode(errors="replace"))
    try:
        keys, symbols = (pool[: end[end[-1]]].tobytes().decode() for pool, end in zip(pools, ends, strict=True))
    except UnicodeDecodeError as error:
        at = max(text.find(error.object[error.start : error.end]), 0)
        raise BadLineError(text.count(b"\n", 0, at) + 1, "(not UTF-8)") from None
    spaced = pl.Series([keys]).str.replace_all(r"[\x01-\t\v- ]{2,}|[\x01-\t\v-\x1f]", " ").str.split("\n")[0][:-1]
    return Ctm(lines[:count], spaced, symbols.split("\n")[:-1], line_count)


@loop
def _intern(data: np.ndarray, at: int, stop: int, pool: np.ndarray, slots: np.ndarray, ends: np.ndarray) -> int:
    """The number of a piece of text in a hash table. `ends[-1]` counts the pieces."""
    code = 0
    for i in range(at, stop):
        code = code * 33 + data[np.uint64(i)]
    slot = (code * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
    while slots[slot]:
        known = slots[slot]
        first, matched = ends[known - 1], 0
        length = ends[known] - first - 1
        while matched < min(length, stop - at) and pool[np.uint64(first + matched)] == data[np.uint64(at + matched)]:
            matched += 1
        if matched == length == stop - at:
            return int(known) - 1
        slot = (slot + 1) & (len(slots) - 1)
    count = ends[-1]
    for i in range(stop - at):
        pool[ends[count] + i] = data[at + i]
    ends[count + 1] = ends[count] + stop - at + 1
    pool[ends[count + 1] - 1] = _LF
    slots[slot], ends[-1] = count + 1, count + 1
    return int(count)


@loop
def _digits(data: np.ndarray, at: int, value: float) -> tuple[int, float, float]:
    """Where a run of digits stops, `value` with them appended, and ten to the power of their count."""
    scale = 1.0
    while _ZERO <= data[np.uint64(at)] <= _NINE:
        at, value, scale = at + 1, 10 * value + (data[np.uint64(at)] - _ZERO), 10 * scale
    return at, value, scale


@loop
def _number(data: np.ndarray, at: int) -> tuple[int, float]:
    """Where a decimal number with an optional sign and exponent stops, and its value; NaN for anything else."""
    sign = -1.0 if data[at] == _MINUS else 1.0
    at, value, whole = _digits(data, at + (data[at] == _MINUS or data[at] == _PLUS), 0.0)
    at, value, scale = _digits(data, at + 1, value) if data[at] == _POINT else (at, value, 1.0)
    is_valid = whole * scale > 1
    if data[at] | 32 == _E:
        is_small = data[at + 1] == _MINUS
        at, power, size = _digits(data, at + 1 + (is_small or data[at + 1] == _PLUS), 0.0)
        scale, is_valid = scale * 10.0 ** (power if is_small else -power), is_valid and size > 1
    return at, sign * value / scale if is_valid and data[at] <= _SPACE else np.nan


@loop
def _repeats(data: np.ndarray, at: int, earlier: int, size: int) -> bool:
    if not 0 < size < len(data) - at:
        return False
    differences = np.uint8(0)
    for i in range(size):
        differences |= data[np.uint64(at + i)] ^ data[np.uint64(earlier + i)]
    return not differences


@kernel
def _parse(
    data: np.ndarray, lines: np.ndarray, pools: np.ndarray, slots: np.ndarray, ends: np.ndarray
) -> tuple[int, int, int]:
    """Returns the records made, the lines read, and where the first bad line starts (-1 for none)."""
    key_pool, key_slots, key_ends = pools[0], slots[0], ends[0]
    symbol_pool, symbol_slots, symbol_ends = pools[1], slots[1], ends[1]
    starts, stops = np.zeros(7, np.int64), np.zeros(7, np.int64)
    at = count = number = key = key_start = key_bytes = 0
    start = duration = 0.0
    while at < len(data):
        line_start, has_last_key = at, _repeats(data, at, key_start, key_bytes)  # most lines do
        at, fields = (at + key_bytes, 2) if has_last_key else (at, 0)
        while data[at] != _LF and data[at] != _CR:
            if data[at] > _SPACE:
                starts[min(fields, 6)] = at
                if fields == 2:
                    at, start = _number(data, at)
                elif fields == 3:
                    at, duration = _number(data, at)
                while data[np.uint64(at)] > _SPACE:
                    at += 1
                stops[min(fields, 6)] = at
                fields += 1
            else:
                fields += 7 * (data[at] == 0)
                at += 1
        at += 1 + (data[at] == _CR and data[at + 1] == _LF)
        number += 1
        if fields == 0 or (data[line_start] == _SEMICOLON and data[line_start + 1] == _SEMICOLON):
            continue
        if not 5 <= fields <= 6 or at - line_start > MAX_LINE_BYTES:
            return count, number, line_start
        if not (start >= 0 and duration >= 0 and start + duration <= MAX_SECONDS):
            return count, number, line_start
        line = lines[count]
        line["start"], line["end"] = start, start + duration
        if not has_last_key:
            key = _intern(data, starts[0], stops[1], key_pool, key_slots, key_ends)
            key_start, key_bytes = line_start, starts[2] - line_start
        line["key"] = key
        line["symbol"] = _intern(data, starts[4], stops[4], symbol_pool, symbol_slots, symbol_ends)
        count += 1
    return count, number, -1
