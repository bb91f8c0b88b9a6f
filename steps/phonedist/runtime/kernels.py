"""The decorator for numerical loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile on first use and cache on disk. Sums may be reordered; NaN and infinity keep their meaning."""
    return cast(F, numba.njit(function, cache=True, error_model="numpy", fastmath={"contract", "reassoc"}))
