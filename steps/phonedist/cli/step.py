"""`phonedist step MODULE:FUNCTION`: calls a function of the pipeline with a script's options."""

import argparse
import inspect
import math
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_args

from phonedist.runtime.errors import UserError

_MAY_BE_ZERO = {"seed", "max_lost"}


def run(arguments: list[str]) -> None:
    """A step that returns text has it printed, and one that returns False exits with status 3."""
    parser = argparse.ArgumentParser(prog="phonedist step", description="Run one step; see steps/*.sh --help.")
    parser.add_argument("function", help="MODULE:FUNCTION within phonedist.pipeline")
    parser.add_argument("words", nargs=argparse.REMAINDER, help="NAME=VALUE for each argument")
    options = parser.parse_args(arguments)
    function = resolve_name(f"phonedist.pipeline.{options.function}")
    parameters = inspect.signature(function).parameters
    given = dict(word.split("=", 1) for word in options.words)
    result = function(**{name: _convert(name, text, parameters[name].annotation) for name, text in given.items()})
    if result is False:
        sys.exit(3)
    if isinstance(result, str):
        print(result)


def _convert(name: str, text: str, annotation: Any) -> Any:
    kinds = get_args(annotation) or (annotation,)
    if not text and type(None) in kinds:
        return None
    if annotation == list[Path]:
        return [Path(part) for part in text.split(",") if part]
    if kinds[0] is bool:
        return text == "true"
    if kinds[0] is Path and not text:
        raise UserError(f"{name.upper()} is empty. Give a path.")
    if kinds[0] not in (int, float):
        return kinds[0](text)
    try:
        number = kinds[0](text)
    except ValueError:
        number = math.nan
    if not (0 < number < 2**32 or (number == 0 and name in _MAY_BE_ZERO)):
        wanted = "a positive whole number" if kinds[0] is int else "a positive number"
        raise UserError(f"--{name.replace('_', '-')} must be {wanted}, not '{text}'.")
    return number
