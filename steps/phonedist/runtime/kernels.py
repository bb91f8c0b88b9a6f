"""The decorators for numerical loops: compiled on first use, cached on disk, and free of the interpreter's lock."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from phonedist.runtime.files import locked

# Sums may be reordered; NaN and infinity keep their meaning.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", "reassoc"}}


def kernel[F: Callable](function: F) -> F:
    return _compiled(function)


def loop[F: Callable](function: F) -> F:
    """A kernel that makes no arrays, and so need not count references to them. Other kernels inline it."""
    return _compiled(function, _nrt=False, forceinline=True)


def _compiled[F: Callable](function: F, **options: Any) -> F:
    dispatcher: Any = numba.njit(function, **_OPTIONS, **options)
    with suppress(RuntimeError):  # neither the install nor the user's cache folder can be written to
        dispatcher._cache = _SharedCache(function)
    return cast(F, dispatcher)


class _SharedCache(FunctionCache):
    """Of the processes that miss a kernel together, one compiles it while the others wait."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)  # all that cached code needs; numba would also load its compiler and SciPy
        if (found := self._load_overload(sig, target_context)) is None:
            with ExitStack() as turn:
                turn.enter_context(locked(Path(self.cache_path, f"{self._impl.filename_base}.lock"), quietly=True))
                if (found := self._load_overload(sig, target_context)) is None:
                    self._turn = turn.pop_all()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with self._turn:
            super().save_overload(sig, data)
