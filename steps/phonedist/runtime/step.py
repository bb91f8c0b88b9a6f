"""A step's output folder: locked while in use, skipped when current, and changed only on success."""

import logging
import shutil
import signal
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from phonedist.runtime import stamps
from phonedist.runtime.errors import JobError, UserError
from phonedist.runtime.files import locked, write_json

log = logging.getLogger(__name__)


class Step:
    """Use as `with Step(...) as step`: return if `is_current()`, else `start()` and fill `draft`.

    `scratch` outlives a crash, so that a rerun on the same inputs finds finished jobs and checkpoints.
    """

    scratch: Path
    draft: Path

    def __init__(self, out: Path, settings: dict[str, Any], inputs: Iterable[Path], *, editable: bool = False) -> None:
        """Users may change the files of an `editable` output, such as a data dir, and it stays current."""
        self.out, self._editable = out, editable
        self.logs = out / "log"
        self._settings = stamps.digest([settings, stamps.code_digest(), out.absolute()])
        self._inputs = list(inputs)
        self._stamp: dict[str, Any] = {}
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self.out.mkdir(parents=True, exist_ok=True)
        self._cleanup.enter_context(locked(self.out / ".lock"))
        self._signatures = stamps.signatures(self._inputs, by_content=True)
        return self

    def is_current(self) -> bool:
        stamp = stamps.read_stamp(self.out)
        same = stamp.get("settings") == self._settings and stamp["inputs"] == self._signatures
        if not same or stamps.changed_file(self.out, stamp):
            return False
        log.info("%s is up to date", self.out)
        return True

    def start(self, bulk: Iterable[Path] = (), layout: object = None) -> None:
        """`bulk` is the archives and recordings that the inputs name; `layout` is how work is split."""
        bulk_signatures = stamps.signatures(bulk, by_content=False)
        self._stamp = {
            "settings": self._settings,
            "inputs": self._signatures,
            "bulk": bulk_signatures,
            "editable": self._editable,
        }
        self.scratch = self.out / ".work" / stamps.digest([self._stamp, layout])
        self.draft = self.scratch / "draft"
        for other in self.scratch.parent.glob("*"):
            if other != self.scratch:
                shutil.rmtree(other, ignore_errors=True)
        if (self.scratch / "spent").exists():
            shutil.rmtree(self.scratch)
        self.draft.mkdir(parents=True, exist_ok=True)
        log.info("making %s", self.out)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        with self._cleanup:
            if self._stamp and error is None:
                self._publish()
            elif self._stamp and isinstance(error, UserError) and not isinstance(error, JobError):
                self._discard_scratch()

    def _publish(self) -> None:
        """Old files all leave before new ones arrive, and the stamp that vouches for them comes last."""
        old = stamps.read_stamp(self.out).get("names", [])
        new = sorted(path.name for path in self.draft.iterdir() if not path.name.startswith("."))
        for name in set(new) - set(old):
            if (self.out / name).exists():
                raise UserError(f"{self.out / name} is not from this step. Move it, or write elsewhere.")
        finished = self.scratch / stamps.STAMP
        write_json(finished, {**self._stamp, "names": new, "outputs": stamps.output_signatures(self.draft, new)})
        (self.scratch / "spent").mkdir()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
        try:
            write_json(self.out / stamps.STAMP, {"names": sorted({*old, *new})})
            for path in filter(Path.exists, (self.out / name for name in old)):
                path.rename(self.scratch / "spent" / path.name)
            for name in new:
                (self.draft / name).rename(self.out / name)
            finished.replace(self.out / stamps.STAMP)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        self._discard_scratch()

    def _discard_scratch(self) -> None:
        self.scratch.rename(self.scratch.with_name("discarded"))  # never half there under its own name
        shutil.rmtree(self.scratch.parent, ignore_errors=True)
