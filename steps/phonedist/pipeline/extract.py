"""Stage 3: per-speaker statistics, phone distances and fluency features."""

from dataclasses import asdict, dataclass
from pathlib import Path

from phonedist.runtime.errors import UserError
from phonedist.runtime.stamps import STAMP
from phonedist.runtime.step import Step
lazy from phonedist.pipeline.extract_plan import run_extraction

_DATA_FILES = "utt2spk spk2utt feats.scp f0.scp segments reco2file_and_channel frame_shift audio.json utt2band lost"
_ALI_FILES = "phone.ctm phone.ctm.gz word.ctm word.ctm.gz phones.txt num_jobs lost guessed"
DEFAULT_LANG = Path("data/lang")


@dataclass(frozen=True)
class Request:
    data: Path
    ali: Path
    lang: Path | None
    phones: Path | None
    min_frames: int
    frame_shift: float | None
    min_speech: float
    max_lost: float
    lm_weight: float
    width: int

    @property
    def ali_folder(self) -> Path:
        return self.ali if self.ali.is_dir() else self.ali.parent


def extract(
    data: Path,
    ali: Path,
    out: Path,
    *,
    lang: Path | None = None,
    phones: Path | None = None,
    min_frames: int = 10,
    frame_shift: float | None = None,
    min_speech: float = 10.0,
    max_lost: float = 0.1,
    lm_weight: float = 10.0,
    width: int = 0,
    nj: int = 1,
    cmd: str | None = None,
) -> None:
    """`width`, if not 0, is the number of columns that the features must have."""
    for path in (data, ali, lang, phones):
        if path and not path.exists():
            raise UserError(f"{path} does not exist. Check the path; see --help for what belongs there.")
    request = Request(data, ali, lang, phones, min_frames, frame_shift, min_speech, max_lost, lm_weight, width)
    inputs = [data / name for name in _DATA_FILES.split()]
    inputs += [request.ali_folder / name for name in _ALI_FILES.split()]
    inputs += [(lang or DEFAULT_LANG) / name for name in ("phones.txt", "phones/silence.txt")]
    inputs += [folder / STAMP for folder in (data, request.ali_folder)]
    inputs += [path for path in (ali, phones) if path and path.is_file()]
    with Step(out, {**asdict(request), "cwd": Path.cwd()}, inputs) as step:
        if not step.is_current():
            run_extraction(step, request, nj, cmd)
