"""Local worker processes: startup, cancellation and failures."""
import os
import subprocess
import sys
import time
from multiprocessing.connection import Connection
from pathlib import Path

import pytest
import trio
from child_processes import list_children

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate, simulate_async
from upcard.protocol.errors import RunError

CLASSROOM_RULES = blackjack.rules()
TWO_WORKERS = Crew(workers=2)


async def test_cancellation_flushes_log_and_terminates_workers():
    initial_children, partial_results = list_children(), []
    with trio.CancelScope() as scope:

        def cancel_after_first_hands(result):
            partial_results.append(result)
            if result.hands:
                scope.cancel()

        await simulate_async(
            log="log.csv", crew=TWO_WORKERS, on_progress=cancel_after_first_hands
        )
    assert not partial_results[-1].complete
    assert Path("log.csv").read_text().count("\n") == partial_results[-1].hands + 1
    assert list_children() == initial_children


def test_simulate_retries_shoes_of_killed_workers():
    killed_workers, initial_children = [], set(list_children())

    def kill_workers_once(result):
        if result.hands and not killed_workers:
            killed_workers.extend(set(list_children()) - initial_children)
            for worker in killed_workers:
                worker.kill()

    result = simulate(
        hands=60_000, seed=11, crew=TWO_WORKERS, on_progress=kill_workers_once
    )
    assert len(killed_workers) == 2
    assert result.tally == simulate(hands=60_000, seed=11, crew=Crew("compiled")).tally


def test_simulate_fails_when_worker_dies_twice_on_same_shoes():
    class ExitingPlayer(blackjack.Player):
        def decide(self, turn):
            os._exit(1)

    with pytest.raises(RunError, match="worker process died twice"):
        simulate(CLASSROOM_RULES, ExitingPlayer, hands=1000, crew=TWO_WORKERS)


def test_worker_death_during_a_result_is_detected():
    class TruncatingPlayer(blackjack.Player):
        def decide(self, turn):
            def send_first_bytes(connection, data):
                os.write(connection.fileno(), len(data).to_bytes(4, "big") + b"x")
                os._exit(1)

            Connection._send_bytes = send_first_bytes
            return "stand"

    with pytest.raises(RunError, match="worker process died twice"):
        simulate(CLASSROOM_RULES, TruncatingPlayer, hands=1000, crew=TWO_WORKERS)


def test_worker_keeps_running_when_a_player_uses_much_memory():
    class LargePlayer(blackjack.Player):
        def decide(self, turn):
            if not hasattr(sys, "large_table"):
                sys.large_table = b"x" * 350_000_000
                time.sleep(1.1)  # loky measures memory at most once a second
            return "stand"

    result = simulate(CLASSROOM_RULES, LargePlayer, hands=60_000, crew=TWO_WORKERS)
    assert result.hands == 60_000


@pytest.mark.parametrize("workers", [1, 2])
def test_actor_exception_reports_shoe_round_and_seed(workers):
    class CrashingPlayer(blackjack.Player):
        def decide(self, turn):
            return "stand" if self.shoe != 40 else 1 / 0

    location = r"\(shoe 40, round \d+, seed 12\)"
    with pytest.raises(RunError, match=f"^player1 crashed.*ZeroDivision.*{location}$"):
        simulate(CLASSROOM_RULES, CrashingPlayer, seed=12, crew=Crew(workers=workers))


def test_workers_start_from_script_without_main_guard(write):
    script = """from upcard.actors.floor import Crew, simulate
print(simulate(hands=9000, crew=Crew(workers=2)).hands)"""
    output = subprocess.check_output([sys.executable, write("script.py", script)])
    assert output.split() == [b"9000"]
