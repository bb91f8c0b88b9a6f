"""The decorators for numerical loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Sums may be reordered; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"cache": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


def kernel(function: F) -> F:
    """Compile on first use, and cache on disk."""
    return cast(F, numba.njit(function, **_OPTIONS))


def helper(function: F) -> F:
    """A part of a kernel's inner loop. It makes no arrays, so it need not count references to them."""
    options: dict[str, Any] = {**_OPTIONS, "_nrt": False, "forceinline": True}
    return cast(F, numba.njit(function, **options))
