"""The runtime's guarantees: senders, independent tasks and concurrent tables."""
import pytest
import trio

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.records.tools import trace_stats
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.tables import TableGroup
from upcard.actors.testing import stacked, stage
from upcard.protocol.blackjack.messages import Decision, Turn
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Drawn, Refused, Reshuffled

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

    terms = stacked(blackjack.rules(), rounds=None)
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
