"""The experiment's plots, as SVG images in black and grey."""

import base64
import io
from collections.abc import Iterator
from itertools import cycle
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "phonedist", "text.parse_math": False, "font.size": 9}
_STYLE |= {"axes.spines.top": False, "axes.spines.right": False}
_MOST_DOTS = 1500

Scatter = tuple[list[float], list[float]]  # human and predicted scores


class Plot(NamedTuple):
    title: str
    source: str  # a data: address


def experiment_plots(results: dict[str, Any], scatters: dict[str, Scatter]) -> list[Plot]:
    mark = " (synthetic speech)" * results["synthetic"]
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return [Plot(title + mark, _as_address(axes)) for title, axes in _drawings(results, scatters)]


def _drawings(results: dict[str, Any], scatters: dict[str, Scatter]) -> Iterator[tuple[str, Axes]]:
    for name, (human, predicted) in scatters.items():
        axes, ends = _axes("human score", "predicted score"), [min(human + predicted), max(human + predicted)]
        if len(human) > _MOST_DOTS:
            axes.hexbin(human, predicted, gridsize=35, cmap="Greys", mincnt=1, vmin=-len(human) / 500)
        else:
            axes.plot(human, predicted, "o", color="black", markersize=3, alpha=0.55)
        axes.plot(ends, ends, "--", color="grey")
        yield f"Predicted against human scores: {name}", axes
    for name, systems in results.get("grade", {}).get("tests", {}).items():
        lead, figures = next(iter(systems.items()))
        if groups := figures.get("subgroups"):
            axes = _axes("mean error, in standard deviations", "")
            low, value, high = np.array(
                [[g["smd"][end] for end in ("low", "value", "high")] for g in groups.values()]
            ).T
            axes.axvspan(-0.1, 0.1, color="0.9")
            axes.errorbar(value, list(groups), xerr=np.abs([value - low, high - value]), fmt="o", color="black")
            axes.invert_yaxis()
            yield f"Error by subgroup: {lead} on {name}", axes
        if curves := {system: f["referral"] for system, f in systems.items() if "referral" in f}:
            axes = _axes("share referred to a human (%)", "MSE of the rest")
            for (system, points), style in zip(curves.items(), cycle(("o-", "s--", "^:"))):
                axes.plot(
                    [100 * p["referred"] for p in points],
                    [p["mse"] for p in points],
                    style,
                    color="black",
                    label=system,
                )
            axes.set_ylim(bottom=0)
            axes.legend(frameon=False)
            yield f"Referral curve: {name}", axes
    curves = {
        f"{task}, {s}": curve
        for task in ("grade", "l1", "country")
        for s, curve in results.get(task, {}).get("curve", {}).items()
    }
    for name, curve in (results["pretraining"] | curves).items():
        axes = _axes("pass", "loss", height=2)
        for losses, style, label in zip(np.array(curve).T, ("-", "--"), ("training", "validation"), strict=False):
            axes.plot(np.arange(1, len(losses) + 1), losses, style, color="black", linewidth=1, label=label)
        axes.legend(frameon=False)
        yield f"Training curve: {name}", axes


def _axes(across: str, up: str, height: float = 3.2) -> Axes:
    axes = Figure((4.2, height), layout="tight").add_subplot()
    axes.set(xlabel=across, ylabel=up)
    return axes


def _as_address(axes: Axes) -> str:
    drawn = io.BytesIO()
    axes.figure.savefig(drawn, format="svg", metadata={"Date": None})  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()
