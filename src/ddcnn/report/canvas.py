"""One look for every figure, and its form in a page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec

import matplotlib
from matplotlib.figure import Figure

P = ParamSpec("P")

INK, GREY, GOOD = "#1c2430", "#8a93a0", "#2e8b57"
COLOURS = ["#1f6fb5", "#d9480f", "#7b4fb3", "#c99700", "#0b9aa2", "#c2407f", "#7a5230", "#4d5d8c"]
_STYLE: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 9.5,
    "grid.color": "#eceef1",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "svg.fonttype": "none",
    "svg.hashsalt": "ddcnn",
    "text.parse_math": False,  # a label with dollar signs stays text
}


def brief(text: str, most: int = 100) -> str:
    """A name without its middle, where it is too long to read."""
    return text if len(text) <= most else f"{text[: most // 3]}…{text[-most * 2 // 3 :]}"


def canvas(height: float, width: float = 9.5) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def figure(draw: Callable[P, Figure]) -> Callable[P, str]:
    """Turn a function that draws a figure into one that returns it as an image's `src`."""

    @wraps(draw)
    def source(*args: P.args, **kwargs: P.kwargs) -> str:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", "Glyph"
            )  # the browser sets the text, in its own fonts
            draw(*args, **kwargs).savefig(
                svg := io.BytesIO(), format="svg", metadata={"Date": None}
            )
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

    return source
