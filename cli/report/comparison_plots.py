"""The plots of `upcard compare`."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, Optional

from upcard.actors.floor import Comparison, Result
from upcard.actors.floor.contenders import format_labels
from upcard.actors.results.advantage import Advantage, compute_signed_score
from upcard.cli.report.figures import (
    BLUE,
    GREEN,
    GREY,
    GRID_COLOR,
    Plot,
    add_legend,
    create_axes,
    escape_label,
    format_number_tick,
    format_percent_tick,
    plot_convergence,
)
from upcard.cli.views.comparison import list_ranked_labels, shorten_name

LINE_STYLES = ("o-", "s--", "^:", "D-.")
COLOR_COUNT = 10  # in matplotlib's default cycle

#: A number, a percentage, or a ratio such as `3:2` or `4.5/6`.
NUMBER_PATTERN = re.compile(r"([-+]?\d*\.?\d+)(?:(%)|[:/]([1-9]\d*))?")


class Point(NamedTuple):
    """A value, and the distances to the limits of its 95% interval."""

    value: float
    lower_margin: float
    upper_margin: float


class Measure(NamedTuple):
    """The figure by which a comparison is ranked."""

    name: str
    axis_label: str
    format_tick: Callable[..., str]


RETURN = Measure("Return", "Return", format_percent_tick)
SCORE = Measure("SCORE", "SCORE (negative for a loss)", format_number_tick)


def plot_comparison(comparison: Comparison) -> list[Plot]:
    points = {
        index: point
        for index, result in enumerate(comparison.results)
        if (point := _get_point(result, comparison.is_ranked_by_score))
    }
    if not points:
        return []
    plots = [*_plot_sweep(comparison, points), _plot_ranking(comparison, points)]
    if len(comparison.results) == 2 and not comparison.is_ranked_by_score:
        title = " minus ".join(r.config.name for r in comparison.results)
        plots += plot_convergence(
            title, "Difference", comparison.history, comparison.critical_value
        )
    return plots


def _get_point(result: Result, is_score: bool) -> Optional[Point]:
    value, interval = result.mean, result.interval
    if is_score:
        value = compute_signed_score(result.tally.sharpe_ratio) if interval else 0
        advantage = Advantage(result.tally, result.config.unit)
        interval = advantage.signed_score_interval
    return Point(value, value - interval[0], interval[1] - value) if interval else None


def _plot_ranking(comparison: Comparison, points: dict[int, Point]) -> Plot:
    """Plot a row for each contender, best first, with its name above its interval."""
    measure = SCORE if comparison.is_ranked_by_score else RETURN
    rows = {index: row for row, index in enumerate(comparison.ranking)}
    axes = create_axes(measure.axis_label, "")
    axes.figure.set_figheight(1.1 + 0.36 * len(rows))
    axes.set(yticks=[], ylim=(len(rows) - 0.5, -0.9))
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=GRID_COLOR)
    axes.xaxis.set_major_formatter(measure.format_tick)
    for row, label in enumerate(list_ranked_labels(comparison)):
        transform = axes.get_yaxis_transform()
        axes.text(0, row - 0.28, escape_label(label), size=8, transform=transform)
    values, *margins = zip(*points.values())
    style = {"fmt": "o", "ms": 4, "color": GREEN, "label": "Simulated"}
    axes.errorbar(values, [rows[index] for index in points], xerr=margins, **style)
    if exact_means := comparison.exact_means:
        exact_rows = [rows[index] for index in exact_means]
        style = {"color": BLUE, "label": "Exact, off the top", "zorder": 3}
        axes.plot(list(exact_means.values()), exact_rows, "x", **style)
        add_legend(axes)
    return Plot(f"{measure.name} by contender, with 95% intervals", axes)


def _parse_number(text: str) -> Optional[float]:
    if not (match := NUMBER_PATTERN.fullmatch(text.strip())):
        return None
    return float(match[1]) / (100 if match[2] else int(match[3] or 1))


def _plot_sweep(comparison: Comparison, points: dict[int, Point]) -> list[Plot]:
    """Plot against the last label that has several numeric values, if there is one.

    Each line joins the contenders that differ only in that label.
    """
    ticks_by_setting: dict[str, dict[float, str]] = defaultdict(dict)
    for index in points:
        for name, text in comparison.contenders[index].labels.items():
            if (number := _parse_number(str(text))) is not None:
                ticks_by_setting[name][number] = str(text)
    settings = [name for name, ticks in ticks_by_setting.items() if len(ticks) > 1]
    if not settings:
        return []
    setting, measure = settings[-1], SCORE if comparison.is_ranked_by_score else RETURN
    ticks = dict(sorted(ticks_by_setting[setting].items()))
    lines: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for index, point in points.items():
        text = str(comparison.contenders[index].labels.get(setting))
        if (number := _parse_number(text)) is not None:
            name = comparison.results[index].config.name
            name = name.replace(format_labels({setting: text}), "")
            lines[shorten_name(comparison, name)].append((number, *point))
    axes = create_axes(escape_label(setting), measure.axis_label, measure.format_tick)
    axes.figure.set_figheight(3 + 0.15 * len(lines))
    handles = []
    for line_index, line in enumerate(lines.values()):
        positions, values, *margins = zip(*sorted(line))
        # A small horizontal offset keeps the error bars of the lines apart.
        offset = (
            (max(ticks) - min(ticks)) / 30 * ((line_index + 0.5) / len(lines) - 0.5)
        )
        style = LINE_STYLES[line_index // COLOR_COUNT]
        shifted = [position + offset for position in positions]
        handles.append(axes.errorbar(shifted, values, margins, fmt=style, ms=4))
    if comparison.is_ranked_by_score:
        axes.axhline(0, color=GREY, linewidth=0.8)
    axes.set_xticks(list(ticks), list(ticks.values()))
    add_legend(axes, handles, list(map(escape_label, lines)), column_count=1)
    return [Plot(f"{measure.name} by {setting}, with 95% intervals", axes)]
