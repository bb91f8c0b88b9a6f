"""Progress, as log records that the command line draws and that jobs pass back to their step."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from phonedist.runtime.threads import stop_if_unwanted

log = logging.getLogger(__name__)


class Progress(NamedTuple):
    label: str
    done: int
    total: int
    seconds_left: float

    def __str__(self) -> str:
        minutes, seconds = divmod(round(self.seconds_left), 60)
        return f"{self.label}: {self.done}/{self.total}, {minutes}:{seconds:02} left"


def track[T](items: Sequence[T], label: str, already_done: int = 0) -> Iterator[T]:
    """Yield the items after those already done, and log progress at most once a second."""
    started = reported = time.monotonic()
    for count, item in enumerate(items[already_done:], 1):
        yield item
        stop_if_unwanted()
        if (now := time.monotonic()) - reported >= 1:
            done, reported = already_done + count, now
            log.info(Progress(label, done, len(items), (now - started) / count * (len(items) - done)))


@contextmanager
def quiet_about(folder: str) -> Iterator[None]:
    """Drop the messages that speak of a temporary folder, which the user will never see."""

    def is_of_use(record: logging.LogRecord) -> bool:
        return folder not in record.getMessage()

    handlers = [
        *logging.getLogger("phonedist").handlers,
        *logging.root.handlers,
        *filter(None, [logging.lastResort]),
    ]
    with ExitStack() as stack:
        for handler in handlers:
            handler.addFilter(is_of_use)
            stack.callback(handler.removeFilter, is_of_use)
        yield
