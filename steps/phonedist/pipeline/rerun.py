"""Seeing at once that run.sh has nothing to do, where asking each step would start a process for each."""

from pathlib import Path

from phonedist.pipeline.embed import UNAVAILABLE
from phonedist.runtime import stamps
from phonedist.runtime.files import write_json
from phonedist.runtime.settings import RECIPE

_RECORD = ".finished"


def state(exp: Path, train: Path, tests: list[Path], options: str) -> str:
    """A digest of all that decides which steps run, and how; or "finished" if their work is done and holds."""
    deciding = [path for folder in (train, *tests, RECIPE / "steps", RECIPE / "utils") for path in folder.glob("*")]
    files = stamps.signatures([RECIPE / "run.sh", *filter(Path.is_file, deciding)], by_content=False)
    now = stamps.digest([options, files, stamps.code_digest(), exp.absolute(), Path.cwd()])
    last = stamps.read_stamp(exp / _RECORD)
    return "finished" if last.get("state") == now and last["steps"] == _steps_if_fresh(exp) != {} else now


def record(exp: Path, state: str) -> None:
    """`state` is from before the run, so that a change during it is noticed."""
    (exp / _RECORD).mkdir(exist_ok=True)
    write_json(exp / _RECORD / stamps.STAMP, {"state": state, "steps": _steps_if_fresh(exp)})


def _steps_if_fresh(exp: Path) -> dict[str, str | None]:
    """The signature of each step's stamp. It is empty if any step is stale, or should be tried again."""
    found = [path for path in exp.rglob(stamps.STAMP) if path.parent.name != _RECORD]
    checked: dict[Path, str | None] = {}
    if any(stamps.why_stale(path.parent, checked) or path.with_name(UNAVAILABLE).exists() for path in found):
        return {}
    return stamps.signatures(found, by_content=True)
