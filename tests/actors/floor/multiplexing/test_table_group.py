"""The actor engine's optimizations: what each gains, and that none is visible."""
import gc
import weakref
from random import Random

import pytest
import trio

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.floor.multiplexing import table_group
from upcard.actors.floor.multiplexing.table_group import SESSIONS_PER_TABLE, TableGroup
from upcard.actors.floor.workers.scheduler import Scheduler
from upcard.actors.records.recorder import record_messages
from upcard.actors.records.tools import check_trace
from upcard.actors.runtime.driver import Driver
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import run_sessions as run_plain_sessions
from upcard.protocol.errors import RunError
from upcard.protocol.terms import Terms

TERMS = Terms(blackjack.rules(), seed=1)


class StandingPlayer(blackjack.Player):
    def decide(self, turn):
        return "stand"


async def run_sessions(player, session_count, table_count=1, terms=TERMS):
    sessions = [
        Session(terms, index + 1, [player], table_number=index % table_count + 1)
        for index in range(session_count)
    ]
    await TableGroup(sessions).run()


async def test_waiting_table_delays_no_other_table(autojump_clock):
    close_times = {0: set(), 1: set()}

    class SlowInOddShoes(StandingPlayer):
        async def on_settled(self, result):
            await trio.sleep(self.shoe % 2)

        def on_close(self, message):
            close_times[self.shoe % 2].add(trio.current_time())

    await run_sessions(
        SlowInOddShoes, 400, table_count=2, terms=TERMS.replace(rounds=3)
    )
    assert close_times[0] == {0} and min(close_times[1]) >= 1


async def test_every_table_plays_before_any_finishes():
    tables = []

    class RecordingPlayer(StandingPlayer):
        def on_settled(self, result):
            tables.append(self.shoe % 4)

    await run_sessions(RecordingPlayer, 10 * SESSIONS_PER_TABLE, table_count=4)
    assert len(set(tables[: len(tables) // 4])) == 4
    assert len(set(tables[-len(tables) // 4 :])) == 4


async def test_finished_players_are_freed_during_the_run():
    live_players, live_counts = weakref.WeakSet(), []

    class TrackedPlayer(StandingPlayer):
        def __init__(self):
            live_players.add(self)
            live_counts.append(len(live_players))

    session_count = 7 * SESSIONS_PER_TABLE
    await run_sessions(TrackedPlayer, session_count)
    assert len(live_counts) == session_count
    assert max(live_counts) < 2.5 * SESSIONS_PER_TABLE


async def test_collector_threshold_is_restored_after_a_crash():
    thresholds = gc.get_threshold()
    with pytest.raises(RunError, match="must implement decide"):
        await run_sessions(blackjack.Player, 1)
    assert gc.get_threshold() == thresholds


@pytest.mark.parametrize(
    "options",
    [{}, {"count": "hi-lo", "ramp": "0:1,2:2x4", "wong_in": 1, "wong_out": -2}],
)
def test_reused_actors_send_the_messages_of_new_ones(options):
    rules = blackjack.rules("casino", decks=1)
    arguments = {
        "hands": 50 * SESSIONS_PER_TABLE,
        "seed": 1,
        "crew": Crew("actors", tables=1),
    }
    strategy = blackjack.strategy(rules, **options)
    reused = simulate(rules, strategy, **arguments)
    traced = simulate(rules, strategy, trace="trace", **arguments)
    assert reused.tally == traced.tally and reused.tally.shoes > 2 * SESSIONS_PER_TABLE
    assert reused.messages == check_trace("trace").messages


def record_shoes(run):
    """Return each shoe's lines, after `run` has played the sessions."""
    terms = Terms(blackjack.rules("casino", decks=1, seats=2, penetration=1), seed=1)
    players = [blackjack.strategy(terms.rules)] * 2
    lines = {shoe: [] for shoe in range(1, 331)}
    recorders = {shoe: record_messages(lines[shoe].append) for shoe in lines}
    run([Session(terms, k, players, None, None, recorders[k], k % 2) for k in lines])
    return lines


@pytest.fixture(scope="module")
def plain_lines():
    return record_shoes(lambda sessions: trio.run(run_plain_sessions, sessions))


@pytest.mark.parametrize(
    "removed", [None, "assign_time_slices", "release_actors_early"]
)
def test_optimizations_change_no_message(plain_lines, monkeypatch, removed):
    if removed:
        monkeypatch.setattr(table_group, removed, lambda *arguments: None)
    lines = record_shoes(lambda sessions: trio.run(TableGroup(sessions).run))
    assert lines == plain_lines


def test_delivery_order_changes_no_route_of_the_driver(plain_lines):
    def run(sessions):
        for session in sessions:
            driver = Driver(session)
            session.table.start()
            driver.run(Random(session.first_shoe).choice)

    def sort_by_route(lines):
        ordered = sorted(lines, key=lambda line: (line.sender, line.receiver))
        return [line.message for line in ordered]

    for shoe, lines in record_shoes(run).items():
        assert sort_by_route(lines) == sort_by_route(plain_lines[shoe])


def test_user_player_is_constructed_for_every_shoe():
    shoes = []

    class RecordingPlayer(StandingPlayer):
        def __init__(self):
            shoes.append(self.shoe)

    result = simulate(player=RecordingPlayer, hands=8000, crew=Crew(tables=1))
    assert sorted(shoes) == list(range(1, result.tally.shoes + 1))


def list_ranges(hand_count, max_range_size):
    scheduler, ranges = Scheduler(hand_count, 20, max_range_size), []
    while not scheduler.is_finished:
        ranges.append(shoe_range := scheduler.take_range(1))
        scheduler.commit_range(shoe_range, 16 * scheduler.started_shoes)
    return ranges


def test_only_the_start_and_the_end_of_a_long_run_are_small():
    first, *ranges = list_ranges(10**7, 10_000)
    tail_size = sum(each.count for each in ranges if each.is_small)
    assert first.is_small and ranges[-1].is_small and tail_size < 10_000 * 20 / 16


@pytest.mark.parametrize("hand_count, max_range_size", [(6000, 10_000), (10**6, 300)])
def test_the_first_range_is_not_small_unless_a_much_larger_one_follows(
    hand_count, max_range_size
):
    assert not list_ranges(hand_count, max_range_size)[0].is_small
