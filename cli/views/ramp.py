"""Renders the result of `upcard ramp`."""

import re
from math import inf

from upcard.actors.floor import RampAdvice
from upcard.actors.game.player_specs import Counting
from upcard.actors.results.advantage import CountRow
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.cli.command_line import join_arguments
from upcard.cli.views.counting import (
    Figure,
    build_figure_table,
    format_count_rows,
    get_count_name,
    list_hourly_figures,
    list_risk_figures,
)
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.formatting import (
    build_run_metadata,
    format_count,
    format_headline,
)
from upcard.protocol.money import DOLLAR, format_dollars


def render_ramp_advice(advice: RampAdvice) -> Document:
    sample, limits = advice.sample, advice.limits
    counter = sample.config.player
    assert counter.counting
    metadata = build_run_metadata(
        sample.rules, advice.seed, sample.config.terms.rng, limits.chip
    )
    # The sample's flat ramp is not part of the advice.
    metadata["Player"] = re.sub(r", ramp 0:(\dx)?1", "", counter.format_label())
    metadata["Bets"] = (
        f"{format_dollars(limits.lowest_bet)} to {format_dollars(limits.highest_bet)} "
        f"per hand, in chips of {format_dollars(limits.chip)}"
    )
    metadata["Rounds"] = f"{sample.hands:,} to fit"
    headline, *sentences = _list_status_sentences(advice)
    tables = []
    if advice.ramp and advice.measurement:
        metadata["Rounds"] += f", and {advice.measurement.hands:,} others to measure"
        options = _format_options(advice.ramp, counter.counting)
        sentences.append(f"To simulate it at this table: {options}")
        if advice.measurement.interval:
            tables = [_build_bet_table(advice, advice.ramp), _build_summary(advice)]
    sentences += counter.list_warnings(sample.rules)
    headline = format_headline(headline, advice.complete)
    return Document(headline, sentences, tables, metadata)


def _format_options(ramp: Ramp, counter: Counting) -> str:
    """Return the options that bet as the measurement did."""
    values = {
        "--spots": counter.spots if counter.spots > 1 else None,
        "--wong-in": counter.wong_in,
        "--wong-out": counter.wong_out,
        "--other-players": counter.other_players or None,
    }
    options = [f"{flag}={value}" for flag, value in values.items() if value is not None]
    return join_arguments(["--ramp", str(ramp), *options])


def _format_target(advice: RampAdvice) -> str:
    return f"{100 * advice.target_risk:g}%"


def _list_status_sentences(advice: RampAdvice) -> list[str]:
    """Return the headline, and any sentences that explain it."""
    status, target = advice.status, _format_target(advice)
    if not advice.sample.complete:
        return ["No ramp was fitted."]
    if status in ("no_winning_ramp", "inconclusive"):
        rules = advice.sample.rules
        headline = "No ramp wins this game within these limits."
        hint = (
            "Try better rules, deeper --penetration, a higher --max-bet or --wong-in."
        )
        if status == "inconclusive":
            rounds = format_count((advice.measurement or advice.sample).hands, "round")
            headline = f"No ramp is shown to win in {rounds}."
            hint = "More --hands may show whether one does."
        if rules.reshuffle_below == rules.shoe_size:
            hint = "The shoe is shuffled before every bet. Try a deeper --penetration."
        return [headline, hint]
    bankroll = format_dollars(advice.bankroll)
    required = _format_bankroll(advice.required_bankroll or inf)
    limits = advice.limits
    lowest_bet_flag = "--chip" if limits.lowest_bet > limits.minimum else "--min-bet"
    if status == "target_unreachable":
        return [
            f"No ramp meets the target of {target} risk of ruin with {bankroll}.",
            f"The ramp below has the lowest risk, and needs about {required}. "
            f"Raise --bankroll or --risk, or lower {lowest_bet_flag}.",
        ]
    win = format_dollars(round(advice.advantage.win * advice.hands_per_hour))
    headline = (
        f"The best ramp wins {win} per hour, with a {advice.risk_of_ruin:.2%} "
        f"risk of losing {bankroll}."
    )
    if status == "meets_target":
        return [headline]
    return [
        headline,
        f"That is above the target of {target}, which the fit met on its own shoes. "
        "More --hands make the two agree more closely.",
    ]


def list_ramp_rows(advice: RampAdvice) -> list[CountRow]:
    """Return the measured rows from the ramp's first step to its last, or without a
    ramp the sample's rows.
    """
    if not (ramp := advice.ramp):
        advantage = advice.sample.advantage
        return advantage.list_pooled_rows() if advantage else []
    first_step, last_step = ramp.steps[0], ramp.steps[-1]
    return advice.advantage.by_true_count(first_step.true_count, last_step.true_count)


def _build_bet_table(advice: RampAdvice, ramp: Ramp) -> TextTable:
    hands_prefix = f"{advice.spots} x " if advice.spots > 1 else ""
    count_rows = list_ramp_rows(advice)
    rows = [
        [*cells, hands_prefix + format_dollars(ramp.get_bet(row.true_count, DOLLAR)[0])]
        for cells, row in zip(format_count_rows(count_rows), count_rows)
    ]
    header = get_count_name(advice.sample), "Rounds seen", "Edge (95%)", "Bet"
    has_watched = advice.measurement and advice.measurement.outcomes.get("watched")
    note = "Nothing is bet on a shoe until it reaches --wong-in." if has_watched else ""
    return TextTable(header, rows, note=note)


def _build_summary(advice: RampAdvice) -> TextTable:
    advantage = advice.advantage
    required_bankroll = Figure(
        f"Bankroll for {_format_target(advice)} risk",
        advice.required_bankroll or inf,
        advantage.compute_required_bankroll_interval(advice.target_risk),
        _format_bankroll,
    )
    win_figures = list_hourly_figures(advantage, advice.hands_per_hour)
    risk_figures = [*list_risk_figures(advantage, advice.bankroll), required_bankroll]
    return build_figure_table("Measured", advantage, win_figures, risk_figures)


def _format_bankroll(cents: float) -> str:
    return "infinite" if cents == inf else f"${cents / DOLLAR:,.0f}"
