"""The commands that scp files and alignment dirs call for."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from phonedist.runtime.errors import UserError


@contextmanager
def open_pipe(command: str, folder: Path | None = None) -> Iterator[IO[bytes]]:
    """The output of a shell pipeline, to be read to its end. If any part of it fails, so does this."""
    with tempfile.TemporaryFile() as messages:
        words = ["bash", "-o", "pipefail", "-c", command.removesuffix("|")]
        with subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=messages, cwd=folder
        ) as process:
            assert process.stdout
            yield process.stdout
        if process.returncode:
            messages.seek(0)
            lines = messages.read().decode(errors="replace").strip().splitlines() or ["no message"]
            cause = next((line for line in lines if line.startswith("ERROR")), lines[-1])
            raise UserError(f"`{command}` failed ({cause[:300]}). Try it by hand, and check path.sh")


def read_pipe(command: str, folder: Path | None = None) -> bytes:
    with open_pipe(command, folder) as output:
        return output.read()
