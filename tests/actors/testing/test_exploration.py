import itertools
from functools import partial

import pytest
import trio

from upcard.actors import bac, blackjack
from upcard.actors.dealer import DRAW, BaseDealer, discard_message
from upcard.actors.game.registry import get_game
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.table import Table
from upcard.actors.testing import explore, explore_async
from upcard.actors.testing.exploration import Explorer
from upcard.actors.testing.search import enumerate_schedules
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Answer, Bet, Depart, Timeout

CLASSROOM, CASINO = blackjack.rules("classroom"), blackjack.rules("casino")
BAC = bac.rules("classroom")

#: Two seats hit once and stand.
CARDS = "5H 6D TS 4C 3D 7S TC TD"


@pytest.mark.parametrize(
    "rules, options",
    [
        (CLASSROOM, dict(seats=3, max_faults=2)),
        (CASINO, dict(seats=2, max_faults=2, cards="8H 5D AS 8C 6D 7S TC 9D")),
        (CASINO, dict(seats=2, max_faults=1, rounds=2)),
        (BAC, dict(seats=3, max_faults=2)),
        (BAC, dict(seats=2, max_faults=2, rounds=2)),
    ],
)
def test_the_reference_actors_pass_every_schedule(rules, options):
    result = explore(rules, **options)
    assert result.counterexample is None
    assert result and result.exhaustive and result.schedules > 100


def list_histories(execution):
    """Two schedules are equivalent if each actor receives the same messages."""
    lines = sorted(execution.lines, key=lambda line: line.receiver)
    history = tuple((line.sender, line.receiver, line.message) for line in lines)
    return history, tuple(sorted(execution.faults))


def enumerate_plainly(create_execution):
    prefixes = [[]]
    while prefixes:
        execution, taken = create_execution(), prefixes.pop()
        for step in taken:
            execution.take_step(step)
        while steps := execution.list_steps(is_reduced=False):
            prefixes += [[*taken, step] for step in steps[1:]]
            taken = [*taken, steps[0]]
            execution.take_step(steps[0])
        yield execution


@pytest.mark.parametrize(
    "rules, seats, rounds, max_faults",
    [(CLASSROOM, 1, 1, 2), (BAC, 1, 2, 1), (BAC, 2, 1, 0), (CLASSROOM, 2, 1, 0)],
)
def test_the_reduction_keeps_every_behavior(rules, seats, rounds, max_faults):
    game = get_game(rules.game)
    terms = explore(rules, seats=seats, rounds=rounds, schedule="0.0").terms
    explorer = Explorer(terms, game.default_player, create_actor_classes(game))
    create_execution = partial(explorer.create_execution, max_faults)
    plain = list(map(list_histories, enumerate_plainly(create_execution)))
    reduced = list(map(list_histories, enumerate_schedules(create_execution)))
    assert set(reduced) == set(plain)
    assert len(reduced) < len(plain) / 5


class PairsBetsByArrival(blackjack.Dealer):
    def ask_at_once(self, funds, seat_indices):
        answers = yield from super().ask_at_once(funds, seat_indices)
        return dict(zip(sorted(answers), answers.values()))


class DealsAfterTheLastSeatBets(blackjack.Dealer):
    def _accept_answer(self, seat_index, answer):
        if not self.question and seat_index == len(self.players) - 1:
            last_role = self.player_roles[-1]
            self._open_questions = {last_role: self._open_questions[last_role]}
        super()._accept_answer(seat_index, answer)


class IgnoresTimeouts(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if not isinstance(answer, Timeout):
            super().on_answer(answer, sender)


class HitsOnTimeout(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if isinstance(answer, Timeout) and self.question:
            answer = self.question.answer_types[0](answer.number, "hit")
        super().on_answer(answer, sender)


class TakesAStaleDecision(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if self.question and hasattr(answer, "move"):
            return self._accept_answer(self.seat_index, answer)
        super().on_answer(answer, sender)


class TakesALateBet(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if isinstance(answer, Bet) and self._open_questions:
            self._answers[self.player_roles.index(sender)] = answer
        super().on_answer(answer, sender)


class ResumesOnALateAnswer(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if isinstance(answer, Answer) and not self.list_open_questions():
            return self.resume(answer)
        super().on_answer(answer, sender)


class DropsLateAnswers(blackjack.Dealer):
    def on_answer(self, answer, sender):
        if sender in self.list_open_questions():
            super().on_answer(answer, sender)


class BurnsACardOnTimeout(blackjack.Dealer):
    has_timeout = False

    def on_answer(self, answer, sender):
        self.has_timeout |= isinstance(answer, Timeout)
        super().on_answer(answer, sender)

    def play_rounds(self):
        rounds, message = super().play_rounds(), None
        while True:
            rounds.send(message)
            message = yield
            if self.has_timeout and hasattr(message, "move"):
                yield self.deck(DRAW)


class AsksEmptySeats(blackjack.Dealer):
    def ask_at_once(self, funds, seat_indices):
        self.players[:] = [
            (lambda message: None) if send is discard_message else send
            for send in self.players
        ]
        return (yield from super().ask_at_once(funds, seat_indices))


class HangsWithNoBets(blackjack.Dealer):
    def take_bets(self, funds, seat_indices):
        answers = yield from self.ask_at_once(funds, seat_indices)
        return {i: a for i, a in sorted(answers.items()) if isinstance(a, Bet)} or None


@pytest.mark.parametrize(
    "dealer, fault_count, problem",
    [
        (PairsBetsByArrival, 0, "player1 bet $1.00, but dealer settled a bet of $2.00"),
        (DealsAfterTheLastSeatBets, 0, "Deal"),
        (IgnoresTimeouts, 1, "deadlock: dealer waits for player"),
        (HitsOnTimeout, 1, "player2 got no turn"),
        (TakesAStaleDecision, 1, "did not refuse"),
        (TakesALateBet, 1, "the order of dealing"),
        (ResumesOnALateAnswer, 1, "AttributeError"),
        (DropsLateAnswers, 1, "did not refuse"),
        (BurnsACardOnTimeout, 1, "dealt 6 cards, but dealer accounts for 5"),
        (AsksEmptySeats, 1, "BetRequest from dealer to player2"),
        (HangsWithNoBets, 2, "deadlock: table waits for dealer"),
    ],
)
def test_a_seeded_dealer_fault_is_found_and_repeated(dealer, fault_count, problem):
    options = dict(seats=2, cards=CARDS, dealer=dealer)
    assert explore(CLASSROOM, schedule="0.0", **options).passed  # the usual order
    result = explore(CLASSROOM, **options)
    found = result.counterexample
    assert not (result or result.passed or result.exhaustive)
    assert problem in found.problem and len(found.faults) == fault_count
    repeated = explore(CLASSROOM, schedule=found.schedule, **options).counterexample
    assert repeated == found


def refund_on_departure(table, envelope, handle=Table.on_seat_message):
    if isinstance(envelope.message, Depart):
        table.funds = tuple(funds + 100 for funds in table.funds)
    handle(table, envelope)


def stay_paused(table, envelope, handle=Table.on_seat_message):
    was_paused, table.is_paused = table.is_paused, False
    handle(table, envelope)
    table.is_paused = was_paused


def open_round_at_once(table, envelope, handle=Table.on_seat_message):
    table.is_paused = table.is_paused or bool(table.cards_left)
    handle(table, envelope)


@pytest.mark.parametrize(
    "handler, problem",
    [
        (refund_on_departure, "but its bankroll and results come to"),
        (stay_paused, "has joined, but table opens no round"),
        (open_round_at_once, "OpenRound"),
    ],
)
def test_a_fault_in_the_reference_table_is_found(monkeypatch, handler, problem):
    """The auditor's own Table has the same fault."""
    monkeypatch.setattr(Table, "on_seat_message", handler)
    assert problem in explore(BAC, seats=2, rounds=2).counterexample.problem


def test_the_counterexample_is_the_shortest():
    found = explore(CLASSROOM, seats=1, dealer=IgnoresTimeouts).counterexample
    names = [type(line.message).__name__ for line in found.lines]
    assert names[-2:] == ["BetRequest", "Timeout"]


def test_a_crash_has_its_traceback():
    found = explore(CLASSROOM, seats=2, dealer=ResumesOnALateAnswer).counterexample
    assert "in on_answer" in found.traceback


def test_a_player_that_assumes_its_answer_was_taken_fails():
    class Trusting(bac.GAME.default_player):
        def on_settled(self, result):
            assert result.scores[self.seat - 1].bet

    found = explore(BAC, Trusting, seats=2).counterexample
    assert "AssertionError" in found.problem and "BetRequest" in found.faults[0]


def test_state_that_outlives_a_schedule_is_reported():
    amounts = itertools.count(300)

    class Sharing(blackjack.Player):
        def bet(self, request):
            return next(amounts)

        def decide(self, turn):
            return "stand"

    for seats, max_faults in [(1, 0), (3, 2)]:
        result = explore(CLASSROOM, Sharing, seats=seats, max_faults=max_faults)
        assert "player1 acted differently" in result.counterexample.problem
        assert not result.exhaustive


def test_state_that_changes_only_a_later_replay_is_reported():
    bet_counts = itertools.count()

    class Sharing(blackjack.GAME.default_player):
        def bet(self, request):
            return request.minimum + (next(bet_counts) > 20)

    found = explore(CLASSROOM, Sharing, seats=1).counterexample
    assert "player1 acted differently" in found.problem


def test_a_livelock_is_reported(monkeypatch):
    def take_no_bets(dealer, funds, seat_indices):
        return BaseDealer.take_bets(dealer, funds, [])

    monkeypatch.setattr(bac.Dealer, "take_bets", take_no_bets)
    assert "livelock" in explore(BAC, seats=1).counterexample.problem


def test_a_search_that_stops_early_is_not_exhaustive():
    total = explore(BAC, seats=2).schedules
    assert explore(BAC, seats=2, max_schedules=total).exhaustive
    result = explore(BAC, seats=2, max_schedules=total - 1)
    assert (result.passed, result.exhaustive) == (True, False)
    assert result.schedules == total - 1


@pytest.mark.parametrize(
    "options",
    [
        dict(seats=8),
        dict(rounds=0),
        dict(max_faults=-1),
        dict(schedule="x"),
        dict(schedule="0.99"),
        dict(schedule="500.1"),
        dict(dealer=type("Custom", (bac.BaseDealer,), {}), seats=2),
    ],
)
def test_bad_bounds_are_refused(options):
    with pytest.raises(InputError) as caught:
        explore(BAC, **options)
    assert caught.value.parameter == list(options)[-1]


async def test_it_works_in_a_trio_test():
    class Awaiting(bac.Player):
        async def choose(self, request):
            return "tie"

    class Sleeping(bac.Player):
        async def choose(self, request):
            await trio.sleep(1)

    assert (await explore_async(BAC, Awaiting, seats=2)).exhaustive
    with pytest.raises(InputError, match="needs an event loop"):
        await explore_async(BAC, Sleeping)
