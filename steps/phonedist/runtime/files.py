"""Reading text, writing files whole, and locking."""

import fcntl
import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from phonedist.runtime.errors import UserError

log = logging.getLogger(__name__)

MAX_LINE_BYTES = 1 << 24


def read_text(path: Path) -> str:
    """A UTF-8 file, with any line ends turned into newlines."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path, or create the file.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet: 'CSV UTF-8').")
    return text


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}:{error.lineno}: damaged JSON. Restore the file, or make it again.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary name whose file becomes `path` if the block succeeds."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def wait_for_lock(descriptor: int, what: Path | None) -> None:
    """Lock an open file. The lock ends with its holder, so a killed run leaves none behind."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        if what:
            log.info("waiting for another run that is using %s", what)
        fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextmanager
def locked(path: Path, *, quietly: bool = False) -> Iterator[None]:
    with path.open("a") as file:
        wait_for_lock(file.fileno(), None if quietly else path.parent)
        yield
