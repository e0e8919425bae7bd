"""The kit works from pytest-trio tests, on the real clock and on a mock."""
import time

import pytest
import trio
import trio.testing

from upcard.actors import bac, blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.testing import (
    Crash,
    Delay,
    Drop,
    Duplicate,
    check_dealer,
    check_dealer_async,
    check_deck,
    check_deck_async,
    check_player,
    check_player_async,
    rehearse,
    rehearse_async,
    scripted,
    stacked,
    stage,
)
from upcard.protocol.blackjack.messages import Decision, Settled, Turn
from upcard.protocol.errors import DeadlockError, RunError
from upcard.protocol.messages import Deal, Reshuffled

RULES = blackjack.rules("classroom")
TERMS = stacked(RULES, "T 7 9 T")


@pytest.fixture(params=["real clock", "autojump_clock"])
def clock(request):
    return trio.testing.MockClock(0, 0) if request.param == "autojump_clock" else None


class FoldingPlayer(blackjack.Player):
    async def decide(self, turn):
        await trio.sleep(1)
        return "fold"


class EmptyDeck(BaseDeck):
    def shuffle(self):
        self.cards.clear()


class CrashingDealer(bac.BaseDealer):
    def play(self, bet):
        yield from self.deal(4)
        raise KeyError("no round")

    async def run(self, inbox):
        await super().run(inbox)


async def test_rehearse_forms_agree(clock):
    options = {"schedule": 3, "faults": [Delay(Turn, seconds=3600)]}
    with trio.fail_after(60):
        result = await rehearse_async(TERMS, scripted("stand"), **options)
    assert result.net == 100 and result.seconds > 3600
    assert rehearse(TERMS, scripted("stand"), **options).lines == result.lines
    with pytest.raises(DeadlockError):
        await rehearse_async(TERMS, faults=[Drop(Decision)])


@pytest.mark.parametrize(
    "check, check_async, subject, rules, problem",
    [
        (check_player, check_player_async, FoldingPlayer, RULES, "not 'fold'"),
        (check_deck, check_deck_async, EmptyDeck, RULES, "pop from empty list"),
        (check_dealer, check_dealer_async, CrashingDealer, bac.rules(), "no round"),
    ],
)
async def test_check_reports_failure(
    clock, short_dealer_search, check, check_async, subject, rules, problem
):
    with pytest.raises(AssertionError, match=problem):
        check(subject, rules=rules)
    with trio.fail_after(60), pytest.raises(AssertionError, match=problem):
        await check_async(subject, rules=rules)


async def test_other_tasks_run_during_async_call(clock, nursery):
    events = []

    class WaitingPlayer(blackjack.Player):
        def decide(self, turn):
            events.append("asked")
            deadline = time.monotonic() + 20
            while "released" not in events and time.monotonic() < deadline:
                time.sleep(0.001)
            return "stand" if "released" in events else "hit"

    async def release_player():
        while not events:
            await trio.sleep(0)
        events.append("released")

    nursery.start_soon(release_player)
    result = await rehearse_async(TERMS, WaitingPlayer)
    assert [each.move for each in result.messages(Decision)] == ["stand"]


async def test_stage_applies_faults_to_probe_messages(clock):
    faults = [Duplicate(Turn), Drop(Decision)]
    async with stage(TERMS, "player1", faults=faults, schedule=5) as [player]:
        await player.expect(Reshuffled, within=20)
        turn = await player.expect(Turn, within=20)
        assert await player.expect(Turn, within=20) == turn
        player.send(Decision(turn.number, "stand"))
        await player.expect_silence(0.1)
        player.send(Decision(turn.number, "stand"))
        assert (await player.expect(Settled, within=20)).scores[0].won == 100


async def test_stage_ends_without_waiting_for_delay(clock):
    start_time = trio.current_time()
    async with stage(TERMS, "player1", faults=[Delay(Turn, seconds=60)]) as [player]:
        await player.expect(Reshuffled, within=20)
        await trio.testing.wait_all_tasks_blocked()
        await player.expect_silence(0.05)
    assert trio.current_time() - start_time < 60


async def test_stage_delivers_delayed_message_after_timeout(autojump_clock):
    async with stage(TERMS, "player1", faults=[Delay(Turn, seconds=60)]) as [player]:
        await player.expect(Reshuffled)
        await player.expect_silence(59)
        assert (await player.expect(Turn, within=2)).hand.total == 19


@pytest.mark.parametrize("kind, role", [(Deal, "deck"), (Reshuffled, "player1")])
async def test_stage_raises_injected_crash(clock, kind, role):
    with pytest.raises(RunError, match=f"{role} crashed.*injected"):
        async with stage(TERMS, "player1", faults=[Crash(kind)]):
            await trio.sleep(20)


async def test_stage_rejects_unused_fault(clock):
    with pytest.raises(ValueError, match="no message matched"):
        async with stage(TERMS, "player1", faults=[Drop(Decision)]):
            pass
