"""Giving each CTM line its utterance and its frames, whether ids name utterances or recordings."""

from pathlib import Path

import numpy as np
import polars as pl

from phonedist.kaldi.ctm import Ctm
from phonedist.runtime.errors import UserError
from phonedist.runtime.kernels import loop

PLACED = np.dtype([("utterance", "i4"), ("start", "i4"), ("end", "i4"), ("symbol", "i4")])


class Placer:
    """`utterances` has the column `utt` and, given segments, `reco`, `start`, `end` and maybe `file`."""

    def __init__(self, utterances: pl.DataFrame) -> None:
        numbered = utterances.with_row_index("number")
        spans = [numbered.select("number", id="utt", start=0.0, end=float("inf"))]
        for column in {"reco", "file"} & {*utterances.columns}:
            others = numbered.filter(~pl.col(column).is_in(numbered["utt"].implode()))
            spans.append(others.select("number", pl.col(column).alias("id"), "start", "end").sort("id", "start"))
        table = pl.concat(spans)
        self._numbers, self._starts, self._ends = (table[c].to_numpy(writable=True) for c in ("number", "start", "end"))
        self._reach = self._ends
        if len(spans) > 1:
            self._reach = table.select(pl.col("end").cum_max().over("id")).to_series().to_numpy(writable=True)
        runs = table["id"].rle().struct.unnest()
        stop = pl.col("len").cum_sum().cast(pl.Int64)
        runs = runs.select("value", first=stop - pl.col("len"), stop=stop).sort("value")
        self.ids, self._ranges = runs["value"], runs.select("first", "stop").to_numpy(order="c")

    def _ranges_of(self, ids: pl.Series) -> np.ndarray:
        """The first of each id's spans and the one past its last; both 0 for an unknown id."""
        places = self.ids.search_sorted(ids).clip(upper_bound=len(self.ids) - 1)
        return self._ranges[places.to_numpy()] * (self.ids.gather(places) == ids).to_numpy()[:, None]

    def place(self, ctm: Ctm, frames_per_unit: float, source: Path) -> tuple[np.ndarray, int]:
        """The lines that belong to an utterance, in order of utterance and time, and how many do not."""
        ranges = self._ranges_of(ctm.keys.str.splitn(" ", 2).struct[0])
        if (unknown := ranges[:, 1] == 0).any():  # convert_ctm.pl names a recording by file and channel
            ranges[unknown] = self._ranges_of(ctm.keys.filter(unknown))
        placed = np.empty(len(ctm.lines), PLACED)
        spans = self._starts, self._ends, self._reach, self._numbers
        count, is_sorted, clash = _place(ctm.lines, ranges, *spans, frames_per_unit, placed)
        if clash >= 0:
            line = ctm.lines[clash]
            raise UserError(
                f"{source}: '{ctm.keys[int(line['key'])]}' at {line['start']:.2f} s lies in two overlapping segments, "
                "so its utterance is unknown. Give a CTM with utterance ids and times."
            )
        return (placed[:count] if is_sorted else in_order(placed[:count])), len(placed) - count


def in_order(intervals: np.ndarray) -> np.ndarray:
    keys = intervals["utterance"].astype(np.int64) << 32 | intervals["start"]
    return intervals if (keys[1:] >= keys[:-1]).all() else intervals.take(keys.argsort(kind="stable"))


@loop
def _place(
    lines: np.ndarray,
    ranges: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    reach: np.ndarray,
    numbers: np.ndarray,
    frames_per_unit: float,
    placed: np.ndarray,
) -> tuple[int, bool, int]:
    """A line goes to the span that holds its middle, clipped. `reach` is the running maximum of `ends`."""
    count, is_sorted, previous = 0, True, 0
    for i in range(len(lines)):
        line = lines[i]
        middle, first = (line["start"] + line["end"]) / 2, ranges[line["key"], 0]
        low, high = first, ranges[line["key"], 1]
        while low < high:
            half = (low + high) // 2
            low, high = (half + 1, high) if starts[half] <= middle else (low, half)
        span = -1
        while low > first and reach[low - 1] > middle:
            low -= 1
            if ends[low] > middle and span >= 0:
                return count, is_sorted, i
            span = low if ends[low] > middle else span
        if span >= 0:
            out = placed[count]
            out["utterance"], out["symbol"] = numbers[span], line["symbol"]
            # The 1e-6 makes a time that lies exactly between two frames round one way, however it was summed.
            out["start"] = int(max(line["start"] - starts[span], 0) * frames_per_unit + 0.500001)
            out["end"] = int((min(line["end"], ends[span]) - starts[span]) * frames_per_unit + 0.500001)
            key = np.int64(out["utterance"]) << 32 | out["start"]
            count, is_sorted, previous = count + 1, is_sorted and key >= previous, key
    return count, is_sorted, -1
