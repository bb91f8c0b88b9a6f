"""Kaldi's binary matrices and vectors, plain and compressed, decoded straight from their bytes."""

import numpy as np

from phonedist.runtime.kernels import loop

MAX_ROWS = 50_000_000
MAX_COLUMNS = 1_000_000

FLOAT, DOUBLE, QUANTILES, TWO_BYTES, ONE_BYTE, NOT_BINARY, UNKNOWN, OVERSIZED, CUT_OFF = range(9)
FAULTS = {
    UNKNOWN: "is not a Kaldi float matrix",
    OVERSIZED: f"claims a size past the limit of {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns",
    CUT_OFF: "is cut off",
}
_ZERO = np.float32(0)

# Where a matrix's values start, its size, and the part of it that is wanted.
_FIELDS = "kind", "at", "rows", "columns", "first_row", "wanted_rows", "first_column", "wanted_columns"
HEADER = np.dtype([(name, np.int64) for name in _FIELDS])


@loop
def _starts_with(data: np.ndarray, at: int, token: bytes) -> bool:
    for i in range(len(token)):  # noqa: SIM110 (numba has no generators)
        if at + i >= len(data) or data[at + i] != token[i]:
            return False
    return True


@loop
def _int32(data: np.ndarray, at: int) -> int:
    return int(data[at : at + 4].view(np.int32)[0]) if at + 4 <= len(data) else 0


@loop
def read_headers(data: np.ndarray, offsets: np.ndarray, headers: np.ndarray) -> None:
    """Describe the object at each offset. A vector counts as one row."""
    for i, offset in enumerate(offsets):
        at = offset + 5
        kind, rows, columns, size = UNKNOWN, 0, 0, 0
        if offset + 2 > len(data):
            kind = CUT_OFF
        elif not _starts_with(data, offset, b"\0B"):
            kind = NOT_BINARY
        elif _starts_with(data, offset + 2, b"CM "):
            kind, rows, columns = QUANTILES, _int32(data, at + 8), _int32(data, at + 12)
            size = 16 + (8 + rows) * columns
        elif _starts_with(data, offset + 2, b"CM2 ") or _starts_with(data, offset + 2, b"CM3 "):
            at += 1
            kind = TWO_BYTES if _starts_with(data, offset + 4, b"2") else ONE_BYTE
            rows, columns = _int32(data, at + 8), _int32(data, at + 12)
            size = 16 + rows * columns * (2 if kind == TWO_BYTES else 1)
        elif _starts_with(data, offset + 2, b"F") or _starts_with(data, offset + 2, b"D"):
            if _starts_with(data, offset + 3, b"M \4"):
                kind, rows, columns, at = FLOAT, _int32(data, at + 1), _int32(data, at + 6), at + 10
            elif _starts_with(data, offset + 3, b"V \4"):
                kind, rows, columns, at = FLOAT, 1, _int32(data, at + 1), at + 5
            if kind == FLOAT and _starts_with(data, offset + 2, b"D"):
                kind = DOUBLE
            size = rows * columns * (4 if kind == FLOAT else 8)
        if not (0 <= rows <= MAX_ROWS and 0 <= columns <= MAX_COLUMNS):
            kind = OVERSIZED
        elif kind < NOT_BINARY and at + size > len(data):
            kind = CUT_OFF
        header = headers[i]
        header["kind"], header["at"], header["rows"], header["columns"] = kind, at, rows, columns
        header["first_row"], header["wanted_rows"] = 0, rows
        header["first_column"], header["wanted_columns"] = 0, columns


@loop
def _copy(values: np.ndarray, header: np.void, low: float, step: float, out: np.ndarray, at: int) -> bool:
    """Row-major values, each `low + step * value`."""
    check = np.float32(0)
    for row in range(header["wanted_rows"]):
        source = values[(header["first_row"] + row) * header["columns"] + header["first_column"] :]
        for column in range(len(out)):
            value = np.float32(low + step * source[column])
            out[column, at + row] = value
            check += value * np.float32(0)
    return bool(check == 0)


@loop
def _expand_quantiles(data: np.ndarray, header: np.void, low: float, step: float, out: np.ndarray, at: int) -> None:
    """Column-major bytes, piecewise linear between four quantiles that stand at 0, 64, 192 and 255."""
    quantiles = data[: 8 * header["columns"]].view(np.uint16)
    for column in range(len(out)):
        stored = header["first_column"] + column
        p0, p25 = low + step * quantiles[4 * stored], low + step * quantiles[4 * stored + 1]
        p75, p100 = low + step * quantiles[4 * stored + 2], low + step * quantiles[4 * stored + 3]
        base, slope = np.float32(p0), np.float32((p25 - p0) * (1 / 64))
        first_bend = np.float32((p75 - p25) * (1 / 128) - slope)
        second_bend = np.float32((p100 - p75) * (1 / 63) - slope - first_bend)
        codes = data[8 * header["columns"] + stored * header["rows"] + header["first_row"] :]
        values = out[column, at : at + header["wanted_rows"]]
        for row in range(len(values)):
            code = np.float32(codes[row])
            past_first, past_second = max(code - np.float32(64), _ZERO), max(code - np.float32(192), _ZERO)
            values[row] = base + slope * code + first_bend * past_first + second_bend * past_second


@loop
def decode(data: np.ndarray, headers: np.ndarray, out: np.ndarray) -> int:
    """Put the transposed matrices side by side in `out`. Returns the first with NaN or infinity, else -1."""
    row = 0
    for i, header in enumerate(headers):
        at, row = row, row + header["wanted_rows"]
        kind, body, count = header["kind"], data[header["at"] :], header["rows"] * header["columns"]
        if at == row:
            continue
        if kind == FLOAT:
            finite = _copy(body[: 4 * count].view(np.float32), header, 0.0, 1.0, out, at)
        elif kind == DOUBLE:
            finite = _copy(body[: 8 * count].view(np.float64), header, 0.0, 1.0, out, at)
        else:
            limits = body[:8].view(np.float32)
            low, span = np.float64(limits[0]), np.float64(limits[1])
            finite = np.isfinite(low + span)
            if kind == QUANTILES:
                _expand_quantiles(body[16:], header, low, span / 65535, out, at)
            elif kind == TWO_BYTES:
                _copy(body[16 : 16 + 2 * count].view(np.uint16), header, low, span / 65535, out, at)
            else:
                _copy(body[16:], header, low, span / 255, out, at)
        if not finite:
            return i
    return -1
