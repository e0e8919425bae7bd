"""Plays generated deals with a Dealer under audit, and shrinks one that fails."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random
from typing import Any, Optional

import trio
import trio.testing

from upcard.actors.actor import is_asynchronous
from upcard.actors.records.auditor import Auditor
from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.actor_classes import ActorClasses
from upcard.actors.runtime.driver import Driver
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import run_sessions
from upcard.protocol.cards import FULL_DECK, RANKS, Card
from upcard.protocol.errors import ProtocolError, RunError
from upcard.protocol.messages import DECK, Question, list_cards
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

ROUNDS_PER_CASE = 8
WHOLE_SHOE_COUNT = 6
MAX_FAILURES_COMPARED = 30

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


@dataclass
class CaseResult:
    """What a case dealt and answered, up to its first `problem`."""

    case: Case
    problem: Optional[str] = None
    cards: list[Card] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    #: The number of cards and of answers, and the balance, at the start of each round.
    round_starts: list[tuple[int, int, Optional[int]]] = field(default_factory=list)

    def get_size(self) -> tuple[int, int]:
        return len(self.cards), len(self.answers)


def run_case(
    classes: ActorClasses, case: Case, random: Optional[Random] = None
) -> CaseResult:
    """Play `case`, auditing each message as it is sent.

    Without a legal answer in `case.answers`, a Player chooses one with `random`, or
    else gives the first legal one.
    """
    terms, result = case.build_terms(), CaseResult(case)
    support = classes.game.script_support
    scripted_answers = iter(case.answers)

    def get_answer(question: Question) -> str:
        assert support and support.list_legal_answers
        choices = support.list_legal_answers(question)
        answer = next(scripted_answers, "")
        if answer not in choices:
            answer = random.choice(choices) if random else choices[0]
        result.answers.append(answer)
        return answer

    def create_player() -> Any:
        if support and support.list_legal_answers:
            return support.create_player(get_answer)
        return classes.game.default_player()

    def check_line(line: Line) -> None:
        if line.round > len(result.round_starts):
            result.round_starts.append((*result.get_size(), session.table.funds[0]))
        if line.sender == DECK:
            result.cards += list_cards(line.message)
        try:
            auditor.check_line(line)
        except ProtocolError as error:
            result.problem = error.problem
            raise
        except Exception as error:  # a message whose fields have the wrong types
            result.problem = f"{line.sender} sent a malformed message: {error}"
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
        result.problem = result.problem or error.problem
    return result


def generate_cases(rules: Rules, count: int, random: Random) -> Iterator[Case]:
    """Yield `count` short sessions with stacked cards, and then some whole shoes."""
    shoe = list(FULL_DECK * rules.decks)
    for _ in range(count):
        favoured = random.choice(FAVOURED_RANKS)
        weights = {rank: 8 if rank in favoured else 1 for rank in RANKS}
        shoe.sort(key=lambda card: random.expovariate(weights[card.rank]))
        bet = random.choice((DOLLAR, 10 * DOLLAR, 333))
        bankroll = random.choice((None, None, None, bet, 2 * bet, 3 * bet))
        cards = tuple(shoe[: ROUNDS_PER_CASE * (3 * rules.seats + 3)])
        yield Case(rules, cards, (), bet, bankroll, ROUNDS_PER_CASE)
    for _ in range(WHOLE_SHOE_COUNT):
        random.shuffle(shoe)
        yield Case(rules, tuple(shoe), rounds=rules.shoe_size)


def find_shortest_failure(
    classes: ActorClasses, rules: Rules, case_count: int
) -> Optional[CaseResult]:
    """Return the failure with the fewest cards that a search finds, or None."""
    random = Random(0)
    cases = generate_cases(rules, case_count, random)
    results = (run_case(classes, case, random) for case in cases)
    failures = islice((each for each in results if each.problem), MAX_FAILURES_COMPARED)
    trimmed = [_remove_other_rounds(classes, failure) for failure in failures]
    if not trimmed:
        return None
    return _shrink_failure(classes, min(trimmed, key=CaseResult.get_size))


def _remove_other_rounds(classes: ActorClasses, failure: CaseResult) -> CaseResult:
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
        if (result := run_case(classes, case)).problem:
            return result
    failure.case = replace(failure.case, answers=tuple(failure.answers))
    return failure


def _shrink_failure(classes: ActorClasses, failure: CaseResult) -> CaseResult:
    """Remove cards and answers, and simplify the stakes, while the case still fails."""
    while True:
        for case in _generate_simpler_cases(failure.case):
            result = run_case(classes, case)
            uses_only_stacked_cards = len(result.cards) <= len(case.cards)
            if result.problem and uses_only_stacked_cards:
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
