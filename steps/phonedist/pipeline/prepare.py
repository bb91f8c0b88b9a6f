"""Stage 0: the data dirs OUT/train and OUT/test of a corpus."""

from pathlib import Path

from phonedist.runtime.errors import UserError
from phonedist.runtime.step import Step
lazy from phonedist.pipeline.corpora import folder as folders
lazy from phonedist.pipeline.corpora import speechocean762 as ocean
lazy from phonedist.pipeline.corpora.degraded import write_degraded
lazy from phonedist.pipeline.corpora.demo import write_demo


def demo(out: Path, *, speakers: int = 80, seed: int = 0) -> None:
    with Step(out, {"speakers": speakers, "seed": seed}, [], editable=True) as step:
        if not step.is_current():
            step.start()
            write_demo(step.draft, out, speakers, seed)


def speechocean762(out: Path, *, corpus_dir: Path | None, url: str, sha256: str | None = None) -> None:
    release = ocean.find_release(corpus_dir or ocean.download(url, sha256, out / "download"))
    with Step(out, {"release": release}, ocean.source_files(release), editable=True) as step:
        if not step.is_current():
            step.start()
            ocean.write_data_dirs(release, step.draft)


def folder(
    out: Path, *, corpus_dir: Path | None, table: Path | None = None, test_share: float = 0.25, seed: int = 0
) -> None:
    if not corpus_dir or not corpus_dir.is_dir():
        raise UserError(f"--corpus-dir must name the folder of recordings, not '{corpus_dir or ''}'.")
    if test_share >= 1:
        raise UserError("--test-share is a share of the speakers, such as 0.25.")
    files = folders.files_in(corpus_dir, skip=out)
    texts = [path for path in (*files, table) if path and path.suffix.lower() in folders.TEXT_SUFFIXES]
    with Step(
        out, {"files": files, "table": table, "test_share": test_share, "seed": seed}, texts, editable=True
    ) as step:
        if not step.is_current():
            found, chosen = folders.read_folders([corpus_dir], table, skip=out)
            test = folders.test_speakers(found, chosen, test_share, seed)
            step.start()
            found.write_split(step.draft, test)


def degraded(data: Path, out: Path, *, seed: int = 0) -> None:
    with Step(out, {"seed": seed}, sorted(path for path in data.iterdir() if path.is_file()), editable=True) as step:
        if not step.is_current():
            step.start()
            write_degraded(data, step.draft, out, seed)
