"""What happens on clusters: kills, changes, rival runs, failed jobs and full disks."""

import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from support import ENV, ROOT, predictions, run, table, write_table

OPTIONS = ["--stage", "3", "--systems", "gp", "--nj", "2", "--num-threads", "1"]


def start(home, *options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([ROOT / "run.sh", *OPTIONS, *options], cwd=home, env=ENV, start_new_session=True, **quiet)


def outcome(exp):
    return (
        predictions(exp),
        (exp / "results.json").read_text(),
        (exp / "distances/train/stats.ark").read_bytes(),
    )


@pytest.fixture(scope="module")
def unbroken(planted, tmp_path_factory):
    """The outcome of a plain run, and how long one takes once the kernels are compiled."""
    for _ in range(2):
        exp, started = tmp_path_factory.mktemp("unbroken"), time.monotonic()
        run("run.sh", *OPTIONS, "--exp", exp, cwd=planted)
    return outcome(exp), time.monotonic() - started


@pytest.mark.parametrize("moment", range(20))
def test_a_killed_run_resumes_to_the_same_results(planted, unbroken, tmp_path, moment):
    process = start(planted, "--exp", tmp_path)
    time.sleep((moment + random.Random(moment).random()) / 20 * unbroken[1])
    (os.kill if moment % 4 == 0 else os.killpg)(process.pid, signal.SIGKILL)  # the former leaves its step running
    process.wait()
    run("run.sh", *OPTIONS, "--exp", tmp_path, cwd=planted)
    assert outcome(tmp_path) == unbroken[0]


def test_two_runs_on_one_folder(planted, unbroken, tmp_path):
    assert [process.wait() for process in [start(planted, "--exp", tmp_path) for _ in range(2)]] == [0, 0]
    assert outcome(tmp_path) == unbroken[0]


def test_a_change_redoes_just_what_depends_on_it(home):
    run("run.sh", *OPTIONS, cwd=home)
    scores = home / "data/train/spk2score"
    before = table(home / "exp/phonedist/grade/gp/test/spk2score")
    write_table(scores, {speaker: 2 * float(score) for speaker, score in table(scores).items()})
    assert "spk2score has changed" in run("run.sh", *OPTIONS, "--stage", 8, cwd=home, fails=True)
    assert "distances/train is up to date" in run("run.sh", *OPTIONS, cwd=home)
    after = table(home / "exp/phonedist/grade/gp/test/spk2score")
    assert [*map(float, after.values())] == pytest.approx([2 * float(v) for v in before.values()], abs=1e-3)
    ctm = home / "data/train/phone.ctm"
    ctm.write_text(ctm.read_text().replace("UW", "AA"))
    assert "phone.ctm has changed" in run("run.sh", *OPTIONS, "--stage", 5, cwd=home, fails=True)


def test_a_finished_run_notices_new_labels_and_lost_results(home):
    (labels := home / "data/train/spk2l1").rename(home / "later")
    options = [*OPTIONS, "--systems", "gp pdf", "--set", "dnn.units=8 dnn.iterations=2", "--stop-stage", 6]
    run("run.sh", *options, cwd=home)
    (home / "later").rename(labels)
    assert "making exp/phonedist/l1/pdf/model" in run("run.sh", *options, cwd=home)
    shutil.rmtree(home / "exp/phonedist/grade/gp/test")
    assert "making exp/phonedist/grade/gp/test" in run("run.sh", *options, cwd=home)
    (home / "exp/phonedist/grade/gp/test/spk2score").write_text("b000 1\n")
    assert "making exp/phonedist/grade/gp/test" in run("run.sh", *options, cwd=home)


@pytest.mark.parametrize(
    ("launcher", "message"),
    [
        ("exit 1", "cmd.sh"),
        ("exit 0", "did not start the job"),
        (f'ulimit -f 20; exec {ROOT}/utils/run.py "$@"', "See the log exp/phonedist/distances/train/log/"),
    ],
)
def test_a_failure_leaves_earlier_results_whole(home, unbroken, launcher, message):
    """The last launcher lets no file grow past 20 kB, which a job cannot tell from a full disk."""
    run("run.sh", *OPTIONS, cwd=home)
    (home / "queue.sh").write_text(f"#!/bin/bash\n{launcher}\n")
    (home / "queue.sh").chmod(0o755)
    with (home / "data/train/phone.ctm").open("a") as ctm:
        ctm.write(";; changed\n")
    assert message in run("run.sh", *OPTIONS, "--cmd", "./queue.sh", cwd=home, fails=True)
    assert outcome(home / "exp/phonedist") == unbroken[0]
    assert "making exp/phonedist/distances/train" in run("run.sh", *OPTIONS, cwd=home)


def test_the_users_cmd_and_path_carry_every_job(home):
    (home / "bin").mkdir()
    (home / "bin/my.pl").write_text(f'#!/bin/bash\necho "$@" >>submitted\nexec {ROOT}/utils/run.py "$@"\n')
    (home / "bin/my.pl").chmod(0o755)
    (home / "path.sh").write_text(
        "export PATH=$PWD/bin:$UNSET_ROOT/bin:$PATH\nexport LC_ALL=C\n[ -f nothing ] && . nothing\n"
    )
    (home / "cmd.sh").write_text('export train_cmd="my.pl --mem 2G"\n')
    run("run.sh", *OPTIONS, cwd=home)
    submitted = (home / "submitted").read_text()
    assert all(
        f"log/{job}.JOB.log" in submitted for job in ("parse_alignment", "accumulate", "train", "predict", "report")
    )
    assert "rewrite JOB" in run("run.sh", *OPTIONS, "--exp", "JOBS", cwd=home, fails=True)
    assert (home / "submitted").read_text() == submitted


def test_more_jobs_than_speakers(home):
    for name in ("utt2spk", "feats.scp"):
        path = home / "data/test" / name
        write_table(path, dict(list(table(path).items())[:8]))
    said = run("steps/extract_phone_distances.sh", "--nj", 8, "data/test", "data/test", "out", cwd=home)
    assert "using 2 jobs, not 8, for 2 speakers" in said
    assert len(list(home.glob("out/log/accumulate.*"))) == 2
