"""The text that is shown at the start of a game."""

from typing import Optional

from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame
from upcard.cli.human.coaching import Training
from upcard.cli.human.view import StyledText
from upcard.cli.views.formatting import format_count, format_rules
from upcard.protocol.errors import join_alternatives
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms


def describe_training(training: Training, terms: Terms, decks: int) -> list[StyledText]:
    """Return the counting method, if it is not the default, and the ramp."""
    lines = []
    if training.count:
        system = training.count.system
        if phrases := system.list_method_phrases(decks):
            lines.append(f"Count: {', '.join([system.name, *phrases])}.")
        if ramp := training.ramp:
            unit = f", in units of {format_dollars(terms.min_bet)}"
            suffix = "" if ramp.is_in_dollars else unit
            lines.append(f"Ramp by {system.count_name}: {ramp}{suffix}.")
    return [(line, "dim") for line in lines]


def build_coach_hint(training: Training) -> str:
    hint = "At a move, ? shows the value of each choice."
    if not training.reviews_moves:
        hint += " Start with --coach to have every move reviewed."
    if training.count and training.count.is_hidden:
        hint += " The count is hidden: keep it yourself."
    return hint


def describe_terms(terms: Terms, saved: Optional[SavedGame]) -> list[StyledText]:
    """Return the rules, the bankroll and the conditions that end the game."""
    bankroll = terms.bankroll or 0
    end_conditions = ["your money is gone"]
    if terms.stop_at:
        suffix = " (double)" if terms.stop_at == 2 * bankroll else ""
        end_conditions.append(f"you reach {format_dollars(terms.stop_at)}{suffix}")
    if terms.rounds:
        end_conditions.append(f"you have played {format_count(terms.rounds, 'round')}")
    end_conditions.append("you quit (q)")
    introduction = f"You start with {format_dollars(bankroll)}"
    if saved:
        rounds = format_count(saved.round_count, "round")
        introduction = f"You resume after {rounds}"
    if terms.min_bet == terms.max_bet:
        introduction += f", and bet {format_dollars(terms.min_bet)} a round"
    rules = f"Rules: {format_rules(terms.rules)}. Seed {terms.seed}."
    if isinstance(saved, SavedLog):
        rules += " A log does not record its rules, so these come from the options."
    return [
        (rules, "dim"),
        (f"{introduction}. Type ? for help.", ""),
        (f"The game ends when {join_alternatives(end_conditions)}.", ""),
    ]
