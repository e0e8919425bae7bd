import shlex
import shutil
import sys
from pathlib import Path

import pytest
from child_processes import list_children

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.floor import Crew, simulate
from upcard.actors.records.tools import check_trace
from upcard.actors.testing import check_player
from upcard.protocol.errors import InputError, RunError

EXAMPLES_DIRECTORY = Path(__file__).parents[3] / "docs" / "examples"
PYTHON_BOT = Bot(shlex.join([sys.executable, str(EXAMPLES_DIRECTORY / "bot.py")]))
NODE_BOT = Bot(shlex.join(["node", str(EXAMPLES_DIRECTORY / "bot.js")]))
requires_node = pytest.mark.skipif(
    not shutil.which("node"), reason="Node.js is not installed"
)


@pytest.mark.parametrize(
    "bot", [PYTHON_BOT, pytest.param(NODE_BOT, marks=requires_node)]
)
@pytest.mark.parametrize(
    "rules, strategy_name, crew",
    [
        (blackjack.rules("casino", seats=3), "mimic", Crew(workers=2, tables=3)),
        (bac.rules("punto-banco"), "banker", Crew(workers=1)),
    ],
)
def test_example_bot_matches_builtin_strategy(bot, rules, strategy_name, crew):
    result = simulate(rules, bot, hands=3001, seed=1, crew=crew, trace="run.jsonl")
    assert result.tally == simulate(rules, strategy_name, hands=3001, seed=1).tally
    assert check_trace("run.jsonl").ok


def test_example_bot_passes_conformance_checks():
    assert check_player(PYTHON_BOT) is None


def create_bot(write, body, timeout=10):
    """Return a bot that executes the statement `body` for each request."""
    source = f"""import json, sys, time
for line in sys.stdin:
    envelope = json.loads(line)
    if "number" in envelope["message"]:
        def send_move(move="stand", number_offset=0, count=1):
            number = envelope["message"]["number"] - number_offset
            envelope["message"] = dict(type="Decision", number=number, move=move)
            sys.stdout.write((json.dumps(envelope) + "\\n") * count)
        {body}
"""
    return Bot(shlex.join([sys.executable, "-u", write("bot.py", source)]), timeout)


@pytest.mark.parametrize(
    "body, error_pattern",
    [
        ("time.sleep(60)", "timed out: no answer in 0.5 s.*it had written nothing"),
        ("send_move(); sys.exit(3)", "exited with status 3; its last line was .*stand"),
        (
            "print('hello', flush=True)",
            "sent an invalid response.*last line was 'hello'",
        ),
        (  # in one write, or the second line could arrive after the next question
            "while True: send_move(count=2)",
            "unsolicited response: no question is open",
        ),
        ("while True: print(end='x' * 9999)", "wrote a line of over 262,144 bytes"),
        (
            "envelope['message'].update(type='Leave'); print(json.dumps(envelope))",
            "sent an invalid response .a Turn needs a Decision, not a Leave",
        ),
        (
            "print(); send_move('fold')",
            "refused 3 times in a row: you may.*last line was .*fold",
        ),
        (
            "send_move(number_offset=1)",
            "refused 3 times in a row: that answers question 0, not 1",
        ),
    ],
)
def test_faulty_bot_fails_run_and_is_terminated(write, body, error_pattern):
    initial_children = list_children()
    bot = create_bot(write, body, 0.5 if "timed out" in error_pattern else 10)
    with pytest.raises(RunError, match=error_pattern):
        simulate(player=bot, hands=2000, seed=1)
    assert list_children() == initial_children


def test_bot_command_runs_without_shell():
    simulate(player=Bot(PYTHON_BOT.command + " > marker; touch marker"), hands=5)
    assert not Path("marker").exists()
    with pytest.raises(InputError, match="cannot find a program called 'no-such'"):
        simulate(player=Bot("no-such bot"))
