"""Tests a Player in the situations that a long run would eventually produce."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Optional, Union

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, list_games
from upcard.actors.player import PlayerFactory
from upcard.actors.testing.checks import Check, Finding, assert_no_problems, run_checks
from upcard.actors.testing.rehearsal import rehearse
from upcard.actors.testing.scripts import stacked
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import RoundLocation, RunError
from upcard.protocol.messages import Refused
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms


@dataclass
class _PlayerChecks:
    """The checks of a Player. A `module:Class` in `source` is loaded on first use."""

    source: Union[str, PlayerFactory, Bot]
    player_class: type

    @cached_property
    def player(self) -> Any:
        if isinstance(self.source, str):
            return load_class(self.source, self.player_class, "player")
        return self.source

    def find_violation(self, terms: Terms, shoe_count: int) -> Optional[str]:
        try:
            lines = rehearse(terms, self.player, shoes=shoe_count).lines
        except RunError as error:
            return str(error)
        for line in lines:
            if isinstance(line.message, Refused):
                location = RoundLocation(terms.seed, line.shoe, line.round)
                reason = line.message.reason
                return f"{line.receiver} was refused: {reason} ({location})"
        return None

    def find_nondeterminism(self, terms: Terms) -> Optional[str]:
        try:
            # The shoes are interleaved differently in a longer run.
            runs = [rehearse(terms, self.player, shoes=n).lines for n in (20, 33)]
        except RunError as error:
            return str(error)
        for first, second in zip(*runs):
            if first != second:
                return (
                    f"it answered {first.message} and then {second.message}; take "
                    "random numbers from self.random, and share no state"
                )
        return None


def _get_secondary_preset(game: Game[Any]) -> str:
    """Return the name of the second preset of `game`, or of its only one."""
    return list(game.rulebook.presets)[:2][-1]


def build_empty_shoe_rules(game: Game[Any]) -> Rules:
    """Return rules under which the shoe usually runs out in mid-round."""
    rules: Rules = game.rules(_get_secondary_preset(game), decks=1, penetration=1)
    return rules


def _list_situations(game: Game[Any]) -> Iterator[tuple[str, Terms, int]]:
    """Yield each situation's name, terms and number of shoes."""
    for preset in game.rulebook.presets:
        yield f"{preset} rules", stacked(game.rules(preset), rounds=None), 20
    rules, max_bet = game.rules(_get_secondary_preset(game)), 100 * DOLLAR
    yield "variable bets", Terms(rules, 1, max_bet=max_bet), 3
    small_bankroll = Terms(rules, 2, max_bet=max_bet, bankroll=3 * DOLLAR, rounds=60)
    yield "a bankroll of $3", small_bankroll, 10
    fully_dealt = build_empty_shoe_rules(game)
    yield "a shoe that runs out in mid-round", stacked(fully_dealt, rounds=None), 20
    for scenario in game.scenarios:
        rounds = 1 if scenario.cards else None
        terms = stacked(scenario.rules, scenario.cards, rounds=rounds)
        yield scenario.name, terms, scenario.shoe_count


def examine(
    player: Union[str, PlayerFactory, Bot],
    game: Game[Any],
    *,
    timeout: Optional[float] = None,
    discard_output: bool = False,
) -> Iterator[Finding]:
    """Run every check of `game` on `player`, and yield each finding.

    A Player must answer each question legally the first time, and send nothing else.
    It must also be deterministic, or a seed could not repeat a run. With a `timeout`,
    the checks run in another process, and each has that many seconds;
    `discard_output` discards that process's standard output.
    """
    subject = _PlayerChecks(player, game.player_class)
    situations = list(_list_situations(game))
    checks: dict[str, Check] = {
        name: partial(subject.find_violation, terms, shoe_count)
        for name, terms, shoe_count in situations
    }
    checks["determinism"] = partial(subject.find_nondeterminism, situations[0][1])

    def is_skipped(name: str, failed_names: list[str]) -> bool:
        # After a bot fails, each further check could take a full timeout.
        return bool(failed_names) and (name == "determinism" or isinstance(player, Bot))

    return run_checks(checks, timeout, discard_output, is_skipped)


def check_player(
    player: Union[PlayerFactory, Bot], game: Optional[Game[Any]] = None
) -> None:
    """Raise `AssertionError`, listing every problem, unless `player` conforms.

    `game` defaults to that of the Player's base class, or else to the default game.
    """
    player_class = player if isinstance(player, type) else object
    games = [g for g in list_games() if issubclass(player_class, g.player_class)]
    assert_no_problems(examine(player, game or (games[0] if games else get_game())))
