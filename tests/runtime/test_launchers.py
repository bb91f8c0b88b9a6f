import subprocess
import time

import pytest

from support import ROOT, run


def test_jobs_are_numbered_logged_and_parsed_again(tmp_path):
    run(
        "utils/run.py",
        "--mem",
        "2G",
        "JOB=1:3",
        "log/a.JOB.log",
        "echo",
        "job  JOB",
        "|",
        "tee",
        "JOB.txt",
        cwd=tmp_path,
    )
    assert [(tmp_path / f"{k}.txt").read_text() for k in (1, 2, 3)] == ["job  1\n", "job  2\n", "job  3\n"]
    lines = (tmp_path / "log/a.2.log").read_text().splitlines()
    assert lines[0] == '# echo "job  2" | tee 2.txt'
    assert lines[-2].startswith("# Accounting: time=") and lines[-1].startswith("# Ended (code 0) at ")


def test_one_failure_fails_all_and_names_its_log(tmp_path):
    said = run("utils/run.py", "JOB=1:3", "JOB.log", "test", "JOB", "!=", "2", cwd=tmp_path, fails=True)
    assert "1 / 3 failed, log is in 2.log" in said


@pytest.mark.parametrize("words", [["JOB=1:2", "same.log", "true"], ["JOB=0:2", "JOB.log", "true"], ["only.log"]])
def test_bad_requests_run_nothing(tmp_path, words):
    run("utils/run.py", *words, cwd=tmp_path, fails=True)
    assert not list(tmp_path.iterdir())


def test_max_jobs_run(tmp_path):
    alone = ["mkdir", "busy", "&&", "sleep", "0.1", "&&", "rmdir", "busy"]
    run("utils/run.py", "--max-jobs-run", "1", "JOB=1:3", "JOB.log", *alone, cwd=tmp_path)
    assert len(list(tmp_path.iterdir())) == 3


def test_termination_reaches_the_jobs(tmp_path):
    launcher = subprocess.Popen([ROOT / "utils/run.py", "a.log", "touch", "up;", "exec", "sleep", "600"], cwd=tmp_path)
    while not (tmp_path / "up").exists():
        time.sleep(0.05)
    launcher.terminate()
    assert launcher.wait(30) == 1
    assert "code 143" in (tmp_path / "a.log").read_text()
