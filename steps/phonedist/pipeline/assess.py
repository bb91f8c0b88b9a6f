"""From files and folders of recordings to assessments, with nothing left behind."""

import re
import tempfile
from dataclasses import asdict
from pathlib import Path

from phonedist.kaldi import losses
from phonedist.models.catalogue import read_description
from phonedist.pipeline.corpora.data_dirs import Corpus
from phonedist.pipeline.corpora.folder import read_folders
from phonedist.pipeline.predict import predict
from phonedist.report.html import as_html
from phonedist.report.speakers import Assessment, Roster, as_csv, read_roster
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import write_json, write_text
from phonedist.runtime.progress import quiet_about
from phonedist.runtime.settings import PACKAGE
from phonedist.runtime.step import Step

BUNDLED_MODEL = PACKAGE / "bundled"
_OWN_PROCESSES_FROM = 4  # recordings; fewer are done sooner than processes start
_BUNDLED_NOTE = (
    "Scores run from 0 to 10. The model learnt from Mandarin speakers reading short sentences aloud, so treat "
    "its scores for other speakers as a rough guide. Do not base a decision about a learner on them alone."
)


def assess(paths: list[Path], model: Path | None, text: str | None, table: Path | None, set: str, jobs: int) -> Roster:
    """`text` is what was read in every recording that has no text of its own."""
    model = model or BUNDLED_MODEL
    read_description(model)
    corpus, _ = read_folders(paths, table, for_text_only=True)
    for utterance in corpus.speaker_of if text else []:
        corpus.tables.setdefault("text", {}).setdefault(utterance, " ".join(str(text).split()))
    cmd = "run.py" if jobs > 1 and len(corpus.speaker_of) >= _OWN_PROCESSES_FROM else None
    with tempfile.TemporaryDirectory(prefix="phonedist.") as folder, quiet_about(folder):
        data, out = Path(folder, "data"), Path(folder, "out")
        corpus.write(data, frozenset(corpus.speaker_of.values()))
        try:
            predict(model, data, out, set=set, max_lost=1, nj=jobs if cmd else 1, num_threads=jobs, cmd=cmd)
        except losses.NothingLeftError as error:
            reasons = sorted(losses.lost_speakers(error.losses, []).items())
            return _with_own_names(Roster([Assessment(s, flag=f"not scored: {why}") for s, why in reasons]), corpus)
        except UserError as error:
            raise UserError(re.sub(r" \(log: .*\)$", "", str(error))) from None
        roster = read_roster(out)
        _add_warnings(roster, corpus, losses.read_losses(out / "distances"))
    return _with_own_names(roster, corpus)


def _add_warnings(roster: Roster, corpus: Corpus, lost: losses.Losses) -> None:
    by_name = {one.speaker: one for one in roster.assessments}
    for utterance, (speaker, why) in lost.items():
        if not (one := by_name[speaker]).flag.startswith("not scored"):
            one.flag = "; ".join(filter(None, [one.flag, f"left out {corpus.file_names[utterance]} ({why})"]))


def _with_own_names(roster: Roster, corpus: Corpus) -> Roster:
    """Kaldi's ids have no spaces. The user sees the names of their files and folders."""
    roster.pictures = {corpus.speaker_names[speaker]: picture for speaker, picture in roster.pictures.items()}
    for one in roster.assessments:
        one.speaker = corpus.speaker_names[one.speaker]
        for instance in (instance for item in one.practise + one.merged for instance in item["instances"]):
            instance["recording"] = corpus.file_names[instance["recording"]]
    return roster


def write_assessments(roster: Roster, model: Path | None, out: Path) -> None:
    scale = read_description(model or BUNDLED_MODEL)["notes"].get("scale")
    note = f"By the model {model}." if model else _BUNDLED_NOTE
    with quiet_about(f"making {out}"), Step(out, {}, []) as step:
        step.start()
        write_text(step.draft / "scores.csv", as_csv(roster.assessments))
        write_json(step.draft / "scores.json", [asdict(one) for one in roster.assessments])
        write_text(step.draft / "report.html", as_html("Pronunciation report", note, {"": roster}, scale))
