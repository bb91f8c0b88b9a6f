"""The files of conf/: the recipe's defaults, overlaid by those where the user stands."""

import os
import tomllib
from pathlib import Path
from typing import Any

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import read_text

Settings = dict[str, Any]

PACKAGE = Path(__file__).resolve().parents[1]
RECIPE = PACKAGE / "recipe" if (PACKAGE / "recipe").is_dir() else PACKAGE.parents[1]


def conf_files(name: str) -> list[Path]:
    """Every place that conf/NAME may stand in, weakest first."""
    roots = [RECIPE, Path(os.environ.get("PHONEDIST_ROOT", RECIPE)), Path.cwd()]
    return [root / "conf" / name for root in dict.fromkeys(roots)]


def find_conf(name: str) -> Path:
    return next(path for path in reversed(conf_files(name)) if path.exists())


def read_toml(path: Path) -> Settings:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{path}: {error}. Write one `name = value` a line, with text in quotes.") from None


def load_settings(section: str, overrides: str = "") -> Settings:
    """conf/SECTION.toml, changed by those of the `section.name=value` overrides that name it."""
    default, *others = conf_files(f"{section}.toml")
    settings = read_toml(default)
    for path in filter(Path.exists, others):
        for name, value in read_toml(path).items():
            if name != "choices":  # a copy of the default file has them too
                _assign(settings, name, value, str(path))
    for override in overrides.split():
        key, _, text = override.partition("=")
        owner, _, name = key.partition(".")
        if not (text and default.with_stem(owner or "?").exists()):
            raise UserError(f"--set {override}: write FILE.NAME=VALUE for a setting of conf/FILE.toml.")
        if owner == section:
            _assign(settings, name, _parse(text, settings.get(name)), f"--set {override}")
    return settings


def _parse(text: str, default: Any) -> Any:
    try:
        return text if isinstance(default, str) else tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _assign(settings: Settings, name: str, value: Any, where: str) -> None:
    """Whole numbers are counts, other numbers are not negative, and `choices` limits text."""
    if name not in settings or name == "choices":
        raise UserError(f"{where}: there is no setting '{name}'. Use one of {listing(settings, 30)}.")
    kind = type(settings[name])
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (kind is int and value < 1) or (kind is float and not 0 <= value < 1e12):
        wanted = {int: "a whole number from 1 up", float: "a number from 0 up", bool: "true or false"}
        raise UserError(f"{where}: {name} must be {wanted.get(kind, 'text')}, not {value!r}.")
    if value not in (choices := settings.get("choices", {}).get(name, [value])):
        raise UserError(f"{where}: {name} must be one of {listing(choices)}, not {value!r}.")
    settings[name] = value
