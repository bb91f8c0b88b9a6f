"""The record that each step leaves of what it read and wrote, and whether that still holds."""

import hashlib
import json
import stat
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from phonedist.runtime.errors import UserError
from phonedist.runtime.settings import PACKAGE

STAMP = ".stamp.json"
_HASHED_UP_TO = 1 << 22


def digest(value: Any) -> str:
    return hashlib.sha1(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


@cache
def code_digest() -> str:
    return hashlib.sha1(b"".join(path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))).hexdigest()


def signature(path: Path, *, by_content: bool) -> str | None:
    """Small files are known by their content, others by size and times; None where there is no file."""
    try:
        status = path.stat()
    except OSError:
        return None
    if by_content and stat.S_ISREG(status.st_mode) and status.st_size <= _HASHED_UP_TO:
        return hashlib.sha1(path.read_bytes()).hexdigest()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def signatures(paths: Iterable[Path], *, by_content: bool) -> dict[str, str | None]:
    return {str(path.absolute()): signature(path, by_content=by_content) for path in paths}


def output_signatures(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Size and time of each file at or below the names. Renaming a file changes neither."""
    paths = [path for name in names for path in (folder / name, *(folder / name).rglob("*"))]
    found = {str(path.relative_to(folder)): path.stat() for path in paths if path.is_file()}
    return {name: f"{status.st_size} {status.st_mtime_ns}" for name, status in found.items()}


def read_stamp(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / STAMP).read_bytes()))
    except OSError, ValueError:
        return {}


def changed_file(folder: Path, stamp: dict[str, Any]) -> str | None:
    """A file that the step read or wrote, and that is no longer as it was."""
    for name, before in stamp["inputs"].items():
        if signature(Path(name), by_content=True) != before:
            return name
    for name, before in stamp["bulk"].items():
        if signature(Path(name), by_content=False) != before:
            return name
    now = output_signatures(folder, stamp["names"])
    for name, before in stamp["outputs"].items():
        if name not in now or (now[name] != before and not stamp["editable"]):
            return str(folder / name)
    return None


def why_stale(folder: Path, checked: dict[Path, str | None] | None = None) -> str | None:
    """Why a step's output cannot be trusted, looking through all the steps that led to it."""
    checked = {} if checked is None else checked
    folder = folder.absolute()
    if folder not in checked:
        stamp = read_stamp(folder)
        if "outputs" not in stamp:
            checked[folder] = f"{folder} is missing or unfinished"
        elif name := changed_file(folder, stamp):
            checked[folder] = f"{name.removesuffix('/' + STAMP)} has changed"
        else:
            earlier = [Path(name).parent for name, was in stamp["inputs"].items() if was and name.endswith(STAMP)]
            checked[folder] = next(filter(None, (why_stale(step, checked) for step in earlier)), None)
    return checked[folder]


def require_fresh(folder: Path, maker: str) -> None:
    if reason := why_stale(folder):
        raise UserError(f"cannot use {folder}: {reason}. Run {maker} first.")
