"""Runs a shared table under every schedule, and finds the shortest that fails."""

import traceback
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, Optional

import msgspec

from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.player import PlayerFactory
from upcard.actors.records.writer import encode_json
from upcard.actors.runtime.actor_classes import ActorClasses, create_actor_classes
from upcard.actors.runtime.driver import NO_EVENT_LOOP
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing.event_loops import make_async
from upcard.actors.testing.invariants import InvariantChecker
from upcard.actors.testing.schedules import Execution
from upcard.actors.testing.scripts import resolve_player_factory
from upcard.actors.testing.search import (
    DivergenceError,
    Outcome,
    create_divergence_error,
    enumerate_schedules,
    format_schedule,
    run_schedule,
)
from upcard.protocol.errors import InputError, UpcardError, quote_value
from upcard.protocol.messages import TABLE, Settled
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import MAX_SEED, Terms, parse_stacked_cards
from upcard.protocol.trace import Line

DEFAULT_SEATS, DEFAULT_MAX_FAULTS, DEFAULT_MAX_SCHEDULES = 3, 2, 200_000
MAX_ROUNDS = MAX_FAULTS = 100
MAX_SCHEDULES = 10**9
#: A longer round is reported as a livelock.
MAX_LINES_PER_ROUND = 2000
BANKROLL, MAX_BET = 1000 * DOLLAR, 100 * DOLLAR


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
    if seats is None:
        seats = rules.seats if rules.seats > 1 else min(DEFAULT_SEATS, max_seats)
    with parameter_context("seats"):
        seats = parse_integer(seats, 1, max_seats)
    terms = create_shared_terms(rules, seats, rounds, cards, seed)
    with parameter_context("max_faults"):
        max_faults = parse_integer(max_faults, 0, MAX_FAULTS)
    with parameter_context("max_schedules"):
        max_schedules = parse_integer(max_schedules, 1, MAX_SCHEDULES)
    explorer = Explorer(terms, resolve_player_factory(player, terms), classes)
    if schedule is not None:
        return explorer.repeat_schedule(schedule, max_faults)
    return explorer.search_schedules(max_faults, max_schedules)


explore_async = make_async(explore)


def create_shared_terms(
    rules: Rules, seats: int, rounds: int, cards: Optional[str], seed: int
) -> Terms:
    """Seat `n` has a minimum bet of `n` dollars, so that a misplaced bet shows."""
    with parameter_context("rounds"):
        rounds = parse_integer(rounds, 1, MAX_ROUNDS)
    with parameter_context("seed"):
        seed = parse_integer(seed, 0, MAX_SEED)
    rules = replace_fields(type(rules), rules, seats=seats)
    terms = Terms(
        rules,
        seed,
        cards=parse_stacked_cards(cards, rules),
        max_bet=MAX_BET,
        bankroll=BANKROLL,
        rounds=rounds,
        is_shared=True,
    )
    terms.validate()
    return terms.replace_seats(
        [
            seat.replace(min_bet=number * DOLLAR, bankroll=BANKROLL, ends_session=True)
            for number, seat in enumerate(terms.seats, 1)
        ]
    )


class Explorer:
    """Judges each execution of one table."""

    def __init__(
        self, terms: Terms, player: PlayerFactory, classes: ActorClasses
    ) -> None:
        self.terms, self.classes = terms, classes
        self.players = [player] * terms.rules.seats
        self.shuffler: Any = Shuffler(terms)
        self.shuffler.build_shoe_prefix = lru_cache(self.shuffler.build_shoe_prefix)
        custom_roles = classes.get_custom_classes()
        self.checker = InvariantChecker(terms, custom_roles, self.shuffler)
        self.livelock_length = MAX_LINES_PER_ROUND * (terms.rounds or 1)
        #: Once there is a counterexample, only a shorter one is of interest.
        self.max_lines = self.livelock_length
        #: The execution with no fault, in which the oldest message is always next.
        self.baseline = run_schedule(self.create_execution(0)).execution

    def create_execution(self, max_faults: int) -> Execution:
        session = Session(self.terms, 1, self.players, classes=self.classes)
        return Execution(session, self.shuffler, max_faults, self.max_lines)

    def search_schedules(self, max_faults: int, max_schedules: int) -> Exploration:
        """Prefer the counterexample with the fewest faults, then the fewest lines."""
        count, shortest, is_stopped = 0, None, False
        for fault_count in range(max_faults + 1):
            previous_count = count
            create_execution = partial(self.create_execution, fault_count)
            for outcome in enumerate_schedules(create_execution):
                is_new = len(outcome.execution.faults) == fault_count
                if is_stopped := is_new and count == max_schedules:
                    break
                count += is_new
                if (is_new or outcome.error) and (found := self.judge(outcome)):
                    if not shortest or len(found.lines) < len(shortest.lines):
                        shortest, self.max_lines = found, len(found.lines)
                    if isinstance(outcome.error, DivergenceError):
                        shortest = found
                        break
            if shortest or is_stopped or count == previous_count:
                break
        is_exhaustive = not (shortest or is_stopped)
        lines = shortest.lines if shortest else self.baseline.lines
        return Exploration(
            count, is_exhaustive, max_faults, shortest, self.terms, lines
        )

    def repeat_schedule(self, schedule: str, max_faults: int) -> Exploration:
        try:
            outcome = run_schedule(self.create_execution(max_faults), schedule)
        except LookupError:
            raise InputError(
                f"{quote_value(schedule)} is not a schedule of these actors; give the "
                "one from a counterexample, with the same options",
                "schedule",
            ) from None
        found = self.judge(outcome)
        lines = found.lines if found else outcome.execution.lines
        return Exploration(1, False, max_faults, found, self.terms, lines)

    def judge(self, outcome: Outcome) -> Optional[Counterexample]:
        """Return the first violation of an invariant in `outcome`, if it has one."""
        execution, error = outcome.execution, outcome.error
        lines, problem, stack = execution.lines, None, None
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
        if violation := self.checker.find_violation(lines, is_complete):
            lines, problem = lines[: violation[0]], violation[1]
        elif is_complete and not execution.faults:
            problem = self._compare_with_baseline(outcome)
        elif error and not isinstance(error.__cause__, (UpcardError, type(None))):
            stack = "".join(traceback.format_exception(error.__cause__, chain=False))
        if problem is None:
            return None
        schedule = format_schedule(outcome.choices)
        return Counterexample(problem, execution.faults, schedule, lines, stack)

    def _compare_with_baseline(self, outcome: Outcome) -> Optional[str]:
        lines, baseline_lines = outcome.execution.lines, self.baseline.lines
        if not any(outcome.choices) and lines != baseline_lines:
            outcome.error = create_divergence_error(lines, baseline_lines)
            return outcome.error.problem
        if list_results(lines) != list_results(baseline_lines):
            return "with no fault, the result depends on the order of delivery"
        return None


def list_results(lines: Sequence[Line]) -> list[Any]:
    messages = (line.message for line in lines if line.receiver == TABLE)
    return [message for message in messages if isinstance(message, Settled)]
