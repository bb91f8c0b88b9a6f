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
    measured = ["time", "--format", "%M"]  # a child of this process would count our memory as its own
    started = time.perf_counter()
    done = subprocess.run([*pinned, *measured, *map(str, words)], cwd=cwd, env=ENV, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024


def fastest(commands, rounds=3):
    """Each command's best time. They take turns, so that a busy spell does not fall on one alone."""
    tried = [{name: command() for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(each[name] for each in tried) for name in commands}


def show(title, found):
    """With several commands, also each one's time over the first's."""
    first = next(iter(found.values()))[0]
    for name, (seconds, megabytes) in found.items():
        ratio = f"{seconds / first:6.2f} x" if len(found) > 1 else ""
        print(f"{title:28} {name:48} {seconds:8.2f} s {megabytes:6.0f} MB {ratio}", flush=True)
