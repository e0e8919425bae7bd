"""Tests a Player in the situations that a long run would eventually produce."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Optional, Union

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, list_games, resolve_rules
from upcard.actors.player import PlayerFactory
from upcard.actors.testing.checks import (
    Check,
    Finding,
    assert_no_problems,
    create_finding,
    run_checks,
    select_round,
)
from upcard.actors.testing.event_loops import make_async
from upcard.actors.testing.rehearsal import rehearse
from upcard.actors.testing.scripts import stacked
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import InputError, RoundLocation, RunError
from upcard.protocol.messages import Refused
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: The terms of a run, and its number of shoes.
Run = tuple[Terms, int]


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

    def find_violation(self, runs: Sequence[Run]) -> Optional[Finding]:
        for terms, shoe_count in runs:
            try:
                lines = rehearse(terms, self.player, shoes=shoe_count).lines
            except RunError as error:
                return create_finding(error)
            for line in lines:
                if isinstance(line.message, Refused):
                    location = RoundLocation(terms.seed, line.shoe, line.round)
                    reason = line.message.reason
                    problem = f"{line.receiver} was refused: {reason} ({location})"
                    return _create_round_finding(problem, lines, line)
        return None

    def find_nondeterminism(self, terms: Terms) -> Optional[Finding]:
        try:
            # The shoes are interleaved differently in a longer run.
            runs = [rehearse(terms, self.player, shoes=n).lines for n in (20, 33)]
        except RunError as error:
            return create_finding(error)
        for first, second in zip(*runs):
            if first != second:
                problem = (
                    f"it answered {first.message} and then {second.message}; take "
                    "random numbers from self.random, and share no state"
                )
                return _create_round_finding(problem, runs[0], first)
        return None


def _create_round_finding(problem: str, lines: Sequence[Line], line: Line) -> Finding:
    return Finding("", problem, lines=select_round(lines, line.shoe, line.round))


def _get_secondary_preset(game: Game[Any]) -> str:
    """Return the name of the second preset of `game`, or of its only one."""
    return list(game.rulebook.presets)[:2][-1]


def build_empty_shoe_rules(game: Game[Any]) -> Rules:
    """Return rules under which the shoe usually runs out in mid-round."""
    rules: Rules = game.rules(_get_secondary_preset(game), decks=1, penetration=1)
    return rules


def _list_situations(game: Game[Any], rules: Optional[Rules]) -> dict[str, list[Run]]:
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
            rounds = 1 if scenario.cards else None
            terms = stacked(scenario.rules, scenario.cards, rounds=rounds)
            situations[scenario.name] = [(terms, scenario.shoe_count)]
        elif scenario.cards:
            with suppress(InputError):  # the shoe of `rules` lacks these cards
                run = stacked(rules, scenario.cards), scenario.shoe_count
                situations.setdefault("rare deals", []).append(run)
    return situations


def validate_rules(rules: Optional[Rules], game: Game[Any]) -> None:
    if rules is not None and resolve_rules(rules).game != game.name:
        raise InputError(f"must be rules of {game.name}, not of {rules.game}", "rules")


def examine(
    player: Union[str, PlayerFactory, Bot],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    timeout: Optional[float] = None,
    discard_output: bool = False,
) -> Iterator[Finding]:
    """Yield a finding for each check of `player`, under `rules` or every preset.

    A Player must answer each question legally the first time, and send nothing else.
    It must also be deterministic, or a seed could not repeat a run. With a `timeout`,
    the checks run in another process, and each has that many seconds;
    `discard_output` discards that process's standard output.
    """
    validate_rules(rules, game)
    subject = _PlayerChecks(player, game.player_class)
    situations = _list_situations(game, rules)
    checks: dict[str, Check] = {
        name: partial(subject.find_violation, runs) for name, runs in situations.items()
    }
    [(terms, _)] = next(iter(situations.values()))
    checks["determinism"] = partial(subject.find_nondeterminism, terms)

    def is_skipped(name: str, failed_names: list[str]) -> bool:
        # After a bot fails, each further check could take a full timeout.
        return bool(failed_names) and (name == "determinism" or isinstance(player, Bot))

    has_terminal = bool(sys.stdin and sys.stdin.isatty())
    return run_checks(checks, timeout, discard_output, is_skipped, has_terminal)


def check_player(
    player: Union[PlayerFactory, Bot],
    game: Union[None, Game[Any], Rules] = None,
    rules: Optional[Rules] = None,
) -> None:
    """Raise `AssertionError`, listing every problem, unless `player` conforms.

    `game` defaults to that of the Player's base class, or else to the default game.
    `rules` restricts the checks to those rules, and may be given in place of `game`.
    """
    if isinstance(game, Rules):
        game, rules = None, game
    if rules and not game:
        game = get_game(resolve_rules(rules).game)
    player_class = player if isinstance(player, type) else object
    games = [g for g in list_games() if issubclass(player_class, g.player_class)]
    game = game or (games[0] if games else get_game())
    assert_no_problems(examine(player, game, rules))


check_player_async = make_async(check_player)
