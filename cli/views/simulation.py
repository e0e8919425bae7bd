"""Renders the result of `upcard simulate`, for any game."""

from collections.abc import Mapping

from upcard.actors.bot import Bot
from upcard.actors.floor import Result
from upcard.actors.results.tally import MIN_SHOES, MIN_WINS_AND_LOSSES
from upcard.cli.views.counting import CountingSettings, build_counting_tables
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.formatting import (
    build_run_metadata,
    format_count,
    format_estimate,
    format_headline,
    format_return_interval,
    format_return_sentence,
    format_speed,
    format_units,
)
from upcard.protocol.money import DOLLAR, format_dollars

#: An outcome that is not listed here is labelled with its own name.
OUTCOME_LABELS = {
    "win": "Wins",
    "natural": "Naturals",
    "push": "Pushes",
    "loss": "Losses",
    "bust": "  of which busts",
    "surrender": "  of which surrenders",
}

#: Outcomes that also count towards the row for losses.
LOSS_SUBTYPES = ("bust", "surrender")

#: Outcomes that many runs cannot have, and whose row is omitted when it is zero.
OPTIONAL_OUTCOMES = ("surrender", "watched")


def render_simulation(
    result: Result, counting: CountingSettings = CountingSettings()
) -> Document:
    """Render `result`. `counting` applies only to a card counter."""
    config, noun = result.config, _get_score_noun(result)
    metadata = build_run_metadata(
        result.rules, result.seed, config.terms.rng, config.unit
    )
    metadata["Player"] = _format_player(result)
    metadata["Speed"] = format_speed(result.hands, result.seconds, result.engine, noun)
    for role, label in config.classes.get_labels().items():
        metadata[role.capitalize()] = label
    if result.tables and result.messages:
        tables_text = format_count(result.tables, "concurrent table")
        messages_text = format_count(result.messages, "message")
        metadata["Actors"] = f"{tables_text}, {messages_text}"
    if not result.hands:
        headline = format_headline("No hand was finished.", is_complete=False)
        return Document(headline, metadata=metadata)
    if not result.tally.wagered:
        headline = "The ramp never bet, so there is no return."
        return Document(format_headline(headline, result.complete), metadata=metadata)

    has_variable_bets = result.advantage or config.terms.max_bet > config.unit
    unit_name = "units" if has_variable_bets else "bets"
    sentences = [
        _format_interval(result),
        *result.rules.list_warnings(),
        f"This run netted {format_dollars(result.net_cents, signed=True)} in "
        f"{format_count(result.hands, noun)}, with a standard deviation "
        f"of {result.std_dev:.3f} {unit_name} per {noun}.",
    ]
    for player in config.listed_players or [config.player]:
        sentences += player.list_warnings(result.rules)
    tables = [build_outcome_table(result.outcomes, result.hands, noun)]
    if config.lists_seats:
        tables.insert(0, _build_seat_table(result))
    if result.side_bets:
        tables.insert(0, _build_side_bet_table(result))
    if result.advantage and result.interval:
        tables += build_counting_tables(result, result.advantage, counting)
    headline = "There is too little data to estimate the return."
    if result.interval:
        headline = format_return_sentence(result.mean)
    headline = format_headline(headline, result.complete)
    return Document(headline, sentences, tables, metadata)


def _get_score_noun(result: Result) -> str:
    """Return what a score covers: a lone counter has one per round, not per hand."""
    advantage = result.advantage
    return "round" if advantage and advantage.seat_count == 1 else "hand"


def _build_seat_table(result: Result) -> TextTable:
    rows = [
        (
            f"{number} {seat.config.name}",
            f"{seat.hands:,}",
            format_dollars(seat.net_cents, signed=True),
            format_estimate(seat.mean, seat.std_error),
        )
        for number, seat in enumerate(result.seats, 1)
    ]
    return TextTable(("Seat", "Hands", "Net", "Return (95%)"), rows)


def _build_side_bet_table(result: Result) -> TextTable:
    header = ["Side bet", "Bets", "Net", "Return (95%)", "Units per 100 hands"]
    rows: list[tuple[str, ...]] = [
        (
            each.name,
            f"{each.bet_count:,}",
            format_dollars(each.net_cents, signed=True),
            format_estimate(each.tally.mean, each.std_error),
            format_units(*each.units_per_100, decimals=3),
        )
        for each in result.side_bets
    ]
    note = "The figures outside this table are for the main bet alone."
    if any(each.std_error is None for each in result.side_bets):
        note += " A return is withheld until its rare payouts have had enough bets."
    if all(each.side_bet.trigger is None for each in result.side_bets):
        header, rows = header[:-1], [row[:-1] for row in rows]
    return TextTable(header, rows, note=note)


def _format_player(result: Result) -> str:
    config = result.config
    if config.lists_seats:
        return f"{config.name}; the headline covers all seats"
    player, unit = config.player, format_dollars(config.unit)
    label = player.format_label()
    if isinstance(player, Bot) and config.terms.max_bet == config.unit:
        return f"{label}, limited to {unit} per hand (see --max-bet)"
    return label if config.unit == DOLLAR else f"{label}, betting {unit}"


def _format_interval(result: Result) -> str:
    if not result.interval:
        return (
            f"An estimate needs bets spread over at least {MIN_SHOES} shoes, with at "
            f"least {MIN_WINS_AND_LOSSES} rounds won and {MIN_WINS_AND_LOSSES} lost."
        )
    mean, interval = format_return_interval(
        result.mean, result.interval, result.std_error
    )
    sentence = f"That is {mean}, with a 95% interval of {interval}."
    if result.interval[0] < 0 < result.interval[1]:
        sentence += " It takes more hands to tell which side has the edge."
    return sentence


def count_displayed_outcomes(outcome_counts: Mapping[str, int]) -> dict[str, int]:
    """Return the counts to display, in which `loss` includes `LOSS_SUBTYPES`."""
    subtype_count = sum(outcome_counts.get(subtype, 0) for subtype in LOSS_SUBTYPES)
    return {
        outcome: count + (subtype_count if outcome == "loss" else 0)
        for outcome, count in outcome_counts.items()
        if count or outcome not in OPTIONAL_OUTCOMES
    }


def get_outcome_label(outcome: str) -> str:
    return OUTCOME_LABELS.get(outcome, outcome.capitalize())


def build_outcome_table(
    outcome_counts: Mapping[str, int], hand_count: int, noun: str = "hand"
) -> TextTable:
    """Return a row for each outcome, in the order of `outcome_counts`."""
    rows = [
        (get_outcome_label(outcome), f"{count:,}", f"{count / hand_count:.3%}")
        for outcome, count in count_displayed_outcomes(outcome_counts).items()
    ]
    return TextTable(("Outcome", f"{noun.capitalize()}s", "Observed"), rows)
