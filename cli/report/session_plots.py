"""The plots of `upcard sessions`."""

from upcard.actors.floor import Sessions
from upcard.cli.report.figures import GREEN, GREY, Plot, create_axes, export_plot
from upcard.cli.views.formatting import format_count
from upcard.protocol.money import DOLLAR


def plot_sessions(result: Sessions) -> list[Plot]:
    return [_plot_bankroll_percentiles(result), _plot_final_bankrolls(result)]


def _plot_bankroll_percentiles(result: Sessions) -> Plot:
    percentiles = result.bankroll_percentiles
    rounds_per_tick = result.hands_per_hour if result.is_in_hours else 1
    times = [number / rounds_per_tick for number in percentiles]

    def list_dollars(percent: int) -> list[float]:
        return [cents[percent] / DOLLAR for cents in percentiles.values()]

    x_label = "Hours" if result.is_in_hours else "Round"
    axes = create_axes(x_label, "Bankroll, dollars", is_percentage=False)
    for low, high, alpha in (5, 95, 0.15), (25, 75, 0.3):
        bounds = list_dollars(low), list_dollars(high)
        style = {"color": GREEN, "alpha": alpha, "linewidth": 0}
        axes.fill_between(times, *bounds, label=f"{low}th to {high}th", **style)
    axes.plot(times, list_dollars(50), color=GREEN, linewidth=2, label="Median")
    axes.axhline(list_dollars(50)[0], color=GREY, linewidth=0.8, linestyle="--")
    axes.margins(x=0)
    position = {"loc": "lower left", "bbox_to_anchor": (0, 1)}
    axes.legend(ncol=3, fontsize=8, frameon=False, **position)
    sessions = format_count(len(result.totals.bankroll_samples), "session")
    return export_plot(f"Observed bankroll percentiles in {sessions}", axes)


def _plot_final_bankrolls(result: Sessions) -> Plot:
    counts_by_cents = result.totals.final_cents
    dollars = [cents / DOLLAR for cents in counts_by_cents]
    fractions = [count / result.count for count in counts_by_cents.values()]
    bin_count = min(40, 2 * len(dollars) - 1)
    axes = create_axes("Final bankroll, dollars", "Fraction of sessions")
    axes.hist(dollars, bin_count, weights=fractions, color=GREEN)
    return export_plot("Observed final bankrolls", axes)
