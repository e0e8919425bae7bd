"""Plays generated deals with a Dealer under audit, and shrinks those that fail."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Optional

import trio
import trio.testing

from upcard.actors.game.dealer_support import (
    DEALING,
    ODD_BETS,
    RuleError,
    RuleViolation,
    ScriptedRound,
)
from upcard.actors.game.definition import Game
from upcard.actors.records.auditor import Auditor
from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.actor_classes import ActorClasses
from upcard.actors.runtime.driver import Driver
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import run_sessions
from upcard.actors.user_code.subclassing import is_asynchronous
from upcard.protocol.cards import FULL_DECK, RANKS, Card
from upcard.protocol.errors import ProtocolError, RunError
from upcard.protocol.messages import DEALER, DECK, Question, Settled, list_cards
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

ROUNDS_PER_CASE = 8
WHOLE_SHOE_COUNT = 6
MAX_SHRUNK_CARDS = 40

#: The number of random sessions, and of scripted rounds for each rule, under each rule
#: set after the first. The first gets `FULL_CASE_COUNT` and every scripted round.
SAMPLE_CASE_COUNT, SAMPLE_ROUND_COUNT = 10, 40
FULL_CASE_COUNT = 120

#: The limit on a rule's scripted rounds times the seats, which bounds a full table's
#: time. One seat never reaches it.
MAX_HANDS_PER_RULE = 2000

#: A rule is not graded if other mistakes spoil more than this share of its rounds.
MAX_SPOILED_SHARE = 0.75

#: A rule fails if crashes stop more than this share of its rounds. Random cards bring
#: a few of any rule's rounds to a crash that belongs to another rule.
MAX_CRASHED_SHARE = 0.05

#: The check for crashes, and for wrong messages that the game gives no rule for.
PROTOCOL_CHECK = "protocol"

CARDS_BY_PIPS = {p: [c for c in FULL_DECK if c.pips == p] for p in range(1, 11)}

#: Ranks to favour, so that naturals, pairs and long hands are frequent.
FAVOURED_RANKS = ("", "", "", "AT", "A", "A6", "A2345", "8", "A56T", "TJQK")


@dataclass(frozen=True)
class Case:
    """One session with seed 0. Seat n bets n times `bet` cents."""

    rules: Rules
    cards: tuple[Card, ...] = ()
    answers: tuple[str, ...] = ()
    bet: int = DOLLAR
    bankroll: Optional[int] = None
    rounds: int = 1

    def build_terms(self) -> Terms:
        terms = Terms(
            self.rules, 0, "splitmix", self.cards, self.bet, self.bet, self.bankroll
        )
        return terms.replace(rounds=self.rounds).replace_seats(
            [
                seat.replace(min_bet=self.bet * number, max_bet=self.bet * number)
                for number, seat in enumerate(terms.seats, 1)
            ]
        )


@dataclass(frozen=True)
class Failure:
    """A `violation`, the round's `lines` up to it, and the `error` that reported it."""

    violation: RuleViolation
    lines: tuple[Line, ...]
    error: BaseException

    @property
    def kind(self) -> tuple[str, frozenset[str]]:
        return self.violation.rule, self.violation.features


@dataclass
class CaseResult:
    """What a case dealt and answered, up to its end or a failure that stopped it."""

    case: Case
    failures: list[Failure] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    #: The number of cards and of answers, and the balance, at the start of each round.
    round_starts: list[tuple[int, int, Optional[int]]] = field(default_factory=list)
    #: The lines of the last round.
    lines: list[Line] = field(default_factory=list)

    def get_size(self) -> tuple[int, int]:
        return len(self.cards), len(self.answers)

    def is_valid_play(self) -> bool:
        """Return whether the cards and the course of every round were right."""
        return all(each.violation.is_isolated for each in self.failures)

    def has_crashed(self) -> bool:
        """Return whether a crash, a deadlock or endless drawing stopped the case."""
        return any(
            each.violation.rule == PROTOCOL_CHECK or each.lines[-1].sender == DECK
            for each in self.failures
        )

    def find_failure(self, kind: object) -> Optional[Failure]:
        return next((each for each in self.failures if each.kind == kind), None)

    def add_failure(self, error: RunError) -> None:
        violation = RuleViolation(PROTOCOL_CHECK, error.problem)
        if isinstance(error, RuleError):
            violation = error.violation
        self.failures.append(Failure(violation, tuple(self.lines), error))


def run_case(
    classes: ActorClasses, case: Case, random: Optional[Random] = None
) -> CaseResult:
    """Play `case`, auditing each message as it is sent.

    If the next of `case.answers` is not legal, it is kept for a later question, and a
    Player chooses with `random`, or else gives the first legal answer. Play continues
    after a question with an isolated violation, which then hides no other.
    """
    terms, result = case.build_terms(), CaseResult(case)
    support = classes.game.script_support
    scripted_answers = list(reversed(case.answers))
    is_stopped = False

    def get_answer(question: Question) -> str:
        assert support and support.list_legal_answers and auditor.driver
        choices = support.list_legal_answers(question)
        if result.failures:  # the question may offer more than the rules allow
            reference = auditor.driver.session.actors[DEALER]
            legal = support.list_legal_answers(reference.question or question)
            choices = [choice for choice in choices if choice in legal] or legal
        if scripted_answers and scripted_answers[-1] in choices:
            answer = scripted_answers.pop()
        else:
            answer = random.choice(choices) if random else choices[0]
        result.answers.append(answer)
        return answer

    def create_player() -> Any:
        if support and support.list_legal_answers:
            return support.create_player(get_answer)
        return classes.game.default_player()

    def check_line(line: Line) -> None:
        nonlocal is_stopped
        if line.round > len(result.round_starts):
            result.round_starts.append((*result.get_size(), session.table.funds[0]))
            result.lines = []
        result.lines.append(line)
        if line.sender == DECK:
            result.cards += list_cards(line.message)
        try:
            auditor.check_line(line)
        except ProtocolError as error:
            result.add_failure(error)
            is_isolated = result.failures[-1].violation.is_isolated
            is_stopped = not (is_isolated and isinstance(line.message, Question))
            if is_stopped:
                raise
        except Exception as error:  # a message whose fields have the wrong types
            problem = f"{line.sender} sent a malformed message: {error}"
            result.add_failure(ProtocolError(problem))
            is_stopped = True
            raise

    auditor = Auditor(terms, classes.get_custom_classes())
    players = [create_player] * terms.rules.seats
    recorder = record_messages(check_line)
    session = Session(terms, 1, players, interceptor=recorder, classes=classes)
    try:
        if any(map(is_asynchronous, classes.get_custom_classes().values())):
            trio.run(run_sessions, [session], clock=trio.testing.MockClock(0, 0))
        else:
            driver = Driver(session)
            session.table.start()
            driver.run()
        if not session.table.ending:
            raise session.create_deadlock_error()
        auditor.check_end()
    except RunError as error:
        if not is_stopped:
            result.add_failure(error)
    return result


def _generate_random_cases(
    rules: Rules, is_sample: bool, random: Random
) -> Iterator[Case]:
    """Yield short sessions with stacked cards, and then whole shoes. These find what
    depends on earlier rounds, or on several seats.
    """
    shoe = list(FULL_DECK * rules.decks)
    for _ in range(SAMPLE_CASE_COUNT if is_sample else FULL_CASE_COUNT):
        favoured = random.choice(FAVOURED_RANKS)
        weights = {rank: 8 if rank in favoured else 1 for rank in RANKS}
        shoe.sort(key=lambda card: random.expovariate(weights[card.rank]))
        bet = random.choice((DOLLAR, 10 * DOLLAR, 333))
        bankroll = random.choice((None, None, None, bet, 2 * bet, 3 * bet))
        cards = tuple(shoe[: ROUNDS_PER_CASE * (3 * rules.seats + 3)])
        yield Case(rules, cards, (), bet, bankroll, ROUNDS_PER_CASE)
    for _ in range(1 if is_sample else WHOLE_SHOE_COUNT):
        random.shuffle(shoe)
        yield Case(rules, tuple(shoe), rounds=rules.shoe_size)


def build_case(rules: Rules, scripted: ScriptedRound, random: Random) -> Optional[Case]:
    """Choose the unspecified cards and bet, or return None if the shoe lacks a card."""
    cards: list[Card] = []
    for entry in scripted.cards:
        options: Sequence[Card] = FULL_DECK
        if entry is not None:
            options = [entry] if isinstance(entry, Card) else CARDS_BY_PIPS[entry]
        card = random.choice(options)
        if cards.count(card) == rules.decks:
            options = [each for each in options if cards.count(each) < rules.decks]
            if not options:
                return None
            card = random.choice(options)
        cards.append(card)
    bet = scripted.bet or random.choice((DOLLAR, random.choice(ODD_BETS)))
    return Case(rules, tuple(cards), tuple(scripted.answers), bet, scripted.bankroll)


def list_check_names(game: Game[Any], rule_sets: Sequence[Rules]) -> list[str]:
    support = game.dealer_support
    names = (support.list_rule_names(rules) if support else () for rules in rule_sets)
    return [PROTOCOL_CHECK, *{name: None for each in names for name in each}]


class DealerSearch:
    """Plays rounds under `rule_sets`, and keeps the shortest failure of each kind."""

    def __init__(self, classes: ActorClasses, rule_sets: Sequence[Rules]) -> None:
        self.classes, self.random = classes, Random(0)
        self.check_names = list_check_names(classes.game, rule_sets)
        self.results: dict[tuple[str, frozenset[str]], CaseResult] = {}
        self.round_counts: Counter[str] = Counter()
        self.spoiled_counts: Counter[str] = Counter()
        #: By rule, the results of its rounds that crashed.
        self.crashes: dict[str, list[CaseResult]] = defaultdict(list)
        for index, rules in enumerate(rule_sets):
            is_sample = index > 0 and classes.game.dealer_support is not None
            self._play_scripted_rounds(rules, is_sample)
            for case in _generate_random_cases(rules, is_sample, self.random):
                result = self._play_case(case, self.random)
                if result.has_crashed() and not self.crashes:  # no scripted round has
                    self.crashes[DEALING].append(result)

    def is_graded(self, name: str) -> bool:
        """Return whether enough rounds got far enough to test the rule `name`."""
        return self.spoiled_counts[name] <= MAX_SPOILED_SHARE * self.round_counts[name]

    def list_crashes(self, name: str) -> list[CaseResult]:
        """Return the crashes that fail the rule `name`. However rare crashes are, they
        fail the rule that loses the largest share of its rounds to them.
        """
        shares = {
            rule: len(results) / max(self.round_counts[rule], 1)
            for rule, results in self.crashes.items()
        }
        is_failed = name in shares and (
            shares[name] > MAX_CRASHED_SHARE or shares[name] == max(shares.values())
        )
        return self.crashes[name] if is_failed else []

    def find_shortest_failure(self, name: str) -> Optional[tuple[Case, Failure]]:
        """Return a failure of the check `name` that no more general one explains, or
        else a crash that fails it.
        """
        candidates = [
            ((rule, features), result)
            for (rule, features), result in self.results.items()
            if name == (rule if rule in self.check_names else PROTOCOL_CHECK)
            and not any(other and other < features for _, other in self.results)
        ] or [(each.failures[-1].kind, each) for each in self.list_crashes(name)]
        if not candidates:
            return None
        kind, result = min(candidates, key=lambda each: each[1].get_size())
        result = _remove_other_rounds(self.classes, result, kind)
        if len(result.cards) <= MAX_SHRUNK_CARDS:
            result = _shrink_failure(self.classes, result, kind)
        failure = result.find_failure(kind)
        assert failure  # each step keeps only a result that has it
        return result.case, failure

    def _play_case(self, case: Case, random: Optional[Random] = None) -> CaseResult:
        result = run_case(self.classes, case, random)
        for failure in result.failures:
            shortest = self.results.setdefault(failure.kind, result)
            if result.get_size() < shortest.get_size():
                self.results[failure.kind] = result
        return result

    def _play_scripted_rounds(self, rules: Rules, is_sample: bool) -> None:
        def play_round(scripted: ScriptedRound) -> Optional[Settled]:
            if not (case := build_case(rules, scripted, self.random)):
                return None
            result = self._play_case(case)
            messages = (line.message for line in result.lines if result.is_valid_play())
            return next((each for each in messages if isinstance(each, Settled)), None)

        support = self.classes.game.dealer_support
        rounds_by_rule = support.generate_rounds(rules, play_round) if support else {}
        limit = SAMPLE_ROUND_COUNT if is_sample else MAX_HANDS_PER_RULE // rules.seats
        for name, rounds in rounds_by_rule.items():
            if len(rounds) > limit:
                rounds = self.random.sample(rounds, limit)
            for scripted in rounds:
                if case := build_case(rules, scripted, self.random):
                    result = self._play_case(case)
                    self.round_counts[name] += 1
                    self.spoiled_counts[name] += not result.is_valid_play()
                    if result.has_crashed():
                        self.crashes[name].append(result)


def _remove_other_rounds(
    classes: ActorClasses, failure: CaseResult, kind: object
) -> CaseResult:
    """Keep the fewest final rounds that still fail, and record their answers."""
    starts = failure.round_starts or [(0, 0, failure.case.bankroll)]
    for rounds, (card_index, answer_index, balance) in enumerate(reversed(starts), 1):
        case = replace(
            failure.case,
            cards=tuple(failure.cards[card_index:]),
            answers=tuple(failure.answers[answer_index:]),
            bankroll=balance,
            rounds=rounds,
        )
        if any(case.cards.count(card) > case.rules.decks for card in set(case.cards)):
            break  # the cards span a shuffle, so they cannot be stacked
        if (result := run_case(classes, case)).find_failure(kind):
            return result
    return replace(failure, case=replace(failure.case, answers=tuple(failure.answers)))


def _shrink_failure(
    classes: ActorClasses, failure: CaseResult, kind: object
) -> CaseResult:
    """Remove cards and answers, and simplify the stakes, while the case still fails."""
    while True:
        for case in _generate_simpler_cases(failure.case):
            result = run_case(classes, case)
            uses_only_stacked_cards = len(result.cards) <= len(case.cards)
            if result.find_failure(kind) and uses_only_stacked_cards:
                cards, answers = tuple(result.cards), tuple(result.answers)
                result.case = replace(case, cards=cards, answers=answers)
                failure = result
                break
        else:
            return failure


def _generate_simpler_cases(case: Case) -> Iterator[Case]:
    if case.bankroll is not None:
        yield replace(case, bankroll=None)
    if case.bet != DOLLAR:
        bankroll = case.bankroll and case.bankroll * DOLLAR // case.bet
        yield replace(case, bet=DOLLAR, bankroll=bankroll)
    for index in range(len(case.cards)):
        cards = case.cards[:index] + case.cards[index + 1 :]
        yield replace(case, cards=cards)
        for skipped in range(min(len(case.answers), 6)):
            answers = case.answers[:skipped] + case.answers[skipped + 1 :]
            yield replace(case, cards=cards, answers=answers)
