"""The report's tables on the Siamese network: the default, and the five tables of the 2018 paper's grid."""

from typing import Any

from phonedist.report.document import Section, number, percent

_POOLINGS = ("standard", "centre", "attention")
_LOSSES = {"binary": "binary", "kl": "KL"}


def siamese_sections(results: dict[str, Any]) -> list[Section]:
    section = Section("Siamese distances")
    section.add(
        "Pairs of instances",
        ["set", "pooling", "loss", "binary accuracy", "correlation with KL, raw", "with log(1 + KL)"],
        [
            [name, f["pooling"], f["loss"], percent(f.get("binary_accuracy")), *_correlations(f)]
            for name, f in results["siamese"].items()
        ],
    )
    return [section, *(_grid(name, grid, results) for name, grid in results["grid"].items())]


def _correlations(figures: dict[str, Any]) -> list[str]:
    return [number(figures.get(f"kl_correlation_{form}")) for form in ("raw", "log")]


def _grid(name: str, grid: dict[str, Any], results: dict[str, Any]) -> Section:
    section = Section(f"The 2018 grid: {name}")
    for table, (loss, title) in enumerate(_LOSSES.items(), 1):
        section.add(
            f"Table {table}: pairs after {title} training",
            ["pooling", "binary accuracy", "correlation with KL, raw", "with log(1 + KL)"],
            [
                [p, percent(f.get("binary_accuracy")), *_correlations(f)]
                for p in _POOLINGS
                if (f := grid.get(f"{p}_{loss}"))
            ],
        )
    graders = {key: figures for key, figures in grid.items() if "mse" in figures}
    for table, (figure, title) in enumerate((("mse", "MSE"), ("pcc", "PCC")), 3):
        rows = [
            [
                label,
                *(number(graders.get(f"{loss}_{combine}", {}).get(figure)) for combine in ("average", "attention")),
            ]
            for loss, label in _LOSSES.items()
        ]
        section.add(f"Table {table}: score {title}", ["pre-training", "average", "attention"], rows if graders else [])
    rivals = {
        "DNN on Gaussian distances (pdf)": results.get("grade", {}).get("tests", {}).get(name, {}).get("pdf"),
        "Siamese: attention, KL, attention": graders.get("kl_attention"),
    }
    rows = [[label, number(f["pcc"]), number(f["mse"])] for label, f in rivals.items() if f and f["speakers"]]
    section.add("Table 5: against the 2017 method", ["system", "PCC", "MSE"], rows)
    return section
