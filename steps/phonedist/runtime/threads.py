"""Work on several cores of this process, for functions that spend their time outside the interpreter."""

import os
import threading
from collections.abc import Callable
from typing import Any
lazy from concurrent.futures import ThreadPoolExecutor

_own = threading.local()


def side_by_side(*calls: Callable[[], Any]) -> list[Any]:
    """What each call returns, or the error of the first that fails. The others then stop at `stop_if_unwanted`."""
    unwanted = threading.Event()
    with ThreadPoolExecutor(len(os.sched_getaffinity(0)), "", setattr, (_own, "unwanted", unwanted)) as pool:
        try:
            return list(pool.map(lambda call: call(), calls))
        finally:
            unwanted.set()


def stop_if_unwanted() -> None:
    if hasattr(_own, "unwanted") and _own.unwanted.is_set():
        raise KeyboardInterrupt
