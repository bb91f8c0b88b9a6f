"""Dividing speakers among jobs."""

import logging
from itertools import pairwise

import numpy as np
import polars as pl

from phonedist.runtime.errors import counted

log = logging.getLogger(__name__)


def job_count(nj: int, speakers: int) -> int:
    if nj > speakers:
        log.info("using %s, not %d, for %s", counted(speakers, "job"), nj, counted(speakers, "speaker"))
    return min(nj, speakers)


def speaker_ranges(speakers: pl.Series, parts: int) -> list[tuple[int, int]]:
    """Cut a sorted column into ranges of about equal length. None is empty, and none splits a speaker."""
    edges = np.concatenate([[0], speakers.rle().struct.field("len").to_numpy().cumsum()]).astype(int)
    parts = min(parts, len(edges) - 1)
    steps = np.arange(parts + 1)
    cuts = np.searchsorted(edges, steps * len(speakers) / parts)
    cuts = np.minimum(np.maximum.accumulate(cuts - steps), len(edges) - 1 - parts) + steps
    return list(pairwise(edges[cuts].tolist()))
