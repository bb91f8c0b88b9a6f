"""Messages on standard error: progress is a bar on a terminal, and a plain line now and then in a log."""

import logging
import shutil
import sys
import time

from phonedist.runtime.progress import Progress

_SECONDS_BETWEEN_LINES = 15
_BAR = 20


class _Console(logging.Handler):
    def __init__(self, caller: str) -> None:
        super().__init__()
        self.caller = caller
        self.last_progress = time.monotonic()

    def emit(self, record: logging.LogRecord) -> None:
        terminal = sys.stderr.isatty()
        erase = "\r\033[K" if terminal else ""
        if isinstance(record.msg, Progress):
            if terminal:
                bar = "#" * (_BAR * record.msg.done // record.msg.total)
                line = f"[{bar:{_BAR}}] {record.msg}"[: shutil.get_terminal_size().columns - 1]
                print(erase + line, end="\r", file=sys.stderr, flush=True)
                return
            if time.monotonic() - self.last_progress < _SECONDS_BETWEEN_LINES:
                return
            self.last_progress = time.monotonic()
        level = "warning: " if record.levelno >= logging.WARNING else ""
        print(f"{erase}{self.caller}: {level}{record.getMessage()}", file=sys.stderr, flush=True)


def start_logging(caller: str) -> None:
    logger = logging.getLogger("phonedist")
    logger.setLevel(logging.INFO)
    logger.addHandler(_Console(caller))
    logger.propagate = False
