"""Against a real Slurm cluster."""

import shutil
import signal
import subprocess
import time

import pytest

from support import ENV, ROOT, SMALL, predictions, run, shell


@pytest.fixture(autouse=True, scope="module")
def slurm():
    if (
        not shutil.which("scontrol")
        or subprocess.run(["timeout", "5", "scontrol", "ping"], capture_output=True).returncode
    ):
        pytest.skip("no Slurm cluster answers")


def wait_until(condition):
    for _ in range(600):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("timed out")


def sleeper(folder, name):
    words = [ROOT / "utils/slurm.py", f"{name}.log", "touch", "up;", "sleep", "600"]
    launcher = subprocess.Popen(words, cwd=folder, env=ENV, stderr=subprocess.PIPE, text=True)
    wait_until((folder / "up").exists)
    return launcher


def test_same_results_as_locally(home):
    (home / "data/train/spk2country").unlink()
    options = ["--stage", 3, "--nj", 2, "--num-threads", 1, "--set", SMALL, "--systems", "best gp siamese"]
    run("run.sh", *options, "--exp", "local", cwd=home)
    run("run.sh", *options, "--exp", "on slurm", "--cmd", "utils/slurm.py --mem 2G --max-jobs-run 2", cwd=home)
    assert predictions(home / "on slurm") == predictions(home / "local")
    assert (home / "on slurm/results.json").read_text() == (home / "local/results.json").read_text()


def test_options_reach_slurm(tmp_path):
    command = ["echo", "JOB $SLURM_CPUS_PER_TASK $OMP_NUM_THREADS $SLURM_MEM_PER_NODE", ">", "JOB.txt"]
    run(
        "utils/slurm.py",
        "--mem",
        "1G",
        "--num-threads",
        2,
        "--time",
        5,
        "JOB=2:3",
        "JOB.log",
        *command,
        cwd=tmp_path,
    )
    assert (tmp_path / "3.txt").read_text() == "3 2 2 1024\n"
    assert "sbatch refused" in run("utils/slurm.py", "--gpu", 99, "a.log", "true", cwd=tmp_path, fails=True)
    assert "log is in 2.log" in run(
        "utils/slurm.py", "JOB=1:2", "JOB.log", "test", "JOB", "=", 1, cwd=tmp_path, fails=True
    )


def test_a_job_that_can_never_start_is_not_waited_for(tmp_path):
    said = run("utils/slurm.py", "--num-threads", 999, "a.log", "true", cwd=tmp_path, fails=True)
    assert "never start" in said or "refused" in said


def test_a_cancelled_job_fails(tmp_path):
    launcher = sleeper(tmp_path, "phonedist-cancelled")
    shell("scancel --name phonedist-cancelled")
    assert "log is in phonedist-cancelled.log" in launcher.communicate(timeout=90)[1]
    assert launcher.returncode == 1


def test_ctrl_c_cancels_the_jobs(tmp_path):
    launcher = sleeper(tmp_path, "phonedist-interrupted")
    launcher.send_signal(signal.SIGTERM if signal.getsignal(signal.SIGINT) is signal.SIG_IGN else signal.SIGINT)
    assert "cancelled job" in launcher.communicate(timeout=30)[1]
    wait_until(lambda: not shell("squeue --noheader --name phonedist-interrupted").strip())
