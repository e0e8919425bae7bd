"""Tests a Player in the situations that a long run would eventually produce."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Optional

from upcard.actors.game.definition import Game
from upcard.actors.testing.rehearsal import rehearse
from upcard.actors.testing.scripts import stacked
from upcard.protocol.errors import InputError, RoundLocation, RunError
from upcard.protocol.messages import Refused
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: The terms of a run, and its number of shoes.
Run = tuple[Terms, int]

#: A rare deal may ask for no move, so the Player must also finish the next round.
RARE_DEAL_ROUND_COUNT = 2


def check_answers(player: Any, runs: Sequence[Run]) -> None:
    """Raise `RunError` unless `player` answers legally the first time in all `runs`."""
    for terms, shoe_count in runs:
        lines = rehearse(terms, player, shoes=shoe_count).lines
        for line in lines:
            if isinstance(line.message, Refused):
                problem = f"{line.receiver} was refused: {line.message.reason}"
                raise _create_error(problem, terms, line, lines)


def check_determinism(player: Any, terms: Terms) -> None:
    """Raise `RunError` if `player` answers differently in a longer run, in which the
    shoes are interleaved differently.
    """
    runs = [rehearse(terms, player, shoes=count).lines for count in (20, 33)]
    for first, second in zip(*runs):
        if first != second:
            problem = (
                f"it answered {first.message} and then {second.message}; take "
                "random numbers from self.random, and share no state"
            )
            raise _create_error(problem, terms, first, runs[0])


def _create_error(
    problem: str, terms: Terms, line: Line, lines: list[Line]
) -> RunError:
    error = RunError(problem, RoundLocation(terms.seed, line.shoe, line.round))
    error.lines = lines
    return error


def _get_secondary_preset(game: Game[Any]) -> str:
    """Return the name of the second preset of `game`, or of its only one."""
    return list(game.rulebook.presets)[:2][-1]


def build_empty_shoe_rules(game: Game[Any]) -> Rules:
    """Return rules under which the shoe usually runs out in mid-round."""
    rules: Rules = game.rules(_get_secondary_preset(game), decks=1, penetration=1)
    return rules


def list_situations(game: Game[Any], rules: Optional[Rules]) -> dict[str, list[Run]]:
    """Return the runs of each situation, by name. `rules` replace all other rules."""
    presets = {f"{name} rules": game.rules(name) for name in game.rulebook.presets}
    situations = {
        name: [(stacked(each, rounds=None), 20)]
        for name, each in ({"the given rules": rules} if rules else presets).items()
    }
    usual = rules or game.rules(_get_secondary_preset(game))
    variable = Terms(usual, 1, max_bet=100 * DOLLAR)
    small_bankroll = variable.replace(seed=2, bankroll=3 * DOLLAR, rounds=60)
    situations["variable bets"] = [(variable, 3)]
    situations["a bankroll of $3"] = [(small_bankroll, 10)]
    if not rules:
        fully_dealt = stacked(build_empty_shoe_rules(game), rounds=None)
        situations["a shoe that runs out in mid-round"] = [(fully_dealt, 20)]
    for scenario in game.scenarios:
        if not rules:
            rounds = RARE_DEAL_ROUND_COUNT if scenario.cards else None
            terms = stacked(scenario.rules, scenario.cards, rounds=rounds)
            situations[scenario.name] = [(terms, scenario.shoe_count)]
        elif scenario.cards:
            with suppress(InputError):  # the shoe of `rules` lacks these cards
                terms = stacked(rules, scenario.cards, rounds=RARE_DEAL_ROUND_COUNT)
                run = terms, scenario.shoe_count
                situations.setdefault("rare deals", []).append(run)
    return situations
