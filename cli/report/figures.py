"""The style, the common chart types and the SVG export of all plots.

The HTML template escapes `Plot.title`. Other user text must pass `escape_label`.
"""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Optional

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from upcard.actors.results.intervals import Estimate
from upcard.actors.results.tally import Z_95

GREEN, RED, BLUE, GREY = "#15803d", "#b91c1c", "#1d4ed8", "#55615b"
GRID_COLOR = "#e6e3da"

#: The browser draws the text, because its fonts cover more scripts than matplotlib's.
#: The salt makes the output reproducible.
STYLE = {"svg.fonttype": "none", "font.family": "DejaVu Sans", "svg.hashsalt": "upcard"}
BROWSER_FONTS = b"'DejaVu Sans', Verdana, sans-serif"

MAX_LABEL_LENGTH = 64  # characters
MIN_TICK_LABEL_GAP = 6  # pixels


@dataclass(frozen=True)
class Plot:
    title: str
    axes: Any

    def export_data_uri(self) -> str:
        """Return the plot as an SVG image, in which no tick labels overlap."""
        _thin_x_ticks(self.axes)
        output = io.BytesIO()
        self.axes.figure.savefig(output, format="svg", metadata={"Date": None})
        svg = output.getvalue().replace(b"px 'DejaVu Sans'", b"px " + BROWSER_FONTS)
        return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"


def _thin_x_ticks(axes: Any) -> None:
    """Keep every nth tick, for the smallest n that leaves gaps between the labels."""
    renderer = FigureCanvasAgg(axes.figure).get_renderer()
    axes.figure.tight_layout()
    low, high = axes.get_xlim()
    ticks = [tick for tick in axes.get_xticks() if low <= tick <= high]
    texts = axes.xaxis.get_major_formatter().format_ticks(ticks)
    for stride in range(1, len(ticks) + 1):
        first = ticks.index(0) % stride if 0 in ticks else 0
        axes.set_xticks(ticks[first::stride], texts[first::stride])
        axes.figure.tight_layout()
        boxes = [label.get_window_extent(renderer) for label in axes.get_xticklabels()]
        if all(b.x0 - a.x1 >= MIN_TICK_LABEL_GAP for a, b in pairwise(boxes)):
            return


def escape_label(text: str) -> str:
    """Shorten `text` in the middle, and disable mathtext and control characters."""
    if len(text) > MAX_LABEL_LENGTH:
        head_length = MAX_LABEL_LENGTH // 4
        text = f"{text[:head_length]}…{text[head_length + 1 - MAX_LABEL_LENGTH :]}"
    return "".join(c if c.isprintable() else " " for c in text).replace("$", r"\$")


def format_number_tick(value: float, _position: object = None) -> str:
    """Return `value` in full: with no exponent, and no offset for the reader to add."""
    text = f"{round(value, 8) + 0.0:,.8f}".rstrip("0").rstrip(".")
    return text.replace("-", "−")


def format_percent_tick(fraction: float, _position: object = None) -> str:
    return f"{format_number_tick(100 * fraction)}%"


def create_axes(
    x_label: str, y_label: str, format_y: Callable[..., str] = format_percent_tick
) -> Any:
    axes = Figure(figsize=(5, 3)).subplots()
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=GRID_COLOR)
    axes.xaxis.set_major_formatter(format_number_tick)
    axes.yaxis.set_major_formatter(format_y)
    return axes


def use_integer_x_ticks(axes: Any) -> None:
    locator = MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1)
    axes.xaxis.set_major_locator(locator)


def add_legend(axes: Any, *entries: Any, column_count: int = 3) -> None:
    """Add a legend above `axes`. `entries` are the handles and labels, if given."""
    position = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.3}
    axes.legend(*entries, ncol=column_count, fontsize=7, frameon=False, **position)


def plot_bars(
    title: str,
    x_label: str,
    y_label: str,
    values: Mapping[Any, float],
    margins: Optional[Sequence[float]] = None,
    format_y: Callable[..., str] = format_percent_tick,
) -> Plot:
    """Return a bar chart of `values` by name or integer, with ± `margins`."""
    axes = create_axes(x_label, y_label, format_y)
    positions, heights = list(values), list(values.values())
    if all(isinstance(key, int) for key in values):
        use_integer_x_ticks(axes)
    else:
        positions = list(range(len(values)))
        axes.set_xticks(positions, list(map(escape_label, values)))
        if sum(len(name) + 2 for name in values) > 45:  # a name must not be omitted
            axes.tick_params(axis="x", labelrotation=90, labelsize=8)
    colors = [GREEN if height >= 0 else RED for height in heights]
    axes.bar(positions, heights, color=colors, yerr=margins, ecolor=GREY)
    axes.axhline(0, color=GREY, linewidth=0.8)
    return Plot(title, axes)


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
    use_integer_x_ticks(axes)
    if (ratio := hands[-1] / hands[0]) >= 10:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=[1] if ratio > 100 else [1, 2, 5]))
        axes.xaxis.set_minor_formatter(NullFormatter())
    axes.xaxis.set_major_formatter(
        lambda value, _: EngFormatter(sep="")(value).replace("G", "B")
    )
    return [Plot(f"{title}, with its 95% interval", axes)]
