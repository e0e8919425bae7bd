"""Users' classes are isolated, current, bounded in time, and fail clearly."""
import asyncio
import os
import signal
import sys
from functools import partial
from pathlib import Path

import psutil
import pytest
import trio
from child_processes import wait_until

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.bot.command import find_program, split_command
from upcard.actors.deck import Deck
from upcard.actors.floor import Crew, simulate, simulate_async
from upcard.actors.testing import Solo, rehearse, stacked
from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.errors import InputError, ProtocolError, RunError

HARD_16_TERMS = stacked(blackjack.rules(), "T 7 6 T")
BOT_SOURCE = (Path(__file__).parents[3] / "docs/examples/bot.py").read_text()
EAGER_SOURCE = """from upcard.actors.blackjack import Player
from settings import LIMIT
class P(Player):
    def decide(self, turn):
        return "hit" if turn.hand.total < LIMIT else "stand"
"""
LAZY_SOURCE = """from upcard.actors.blackjack import Player
class P(Player):
    def decide(self, turn):
        import settings
        return "hit" if turn.hand.total < settings.LIMIT else "stand"
"""


class StandingPlayer(blackjack.Player):
    def decide(self, turn):
        return "stand"


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("source", [EAGER_SOURCE, LAZY_SOURCE], ids=["eager", "lazy"])
def test_each_submission_imports_its_own_modules(upcard, write, source, workers):
    for name, limit in [("alice", 17), ("bob", 0)]:
        Path(name).mkdir()
        write(f"{name}/player.py", source)
        write(f"{name}/settings.py", f"LIMIT = {limit}")
    line = "compare blackjack --player alice/player.py:P --player bob/player.py:P"
    alice, bob = upcard(f"{line} --hands 900 --workers {workers} --json").json[
        "contenders"
    ]
    assert [alice["player"], bob["player"]] == ["alice/player.py:P", "bob/player.py:P"]
    assert alice["outcomes"]["bust"] > 0 == bob["outcomes"]["bust"]
    assert "no such file" in upcard(f"{line} --player carol/player.py:P").err


def test_user_file_does_not_shadow_a_library_in_a_worker(start, write):
    for name in ("random", "queue", "numpy"):
        write(f"{name}.py", "raise SystemExit('the wrong module')")
    write("mine.py", EAGER_SOURCE), write("settings.py", "LIMIT = 0")
    script = "import sys; sys.path.pop(0); from upcard.cli.main import main; main()"
    line = "simulate blackjack --player mine:P --hands 900 --workers 2"
    assert psutil.Popen([sys.executable, "-c", script, *line.split()]).wait() == 0


def test_learning_player_sees_every_hand_by_default():
    settled_counts = [0]

    class LearningPlayer(StandingPlayer):
        def on_settled(self, result):
            settled_counts[0] += 1

    simulate(player=LearningPlayer, hands=61_000)
    assert settled_counts == [61_000]


def test_player_random_depends_only_on_the_seed_shoe_and_seat():
    first_values = {}

    class RandomPlayer(blackjack.Player):
        def __init__(self):
            first_values[self.shoe, self.seat] = self.random.random()

        def decide(self, turn):
            return self.random.choice(turn.moves)

    run = partial(simulate, blackjack.rules(seats=2), RandomPlayer, hands=3000)
    one_worker = run(seed=1, crew=Crew(tables=7)).tally
    values = set(first_values.values())
    assert len(values) == len(first_values) > 100
    assert run(seed=1, crew=Crew(workers=2)).tally == one_worker
    first_values.clear()
    run(seed=2)
    assert not values & set(first_values.values())


def test_strategy_subclass_is_not_compiled():
    class StandingStrategy(blackjack.Strategy):
        def create_player(self):
            return StandingPlayer()

    with pytest.raises(InputError, match="compiled engine cannot run a custom player"):
        simulate(player=StandingStrategy("mine"), crew=Crew("compiled"))


def test_player_may_use_common_attribute_names():
    class AttributePlayer(StandingPlayer):
        def __init__(self):
            self.dealer, self.stakes, self.progression = "Ann", [1, 2], "mine"
            self.first_shoe = self.shoe

    expected = simulate(player=StandingPlayer, hands=200, seed=1).tally
    assert simulate(player=AttributePlayer, hands=200, seed=1).tally == expected


@pytest.mark.parametrize(
    "name, value, problem",
    [("shoe", [], "sets self.shoe, which"), ("bet", 5, "self.bet hides the method")],
)
def test_attribute_conflict_is_named(name, value, problem):
    class ConflictingPlayer(StandingPlayer):
        def __init__(self):
            setattr(self, name, value)

    with pytest.raises(RunError, match=problem):
        simulate(player=ConflictingPlayer, hands=5, max_bet=500)


@pytest.mark.parametrize(
    "call, problem",
    [
        (lambda: simulate(player=StandingPlayer()), "pass StandingPlayer"),
        (lambda: rehearse(HARD_16_TERMS, StandingPlayer()), "not an instance"),
        (lambda: simulate(player=5), "must be a strategy, a Player class or a Bot"),
        (lambda: Solo("Deck", HARD_16_TERMS), "'table', 'deck', 'dealer' or 'player1'"),
        (lambda: asyncio.run(simulate_async(hands=1)), "asyncio.to_thread"),
    ],
)
def test_misuse_raises_an_input_error_with_the_remedy(call, problem):
    with pytest.raises(InputError, match=problem):
        call()


def test_arguments_are_normalized_before_use():
    expected = simulate(hands=99, seed=1, rng="ran2").tally
    assert (
        simulate(hands=99, seed=1, rng="RAN2", crew=Crew(tables="2")).tally == expected
    )


def test_rehearse_error_carries_the_messages_so_far():
    with pytest.raises(RunError, match="must implement decide") as caught:
        rehearse(HARD_16_TERMS, blackjack.Player)
    assert isinstance(caught.value.lines[-1].message, Turn)


def test_deadlock_names_a_deck_that_ignores_draw(monkeypatch):
    monkeypatch.setattr(Deck, "on_draw", lambda self, message: None)
    with pytest.raises(ProtocolError, match="deadlock: dealer waits for deck"):
        simulate(hands=50, seed=1)


@pytest.mark.parametrize(
    "statement, timeout, problem",
    [
        ("while True: pass", 1, "timed out after 1 s"),
        ("10 ** 10 ** 10", 1, "timed out after 1 s"),  # never releases the GIL
        ("import os; os._exit(0)", 3, "the process exited"),
    ],
)
@pytest.mark.parametrize("on_import", [False, True])
def test_check_fails_on_a_hang_or_exit(
    upcard, write, statement, timeout, problem, on_import
):
    source = "from upcard.actors.blackjack import Player\nclass P(Player):\n"
    source += f" def decide(self, turn):\n  {statement}\n" + statement * on_import
    result = upcard(
        f"check blackjack --player {write('p.py', source)}:P --check-timeout {timeout}"
    )
    assert result.status == 1 and f"FAIL classroom rules: {problem}" in result.out
    assert "1 of 15 checks failed, and 14 skipped." in result.out


def test_check_reports_the_line_of_an_infinite_loop(upcard, write):
    source = "from upcard.actors.blackjack import Player\nclass P(Player):\n"
    source += " def decide(self, turn):\n  while True: pass\n"
    result = upcard(
        f"check blackjack --player {write('p.py', source)}:P --check-timeout 3"
    )
    assert "timed out after 3 s in p.py, line 4;" in result.out
    assert "line 4, in decide" in result.out


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    "signal_number, workers",
    [(signal.SIGINT, 2), (signal.SIGTERM, 1), (signal.SIGHUP, 2), (signal.SIGKILL, 1)],
)
def test_looping_bot_does_not_outlive_the_command(start, write, signal_number, workers):
    # The subshell is a grandchild, which must end too.
    script = write(
        "bot", '#!/bin/sh\nread line\nsleep 600 &\ntouch "$$.pid" "$!.pid"\nwait'
    )
    os.chmod(script, 0o755)
    process = start(f"simulate blackjack --bot ./bot --workers {workers}")
    wait_until(lambda: len(list(Path().glob("*.pid"))) == 2 * workers)
    process.send_signal(signal_number)
    process.wait()
    wait_until(lambda: not any(is_running(int(p.stem)) for p in Path().glob("*.pid")))


def create_bot(write, source, timeout=10):
    return Bot(f"{sys.executable} {write('bot.py', source)}", timeout)


def test_bot_timeout_names_the_unanswered_question(write):
    bot = create_bot(write, BOT_SOURCE.replace('"Offer"', '"Ignored"'), timeout=1)
    with pytest.raises(RunError, match=r"no answer in 1 s to Offer #\d+; its last"):
        simulate(blackjack.rules("casino"), bot, hands=2000, seed=1)


@pytest.mark.parametrize("workers", [1, 2])
def test_bot_has_its_timeout_to_save_state(write, workers):
    ending = "\nimport time; time.sleep(2.5); open('saved', 'w')"
    bot = create_bot(write, BOT_SOURCE + ending)
    simulate(player=bot, hands=50, crew=Crew(workers=workers))
    assert Path("saved").exists()


@pytest.mark.parametrize(
    "ending, warning",
    [("sys.exit(3)", "exited with status 3"), ("while True: pass", "was killed 2 s")],
)
def test_bot_failure_at_exit_is_reported(write, caplog, ending, warning):
    bot = create_bot(write, f"{BOT_SOURCE}\n{ending}", timeout=2)
    assert simulate(player=bot, hands=50).complete
    assert warning in caplog.text


def test_windows_command_keeps_its_backslashes():
    command = r'C:\Python\python.exe "C:\My Bots\bot.py"'
    expected = [r"C:\Python\python.exe", r"C:\My Bots\bot.py"]
    assert split_command(command, is_windows=True) == expected


def test_windows_program_in_directory_is_found_by_its_extension(write, monkeypatch):
    monkeypatch.setenv("PATHEXT", ".exe;.cmd")
    for name in ("npx", "npx.cmd"):  # npm installs both, and Windows runs the second
        os.chmod(write(name, ""), 0o755)
    assert find_program("./npx", is_windows=True) == "./npx.cmd"
    assert find_program("./npx", is_windows=False) == "./npx"


def test_bot_is_started_by_its_resolved_path(write, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    os.chmod(write("npx", ""), 0o755)
    assert Bot("npx bot").parse_arguments() == [str(tmp_path / "npx"), "bot"]


def test_crash_report_does_not_locate_an_error_in_trio():
    with pytest.raises(ValueError) as caught:
        trio.Semaphore(1, max_value=1).release()
    error = caught.value.with_traceback(caught.tb.tb_next)  # only trio's frames
    assert format_crash(None, error).startswith("crashed: ValueError")
