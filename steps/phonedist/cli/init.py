"""`phonedist init DIR`: a copy of the recipe, for an installed package."""

import argparse
import shutil
import sys
from pathlib import Path

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import write_lines
from phonedist.runtime.settings import RECIPE

_PARTS = ("run.sh", "path.sh", "cmd.sh", "conf", "local", "steps", "utils")


def run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="phonedist init", description="Lay out the recipe, to train your own models.")
    parser.add_argument("folder", type=Path, metavar="DIR", help="it is made if need be; no file in it is replaced")
    folder = parser.parse_args(arguments).folder
    if taken := [name for name in _PARTS if (folder / name).exists() or (folder / name).is_symlink()]:
        raise UserError(f"{folder} already has {listing(taken, 7)}. Name a new folder: its run.sh works from anywhere.")
    folder.mkdir(parents=True, exist_ok=True)
    for name in _PARTS:
        if (RECIPE / name).is_dir():
            skipped = shutil.ignore_patterns("phonedist", "__pycache__")
            shutil.copytree(RECIPE / name, folder / name, ignore=skipped, copy_function=_copy)
        else:
            _copy(RECIPE / name, folder / name)
    write_lines(folder / ".python", [sys.executable])
    print(f"The recipe is in {folder}. Try its demo with {folder / 'run.sh'}, and see run.sh --help.")


def _copy(source: Path | str, target: Path | str) -> None:
    content = Path(source).read_bytes()
    Path(target).write_bytes(content)
    if content.startswith(b"#!"):
        Path(target).chmod(0o755)
