"""Runs a shared table under every schedule, and finds the shortest that fails."""

import traceback
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Optional

import msgspec

from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.player import PlayerFactory
from upcard.actors.records.shared_auditor import SharedTableAuditor
from upcard.actors.records.writer import encode_json
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.runtime.driver import NO_EVENT_LOOP
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing.event_loops import make_async
from upcard.actors.testing.ledger import Ledger
from upcard.actors.testing.rehearsal import select_messages
from upcard.actors.testing.schedules import Execution
from upcard.actors.testing.scripts import resolve_player_factory
from upcard.actors.testing.search import (
    FIRST_SCHEDULE,
    enumerate_schedules,
    format_schedule,
    run_schedule,
)
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, ProtocolError, UpcardError, quote_value
from upcard.protocol.messages import TABLE, Settled
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms, create_shared_terms, resolve_shared_seats
from upcard.protocol.trace import Line

DEFAULT_SEATS, DEFAULT_MAX_FAULTS, DEFAULT_MAX_SCHEDULES = 3, 2, 200_000
MAX_ROUNDS = MAX_FAULTS = 100
MAX_SCHEDULES = 10**9
#: A longer round is reported as a livelock.
MAX_LINES_PER_ROUND = 2000
MAX_AUDIT_CACHE_SIZE = 5000


@dataclass(frozen=True)
class Counterexample:
    """`lines` are the delivered messages, up to the one that shows `problem`.

    `faults` describes each injected fault. Passing `schedule` to `explore` repeats it.
    """

    problem: str
    faults: list[str]
    schedule: str
    lines: list[Line] = field(repr=False)
    traceback: Optional[str] = field(default=None, repr=False)


@dataclass(frozen=True)
class Exploration:
    """`schedules` counts those that ran. No two of them are equivalent.

    It is `exhaustive` if every schedule within the bounds is equivalent to one of them.
    """

    schedules: int
    exhaustive: bool
    max_faults: int
    counterexample: Optional[Counterexample]
    terms: Terms = field(repr=False)
    #: The messages of the counterexample, or else of the first schedule.
    lines: list[Line] = field(repr=False)

    @property
    def passed(self) -> bool:
        return self.counterexample is None

    def __bool__(self) -> bool:
        """So that `assert explore(...)` can fail."""
        return self.passed

    def as_dict(self) -> dict[str, Any]:
        terms, found = self.terms, self.counterexample
        return {
            "game": terms.rules.game,
            "passed": self.passed,
            "exhaustive": self.exhaustive,
            "schedules": self.schedules,
            "seats": terms.rules.seats,
            "rounds": terms.rounds,
            "max_faults": self.max_faults,
            "seed": terms.seed,
            "counterexample": found and msgspec.json.decode(encode_json(vars(found))),
        }


def explore(
    rules: Rules,
    player: Optional[PlayerFactory] = None,
    *,
    seats: Optional[int] = None,
    rounds: int = 1,
    max_faults: int = DEFAULT_MAX_FAULTS,
    max_schedules: int = DEFAULT_MAX_SCHEDULES,
    cards: Optional[str] = None,
    seed: int = 0,
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    schedule: Optional[str] = None,
) -> Exploration:
    """Run `rounds` of a shared table in every order, with up to `max_faults` faults.

    `player` takes all `seats`. The search stops after `max_schedules`. With a
    counterexample's `schedule`, only that one runs.
    """
    rules = resolve_rules(rules)
    game = get_game(rules.game)
    classes = create_actor_classes(game, dealer, deck)
    max_seats = classes.dealer_class.max_shared_seats or game.rulebook.max_shared_seats
    rules = resolve_shared_seats(rules, seats, DEFAULT_SEATS, max_seats)
    with parameter_context("rounds"):
        rounds = parse_integer(rounds, 1, MAX_ROUNDS)
    terms = create_shared_terms(rules, seed, cards, rounds)
    terms = terms.replace_seats(  # with different bets, a misplaced one shows
        [seat.replace(min_bet=n * DOLLAR) for n, seat in enumerate(terms.seats, 1)]
    )
    with parameter_context("max_faults"):
        max_faults = parse_integer(max_faults, 0, MAX_FAULTS)
    with parameter_context("max_schedules"):
        max_schedules = parse_integer(max_schedules, 1, MAX_SCHEDULES)
    explorer = Explorer(terms, resolve_player_factory(player, terms), classes)
    if schedule is not None:
        return explorer.repeat_schedule(schedule, max_faults)
    return explorer.search_schedules(max_faults, max_schedules)


explore_async = make_async(explore)


class CachingShuffler(Shuffler):
    """Shuffles each shoe once, for all executions."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(terms)
        self._shoes: dict[int, list[Card]] = {}

    def build_shoe_prefix(self, shoe: int) -> list[Card]:
        if shoe not in self._shoes:
            self._shoes[shoe] = super().build_shoe_prefix(shoe)
        return self._shoes[shoe]


class Explorer:
    """Runs the executions of one table, and tests each against the invariants."""

    def __init__(
        self, terms: Terms, player: PlayerFactory, classes: ActorClasses
    ) -> None:
        self.terms, self.classes = terms, classes
        self.players = [player] * terms.rules.seats
        self.shuffler = CachingShuffler(terms)
        self.livelock_length = MAX_LINES_PER_ROUND * (terms.rounds or 1)
        #: Once there is a counterexample, only a shorter one is of interest.
        self.max_lines = self.livelock_length
        self.baseline = run_schedule(partial(self.create_execution, 0), FIRST_SCHEDULE)
        #: Most executions differ from an audited one only in their refused answers.
        self._audited: set[tuple[object, ...]] = set()

    def create_execution(self, max_faults: int) -> Execution:
        session = Session(self.terms, 1, self.players, classes=self.classes)
        return Execution(session, self.shuffler, max_faults, self.max_lines)

    def search_schedules(self, max_faults: int, max_schedules: int) -> Exploration:
        """Prefer the counterexample with the fewest faults, then the fewest lines."""
        if self.baseline.has_diverged:
            return self._report_execution(self.baseline, max_faults)
        count, shortest, is_stopped = 0, None, False
        for fault_count in range(max_faults + 1):
            previous_count = count
            create_execution = partial(self.create_execution, fault_count)
            for execution in enumerate_schedules(create_execution):
                is_new = len(execution.faults) == fault_count
                if is_stopped := is_new and count == max_schedules:
                    break
                count += is_new
                found = (is_new or execution.error) and self.find_counterexample(
                    execution
                )
                if found and (
                    not shortest
                    or len(found.lines) < len(shortest.lines)
                    or execution.has_diverged
                ):
                    shortest, self.max_lines = found, len(found.lines)
            if shortest or is_stopped or count == previous_count:
                break
        is_exhaustive = not (shortest or is_stopped)
        lines = (shortest or self.baseline).lines
        return Exploration(
            count, is_exhaustive, max_faults, shortest, self.terms, lines
        )

    def repeat_schedule(self, schedule: str, max_faults: int) -> Exploration:
        try:
            execution = run_schedule(
                partial(self.create_execution, max_faults), schedule
            )
        except LookupError:
            raise InputError(
                f"{quote_value(schedule)} is not a schedule of these actors; give the "
                "one from a counterexample, with the same options",
                "schedule",
            ) from None
        return self._report_execution(execution, max_faults)

    def _report_execution(self, execution: Execution, max_faults: int) -> Exploration:
        found = self.find_counterexample(execution)
        lines = (found or execution).lines
        return Exploration(1, False, max_faults, found, self.terms, lines)

    def find_counterexample(self, execution: Execution) -> Optional[Counterexample]:
        """Return the first violation of an invariant in `execution`, if it has one."""
        lines, error = execution.lines, execution.error
        problem = traceback_text = None
        if error and NO_EVENT_LOOP in error.problem:
            raise InputError(f"cannot explore: {error.problem}")
        if error:
            problem = error.problem
        elif not execution.driver.pending:
            problem = execution.find_deadlock()
        elif len(lines) >= self.livelock_length:
            problem = (
                f"livelock: the table has not closed after {len(lines):,} messages"
            )
        is_complete = not (problem or execution.driver.pending)
        if violation := self._find_violation(lines, is_complete):
            lines, problem = violation
        elif is_complete and not execution.faults:
            expected = select_messages(self.baseline.lines, Settled, TABLE)
            if select_messages(lines, Settled, TABLE) != expected:
                problem = "with no fault, the result depends on the order of delivery"
        elif (
            error and (cause := error.__cause__) and not isinstance(cause, UpcardError)
        ):
            traceback_text = "".join(traceback.format_exception(cause, chain=False))
        if problem is None:
            return None
        schedule = format_schedule(execution.choices)
        return Counterexample(
            problem, execution.faults, schedule, lines, traceback_text
        )

    def _find_violation(
        self, lines: list[Line], is_complete: bool
    ) -> Optional[tuple[list[Line], str]]:
        """Return `lines` up to the first that the ledger or the auditor rejects, and
        its problem.
        """
        ledger, violation, kept_lines = Ledger(self.terms), None, []
        try:
            for count, line in enumerate(lines, 1):
                if not ledger.check_line(line):
                    kept_lines.append(line)
        except ProtocolError as error:
            violation = lines[:count], error.problem
            lines, is_complete = lines[: count - 1], False
        if (key := (is_complete, *kept_lines)) in self._audited:
            return violation
        auditor = SharedTableAuditor(self.terms, self.classes.get_custom_classes())
        auditor.shuffler, count = self.shuffler, 0
        try:
            for count, line in enumerate(lines, 1):
                auditor.check_line(line)
            if is_complete:
                auditor.check_end()
        except ProtocolError as error:
            return lines[:count], error.problem
        if len(self._audited) == MAX_AUDIT_CACHE_SIZE:
            self._audited.clear()
        self._audited.add(key)
        return violation
