"""The plots of `upcard compare`."""

from collections import defaultdict
from typing import Optional

from matplotlib.ticker import MaxNLocator

from upcard.actors.floor import Comparison, Result
from upcard.actors.floor.contenders import format_labels
from upcard.cli.report.figures import (
    GREEN,
    Plot,
    create_axes,
    escape_label,
    export_plot,
    plot_convergence,
)

MAX_LABEL_LENGTH = 70  # characters
LINE_STYLES = ("o-", "s--", "^:", "D-.")
COLOR_COUNT = 10  # in matplotlib's default cycle

#: A value, and the distances to the lower and upper limits of its 95% interval.
Point = tuple[float, float, float]


def plot_comparison(comparison: Comparison) -> list[Plot]:
    points = {
        index: point
        for index, result in enumerate(comparison.results)
        if (point := _get_point(result, comparison.is_ranked_by_score))
    }
    plots = []
    if points and any(contender.labels for contender in comparison.contenders):
        plots.append(_plot_sweep(comparison, points))
    if len(points) > 2 or (points and comparison.is_ranked_by_score):
        plots.append(_plot_ranking(comparison, points))
    if len(comparison.results) == 2 and not comparison.is_ranked_by_score:
        title = " minus ".join(r.player_config.name for r in comparison.results)
        plots += plot_convergence(
            title, "Difference", comparison.history, comparison.critical_value
        )
    return plots


def _get_point(result: Result, is_score: bool) -> Optional[Point]:
    value, interval = result.mean, result.interval
    if is_score:
        if not (advantage := result.advantage):
            return None
        value, interval = advantage.score or 0, advantage.score_interval
    return (value, value - interval[0], interval[1] - value) if interval else None


def _get_measure_name(comparison: Comparison) -> str:
    return "SCORE" if comparison.is_ranked_by_score else "Return"


def _plot_ranking(comparison: Comparison, points: dict[int, Point]) -> Plot:
    measure, ranking = _get_measure_name(comparison), comparison.ranking
    axes = create_axes("Rank", measure, not comparison.is_ranked_by_score)
    values, *margins = zip(*points.values())
    ranks = [ranking.index(index) + 1 for index in points]
    axes.errorbar(ranks, values, margins, fmt="o", color=GREEN, capsize=3)
    axes.set_xlim(0.5, len(ranking) + 0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return export_plot(f"{measure} by rank, with 95% intervals", axes)


def _plot_sweep(comparison: Comparison, points: dict[int, Point]) -> Plot:
    """Plot one line for each set of contenders that differ only in the last label."""
    label_names = max((list(c.labels) for c in comparison.contenders), key=len)
    setting = label_names[-1]
    ticks = [c.labels[setting] for c in comparison.contenders if setting in c.labels]
    ticks = list(dict.fromkeys(ticks))
    lines: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for index, point in points.items():
        if (tick := comparison.contenders[index].labels.get(setting)) is not None:
            name = comparison.results[index].player_config.name
            name = name.replace(format_labels({setting: tick}), "")
            lines[name].append((ticks.index(tick), *point))
    measure = _get_measure_name(comparison)
    axes = create_axes(escape_label(setting), measure, measure != "SCORE")
    handles = []
    for line_index, line in enumerate(lines.values()):
        positions, values, *margins = zip(*line)
        # A small horizontal offset keeps the error bars of the lines apart.
        offset = 0.12 * ((line_index + 0.5) / len(lines) - 0.5)
        style = LINE_STYLES[line_index // COLOR_COUNT]
        shifted = [position + offset for position in positions]
        handles.append(axes.errorbar(shifted, values, margins, fmt=style, ms=4))
    axes.set_xticks(range(len(ticks)), list(map(_shorten_label, ticks)))
    if len(ticks) > 10:
        axes.tick_params(axis="x", labelrotation=90)
    if lines:
        axes.figure.set_figheight(3 + 0.18 * len(lines))
        names = list(map(_shorten_label, lines))
        position = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
        axes.legend(handles, names, fontsize=7, frameon=False, **position)
    return export_plot(f"{measure} by {setting}, with 95% intervals", axes)


def _shorten_label(text: str) -> str:
    if len(text) > MAX_LABEL_LENGTH:
        text = "..." + text[3 - MAX_LABEL_LENGTH :]
    return escape_label(text)
