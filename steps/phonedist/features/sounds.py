"""What conf/sounds.toml says of the sounds of English."""

from functools import cache
from typing import Any

from phonedist.runtime.settings import find_conf, read_toml


@cache
def _known() -> dict[str, Any]:
    return read_toml(find_conf("sounds.toml"))


def sound_of(phone: str) -> dict[str, Any]:
    """Its `ipa` and, if known, an `example` and a `place` on the vowel chart."""
    return dict(_known()["sounds"].get(phone.upper(), {"ipa": phone}))


def contrast_of(phones: list[str]) -> str:
    """A minimal pair, if these two phones are a contrast that learners merge."""
    return str(_known()["contrasts"].get(" ".join(sorted(phones)).upper(), ""))
