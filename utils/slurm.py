#!/usr/bin/env python3
"""Runs jobs as a Slurm array, with the contract of Kaldi's slurm.pl and no need for Kaldi.

Usage: slurm.py [options] [JOB=1:N] LOG COMMAND...

It waits for all jobs, and cancels them on Ctrl-C. The exit status is 1 if any failed or was cancelled.

Options (any other `--name value`, such as --partition or --time, goes to sbatch):
  --mem SIZE         memory for each job, such as 4G
  --num-threads N    cores for each job
  --gpu N            GPUs for each job
  --max-jobs-run N   jobs at once
"""

from __future__ import annotations

import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True  # nothing is written into utils/

from run import Request, fail, finish, parse  # noqa: E402

OWN_OPTIONS = ("num-threads", "gpu", "max-jobs-run")
NEVER_STARTS = {"PartitionConfig", "PartitionTimeLimit", "BadConstraints"}
SECONDS_BETWEEN_SQUEUES = 5


def batch_script(request: Request, folder: Path) -> str:
    """Each task hands its one job to run.py, and leaves the exit status in `folder`."""
    run = [sys.executable, str(Path(__file__).resolve().with_name("run.py"))]
    run += ["--num-threads", str(request.number("num-threads", 1))]
    index = f"{request.variable}=$SLURM_ARRAY_TASK_ID" if request.variable else ""
    status = f"{shlex.quote(str(folder))}/$SLURM_ARRAY_TASK_ID"
    return f"""#!/usr/bin/env bash
if [ -f ./path.sh ]; then . ./path.sh; fi
{shlex.join(run)} {index} {shlex.join([request.log, *request.command])}
echo $? >{status}.part && mv {status}.part {status}.status
"""


def submit(request: Request, folder: Path) -> str:
    limit = request.number("max-jobs-run", 0)
    options = [
        f"--array={request.jobs[0]}-{request.jobs[-1]}" + (f"%{limit}" if limit else ""),
        f"--cpus-per-task={request.number('num-threads', 1)}",
        f"--job-name={Path(request.log).name.partition('.')[0]}",
        f"--output={str(folder).replace('%', '%%')}/%a.out",
        *([f"--gres=gpu:{request.number('gpu', 0)}"] if request.number("gpu", 0) else []),
        *(
            f"--{name}={value}" if len(name) > 1 else f"-{name}{value}"
            for name, value in request.options.items()
            if name not in OWN_OPTIONS
        ),
    ]
    sbatch = subprocess.run(
        ["sbatch", "--parsable", *options],
        input=batch_script(request, folder),
        capture_output=True,
        text=True,
        start_new_session=True,  # Ctrl-C must not cost us the job's id
    )
    if sbatch.returncode:
        Path(request.for_job(request.log, request.jobs[0])).write_text(sbatch.stderr)
        shutil.rmtree(folder)
        fail(f"sbatch refused the job. Check the options in cmd.sh.\n{sbatch.stderr.strip()}")
    return sbatch.stdout.split()[-1].partition(";")[0]


def is_queued(array: str) -> bool:
    """A controller that does not answer is no sign that the jobs are over."""
    squeue = subprocess.run(["squeue", "--noheader", "--format=%r", "--jobs", array], capture_output=True, text=True)
    for reason in NEVER_STARTS.intersection(squeue.stdout.split()):
        subprocess.run(["scancel", array])
        fail(f"job {array} can never start ({reason}). Ask for fewer threads or less memory or time, in cmd.sh.")
    return bool(squeue.stdout.strip()) if squeue.returncode == 0 else "Invalid job id" not in squeue.stderr


def main() -> None:
    request = parse(sys.argv[1:], __doc__)
    if not shutil.which("sbatch"):
        fail("sbatch is not on PATH. Run this on a Slurm node, or use run.py in cmd.sh.")
    logs = {job: Path(request.for_job(request.log, job)) for job in request.jobs}
    for log in logs.values():
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")
    folder = Path(tempfile.mkdtemp(prefix="slurm.", dir=logs[request.jobs[0]].parent)).resolve()
    interrupted: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda received, _: interrupted.append(received))
    array = submit(request, folder)
    asked, absences = time.time(), 0
    while len(list(folder.glob("*.status"))) < len(logs) and absences < 2:  # twice: shared disks lag
        if interrupted:
            subprocess.run(["scancel", array], start_new_session=True)
            fail(f"interrupted; cancelled job {array}")
        time.sleep(0.2)
        if time.time() - asked > SECONDS_BETWEEN_SQUEUES:
            asked, absences = time.time(), 0 if is_queued(array) else absences + 1

    def text(name: str) -> str:
        return (folder / name).read_text(errors="replace") if (folder / name).exists() else ""

    failed = [job for job in logs if text(f"{job}.status").strip() != "0"]
    for job in failed:
        with logs[job].open("a") as file:
            file.write(f"{text(f'{job}.out')}# Slurm job {array}_{job} failed, or was cancelled or killed\n")
    shutil.rmtree(folder, ignore_errors=True)
    finish(request, failed)


if __name__ == "__main__":
    main()
