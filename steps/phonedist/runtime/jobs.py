"""Calling a function of the package in jobs, through a Kaldi-style $cmd."""

import json
import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from phonedist.runtime.errors import JobError, UserError, counted
from phonedist.runtime.files import locked, read_json, read_text, write_json, write_text
from phonedist.runtime.progress import Progress
from phonedist.runtime.settings import RECIPE
from phonedist.runtime.step import Step
from phonedist.runtime.threads import side_by_side

log = logging.getLogger(__name__)

THREAD_LIMITS = [f"{library}_NUM_THREADS" for library in ("OMP", "MKL", "OPENBLAS", "NUMBA", "RAYON")]
THREAD_LIMITS.append("POLARS_MAX_THREADS")
_LOCAL = ("run.py", "utils/run.py")
_UNSAFE = re.compile(r"[^\w./+=@:,%-]")


def run_jobs(
    step: Step, cmd: str | None, function: str, tasks: list[dict[str, Any]], *, threads: int = 1, nogil: bool = False
) -> list[Any]:
    """Call `module:function` of the pipeline once a task, and return what each call returned.

    Jobs that finished before a crash are not run again. With no `cmd`, the calls happen in this process.
    So do `nogil` jobs of the local launcher: they spend their time in kernels, and threads start sooner.
    """
    target = f"phonedist.pipeline.jobs.{function}"
    if cmd is None:
        return [resolve_name(target)(**task) for task in tasks]
    name = function.partition(":")[2]
    folder = step.scratch / name
    folder.mkdir(exist_ok=True)
    jobs = range(1, len(tasks) + 1)
    for job, task in zip(jobs, tasks, strict=True):
        order = {"function": target, "threads": threads, "arguments": task}
        write_text(folder / f"{job}.order", json.dumps(order, default=lambda path: {"$path": os.fspath(path)}))
        for leftover in ("error", "progress"):
            (folder / f"{job}.{leftover}").unlink(missing_ok=True)

    def unfinished() -> list[int]:
        names = {path.name for path in folder.iterdir()}  # listing refreshes a network file system's cache
        return [job for job in jobs if f"{job}.result" not in names]

    if nogil and cmd in _LOCAL:
        _run_in_threads(step.logs, name, folder, unfinished())
    elif unfinished():
        status = _submit(cmd, step.logs, name, folder, len(tasks), threads)
        for _ in range(20 if status == 0 else 0):
            time.sleep(0.5 if unfinished() else 0)
        if failed := unfinished():
            raise _failure(cmd, step.logs, name, folder, failed)
    replies = [read_json(folder / f"{job}.result") for job in jobs]
    for warning in dict.fromkeys(warning for reply in replies for warning in reply["warnings"]):
        log.warning("%s", warning)
    return [reply["value"] for reply in replies]


def serve(folder: Path, job: int) -> None:
    """A job's own process. This must run before any numerical library is imported."""
    os.environ.update(dict.fromkeys(THREAD_LIMITS, str(read_json(folder / f"{job}.order")["threads"])))
    relay = _Relay(folder / f"{job}.progress")
    logging.getLogger("phonedist").addHandler(relay)
    _do_job(folder, job, relay.warnings)


def _do_job(folder: Path, job: int, warnings: list[str]) -> None:
    with locked(folder / f"{job}.lock"):  # a job of a killed run may still be at work
        if (folder / f"{job}.result").exists():
            return
        order = json.loads(read_text(folder / f"{job}.order"), object_hook=_revive_path)
        try:
            result = resolve_name(order["function"])(**order["arguments"])
        except UserError as error:
            write_text(folder / f"{job}.error", str(error))
            raise
        write_text(folder / f"{job}.result", json.dumps({"value": result, "warnings": warnings}))


def _run_in_threads(logs: Path, name: str, folder: Path, jobs: list[int]) -> None:
    logs.mkdir(exist_ok=True)
    for job in jobs:
        write_text(logs / f"{name}.{job}.log", f"# {' '.join(_command(folder, str(job)))}\n# Run in a thread\n")
    side_by_side(*(partial(_do_job, folder, job, []) for job in jobs))


def _command(folder: Path, job: str) -> list[str]:
    return [_protect(sys.executable), "-P", "-m", "phonedist", "job", _protect(str(folder)), job]


def _revive_path(value: dict[str, Any]) -> Any:
    return Path(value["$path"]) if "$path" in value else value


class _Relay(logging.Handler):
    """Keeps what the step should hear of: progress as it happens, and warnings for the end."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.warnings: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.msg, Progress):
            write_json(self.path, record.msg)
        elif record.levelno >= logging.WARNING:
            self.warnings.append(record.getMessage())


def _submit(cmd: str, logs: Path, name: str, folder: Path, count: int, threads: int) -> int:
    launcher, is_ours = _find_launcher(cmd)
    clash = "JOB" in str(logs)
    if not is_ours and (clash or _UNSAFE.search(str(logs))):
        raise UserError(
            f"'{cmd}' cannot log to {logs}: Kaldi's launchers rewrite JOB and do not quote the path. "
            "Choose a plainer folder name, or use --cmd utils/run.py or utils/slurm.py."
        )
    logs.mkdir(exist_ok=True)
    index = "PHONEDIST_INDEX" if clash else "JOB"
    options = ["--num-threads", str(threads)] if threads > 1 else []
    words = [*launcher, *options, f"{index}=1:{count}", str(logs / f"{name}.{index}.log"), *_command(folder, index)]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL) as process:
        try:
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
                _relay_progress(folder, count)
        except BaseException:
            process.send_signal(signal.SIGTERM)
            raise
    return process.returncode


def _find_launcher(cmd: str) -> tuple[list[str], bool]:
    """The words that start `cmd`, and whether it is one of this recipe's launchers."""
    program, *options = (shlex.split(cmd) if not Path(cmd).is_file() else [cmd]) or [""]
    name = Path(program).name
    found = shutil.which(program) or shutil.which(f"utils/{name}")
    ours = RECIPE / "utils" / name
    if name in ("run.py", "slurm.py") and (not found or Path(found).read_bytes() == ours.read_bytes()):
        return [sys.executable, str(ours), *options], True
    if not found:
        raise UserError(f"cannot find the launcher '{program}'. Check cmd.sh and path.sh, or pass --cmd run.py.")
    return [found, *options], False


def _protect(word: str) -> str:
    """Spell a word so that it survives the launcher's search for JOB and its second pass through bash."""
    if not _UNSAFE.search(word) and "JOB" not in word:
        return word
    escaped = _UNSAFE.sub(lambda match: "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0])), word)
    return "$'" + escaped.replace("JOB", "J\\x4fB") + "'"


def _relay_progress(folder: Path, count: int) -> None:
    """Log the progress of the slowest job that is still running."""
    running = [path for path in folder.glob("*.progress") if not path.with_suffix(".result").exists()]
    if reports := [Progress(*read_json(path)) for path in running]:
        slowest = max(reports, key=lambda report: report.seconds_left)
        log.info(slowest._replace(label=slowest.label + (f" (slowest of {count} jobs)" if count > 1 else "")))


def _failure(cmd: str, logs: Path, name: str, folder: Path, failed: list[int]) -> UserError:
    for job in failed:
        if (folder / f"{job}.error").exists():
            return UserError(f"{read_text(folder / f'{job}.error')} (log: {logs}/{name}.{job}.log)")
    path = logs / f"{name}.{failed[0]}.log"
    if not (folder / f"{failed[0]}.lock").exists():
        return JobError(f"'{cmd}' did not start the job. Check cmd.sh or --cmd, and the log {path} if any.")
    lines = path.read_text(errors="replace").splitlines() if path.exists() else []
    cause = next((f" ({line})" for line in lines if "error:" in line.lower()), "")
    return JobError(
        f"{counted(len(failed), 'job')} failed or did not finish{cause}. See the log {path}, mend the cause, "
        "and run the same command again: finished work is kept."
    )
