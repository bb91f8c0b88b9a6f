"""The Python interface, which `import phonedist` offers."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
import numpy.typing as npt

from phonedist.report.speakers import Assessment
from phonedist.runtime.errors import UserError
lazy from phonedist.features import gaussians
lazy from phonedist.kaldi.intervals import INTERVAL
lazy from phonedist.kaldi.phones import SymbolTable, label_symbols
lazy from phonedist.pipeline.assess import assess, write_assessments

PathLike = str | os.PathLike[str]


def grade(
    recordings: PathLike | Iterable[PathLike],
    *,
    text: str | None = None,
    model: PathLike | None = None,
    out: PathLike | None = None,
    jobs: int = 1,
) -> list[Assessment]:
    """Assess each speaker, as `phonedist grade` does. With `out`, also write its three files there."""
    paths = [recordings] if isinstance(recordings, str | os.PathLike) else recordings
    folder = None if model is None else Path(model)
    roster = assess([Path(path) for path in paths], folder, text, None, "", jobs)
    if out is not None:
        write_assessments(roster, folder, Path(out))
    return roster.assessments


def phone_distances(
    frames: npt.ArrayLike, labels: Sequence[str], *, phones: Sequence[str] | None = None, min_frames: int = 10
) -> dict[tuple[str, str], float]:
    """One speaker's published distance for each pair of phones; -1 where one has too few frames.

    `frames` has a row, and `labels` a phone symbol, for each frame. Position marks and stress are dropped,
    and silence is ignored. `phones` fixes the inventory and its order.
    """
    values, symbols = np.ascontiguousarray(frames, np.float32), np.asarray(labels, str)
    if values.ndim != 2 or symbols.shape != values.shape[:1] or not np.isfinite(values).all() or "" in symbols:
        raise UserError(f"frames {values.shape} must be a finite matrix with a row for each of {symbols.size} labels.")
    starts = np.flatnonzero(np.append(True, symbols[1:] != symbols[:-1])[: len(symbols)])
    names, which, counts = np.unique(symbols[starts], return_inverse=True, return_counts=True)
    table = SymbolTable()
    inventory = list(phones or sorted(table.phones_among(names.tolist())))
    meanings, _ = label_symbols(
        dict(zip(names.tolist(), counts.tolist(), strict=True)), inventory, table, Path("labels")
    )
    spans = np.zeros(len(starts), INTERVAL)
    spans["start"], spans["end"] = starts, np.append(starts[1:], len(symbols))
    spans["label"] = np.array([meanings[name][0] for name in names.tolist()])[which]
    stats = gaussians.empty_stats(1, len(inventory), values.shape[1])
    gaussians.accumulate(values, np.array([0, len(values)]), spans, np.zeros(1, np.int64), stats)
    return dict(
        zip(
            combinations(inventory, 2),
            gaussians.phone_distances(stats, max(min_frames, 1))[0].tolist(),
            strict=True,
        )
    )
