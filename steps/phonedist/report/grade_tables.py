"""The report's tables on proficiency scores."""

from typing import Any

from phonedist.report.document import Section, number, percent


def grade_sections(grade: dict[str, Any] | None) -> list[Section]:
    if not grade:
        return []
    found = [_test_set(name, systems, grade["scale"]["grade"]) for name, systems in grade["tests"].items()]
    raters = Section("Human raters")
    rows = [
        [name, level, f["count"], number(f["pcc"]), number(f["mse"]), number(f["kappa"])]
        for name, levels in grade["raters"].items()
        for level, f in levels.items()
    ]
    raters.add("One rater against the mean of the others", ["set", "rated", "count", "PCC", "MSE", "kappa"], rows)
    return [*found, raters]


def _test_set(name: str, systems: dict[str, Any], grade: float) -> Section:
    section = Section(f"Scores: {name}")
    judged = {system: figures for system, figures in systems.items() if figures["speakers"]}
    if not judged:
        section.note = "This set has no human scores, so its predictions cannot be judged."
        return section
    section.add(
        "Speakers",
        ["system", "speakers", "PCC", "MSE", "flagged"],
        [[s, f["speakers"], number(f["pcc"]), number(f["mse"]), f["flagged"]] for s, f in judged.items()],
    )
    section.add(
        "Agreement with the human score",
        ["system", "kappa", "within half a grade", "within one grade", "SMD"],
        [
            [
                s,
                number(f["kappa"]),
                percent(f["within_half_grade"]),
                percent(f["within_one_grade"]),
                number(f["smd"]),
            ]
            for s, f in judged.items()
        ],
        f"One grade is {grade:g} on this scale. Kappa is quadratic, on whole grades. SMD is the mean of "
        "predicted minus human, in standard deviations of the human scores.",
    )
    section.add(
        "Utterances and aspects",
        ["system", "scored", "aspect", "count", "PCC", "MSE"],
        [
            [s, level, aspect, part["count"], number(part["pcc"]), number(part["mse"])]
            for s, f in judged.items()
            for level, parts in (("utterances", f["utterances"]), ("speakers", f["aspects"]))
            for aspect, part in parts.items()
        ],
    )
    doubting = {system: figures for system, figures in judged.items() if "coverage" in figures}
    section.add(
        "Doubt",
        ["system", "covered by the 90% interval", "mean width", "PCC of two halves"],
        [
            [s, percent(f["coverage"]), f"{f['interval_width']:.2f}", number(f.get("halves"))]
            for s, f in doubting.items()
        ],
        "The halves are scores from a speaker's odd and even utterances.",
    )
    shares = [point["referred"] for f in list(doubting.values())[:1] for point in f["referral"]]
    section.add(
        "MSE against the share referred to a human",
        ["system", *(f"{share:.0%}" for share in shares)],
        [[s, *(f"{point['mse']:.3f}" for point in f["referral"])] for s, f in doubting.items()],
        "Flagged speakers go first, then those with the widest intervals. The error is that of the rest.",
    )
    lead, figures = next(iter(judged.items()))
    section.add(
        f"Mean error by subgroup: {lead}",
        ["group", "speakers", "SMD"],
        [[group, f["speakers"], number(f["smd"])] for group, f in figures["subgroups"].items()],
        "Positive means that the group is scored too high. results.json has the other systems.",
    )
    return section
