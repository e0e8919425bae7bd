"""Grades a Dealer or a Deck against the rules and the conversation."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Optional, Union

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.testing import deck_checks
from upcard.actors.testing.checks import (
    Check,
    Finding,
    assert_no_problems,
    create_finding,
    run_checks,
)
from upcard.actors.testing.conformance import build_empty_shoe_rules, validate_rules
from upcard.actors.testing.dealer_checks import (
    Case,
    CaseResult,
    find_shortest_failure,
    run_case,
)
from upcard.actors.testing.event_loops import make_async
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import DEALER, DECK
from upcard.protocol.rules import Rules

PRESET_CASE_COUNT, VARIANT_CASE_COUNT = 300, 80
LOADING_CHECK = "loading"


@dataclass
class _Subject:
    """The class under test. A `file.py:Class` in `source` is loaded on first use."""

    role: str
    source: Union[str, type]
    game_name: str

    @cached_property
    def classes(self) -> ActorClasses:
        cls = self.source
        if isinstance(cls, str):
            base_class = BaseDealer if self.role == DEALER else BaseDeck
            cls = load_class(cls, base_class, self.role)
        classes: dict[str, Any] = {self.role: cls}
        return create_actor_classes(get_game(self.game_name), **classes)

    def check_loading(self) -> Optional[Finding]:
        try:
            self.classes
        except InputError as error:
            return create_finding(error)
        return None

    def check_rules(self, rules: Rules, case_count: int) -> Optional[CaseResult]:
        return find_shortest_failure(self.classes, rules, case_count)

    def check_case(self, case: Case) -> Union[None, str, CaseResult]:
        result = run_case(self.classes, case)
        if result.problem:
            return result
        if tuple(result.answers[: len(case.answers)]) != case.answers:
            legal_answers = " ".join(result.answers) or "no answers"
            return f"the answers do not fit this deal, which took {legal_answers}"
        return None

    def check_deck(self, find_error: Any, *arguments: Any) -> Union[None, str, Finding]:
        try:
            problem: Optional[str] = find_error(self.classes, *arguments)
        except RunError as error:
            return create_finding(error)
        return problem

    def run_checks(
        self,
        checks: Mapping[str, Check],
        timeout: Optional[float],
        discard_output: bool,
    ) -> Iterator[Finding]:
        """Load the class, and skip `checks` if that fails."""
        checks = {LOADING_CHECK: self.check_loading, **checks}
        return run_checks(
            checks, timeout, discard_output, lambda _, failed: LOADING_CHECK in failed
        )


def examine_dealer(
    dealer: Union[str, type],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    case: Optional[Case] = None,
    timeout: Optional[float] = None,
) -> Iterator[Finding]:
    """Yield a finding for `case`, for `rules`, or for every preset and rule variant.

    With a `timeout`, the checks run in another process, and each has that many seconds.
    """
    validate_rules(rules, game)
    subject = _Subject(DEALER, dealer, game.name)
    check_preset = partial(subject.check_rules, case_count=PRESET_CASE_COUNT)
    checks: dict[str, Check] = {}
    if case:
        _validate_case(case, game)
        checks["the given deal"] = partial(subject.check_case, case)
    elif rules:
        checks["the given rules"] = partial(check_preset, rules)
    else:
        for name in game.rulebook.presets:
            checks[name] = partial(check_preset, game.rules(name))
        variants = {**game.rule_variants, "empty shoe": build_empty_shoe_rules(game)}
        for name, variant in variants.items():
            checks[name] = partial(subject.check_rules, variant, VARIANT_CASE_COUNT)
    # A search plays thousands of rounds, so only the prints of `case` are readable.
    return subject.run_checks(checks, timeout, discard_output=case is None)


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
    validate_rules(rules, game)
    subject = _Subject(DECK, deck, game.name)
    rule_sets = [rules] if rules else list(map(game.rules, game.rulebook.presets))
    one_deck = build_empty_shoe_rules(game)
    largest = max(rule_sets, key=lambda each: each.shoe_size)
    played = [largest] if rules else [one_deck, largest]
    properties: dict[str, tuple[Any, ...]] = {
        "lost and repeated cards": (deck_checks.find_card_error, rule_sets),
        "stacked cards and refills": (deck_checks.find_play_error, played),
        "repeatability": (deck_checks.find_repeatability_error, largest),
        "bias": (deck_checks.find_bias, largest, one_deck),
    }
    checks = {
        name: partial(subject.check_deck, *arguments)
        for name, arguments in properties.items()
    }
    return subject.run_checks(checks, timeout, discard_output=True)


def check_dealer(
    dealer: type, game: Optional[Game[Any]] = None, rules: Optional[Rules] = None
) -> None:
    """Raise `AssertionError`, listing every problem, unless `dealer` is correct.

    `game` defaults to the Dealer's own. `rules` restricts the checks to those rules.
    """
    name = rules.game if rules else getattr(dealer, "game_name", None)
    game = game or (get_game(name) if name else get_game())
    assert_no_problems(examine_dealer(dealer, game, rules))


def check_deck(
    deck: type,
    game: Union[None, Game[Any], Rules] = None,
    rules: Optional[Rules] = None,
) -> None:
    """Raise `AssertionError`, listing every problem, unless `deck` is correct.

    `rules` restricts the checks to those rules, and may be given in place of `game`.
    """
    if isinstance(game, Rules):
        game, rules = None, game
    game = game or (get_game(rules.game) if rules else get_game())
    assert_no_problems(examine_deck(deck, game, rules))


check_dealer_async = make_async(check_dealer)
check_deck_async = make_async(check_deck)


def _validate_case(case: Case, game: Game[Any]) -> None:
    case.build_terms().validate()
    valid_answers = game.script_support.answers if game.script_support else ()
    for answer in case.answers:
        if answer not in valid_answers:
            expected = join_alternatives(valid_answers or ["empty"])
            raise InputError(
                f"must be {expected}, not {quote_value(answer)}", "answers"
            )
