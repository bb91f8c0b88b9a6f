import os
import subprocess
import time
from pathlib import Path

from support import ENV

CORPORA = Path(os.environ["PHONEDIST_CORPORA"]).resolve()
OCEAN = CORPORA / "speechocean762"


def timed(*words, cores=1, cwd=None):
    """Seconds of a whole command on that many cores, and the peak megabytes of its largest process."""
    pinned = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    quiet, started = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}, time.perf_counter()
    process = subprocess.Popen([*pinned, *map(str, words)], cwd=cwd, env=ENV, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, words
    return time.perf_counter() - started, usage.ru_maxrss / 1024
