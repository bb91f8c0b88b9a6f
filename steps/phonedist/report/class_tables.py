"""The report's tables on first language and country."""

from typing import Any

import numpy as np

from phonedist.kaldi.labels import fold
from phonedist.report.document import Section, percent
from phonedist.runtime.errors import listing
from phonedist.runtime.settings import find_conf, read_toml


def class_sections(title: str, task: dict[str, Any] | None) -> list[Section]:
    if not task:
        return []
    title += f" of {task['l1']} speakers" if task["l1"] else ""
    overview = Section(title)
    rare = listing((f"{name} ({count})" for name, count in task["left_out"].items()), 100)
    overview.add(
        "Speakers in each class",
        ["class", *task["counts"]],
        [[*row] for row in zip(task["classes"], *task["counts"].values(), strict=True)],
        rare and f"Left out, with too few training speakers: {rare}.",
    )
    overview.add(
        "Cross-validation over training speakers",
        ["system", "accuracy", "balanced accuracy"],
        [[s, percent(f["accuracy"]), percent(f["balanced_accuracy"])] for s, f in task["cross_validation"].items()],
        f"By chance, balanced accuracy is {1 / len(task['classes']):.1%}.",
    )
    return [
        overview,
        *(_test_set(f"{title}: {name}", systems, task) for name, systems in task["tests"].items()),
    ]


def _test_set(title: str, systems: dict[str, Any], task: dict[str, Any]) -> Section:
    section, classes = Section(title), task["classes"]
    judged = {system: figures for system, figures in systems.items() if figures["speakers"]}
    if not judged:
        section.note = "This set has no speaker labelled with these classes, so its predictions cannot be judged."
        return section
    section.add(
        "Accuracy",
        ["system", "speakers", "accuracy", "balanced accuracy", "calibration error"],
        [
            [
                s,
                f["speakers"],
                percent(f["accuracy"]),
                percent(f["balanced_accuracy"]),
                f"{f['calibration_error']:.1%}",
            ]
            for s, f in judged.items()
        ],
        "Balanced accuracy is the mean recall. Calibration error is the mean gap between confidence and accuracy.",
    )
    lead, figures = next(iter(judged.items()))
    section.add(
        "Accuracy by CEFR level",
        ["level", "speakers", *judged],
        [
            [level, part["speakers"], *(percent(f["by_level"][level]["accuracy"]) for f in judged.values())]
            for level, part in figures["by_level"].items()
        ],
    )
    matrices = {system: np.array(f["confusion"]) for system, f in judged.items()}
    confusion = matrices[lead]
    wrong = confusion - np.diag(confusion.diagonal())
    section.add(
        "Accuracy for each class",
        ["class", "training speakers", *judged, f"{lead} most often takes it for"],
        [
            [
                name,
                task["counts"]["train"][k],
                *(f"{m[k, k] / m[k].sum():.0%}" for m in matrices.values()),
                classes[wrong[k].argmax()] if wrong[k].any() else "-",
            ]
            for k, name in enumerate(classes)
            if confusion[k].any()
        ],
    )
    note = "Rows are true classes, and columns predicted ones. results.json has the other systems."
    rows = [[name, *row] for name, row in zip(classes, confusion.tolist(), strict=True)]
    section.add(f"Confusions: {lead}", ["", *classes], rows, note, is_matrix=True)
    for family, languages in read_toml(find_conf("families.toml")).items():
        kin = [k for k, name in enumerate(classes) if fold(name) in map(fold, languages)]
        rows = [
            [classes[k], *confusion[k, kin].tolist(), int(confusion[k].sum() - confusion[k, kin].sum())] for k in kin
        ]
        if len(kin) > 1:
            section.add(
                f"Confusions among {family} languages: {lead}",
                ["", *(classes[k] for k in kin), "other"],
                rows,
                is_matrix=True,
            )
    return section
