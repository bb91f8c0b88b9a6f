"""What an ALI argument is (a CTM, an alignment dir, a decode dir or TextGrids), cut into pieces."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from phonedist.kaldi.data_dir import read_frame_shift, read_number
from phonedist.kaldi.file_names import ctm_in
from phonedist.runtime.errors import UserError

_LEAST_PIECE_BYTES = 1 << 22
_TEXTGRIDS_A_PIECE = 500


class Piece(NamedTuple):
    """A part of one tier, `phones` or `words`, that a job can read on its own."""

    tier: str
    kind: str  # ctm, pipe or textgrids
    name: str
    what: list[str]  # the file, the command, or the TextGrids
    frames_per_unit: float
    bytes: int
    offset: int = 0


@dataclass
class AlignmentSource:
    folder: Path
    pieces: list[Piece]
    files: list[Path]


def find_alignment(ali: Path, frame_shift: float, lm_weight: float, jobs: int) -> AlignmentSource:
    if not ali.exists():
        raise UserError(f"{ali} does not exist. Name a phone CTM, an alignment or decode dir, or TextGrids.")
    folder = ali if ali.is_dir() else ali.parent
    archives = sorted(ali.glob("ali.*.gz")) or sorted(ali.glob("lat.*.gz"))
    if archives:
        source = _from_kaldi(ali, archives, frame_shift, lm_weight)
    elif ctm := (ctm_in(ali) if ali.is_dir() else ali):
        source = AlignmentSource(folder, _ctm_pieces("phones", ctm, frame_shift, jobs), [ctm])
    elif grids := sorted(path for path in ali.rglob("*") if path.suffix.lower() == ".textgrid"):
        return _from_textgrids(ali, grids, frame_shift)
    else:
        raise UserError(f"{ali} has no phone.ctm, ali.*.gz, lat.*.gz or TextGrids. Align the data first.")
    if words := ctm_in(folder, "word"):
        source.pieces += _ctm_pieces("words", words, frame_shift, jobs)
        source.files.append(words)
    return source


def _ctm_pieces(tier: str, path: Path, frame_shift: float, jobs: int) -> list[Piece]:
    if not (size := path.stat().st_size):
        raise UserError(f"{path} is empty. Make the alignment again.")
    if path.suffix == ".gz":
        return [Piece(tier, "ctm", str(path), [str(path)], 1 / frame_shift, 5 * size)]
    share = max(-(-size // jobs), _LEAST_PIECE_BYTES)
    return [Piece(tier, "ctm", str(path), [str(path)], 1 / frame_shift, share, at) for at in range(0, size, share)]


def _from_kaldi(folder: Path, archives: list[Path], frame_shift: float, lm_weight: float) -> AlignmentSource:
    """Times are asked for in the model's own frames, so that nothing is rounded."""
    homes = [folder, folder.resolve().parent]  # a decode dir stands in its model's dir
    home = next((home for home in homes if (home / "final.mdl").exists()), None)
    if not home:
        raise UserError(f"{folder} has no final.mdl, which turns its transition ids into phones. Copy it there.")
    if (expected := read_number(folder / "num_jobs", 1, 1e6)) and expected != len(archives):
        raise UserError(f"{folder}/num_jobs says {expected:g}, but {len(archives)} archives are there. Realign.")
    factor = 1.0
    for place in (home, folder):
        shift = read_frame_shift(place)
        stated = shift / frame_shift if shift else read_number(place / "frame_subsampling_factor", 1, 10)
        factor = stated or factor
    is_lattice = archives[0].name.startswith("lat")
    best_path = f"lattice-best-path --acoustic-scale={1 / lm_weight} ark:- ark:/dev/null ark:- | " * is_lattice
    model = shlex.quote(str(home / "final.mdl"))
    convert = f"{best_path}ali-to-phones --ctm-output --frame-shift=1 {model} ark:- -"
    pieces = [
        Piece("phones", "pipe", str(path), [f"gunzip -c {shlex.quote(str(path))} | {convert}"], factor, size)
        for path in archives
        for size in [path.stat().st_size * (1 if is_lattice else 4)]
    ]
    named = [place / name for place in homes for name in ("frame_shift", "frame_subsampling_factor")]
    return AlignmentSource(home, pieces, [*archives, home / "final.mdl", *named])


def _from_textgrids(folder: Path, grids: list[Path], frame_shift: float) -> AlignmentSource:
    groups = [grids[at : at + _TEXTGRIDS_A_PIECE] for at in range(0, len(grids), _TEXTGRIDS_A_PIECE)]
    pieces = [
        Piece(tier, "textgrids", str(folder), [*map(str, group)], 1 / frame_shift, size // 6)
        for group in groups
        for size in [sum(path.stat().st_size for path in group)]
        for tier in ("phones", "words")
    ]
    return AlignmentSource(folder, pieces, [*grids, *{path.parent for path in grids}])
