"""The style, the common chart types and the SVG export of all plots.

The HTML template escapes `Plot.title`. Other user text must pass `escape_label`.
"""

import base64
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from upcard.actors.statistics.history import Estimate
from upcard.actors.statistics.tally import Z_95

GREEN, RED, GREY = "#15803d", "#b91c1c", "#55615b"


@dataclass(frozen=True)
class Plot:
    title: str
    data_uri: str


def escape_label(text: str) -> str:
    """Disable mathtext in `text`, and replace characters that the font may lack."""
    return re.sub("[^ -~\xa1-\u017f]", "?", text).replace("$", r"\$")


def plot_bars(
    title: str,
    x_label: str,
    y_label: str,
    values: Mapping[Any, float],
    margins: Optional[Sequence[float]] = None,
) -> Plot:
    """Return a bar chart of `values`, with error bars of ± `margins`."""
    axes = create_axes(x_label, y_label)
    heights = list(values.values())
    colors = [GREEN if height >= 0 else RED for height in heights]
    axes.bar(list(values), heights, color=colors, yerr=margins, ecolor=GREY)
    axes.axhline(0, color=GREY, linewidth=0.8)
    if margins:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return export_plot(title, axes)


def plot_convergence(
    title: str, y_label: str, history: Sequence[Estimate], critical_value: float = Z_95
) -> list[Plot]:
    """Return a plot of the estimate against the hand count, if it has two points."""
    points = [
        (estimate.hands, estimate.mean, estimate.std_error)
        for estimate in history
        # The earliest intervals are so wide that they would flatten the rest.
        if estimate.std_error is not None and estimate.hands * 1000 >= history[-1].hands
    ]
    if len(points) < 2:
        return []
    hands, means, std_errors = np.array(points).T
    axes = create_axes("Hands", y_label)
    margins = critical_value * std_errors
    low, high = means - margins, means + margins
    axes.fill_between(hands, low, high, color=GREEN, alpha=0.2, linewidth=0)
    axes.plot(hands, means, color=GREEN)
    axes.axhline(means[-1], color=GREY, linewidth=0.8, linestyle="--")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(
        lambda value, _: EngFormatter(sep="")(value).replace("G", "B")
    )
    return [export_plot(f"{title}, with its 95% interval", axes)]


def create_axes(x_label: str, y_label: str, is_percentage: bool = True) -> Any:
    axes = Figure(figsize=(5, 3), tight_layout=True).subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e6e3da")
    if is_percentage:
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return axes


def export_plot(title: str, axes: Any) -> Plot:
    svg = io.BytesIO()
    with rc_context({"svg.hashsalt": "upcard"}):  # makes the output reproducible
        axes.figure.savefig(svg, format="svg", metadata={"Date": None})
    encoded = base64.b64encode(svg.getvalue()).decode()
    return Plot(title, f"data:image/svg+xml;base64,{encoded}")
