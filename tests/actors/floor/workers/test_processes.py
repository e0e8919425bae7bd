"""Local worker processes: startup, cancellation and failures."""
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest
import trio
from child_processes import list_children, list_workers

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
    killed_workers = []

    def kill_workers_once(result):
        if result.hands and not killed_workers:
            killed_workers.extend(list_workers())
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
            def send_first_bytes(value, file):
                os.write(file.fileno(), pickle.dumps(value)[:20])
                os._exit(1)

            pickle.dump = send_first_bytes
            return "stand"

    with pytest.raises(RunError, match="worker process died twice"):
        simulate(CLASSROOM_RULES, TruncatingPlayer, hands=1000, crew=TWO_WORKERS)


def test_script_without_main_guard_starts_workers_and_keeps_process_state(write):
    script = """import sys
events, options = [], list(sys.warnoptions)
sys.addaudithook(lambda event, _: event == "os.chdir" and events.append(event))
from upcard.actors.floor import Crew, simulate
result = simulate(hands=9000, crew=Crew(workers=2))
print(result.hands, events, sys.warnoptions == options)"""
    Path("scripts").mkdir()
    write("random.py", "raise SystemExit('the wrong random was imported')")
    output = subprocess.check_output(
        [sys.executable, write("scripts/no_main_guard.py", script)],
        env=os.environ | {"PYTHONPATH": os.path.relpath(os.environ["PYTHONPATH"])},
    )
    assert output.split() == [b"9000", b"[]", b"True"]


@pytest.mark.parametrize("workers", [1, 2])
def test_actor_exception_reports_shoe_round_and_seed(workers):
    class CrashingPlayer(blackjack.Player):
        def decide(self, turn):
            return "stand" if self.shoe != 40 else 1 / 0

    location = r"\(shoe 40, round \d+, seed 12\)"
    with pytest.raises(RunError, match=f"^player1 crashed.*ZeroDivision.*{location}$"):
        simulate(CLASSROOM_RULES, CrashingPlayer, seed=12, crew=Crew(workers=workers))
