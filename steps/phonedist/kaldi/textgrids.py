"""Praat TextGrids, as the Montreal Forced Aligner writes them."""

from collections.abc import Container
from pathlib import Path

from praatio import textgrid
from praatio.utilities.errors import PraatioException

from phonedist.runtime.errors import UserError


def as_ctm(path: Path, tier: str, known_ids: Container[str]) -> str:
    """The tiers named TIER or `SPEAKER - TIER`. The file's stem, or FOLDER-STEM, is the id."""
    try:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=True, reportingMode="silence")
    except (PraatioException, ValueError, IndexError, KeyError, AttributeError) as error:
        raise UserError(f"{path} is not a readable TextGrid ({error}). Export it again.") from None
    names = [name for name in grid.tierNames if name.lower().split(" - ")[-1] in (tier, tier[:-1])]
    if not names and tier == "phones":
        raise UserError(f"{path} has no tier named 'phones', only {', '.join(grid.tierNames)}. Rename it.")
    stem = "_".join(path.stem.split())
    key = next((key for key in (f"{path.parent.name}-{stem}", stem) if key in known_ids), stem)
    blank = "" if len(names) > 1 else "<sil>"  # one speaker's pauses would overlap the other's speech
    return "".join(
        f"{key} 1 {start:.6f} {end - start:.6f} {'_'.join(label.split()) or blank}\n"
        for name in names
        if isinstance(found := grid.getTier(name), textgrid.IntervalTier)
        for start, end, label in found.entries
        if label.strip() or blank
    )
