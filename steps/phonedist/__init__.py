"""Pronunciation assessment from the distances between a speaker's own phones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phonedist.pipeline.api import Assessment, UserError, grade, phone_distances

__all__ = ["Assessment", "UserError", "grade", "phone_distances"]


def __getattr__(name: str) -> Any:
    """The interface is imported on first use, so that commands start quickly."""
    if name in __all__:
        return getattr(import_module("phonedist.pipeline.api"), name)
    raise AttributeError(f"module 'phonedist' has no attribute '{name}'")
