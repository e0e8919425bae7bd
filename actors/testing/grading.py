"""Grades a Dealer or a Deck against the rules and the conversation."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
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
    DealerSearch,
    Failure,
    list_check_names,
    run_case,
)
from upcard.actors.testing.event_loops import make_async
from upcard.actors.user_code.crash_reports import format_traceback
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import DEALER, DECK
from upcard.protocol.rules import Rules

LOADING_CHECK, OWN_WORK_CHECK = "loading", "own work"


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


@dataclass
class _DealerSubject(_Subject):
    rule_sets: Sequence[Rules]

    @cached_property
    def search(self) -> DealerSearch:
        return DealerSearch(self.classes, self.rule_sets)

    def check_own_work(self) -> Optional[str]:
        dealer, reference = self.classes.dealer_class, self.classes.game.dealer_class
        if not issubclass(dealer, reference):
            return None
        for name in dir(reference):
            method = getattr(reference, name, None)
            if callable(method) and not name.startswith("__"):
                if getattr(dealer, name) != method:
                    return None
        return (
            "this is Upcard's reference Dealer with no change, not a Dealer of its own"
        )

    def check_rule(self, name: str) -> Finding:
        if found := self.search.find_shortest_failure(name):
            return _create_dealer_finding(*found)
        return Finding(name, skipped=not self.search.is_graded(name))

    def check_case(self, case: Case) -> Union[str, Finding]:
        result = run_case(self.classes, case)
        if result.failures:
            return _create_dealer_finding(case, *result.failures)
        if tuple(result.answers[: len(case.answers)]) != case.answers:
            legal_answers = " ".join(result.answers) or "no answers"
            return f"the answers do not fit this deal, which took {legal_answers}"
        return Finding("", lines=tuple(result.lines))


def _create_dealer_finding(case: Case, *failures: Failure) -> Finding:
    problem = ". Also, ".join({each.violation.problem: None for each in failures})
    lines, traceback = failures[-1].lines, format_traceback(failures[-1].error)
    return Finding("", problem, case=case, lines=lines, traceback=traceback)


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
    validate_rules(rules, game)
    rule_sets = [rules or game.rules()]
    if all_rules:
        others = [*map(game.rules, game.rulebook.presets), *game.rule_variants.values()]
        others.append(build_empty_shoe_rules(game))
        rule_sets += [each for each in others if each != rule_sets[0]]
    subject = _DealerSubject(DEALER, dealer, game.name, rule_sets)
    checks: dict[str, Check] = {}
    if case:
        _validate_case(case, game)
        checks["the given deal"] = partial(subject.check_case, case)
    else:
        checks[OWN_WORK_CHECK] = subject.check_own_work
        for name in list_check_names(game, rule_sets):
            checks[name] = partial(subject.check_rule, name)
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
    dealer: type,
    game: Union[None, Game[Any], Rules] = None,
    rules: Optional[Rules] = None,
    *,
    all_rules: bool = False,
) -> None:
    """Raise `AssertionError`, listing every problem, unless `dealer` is correct.

    `game` defaults to the Dealer's own, and `rules` may be given in its place. See
    `examine_dealer` for the rules. The reference Dealer passes with a warning.
    """
    if isinstance(game, Rules):
        game, rules = None, game
    name = rules.game if rules else getattr(dealer, "game_name", None)
    game = game or (get_game(name) if name else get_game())
    findings = []
    for finding in examine_dealer(dealer, game, rules, all_rules=all_rules):
        if finding.scene == OWN_WORK_CHECK and finding.problem:
            warnings.warn(finding.problem, stacklevel=2)
        else:
            findings.append(finding)
    assert_no_problems(findings)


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
