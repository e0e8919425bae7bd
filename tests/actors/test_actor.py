"""The actor model's guarantees: senders, own tasks, own loops and coroutines."""
from enum import Enum

import pytest
import trio

from upcard.actors import bac, blackjack
from upcard.actors.actor import handle_message
from upcard.actors.deck import Deck
from upcard.actors.floor import Crew, simulate
from upcard.actors.floor.multiplexing.table_group import TableGroup
from upcard.actors.play import play
from upcard.actors.records.tools import check_trace, trace_stats
from upcard.actors.runtime.session import Session
from upcard.actors.testing import Solo, check_dealer, rehearse, stacked, stage
from upcard.protocol.blackjack.messages import Decision, Turn
from upcard.protocol.cards import Card
from upcard.protocol.errors import DeadlockError, ProtocolError, RunError
from upcard.protocol.messages import Close, Draw, Drawn, Refused, Reshuffled
from upcard.protocol.terms import Terms

TWO_SEAT_TERMS = stacked(blackjack.rules(seats=2), "T T 7 6 5 T")


class StandingPlayer(blackjack.Player):
    def decide(self, turn):
        return "stand"


async def test_dealer_refuses_an_answer_from_the_wrong_seat(autojump_clock):
    async with stage(TWO_SEAT_TERMS, "player1", "player2") as [first, second]:
        await first.expect(Reshuffled), await second.expect(Reshuffled)
        turn = await first.expect(Turn)
        second.send(Decision(turn.number, "hit"))
        assert "is for player1" in (await second.expect(Refused)).reason
        await first.expect_silence()
        first.send(Decision(turn.number, "stand"))
        assert len((await second.expect(Turn)).seen) == 5  # no card was drawn


async def test_player_cannot_impersonate_the_deck(autojump_clock):
    with pytest.raises(ProtocolError, match="unexpected Drawn from player1"):
        async with stage(TWO_SEAT_TERMS, "player1") as [player]:
            player.send(Drawn(Card["5S"]))
            await trio.sleep(1)


async def test_slow_player_delays_only_its_own_shoe(autojump_clock):
    close_times = {}

    class SlowInShoe2(StandingPlayer):
        async def on_turn(self, turn):
            await trio.sleep(60 if self.shoe == 2 else 0)
            super().on_turn(turn)

        def on_close(self, message):
            close_times[self.shoe] = trio.current_time()

    terms = stacked(blackjack.rules(), rounds=3)
    await TableGroup([Session(terms, k, [SlowInShoe2]) for k in range(1, 901)]).run()
    assert close_times.pop(2) >= 60
    assert len(close_times) == 899 and set(close_times.values()) == {0}


def test_default_run_interleaves_four_tables():
    dealer_tasks = []

    class TaskRecordingDealer(blackjack.Dealer):
        def on_answer(self, answer, sender):
            dealer_tasks.append(trio.lowlevel.current_task())
            super().on_answer(answer, sender)

    result = simulate(dealer=TaskRecordingDealer, hands=5000, seed=1, trace="trace")
    assert result.as_dict()["tables"] == len(set(dealer_tasks[:400])) == 4
    assert result.as_dict()["messages"] == trace_stats("trace").sent.total()


@pytest.mark.parametrize(
    "crew, hands, expected",
    [
        (Crew(workers=2, tables=3), 9000, 6),
        (Crew(), 1, 1),
        (Crew("compiled"), 9000, None),
    ],
)
def test_result_reports_the_tables_that_ran(crew, hands, expected):
    assert simulate(hands=hands, crew=crew).tables == expected


@pytest.mark.parametrize("workers", [1, 2])
def test_custom_dealer_is_used_by_every_worker(workers):
    class DoublingDealer(blackjack.Dealer):
        def __init__(self, terms, *routes):
            super().__init__(terms.replace(min_bet=200, max_bet=200), *routes)

    result = simulate(
        dealer=DoublingDealer,
        audit=False,
        hands=9000,
        seed=1,
        crew=Crew(workers=workers),
    )
    assert result.net_cents == 2 * simulate(hands=9000, seed=1).net_cents != 0


class LoopingPlayer(blackjack.Player):
    async def run(self, inbox):
        assert isinstance(inbox, trio.abc.ReceiveChannel)
        async for message in inbox:
            if isinstance(message, Turn):
                self.send_answer(Decision(message.number, "stand"))
        assert isinstance(message, Close)


class AwaitingPlayer(blackjack.Player):
    async def decide(self, turn):
        await trio.sleep(0)
        return "stand"

    async def accept(self, offer):
        return False

    async def bet(self, request):
        return request.minimum


class LoopingDealer(blackjack.Dealer):
    async def run(self, inbox):
        async for message in inbox:
            await handle_message(self, message)


class LoopingDeck(Deck):
    async def run(self, inbox):
        await super().run(inbox)


class PlayerWithRunAttribute(StandingPlayer):
    def run(self):
        """Not a coroutine, so the name is the class's own."""
        raise AssertionError


class EnumPlayer(blackjack.Player):
    def decide(self, turn):
        return Enum("Move", {"STAND": "stand"}, type=str).STAND


@pytest.mark.parametrize(
    "options",
    [
        {"player": LoopingPlayer},
        {"player": AwaitingPlayer},
        {"player": lambda: LoopingPlayer()},
        {"player": PlayerWithRunAttribute},
        {"player": EnumPlayer},
        {"player": StandingPlayer, "dealer": LoopingDealer, "deck": LoopingDeck},
    ],
)
def test_loops_and_coroutines_give_the_result_of_plain_handlers(options):
    expected = simulate(player=StandingPlayer, hands=300, seed=1).net_cents
    assert simulate(hands=300, seed=1, trace="t", **options).net_cents == expected
    assert check_trace("t").ok
    terms = stacked(blackjack.rules(), rounds=None)
    assert (
        rehearse(terms, schedule=1, **options).net
        == rehearse(terms, StandingPlayer).net
    )


def test_every_decision_may_be_a_coroutine():
    class AwaitingBacPlayer(bac.Player):
        async def choose(self, request):
            return "tie"

    terms = Terms(blackjack.rules("casino"), 1, bankroll=10_000, rounds=60)
    assert play(terms, AwaitingPlayer).money == play(terms, StandingPlayer).money
    actual = simulate(bac.rules(), AwaitingBacPlayer, hands=99, seed=1)
    assert actual.tally == simulate(bac.rules(), "tie", hands=99, seed=1).tally


async def test_each_actor_has_its_own_task_and_trio_channel(autojump_clock):
    tasks, inboxes = set(), []

    def record_task(base_class):
        class Recording(base_class):
            async def run(self, inbox):
                tasks.add(trio.lowlevel.current_task()), inboxes.append(inbox)
                await super().run(inbox)

        return Recording

    classes = {"dealer": record_task(blackjack.Dealer), "deck": record_task(Deck)}
    async with stage(TWO_SEAT_TERMS, player=record_task(StandingPlayer), **classes):
        await trio.sleep(1)
    assert {task.name for task in tasks} == {"deck", "dealer", "player1", "player2"}
    assert [type(each) for each in {*inboxes}] == [trio.MemoryReceiveChannel] * 4


def test_loop_that_ignores_a_question_is_a_deadlock():
    with pytest.raises(DeadlockError, match="waits for player1 to answer Offer"):
        simulate(blackjack.rules("casino"), LoopingPlayer, hands=1, cards="T A 6 5")


def test_loop_with_a_timeout_is_not_a_deadlock():
    class SlowPlayer(blackjack.Player):
        async def run(self, inbox):
            async for message in inbox:
                if isinstance(message, Turn):
                    with trio.move_on_after(3600):
                        await inbox.receive()
                    self.send_answer(Decision(message.number, "stand"))

    assert rehearse(stacked(blackjack.rules(), "T 7 6 T"), SlowPlayer).seconds >= 3600


def test_synchronous_tools_step_an_actors_own_loop(short_dealer_search):
    [sent] = Solo("deck", TWO_SEAT_TERMS, deck=LoopingDeck).tell(Draw())
    assert sent.message == Drawn(Card["AC"])
    check_dealer(LoopingDealer, rules=blackjack.rules())
    with pytest.raises(RunError, match="needs an event loop"):
        Solo("player1", TWO_SEAT_TERMS, AwaitingPlayer).tell(Turn(1, *[None] * 6))
