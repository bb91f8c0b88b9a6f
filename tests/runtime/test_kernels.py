import os
import subprocess
import sys

import pytest

PROGRAM = """
from phonedist.runtime.kernels import kernel

@kernel
def triangle(n):
    total = 0
    for k in range(n + 1):
        total += k
    return total

print(triangle(100), sum(triangle.stats.cache_misses.values()))
"""


def compilations(folder, jobs, env):
    (folder / "program.py").exists() or (folder / "program.py").write_text(PROGRAM)
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | env
    started = [
        subprocess.Popen([sys.executable, folder / "program.py"], stdout=subprocess.PIPE, env=env) for _ in range(jobs)
    ]
    answers = [process.communicate()[0].split() for process in started]
    assert [int(total) for total, _ in answers] == [5050] * jobs
    return sum(int(misses) for _, misses in answers)


@pytest.mark.parametrize("install", ["writable", "read-only"])
def test_jobs_that_start_together_compile_once(tmp_path, install):
    if install == "read-only":
        (tmp_path / "__pycache__").touch()  # unlike permissions, this stops root too
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [compilations(tmp_path, jobs, env) for jobs in (3, 1)] == [1, 0]


def test_kernels_work_where_nothing_can_be_written(tmp_path):
    (tmp_path / "__pycache__").touch()
    assert compilations(tmp_path, 1, {"XDG_CACHE_HOME": str(tmp_path / "__pycache__")}) == 1
