"""The test kit, and through it the runtime."""
import random
from collections import defaultdict

import pytest
import trio
from generators import bac_rules, blackjack_rules, charts, seeds
from hypothesis import given, settings
from hypothesis import strategies as st

from upcard.actors import bac, blackjack
from upcard.actors.floor.multiplexing.table_group import TableGroup
from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.session import Session
from upcard.actors.testing import (
    Crash,
    Delay,
    Drop,
    Duplicate,
    check_player,
    rehearse,
    scripted,
    stacked,
    stage,
)
from upcard.protocol.blackjack.messages import Decision, Reply, Settled, Turn
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import ProtocolError, RunError
from upcard.protocol.messages import (
    Deal,
    Dealt,
    Drawn,
    Message,
    OpenRound,
    Refused,
    Reshuffled,
    Shuffle,
)
from upcard.protocol.terms import Terms

HARD_16_TERMS = stacked(blackjack.rules(), "T 7 6 T 4")

games = st.tuples(
    blackjack_rules(), st.builds(blackjack.Strategy, st.just(""), chart=charts)
) | st.tuples(bac_rules, st.none())


def create_terms(rules, seed, bankroll):
    return Terms(rules, seed, bankroll=bankroll, rounds=4)


@given(games, seeds, st.integers(), st.sampled_from([None, 500]))
@settings(max_examples=30)
def test_schedule_does_not_change_the_messages(game, seed, schedule, bankroll):
    terms = create_terms(game[0], seed, bankroll)
    reordered = rehearse(terms, game[1], shoes=3, schedule=schedule)
    assert reordered.seconds > 0
    assert reordered.lines == rehearse(terms, game[1], shoes=3).lines


@given(games, seeds, st.sampled_from([Drop, Duplicate]), st.data())
@settings(max_examples=150)
def test_rehearse_detects_any_dropped_or_duplicated_message(game, seed, fault, data):
    terms = create_terms(game[0], seed, data.draw(st.sampled_from([None, 500])))
    nth = data.draw(st.integers(1, len(rehearse(terms, game[1]).lines)))
    schedule = data.draw(st.none() | st.integers())
    with pytest.raises(ProtocolError):
        rehearse(terms, game[1], faults=[fault(Message, nth)], schedule=schedule)


@pytest.mark.parametrize("fault", [Drop, Duplicate])
def test_rehearse_detects_a_fault_in_each_message_of_a_round(fault):
    for nth in range(1, len(rehearse(HARD_16_TERMS).lines) + 1):
        with pytest.raises(ProtocolError):
            rehearse(HARD_16_TERMS, faults=[fault(Message, nth)])


def test_delay_changes_only_the_elapsed_time():
    delayed = rehearse(HARD_16_TERMS, faults=[Delay(Drawn, seconds=3600)])
    assert (delayed.lines, delayed.seconds) == (rehearse(HARD_16_TERMS).lines, 3600)


def test_crash_error_names_the_actor_and_location():
    with pytest.raises(RunError, match=r"^deck crashed.*\(shoe 1, round 1, seed 0\)$"):
        rehearse(HARD_16_TERMS, faults=[Crash(Deal)])


def test_deadlock_error_names_the_pending_question():
    with pytest.raises(ProtocolError, match="deadlock: dealer waits for player1 to"):
        rehearse(HARD_16_TERMS, faults=[Drop(Decision)])


def test_rehearse_rejects_a_fault_that_matches_no_message():
    with pytest.raises(ValueError, match="no message"):
        rehearse(HARD_16_TERMS, faults=[Drop(Drawn, 9)])


async def test_probe_plays_a_hand(autojump_clock):
    async with stage(HARD_16_TERMS, "player1") as [player]:
        await player.expect(Reshuffled)
        turn = await player.expect(Turn)
        await player.expect_silence(3600)
        player.send(Decision(turn.number, "hit"))
        turn = await player.expect(Turn)
        player.send(Decision(turn.number, "stand"))
        assert (await player.expect(Settled)).scores[0].won == 100


async def test_dealer_refuses_a_stale_answer(autojump_clock):
    async with stage(HARD_16_TERMS, "player1") as [player]:
        await player.expect(Reshuffled)
        first = await player.expect(Turn)
        player.send(Decision(first.number, "hit"))
        second = await player.expect(Turn)
        player.send(Decision(first.number, "hit"))
        assert "answers question 1, not 2" in (await player.expect(Refused)).reason
        assert await player.expect(Turn) == second


async def test_dealer_raises_on_the_wrong_answer_type(autojump_clock):
    with pytest.raises(ProtocolError, match="a Turn needs a Decision, not a Reply"):
        async with stage(HARD_16_TERMS, "player1") as [player]:
            await player.expect(Reshuffled)
            player.send(Reply((await player.expect(Turn)).number, True))
            await player.expect(Refused)


async def test_probe_replaces_the_deck(autojump_clock):
    async with stage(HARD_16_TERMS, "deck", "table", player=scripted()) as [
        deck,
        table,
    ]:
        table.send(OpenRound(1, True, (None,)))
        assert await deck.expect(Deal) == Deal(4)
        deck.send(Dealt(parse_cards("A 5 K 5")))
        assert (await table.expect(Settled)).scores[0].outcome == "natural"


async def test_probe_raises_on_unmet_expectations(autojump_clock):
    async with stage(HARD_16_TERMS, "player1") as [player]:
        with pytest.raises(AssertionError, match="expected Turn, but got Reshuffled"):
            await player.expect(Turn)
        with pytest.raises(AssertionError, match="expected silence, but got Turn"):
            await player.expect_silence()
        with pytest.raises(AssertionError, match="nothing in 1 s"):
            await player.expect(Turn)


async def test_each_actor_runs_in_its_own_task():
    tasks_by_role = defaultdict(set)

    def record_task(line):
        if not isinstance(line.message, Shuffle):  # sent by the caller, to start
            tasks_by_role[line.sender].add(trio.lowlevel.current_task())

    terms = stacked(blackjack.rules(seats=2), rounds=None)
    players, recorder = [StandingPlayer] * 2, record_messages(record_task)
    sessions = [Session(terms, n, players, interceptor=recorder) for n in (1, 2)]
    await TableGroup(sessions).run()
    assert set(tasks_by_role) == {"table", "deck", "dealer", "player1", "player2"}
    assert all(len(tasks) == 1 for tasks in tasks_by_role.values())
    assert len({trio.lowlevel.current_task()}.union(*tasks_by_role.values())) == 6


async def test_waiting_player_does_not_block_another_seat(autojump_clock):
    settled_times = {}

    class SlowFirstSeat(StandingPlayer):
        async def on_settled(self, result):
            await trio.sleep(60 if self.seat == 1 else 0)
            settled_times[self.seat] = trio.current_time()

    terms = stacked(blackjack.rules(seats=2))
    await TableGroup([Session(terms, 1, [SlowFirstSeat] * 2)]).run()
    assert settled_times == {1: 60, 2: 0}


class StandingPlayer(blackjack.Player):
    def decide(self, turn):
        return "stand"


class IllegalDoublePlayer(blackjack.Player):
    def decide(self, turn):
        return "double" if turn.hand.total == 11 else "stand"


class OverbettingPlayer(StandingPlayer):
    def bet(self, request):
        return 500 if request.maximum > 100 else 100


class OfferIgnoringPlayer(StandingPlayer):
    def on_offer(self, offer):
        pass


class DuplicateAnswerPlayer(StandingPlayer):
    def on_turn(self, turn):
        super().on_turn(turn)
        super().on_turn(turn)


class SharedRandomPlayer(blackjack.Player):
    rng = random.Random(1)

    def decide(self, turn):
        return self.rng.choice([m for m in turn.moves if m in ("hit", "stand")])


class TieBettingPlayer(bac.Player):
    def choose(self, request):
        return "tie"


@pytest.mark.parametrize("player", [StandingPlayer, TieBettingPlayer])
def test_check_player_accepts_correct_players(player):
    assert check_player(player) is None


@pytest.mark.parametrize(
    "player, fault",
    [
        (IllegalDoublePlayer, "you may hit or stand now, not 'double'"),
        (OverbettingPlayer, r"a bankroll of \$3: .*the most you may bet is \$3.00"),
        (OfferIgnoringPlayer, "dealer waits for player1 to answer Offer"),
        (DuplicateAnswerPlayer, "out of turn|expected"),
        (SharedRandomPlayer, "determinism"),
        (blackjack.Player, "must implement decide"),
    ],
)
def test_check_player_rejects_faulty_players(player, fault):
    with pytest.raises(AssertionError, match=fault):
        check_player(player)
