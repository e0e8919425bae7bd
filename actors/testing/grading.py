"""Grades a Player, a Dealer or a Deck against the rules and the conversation."""

import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Optional, Union

from upcard.actors.bot import Bot
from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, list_games, resolve_rules
from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.testing.checks import (
    Check,
    Finding,
    assert_no_problems,
    create_finding,
    run_checks,
)
from upcard.actors.testing.dealer_checks import (
    Case,
    DealerSearch,
    Failure,
    list_check_names,
    run_case,
)
from upcard.actors.testing.deck_checks import (
    check_bias,
    check_cards,
    check_play,
    check_repeatability,
)
from upcard.actors.testing.event_loops import make_async
from upcard.actors.testing.player_checks import (
    build_empty_shoe_rules,
    check_answers,
    check_determinism,
    list_situations,
)
from upcard.actors.user_code.crash_reports import format_traceback
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import DEALER, DECK, PLAYER
from upcard.protocol.rules import Rules

LOADING_CHECK, OWN_WORK_CHECK, DETERMINISM_CHECK = "loading", "own work", "determinism"

#: A game, or rules that select one, or None for the default.
AnyGame = Union[None, Game[Any], Rules]


@dataclass
class _Subject:
    """The actor under test. A `file.py:Class` in `source` is loaded on first use."""

    role: str
    source: Any
    game: Game[Any]
    rule_sets: Sequence[Rules] = ()

    @cached_property
    def actor(self) -> Any:
        if not isinstance(self.source, str):
            return self.source
        bases = {DEALER: BaseDealer, DECK: BaseDeck, PLAYER: self.game.player_class}
        return load_class(self.source, bases[self.role], self.role)

    @cached_property
    def classes(self) -> ActorClasses:
        return create_actor_classes(self.game, **{self.role: self.actor})

    @cached_property
    def search(self) -> DealerSearch:
        return DealerSearch(self.classes, self.rule_sets)

    def check_loading(self) -> Optional[Finding]:
        try:
            self.classes
        except InputError as error:
            return create_finding(error)
        return None

    def check_own_work(self) -> None:
        dealer, reference = self.classes.dealer_class, self.classes.game.dealer_class
        if issubclass(dealer, reference) and all(
            getattr(dealer, name) == method
            for name, method in inspect.getmembers(reference, callable)
            if not name.startswith("__")
        ):
            raise RunError(
                "this is Upcard's reference Dealer with no change, not a Dealer of "
                "its own"
            )

    def check_rule(self, name: str) -> Finding:
        if found := self.search.find_shortest_failure(name):
            return _create_dealer_finding(*found)
        return Finding(name, skipped=not self.search.is_graded(name))

    def check_case(self, case: Case) -> Finding:
        result = run_case(self.classes, case)
        if result.failures:
            return _create_dealer_finding(case, *result.failures)
        if tuple(result.answers[: len(case.answers)]) != case.answers:
            answers = " ".join(result.answers) or "no answers"
            raise RunError(f"the answers do not fit this deal, which took {answers}")
        return Finding("", lines=tuple(result.lines))


def _create_dealer_finding(case: Case, *failures: Failure) -> Finding:
    problem = ". Also, ".join({each.violation.problem: None for each in failures})
    lines, traceback = failures[-1].lines, format_traceback(failures[-1].error)
    return Finding("", problem, case=case, lines=lines, traceback=traceback)


def _has_failed_loading(name: str, failed_names: list[str]) -> bool:
    return LOADING_CHECK in failed_names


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
    _validate_rules(rules, game)
    subject, situations = _Subject(PLAYER, player, game), list_situations(game, rules)
    checks: dict[str, Check] = {
        name: partial(lambda runs: check_answers(subject.actor, runs), runs)
        for name, runs in situations.items()
    }
    [(terms, _)] = next(iter(situations.values()))
    checks[DETERMINISM_CHECK] = lambda: check_determinism(subject.actor, terms)

    def is_skipped(name: str, failed_names: list[str]) -> bool:
        # After a bot fails, each further check could take a full timeout.
        is_optional = name == DETERMINISM_CHECK or isinstance(player, Bot)
        return is_optional and bool(failed_names)

    has_terminal = bool(sys.stdin and sys.stdin.isatty())
    return run_checks(checks, timeout, discard_output, is_skipped, has_terminal)


def examine_dealer(
    dealer: Union[str, type],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    all_rules: bool = False,
    case: Optional[Case] = None,
    timeout: Optional[float] = None,
) -> Iterator[Finding]:
    """Yield a finding for each rule of the game, or only one for `case`.

    The Dealer plays under `rules`, by default the game's. With `all_rules`, it also
    plays a sample of rounds under every preset and rule variant. With a `timeout`, the
    checks run in another process, and each has that many seconds.
    """
    _validate_rules(rules, game)
    rule_sets = [rules or game.rules()]
    if all_rules:
        others = [*map(game.rules, game.rulebook.presets), *game.rule_variants.values()]
        others.append(build_empty_shoe_rules(game))
        rule_sets += [each for each in others if each != rule_sets[0]]
    subject = _Subject(DEALER, dealer, game, rule_sets)
    checks: dict[str, Check] = {LOADING_CHECK: subject.check_loading}
    if case:
        _validate_case(case, game)
        checks["the given deal"] = partial(subject.check_case, case)
    else:
        checks[OWN_WORK_CHECK] = subject.check_own_work
        for name in list_check_names(game, rule_sets):
            checks[name] = partial(subject.check_rule, name)
    # A search plays thousands of rounds, so only the prints of `case` are readable.
    return run_checks(checks, timeout, case is None, _has_failed_loading)


def examine_deck(
    deck: Union[str, type],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    timeout: Optional[float] = None,
) -> Iterator[Finding]:
    """Yield a finding for each property of `deck`, under `rules` or every preset.

    Without `rules`, it must also refill a shoe of one deck that runs out.
    """
    _validate_rules(rules, game)
    subject = _Subject(DECK, deck, game)
    rule_sets = [rules] if rules else list(map(game.rules, game.rulebook.presets))
    one_deck = build_empty_shoe_rules(game)
    largest = max(rule_sets, key=lambda each: each.shoe_size)
    played = [largest] if rules else [one_deck, largest]
    checks: dict[str, Check] = {
        LOADING_CHECK: subject.check_loading,
        "lost and repeated cards": lambda: check_cards(subject.classes, rule_sets),
        "stacked cards and refills": lambda: check_play(subject.classes, played),
        "repeatability": lambda: check_repeatability(subject.classes, largest),
        "bias": lambda: check_bias(subject.classes, largest, one_deck),
    }
    return run_checks(checks, timeout, True, _has_failed_loading)


def check_player(
    player: Union[PlayerFactory, Bot],
    game: AnyGame = None,
    rules: Optional[Rules] = None,
) -> None:
    """Raise `AssertionError`, listing every problem, unless `player` conforms.

    `game` defaults to that of the Player's base class, or else to the default game.
    `rules` restricts the checks to those rules, and may be given in place of `game`.
    """
    player_class = player if isinstance(player, type) else object
    names = (g.name for g in list_games() if issubclass(player_class, g.player_class))
    assert_no_problems(examine(player, *_resolve_game(game, rules, next(names, None))))


def check_dealer(
    dealer: type,
    game: AnyGame = None,
    rules: Optional[Rules] = None,
    *,
    all_rules: bool = False,
) -> None:
    """Raise `AssertionError`, listing every problem, unless `dealer` is correct.

    `game` defaults to the Dealer's own, and `rules` may be given in its place. See
    `examine_dealer` for the rules. The reference Dealer passes with a warning.
    """
    game, rules = _resolve_game(game, rules, getattr(dealer, "game_name", None))
    findings = []
    for finding in examine_dealer(dealer, game, rules, all_rules=all_rules):
        if finding.scene == OWN_WORK_CHECK and finding.problem:
            warnings.warn(finding.problem, stacklevel=2)
        else:
            findings.append(finding)
    assert_no_problems(findings)


def check_deck(deck: type, game: AnyGame = None, rules: Optional[Rules] = None) -> None:
    """Raise `AssertionError`, listing every problem, unless `deck` is correct.

    `rules` restricts the checks to those rules, and may be given in place of `game`.
    """
    assert_no_problems(examine_deck(deck, *_resolve_game(game, rules, None)))


check_player_async = make_async(check_player)
check_dealer_async = make_async(check_dealer)
check_deck_async = make_async(check_deck)


def _resolve_game(
    game: AnyGame, rules: Optional[Rules], default_name: Optional[str]
) -> tuple[Game[Any], Optional[Rules]]:
    if isinstance(game, Rules):
        if rules:
            raise InputError("cannot also be given in place of `game`", "rules")
        game, rules = None, game
    name = resolve_rules(rules).game if rules else default_name
    return game or (get_game(name) if name else get_game()), rules


def _validate_rules(rules: Optional[Rules], game: Game[Any]) -> None:
    if rules is not None and resolve_rules(rules).game != game.name:
        raise InputError(f"must be rules of {game.name}, not of {rules.game}", "rules")


def _validate_case(case: Case, game: Game[Any]) -> None:
    case.build_terms().validate()
    valid_answers = game.script_support.answers if game.script_support else ()
    for answer in case.answers:
        if answer not in valid_answers:
            expected = join_alternatives(valid_answers or ["empty"])
            raise InputError(
                f"must be {expected}, not {quote_value(answer)}", "answers"
            )
