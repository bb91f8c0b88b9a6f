#!/usr/bin/env python3
"""Runs jobs on this machine, with the contract of Kaldi's run.pl.

Usage: run.py [options] [JOB=1:N] LOG COMMAND...

JOB is replaced in LOG and COMMAND, and bash parses COMMAND again. The exit status is 1 if any job failed.

Options (others, such as --mem, are ignored):
  --max-jobs-run N   jobs at once (default: as many as the cores allow, or one with --gpu)
  --num-threads N    threads for each job
"""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, NoReturn


class Request(NamedTuple):
    """A launcher's command line."""

    options: dict[str, str]
    variable: str | None
    jobs: range
    log: str
    command: list[str]

    def for_job(self, text: str, job: int) -> str:
        return text.replace(self.variable, str(job)) if self.variable else text

    def number(self, option: str, default: int) -> int:
        text = self.options.get(option, str(default))
        return int(text) if text.isdecimal() else fail(f"--{option} must be a whole number, not '{text}'")


def fail(message: str) -> NoReturn:
    sys.exit(f"{Path(sys.argv[0]).name}: {message}")


def parse(words: list[str], usage: str | None) -> Request:
    if words[:1] in (["--help"], ["-h"]):
        print(usage)
        sys.exit(0)
    options, index, jobs = {}, None, range(1, 2)
    while len(words) > 1:
        if array := re.fullmatch(r"(\w+)=(\d+)(?::(\d+))?", words[0]):
            index, jobs, words = array[1], range(int(array[2]), int(array[3] or array[2]) + 1), words[1:]
        elif words[0] == "-V":
            words = words[1:]
        elif words[0] == "-pe":  # Grid Engine's `-pe smp N`
            options["num-threads"], words = "".join(words[2:3]), words[3:]
        elif words[0].startswith("-"):
            options[words[0].lstrip("-").replace("_", "-")], words = words[1], words[2:]
        else:
            break
    if len(words) < 2:
        fail(f"a log and a command are needed\n\n{usage}")
    if not jobs or jobs[0] < 1:
        fail(f"bad job range for {index}: jobs count upwards from 1")
    if len(jobs) > 1 and str(index) not in words[0]:
        fail(f"the log path must contain {index}, or all jobs would write to {words[0]}")
    return Request(options, index, jobs, words[0], words[1:])


def quote(word: str) -> str:
    """Kaldi's rule: a word without white space goes in raw, so that pipes and redirections work."""
    if re.fullmatch(r"\S+", word):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'


def finish(request: Request, failed: list[int]) -> None:
    if failed:
        fail(f"{len(failed)} / {len(request.jobs)} failed, log is in {request.for_job(request.log, failed[0])}")


class LocalJobs:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.threads = max(1, request.number("num-threads", 1))
        self.processes: list[subprocess.Popen[bytes]] = []
        self.stopping = False

    def run(self, job: int) -> bool:
        if self.stopping:
            return False
        command = " ".join(quote(self.request.for_job(word, job)) for word in self.request.command)
        path = Path(self.request.for_job(self.request.log, job))
        limit = {"OMP_NUM_THREADS": str(self.threads)} if "num-threads" in self.request.options else {}
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(os.fsencode(f"# {command}\n# Started at {time.ctime()}\n#\n"))
            with path.open("a") as log:
                started = time.time()
                process = subprocess.Popen(["bash", "-c", command], stdout=log, stderr=log, env={**os.environ, **limit})
                self.processes.append(process)
                code = process.wait()
                seconds = round(time.time() - started)
                log.write(f"# Accounting: time={seconds} threads={self.threads}\n")
                log.write(f"# Ended (code {128 - code if code < 0 else code}) at {time.ctime()}, ")
                log.write(f"elapsed time {seconds} seconds\n")
        except OSError as error:
            print(f"run.py: {path}: {error.strerror}", file=sys.stderr)
            return False
        return code == 0

    def stop(self, *_: object) -> None:
        self.stopping = True
        for process in self.processes:
            process.terminate()


def main() -> None:
    request = parse(sys.argv[1:], __doc__)
    jobs = LocalJobs(request)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    at_once = request.number("max-jobs-run", 1 if request.number("gpu", 0) else cores // jobs.threads)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, jobs.stop)
    with ThreadPoolExecutor(max(1, at_once)) as pool:
        succeeded = list(pool.map(jobs.run, request.jobs))
    finish(request, [job for job in request.jobs if not succeeded[job - request.jobs[0]]])


if __name__ == "__main__":
    main()
