"""Stage 8: results.json, RESULTS.md and report.html."""

import logging
from pathlib import Path

from phonedist.kaldi import file_names
from phonedist.models.catalogue import SYSTEMS, TASKS, find_system
from phonedist.pipeline.recipe import set_name
from phonedist.runtime.errors import UserError
from phonedist.runtime.jobs import run_jobs
from phonedist.runtime.settings import conf_files
from phonedist.runtime.stamps import STAMP, require_fresh, why_stale
from phonedist.runtime.step import Step

log = logging.getLogger(__name__)

_TABLES = [
    *file_names.SCORE_TABLES,
    *file_names.CLASS_TABLES,
    *file_names.GROUP_TABLES,
    *file_names.RATING_TABLES,
]


def report(train: Path, tests: list[Path], exp: Path, *, systems: str | None = None, cmd: str | None = None) -> None:
    """Results whose inputs have changed since they were made are left out, and named."""
    asked = systems.split() if systems else list(SYSTEMS)
    for name in asked:
        find_system(name)
    sets = {"train": train} | {set_name(test): test for test in tests}
    for name in sets:
        require_fresh(exp / "distances" / name, "stage 3")
    places = [f"{task}/{system}/{name}" for task in TASKS for system in SYSTEMS if system in asked for name in sets]
    places += [f"text/{name}" for name in sets]
    places += [f"siamese/{name}" for name in sets if "siamese" in asked]
    places += [f"grid/{variant.name}/{name}" for variant in sorted(exp.glob("grid/*")) for name in sets]
    checked: dict[Path, str | None] = {}
    states = {place: why_stale(exp / place, checked) for place in places if (exp / place).is_dir()}
    stale = {place: reason for place, reason in states.items() if reason}
    for place, reason in stale.items():
        log.warning("leaving out %s, which is stale: %s", exp / place, reason)
    if stale and not any(place.startswith(tuple(TASKS)) for place in states.keys() - stale):
        raise UserError(f"all the results in {exp} are stale. Run the recipe from stage 3.")
    fresh = [place for place in states if place not in stale]
    inputs = [exp / place / STAMP for place in (*fresh, *(f"distances/{name}" for name in sets))]
    inputs += [path for data in sets.values() for path in file_names.label_files(data, _TABLES)]
    inputs += [data / name for data in sets.values() for name in ("utt2spk", "text", "synthetic")]
    inputs += conf_files("families.toml")
    order = {"sets": sets, "exp": exp, "fresh": fresh, "stale": stale}
    with Step(exp, order, inputs) as step:
        if not step.is_current():
            step.start()
            run_jobs(step, cmd, "report:report", [order | {"draft": step.draft}])
