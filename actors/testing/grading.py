"""Grades a Dealer or a Deck against the rules and the conversation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Optional, Union

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.testing import deck_checks
from upcard.actors.testing.conformance import Finding, build_empty_shoe_rules
from upcard.actors.testing.dealer_checks import Case, find_shortest_failure, run_case
from upcard.actors.testing.isolation import CheckAborted, run_isolated, validate_timeout
from upcard.actors.user_code.crash_reports import describe_crash
from upcard.actors.user_code.loader import load_class
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import DEALER, DECK
from upcard.protocol.rules import Rules

PRESET_CASE_COUNT, VARIANT_CASE_COUNT = 300, 80
LOADING_CHECK = "loading"


@dataclass(frozen=True)
class GradingFinding(Finding):
    """`case` is the shortest deal found that shows a Dealer's `problem`."""

    case: Optional[Case] = field(default=None, repr=False)


#: Takes the name of the check.
Check = Callable[[str], GradingFinding]


@dataclass
class _Subject:
    """`source` may be a `file.py:Class` reference, which is loaded on first use."""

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

    def check_loading(self, name: str) -> GradingFinding:
        try:
            self.classes
        except InputError as error:
            return GradingFinding(name, error.problem)
        return GradingFinding(name)

    def check_rules(self, rules: Rules, case_count: int, name: str) -> GradingFinding:
        if failure := find_shortest_failure(self.classes, rules, case_count):
            return GradingFinding(name, failure.problem, case=failure.case)
        return GradingFinding(name)

    def check_case(self, case: Case, name: str) -> GradingFinding:
        result = run_case(self.classes, case)
        if result.problem:
            return GradingFinding(name, result.problem, case=case)
        if tuple(result.answers[: len(case.answers)]) != case.answers:
            legal_answers = " ".join(result.answers) or "no answers"
            problem = f"the answers do not fit this deal, which took {legal_answers}"
            return GradingFinding(name, problem)
        return GradingFinding(name)

    def check_deck(
        self, find_error: Any, rule_sets: list[Rules], name: str
    ) -> GradingFinding:
        problems = (find_error(self.classes, rules) for rules in rule_sets)
        try:
            return GradingFinding(name, next(filter(None, problems), None))
        except RunError as error:
            return GradingFinding(name, f"{DECK} {error.problem}")
        except (Exception, SystemExit) as error:
            return GradingFinding(name, f"{DECK} {describe_crash(None, error)}")


def examine_dealer(
    dealer: Union[str, type],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    case: Optional[Case] = None,
    timeout: Optional[float] = None,
) -> Iterator[GradingFinding]:
    """Yield a finding for `case`, for `rules`, or for every preset and rule variant.

    With a `timeout`, the checks run in another process, and each has that many seconds.
    """
    _validate_rules(rules, game)
    subject = _Subject(DEALER, dealer, game.name)
    checks: dict[str, Check] = {}
    if case:
        _validate_case(case, game)
        checks["the given deal"] = partial(subject.check_case, case)
    elif rules:
        checks["the given rules"] = partial(
            subject.check_rules, rules, PRESET_CASE_COUNT
        )
    else:
        for name in game.rulebook.presets:
            checks[name] = partial(
                subject.check_rules, game.rules(name), PRESET_CASE_COUNT
            )
        variants = {**game.rule_variants, "empty shoe": build_empty_shoe_rules(game)}
        for name, variant in variants.items():
            checks[name] = partial(subject.check_rules, variant, VARIANT_CASE_COUNT)
    # A search plays thousands of rounds, so only the prints of `case` are readable.
    return _run_checks(subject, checks, timeout, discard_output=case is None)


def examine_deck(
    deck: Union[str, type],
    game: Game[Any],
    rules: Optional[Rules] = None,
    *,
    timeout: Optional[float] = None,
) -> Iterator[GradingFinding]:
    """Yield a finding for each property of `deck`, under `rules` or every preset.

    Refills and bias are also tested with one deck, where they show soonest.
    """
    _validate_rules(rules, game)
    subject = _Subject(DECK, deck, game.name)
    rule_sets = [rules] if rules else list(map(game.rules, game.rulebook.presets))
    one_deck = build_empty_shoe_rules(game)
    largest = max(rule_sets, key=lambda each: each.shoe_size)
    properties = {
        "lost and repeated cards": (deck_checks.find_card_error, rule_sets),
        "stacked cards and refills": (deck_checks.find_play_error, [one_deck, largest]),
        "repeatability": (deck_checks.find_repeatability_error, [largest]),
        "bias": (deck_checks.find_bias, [one_deck, largest]),
    }
    checks = {
        name: partial(subject.check_deck, *arguments)
        for name, arguments in properties.items()
    }
    return _run_checks(subject, checks, timeout, discard_output=True)


def check_dealer(
    dealer: type, game: Optional[Game[Any]] = None, rules: Optional[Rules] = None
) -> None:
    """Raise `AssertionError`, listing every problem, unless `dealer` is correct.

    `game` defaults to the Dealer's own. `rules` restricts the checks to those rules.
    """
    name = rules.game if rules else getattr(dealer, "game_name", None)
    game = game or (get_game(name) if name else get_game())
    _assert_no_problems(examine_dealer(dealer, game, rules))


def check_deck(
    deck: type, game: Optional[Game[Any]] = None, rules: Optional[Rules] = None
) -> None:
    """Raise `AssertionError`, listing every problem, unless `deck` is correct."""
    game = game or (get_game(rules.game) if rules else get_game())
    _assert_no_problems(examine_deck(deck, game, rules))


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


def _run_checks(
    subject: _Subject,
    checks: Mapping[str, Check],
    timeout: Optional[float],
    discard_output: bool,
) -> Iterator[GradingFinding]:
    checks = {LOADING_CHECK: subject.check_loading, **checks}
    functions = [partial(check, name) for name, check in checks.items()]
    findings: Iterator[GradingFinding] = (function() for function in functions)
    if timeout is not None:
        validate_timeout(timeout)
        findings = run_isolated(functions, timeout, discard_output)
    is_aborted = False
    for name in checks:
        try:
            finding = (
                GradingFinding(name, skipped=True) if is_aborted else next(findings)
            )
        except CheckAborted as error:
            finding, is_aborted = GradingFinding(name, str(error)), True
        is_aborted = is_aborted or (name == LOADING_CHECK and bool(finding.problem))
        yield finding


def _assert_no_problems(findings: Iterator[GradingFinding]) -> None:
    problems = []
    for finding in findings:
        if finding.problem:
            problems.append(f"{finding.scene}: {finding.problem}")
        if case := finding.case:
            problems.append(
                f"  cards {format_cards(case.cards)!r}, answers {list(case.answers)}, "
                f"bet {case.bet}, bankroll {case.bankroll}"
            )
    if problems:
        raise AssertionError("\n".join(problems))
