"""Figures of how models scored."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ddcnn.report.canvas import COLOURS, GREY, canvas, figure

Results = Mapping[str, Mapping[str, Any]]
_CURVES = {
    "accuracy": "Accuracy",
    "loss": "Loss",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
}


@figure
def curves(results: Results) -> Figure:
    """The paper's Figures 3 and 4, with a line for each of the first ten folds."""
    page = canvas(5)
    *panels, key = page.subplots(2, 3).ravel()
    handles = []
    for colour, (name, result) in zip(COLOURS, results.items(), strict=False):
        for whole in result["histories"][:10]:
            history = whole[:: -(-len(whole) // 400)]
            clock = next(iter(history[0]))
            for axes, (measure, title) in zip(panels, _CURVES.items(), strict=True):
                points = [[row[column] for row in history] for column in (clock, measure)]
                axes.plot(*points, color=colour, alpha=0.7, marker="." if len(history) < 6 else "")
                axes.set(title=title, xlabel=clock)
        if result["histories"]:
            handles.append(Line2D([], [], color=colour, label=name))
    key.legend(handles=handles, loc="center", fontsize=11)
    key.set_axis_off()
    return page


@figure
def reliability(results: Results) -> Figure:
    page = canvas(3.8, 4.8)
    axes = page.subplots()
    axes.plot([0, 1], [0, 1], "--", color=GREY)
    for colour, (name, result) in zip(COLOURS, results.items(), strict=False):
        bins, total = result["per_window"]["reliability"], result["per_window"]["count"]
        points = [[row[column] for row in bins] for column in ("confidence", "accuracy")]
        axes.plot(*points, color=colour, label=name, alpha=0.7)
        sizes = [8 + 200 * row["count"] / total for row in bins]
        axes.scatter(points[0], points[1], sizes, colour, zorder=3)
    axes.set(xlabel="Stated probability", ylabel="Share that was right")
    axes.legend(loc="lower right")
    return page
