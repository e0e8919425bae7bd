"""The plots of `upcard sessions`."""

from math import ceil

import numpy as np

from upcard.actors.floor import Sessions
from upcard.cli.report.figures import (
    BLUE,
    GREEN,
    GREY,
    RED,
    Plot,
    add_legend,
    create_axes,
    format_number_tick,
    use_integer_x_ticks,
)
from upcard.cli.views.formatting import format_count
from upcard.protocol.money import DOLLAR

MAX_BIN_COUNT = 40
MAX_CANDIDATE_WIDTHS = 50


def plot_sessions(result: Sessions) -> list[Plot]:
    return [_plot_bankroll_percentiles(result), _plot_final_bankrolls(result)]


def _plot_bankroll_percentiles(result: Sessions) -> Plot:
    percentiles = result.bankroll_percentiles
    rounds_per_tick = result.hands_per_hour if result.is_in_hours else 1
    times = [number / rounds_per_tick for number in percentiles]

    def list_dollars(percent: int) -> list[float]:
        return [cents[percent] / DOLLAR for cents in percentiles.values()]

    x_label = "Hours" if result.is_in_hours else "Round"
    axes = create_axes(x_label, "Bankroll, dollars", format_number_tick)
    if not result.is_in_hours:
        use_integer_x_ticks(axes)
    for low, high, alpha in (5, 95, 0.15), (25, 75, 0.3):
        bounds = list_dollars(low), list_dollars(high)
        style = {"color": GREEN, "alpha": alpha, "linewidth": 0}
        axes.fill_between(times, *bounds, label=f"{low}th to {high}th", **style)
    axes.plot(times, list_dollars(50), color=GREEN, linewidth=2, label="Median")
    axes.axhline(list_dollars(50)[0], color=GREY, linewidth=0.8, linestyle="--")
    axes.margins(x=0)
    add_legend(axes)
    sessions = format_count(len(result.totals.bankroll_samples), "session")
    return Plot(f"Observed bankroll percentiles in {sessions}", axes)


def _plot_final_bankrolls(result: Sessions) -> Plot:
    """Plot a bar for each early ending, and a histogram of the other sessions."""
    terms, endings = result.terms, result.totals.endings
    cents, counts = np.array(sorted(result.totals.final_cents.items())).T
    min_width = max((cents[-1] - cents[0]) / MAX_BIN_COUNT, terms.min_bet, 1)
    # The broke sessions have the lowest bankrolls, and those at the target the highest.
    rank_limits = endings["broke"], result.count - endings["target"]
    counts = np.diff(np.clip([0, *counts.cumsum()], *rank_limits))
    axes = create_axes("Final bankroll, dollars", "Fraction of sessions")

    def add_bars(label: str, color: str, left: float, heights: np.ndarray) -> None:
        lefts = (left + width * np.arange(len(heights))) / DOLLAR
        style = {"align": "edge", "color": color, "label": label}
        axes.bar(lefts, heights / result.count, width / DOLLAR, **style)

    width, left, right = min_width, np.inf, -np.inf
    if counts.any():
        left, width, heights = _bin_counts(cents[counts > 0], counts[counts > 0], width)
        right = left + width * len(heights)
        label = "Left or played to the end" if endings["quit"] else "Played to the end"
        add_bars(label, GREEN, left, heights)
    if endings["broke"]:
        left = min(left, width / 2) - width
        add_bars("Broke", RED, left, np.array([endings["broke"]]))
    if endings["target"]:
        left = max(right, (terms.stop_at or 0) - width / 2)
        add_bars("Reached target", BLUE, left, np.array([endings["target"]]))
    start = terms.bankroll or 0
    axes.axvline(
        start / DOLLAR, color=GREY, linewidth=0.8, linestyle="--", label="Start"
    )
    use_integer_x_ticks(axes)
    add_legend(axes, column_count=4)
    return Plot("Observed final bankrolls", axes)


def _bin_counts(
    values: np.ndarray, counts: np.ndarray, min_width: float
) -> tuple[float, float, np.ndarray]:
    """Return the left edge, bin width and heights of a histogram of sorted `values`.

    Bets put bankrolls on a lattice, so the width is a multiple of its spacing. With a
    commission they also form clusters, and a bin that has one more cluster than its
    neighbours is a false peak: the smoothest of the candidate widths has none.
    """
    offsets = values - values[0]
    spacing = int(np.gcd.reduce(offsets)) or ceil(min_width)
    lowest = ceil(min_width / spacing)
    multiples = range(lowest, 2 * lowest, ceil(lowest / MAX_CANDIDATE_WIDTHS))
    histograms = {
        multiple * spacing: np.bincount(offsets // (multiple * spacing), counts)
        for multiple in multiples
    }

    def compute_roughness(width: int) -> float:
        heights = histograms[width]
        return float(np.sum(np.diff(heights, 2) ** 2) / np.sum(heights**2))

    width = min(histograms, key=compute_roughness)
    return values[0] - spacing / 2, width, histograms[width]
