"""Score scales and their CEFR bands, from conf/scales.toml."""

from dataclasses import dataclass, field

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.settings import conf_files, read_toml


@dataclass
class Scale:
    lowest: float
    highest: float
    grade: float = 1.0
    cefr: dict[str, float] = field(default_factory=dict)
    name: str | None = None

    def level(self, score: float) -> str | None:
        """The CEFR level, lower bound included; None on a scale with no mapping."""
        reached = [level for level, bound in self.cefr.items() if score >= bound]
        return max(reached, key=self.cefr.__getitem__, default=None)


def load_scale(name: str) -> Scale:
    known = {
        key: (path, entry)
        for path in conf_files("scales.toml")
        if path.exists()
        for key, entry in read_toml(path).items()
    }
    if name not in known:
        raise UserError(f"there is no scale '{name}'. Choose from {listing(known, 20)}, or add it to conf/scales.toml.")
    path, entry = known[name]
    try:
        scale = Scale(**entry, name=name)
        if scale.highest - scale.lowest > 0 < scale.grade and all(b >= scale.lowest for b in scale.cefr.values()):
            return scale
    except TypeError, AttributeError:
        pass
    raise UserError(f"{path}: [{name}] needs the numbers lowest, highest and grade, and may have a table cefr.")
