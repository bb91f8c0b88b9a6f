"""The loop that every job on recordings shares."""

from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from phonedist.runtime.files import write_json
from phonedist.runtime.progress import track
from phonedist.speech.audio import UnusableError
from phonedist.speech.recordings import Utterance


def each_usable[T](todo: Path, label: str, work: Callable[[Utterance], T]) -> Iterator[tuple[str, T]]:
    """Each utterance's name and result. Those that cannot be used are written down, with the reason."""
    lost = []
    for utterance in track(pl.read_ipc(todo).to_dicts(), label):
        try:
            yield utterance["utt"], work(utterance)
        except UnusableError as error:
            lost.append((utterance["utt"], utterance["spk"], str(error)))
    write_json(todo.with_suffix(".lost"), lost)
