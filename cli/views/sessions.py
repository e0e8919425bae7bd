"""Renders the result of `upcard sessions`."""

from collections.abc import Callable

from upcard.actors.floor import Sessions
from upcard.actors.results.distribution import Distribution
from upcard.actors.results.intervals import Interval
from upcard.actors.strategy.counting.ramp import FLAT_RAMP
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.formatting import (
    build_run_metadata,
    format_count,
    format_headline,
    format_interval,
    format_speed,
)
from upcard.protocol.money import MAX_MONEY, format_dollars


def _format_duration(result: Sessions) -> str:
    """Return the maximum length of a session."""
    if not result.is_in_hours:
        return format_count(result.terms.rounds or 0, "round")
    return f"{result.hours:,.5g} hour{'' if result.hours == 1 else 's'}"


def render_sessions(result: Sessions) -> Document:
    terms = result.terms
    broke = _format_fractions(result.ending_intervals["broke"])
    ahead = _format_fractions(result.ahead_interval)
    headline = f"Starting with {format_dollars(terms.bankroll or 0)}, "
    sentences = ["Each range is a 95% interval."]
    if terms.stop_at is None:
        duration = "at most " * bool(result.totals.endings["quit"])
        duration += _format_duration(result)
        headline += (
            f"you go broke in {broke} of sessions, and are ahead after "
            f"{duration} in {ahead}."
        )
    else:
        target = _format_fractions(result.ending_intervals["target"])
        headline += (
            f"you go broke {broke} of the time and reach "
            f"{format_dollars(terms.stop_at)} {target} of the time."
        )
        sentences[0] = f"You end ahead {ahead} of the time. {sentences[0]}"
    sentences.append(
        f"This run wagered {format_dollars(result.wagered_cents)} in "
        f"{format_count(result.count, 'session')}, or "
        f"{_format_cents(result.wagered_cents / result.count)} per session."
    )
    sentences += result.strategy.list_warnings(result.rules)
    if (counting := result.strategy.counting) and counting.ramp == FLAT_RAMP:
        sentences.append("The counter bets flat, because it has no --ramp.")
    metadata = build_run_metadata(result.rules, terms.seed, terms.rng, terms.min_bet)
    metadata["Player"] = _format_player(result)
    if side_bets := terms.side_bets:
        stakes = (f"{each.name} for {format_dollars(each.stake)}" for each in side_bets)
        metadata["Side bets"] = f"{', '.join(stakes)}; not in the amount wagered"
    if result.is_in_hours:
        rounds = format_count(result.hands_per_hour, "round")
        metadata["Length"] = f"{_format_duration(result)}, at {rounds} per hour"
    metadata["Speed"] = format_speed(result.hands, result.seconds, result.engine)
    return Document(
        format_headline(headline, result.complete),
        [*result.rules.list_warnings(), *sentences],
        [
            _build_ending_table(result),
            _build_distribution_table("Final bankroll", result.money, _format_cents),
            _build_distribution_table("Rounds", result.rounds, _format_rounds),
        ],
        metadata,
    )


def _format_player(result: Sessions) -> str:
    strategy, terms = result.strategy, result.terms
    has_stakes = strategy.is_strategy and not strategy.counting
    bets = f"{strategy.progression} stakes" if has_stakes else "minimum bet"
    text = f"{strategy.format_label()}, {bets} of {format_dollars(terms.min_bet)}"
    if terms.max_bet < MAX_MONEY:
        text += f", table limit {format_dollars(terms.max_bet)}"
    return text


def _build_ending_table(result: Sessions) -> TextTable:
    terms = result.terms
    labels = {
        "broke": f"Broke (under {format_dollars(terms.min_bet)})",
        "target": f"Reached {format_dollars(terms.stop_at or 0)}",
        "rounds": f"Played {_format_duration(result)}",
        "quit": "Left the table",
    }
    if terms.stop_at is None:
        del labels["target"]
    if not result.totals.endings["quit"]:
        del labels["quit"]
    rows = [
        (
            labels[ending],
            f"{result.totals.endings[ending]:,}",
            f"{fraction:.2%}",
            format_interval(result.ending_intervals[ending], "{:.2%}".format),
        )
        for ending, fraction in result.endings.items()
        if ending in labels
    ]
    return TextTable(("Ending", "Sessions", "Observed", "95% interval"), rows)


def _build_distribution_table(
    name: str, distribution: Distribution, format_value: Callable[[float], str]
) -> TextTable:
    statistics = [("Mean", distribution.mean, distribution.mean_interval)] + [
        (f"{percent}th percentile", value, distribution.percentile_intervals[percent])
        for percent, value in distribution.percentiles.items()
    ]
    rows = [
        (label, format_value(value), format_interval(interval, format_value))
        for label, value, interval in statistics
    ]
    minimum, maximum = map(format_value, (distribution.minimum, distribution.maximum))
    note = f"Observed minimum {minimum}, maximum {maximum}."
    return TextTable((name, "Observed", "95% interval"), rows, note=note)


def _format_fractions(interval: Interval) -> str:
    template = "{:.2%}" if interval[1] < 0.01 else "{:.1%}"
    return format_interval(interval, template.format)


def _format_cents(cents: float) -> str:
    return format_dollars(round(cents))


def _format_rounds(rounds: float) -> str:
    return f"{rounds:,.1f}".removesuffix(".0")
