"""The account of utterances that a stage could not use. Each stage's `lost` includes the earlier ones."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from phonedist.runtime.errors import UserError, counted, listing
from phonedist.runtime.files import read_text, write_lines

log = logging.getLogger(__name__)

ALWAYS_TOLERATED = 5  # so that a few bad files do not stop a small set

Losses = dict[str, tuple[str, str]]  # utterance: (speaker, reason)


class NothingLeftError(UserError):
    losses: Losses


def read_losses(folder: Path) -> Losses:
    lines = read_text(folder / "lost").splitlines() if (folder / "lost").is_file() else []
    rows = (line.split(" ", 2) for line in lines)
    return {row[0]: (row[1], row[2]) for row in rows if len(row) == 3}


def lost_speakers(losses: Losses, kept: Iterable[str]) -> dict[str, str]:
    """Speakers with no utterance left, each with the reason for the first."""
    remaining = set(kept)
    return {spk: why for _, (spk, why) in sorted(losses.items(), reverse=True) if spk not in remaining}


def account(
    draft: Path, out: Path, new: Losses, earlier: Losses, kept_speakers: Collection[str], max_lost: float
) -> None:
    """Write `lost` and say what is in it; fail if it is too much. `kept_speakers` has one for each utterance."""
    fresh = {utt: loss for utt, loss in new.items() if utt not in earlier}
    everything, total = earlier | fresh, len(kept_speakers) + len(fresh)
    lines = [f"{utt} {spk} {' '.join(why.split())}" for utt, (spk, why) in sorted(everything.items())]
    speakers = sorted(lost_speakers(fresh, kept_speakers)) if fresh else []
    summary = f"lost {len(fresh)} of {counted(total, 'utterance')} and {counted(len(speakers), 'speaker')}"
    details = listing(f"{utt} ({why})" for utt, (_, why) in sorted((fresh or everything).items()))
    if not kept_speakers or len(fresh) > max(max_lost * total, ALWAYS_TOLERATED):
        (out / "log").mkdir(exist_ok=True)
        write_lines(out / "log" / "lost", lines)
        message = f"{summary}: {details}. The full list is {out}/log/lost. Mend the input"
        if kept_speakers:
            raise UserError(f"{message}, or raise --max-lost ({max_lost:g}).")
        error = NothingLeftError(f"{message}: nothing is left.")
        error.losses = everything
        raise error
    write_lines(draft / "lost", lines)
    if fresh:
        named = f" ({listing(speakers, 20)})" if speakers else ""
        log.warning("%s%s: %s; see %s", summary, named, details, out / "lost")
    else:
        log.info("%s: %s", out, summary)
