"""The sections and tables of an experiment's report, from results.json."""

from typing import Any

from phonedist.report.class_tables import class_sections
from phonedist.report.document import Section, percent
from phonedist.report.grade_tables import grade_sections
from phonedist.report.siamese_tables import siamese_sections

_MOST_LISTED = 50
_SYNTHETIC = "The speech is SYNTHETIC, with planted accents. These figures say nothing about real learners. "


def sections(results: dict[str, Any]) -> list[Section]:
    found = [_data(results), *grade_sections(results.get("grade"))]
    found += [
        *class_sections("First language", results.get("l1")),
        *class_sections("Country", results.get("country")),
    ]
    found += [*siamese_sections(results), _recognition(results), _losses(results)]
    for section in found if results["synthetic"] else []:
        section.title += " (synthetic speech)"
    return [section for section in found if section.tables or section.note]


def _data(results: dict[str, Any]) -> Section:
    note = _SYNTHETIC * results["synthetic"] + "Ranges in brackets are 95% bootstrap intervals over speakers."
    section = Section("Data", note)
    header = [
        "set",
        "speakers",
        "utterances",
        "hours of speech",
        "too little speech",
        "speakers lost",
        "utterances lost",
    ]
    rows = [
        [name, *(len(value) if isinstance(value, dict) else value for value in described.values())]
        for name, described in results["sets"].items()
    ]
    section.add("Sets", header, rows)
    return section


def _recognition(results: dict[str, Any]) -> Section:
    section = Section("Recognition")
    for name, groups in results["recognition"].items():
        rows = [[group, f["speakers"], percent(f["wer"]), percent(f["per"])] for group, f in groups.items()]
        section.add(
            f"Errors against the reference text: {name}",
            ["group", "speakers", "WER", "phone error rate"],
            rows,
        )
    return section


def _losses(results: dict[str, Any]) -> Section:
    section = Section("Lost on the way")
    for kind in ("speaker", "utterance"):
        rows = [[name, *loss] for name, found in results["sets"].items() for loss in found[f"lost_{kind}s"].items()]
        note = f"The first {_MOST_LISTED} of {len(rows)}; results.json has all." * (len(rows) > _MOST_LISTED)
        section.add(f"{kind.title()}s", ["set", kind, "reason"], rows[:_MOST_LISTED], note)
    section.add("Stale results, left out", ["result", "reason"], [[*item] for item in results["stale"].items()])
    return section
