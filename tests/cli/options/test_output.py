"""No command loses an input file, or an old result that it has not replaced."""
import fcntl
import json
import os
import resource
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.files.output import OutputFile, lock_file
from upcard.actors.floor import simulate
from upcard.actors.records.tools import check_trace
from upcard.cli.options.output import OutputOptions
from upcard.cli.results import write_result
from upcard.cli.views.document import Document
from upcard.protocol.errors import InputError

BOT_SOURCE = (Path(__file__).parents[3] / "docs/examples/bot.py").read_text()
PLAYER_SOURCE = """from upcard.actors.blackjack import Player
class P(Player):
    def decide(self, turn):
        import settings
        return "stand" if self.shoe != settings.CRASH_SHOE else [][0]
"""


@pytest.mark.parametrize(
    "options, path",
    [
        ("simulate blackjack --player mine:P --log", "mine.py"),
        ("simulate blackjack --player mine.py:P --trace", "settings.py"),
        ("simulate blackjack --player mine:P --report", "link.py"),
        (f"simulate blackjack --bot '{sys.executable} bot.py' --trace", "bot.py"),
        (f"simulate blackjack --bot '{sys.executable} -m bot' --log", "bot.py"),
        (f"simulate bac --bot '{sys.executable} bot.py --in=mine.py' --log", "mine.py"),
        ("compare blackjack --strategy basic --player mine:P --report", "mine.py"),
    ],
)
def test_output_is_refused_if_it_is_user_code(upcard, write, options, path):
    write("mine.py", PLAYER_SOURCE), write("bot.py", BOT_SOURCE)
    write("settings.py", "CRASH_SHOE = 0")
    Path("link.py").symlink_to("mine.py")
    original = Path(path).read_text()
    result = upcard(f"{options} {path} --overwrite --hands 5")
    assert (result.status, Path(path).read_text()) == (2, original)
    assert "is an input file" in result.err


def test_python_call_refuses_to_overwrite_its_chart(upcard):
    upcard("solve blackjack --save chart.csv")
    strategy = blackjack.strategy(blackjack.rules(), "chart.csv")
    with pytest.raises(InputError, match="log: chart.csv is an input file"):
        simulate(player=strategy, hands=5, log="chart.csv", overwrite=True)


def test_old_files_survive_a_bot_that_cannot_start(upcard, write):
    files = f"--log {write('log', 'old')} --trace {write('trace', 'old')} --overwrite"
    result = upcard(f"simulate blackjack --bot '{sys.executable} typo.py' {files}")
    assert result.status == 1
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "log": "old",
        "trace": "old",
    }


def test_old_files_survive_a_game_with_no_round(upcard, write):
    files = f"--log {write('log', 'old')} --trace {write('trace', 'old')} --overwrite"
    assert upcard(f"play bac --name A {files}", "q").status == 0
    assert [Path(name).read_text() for name in ("log", "trace")] == ["old", "old"]


def test_old_report_survives_a_result_with_no_hands(write):
    partial_results = []
    simulate(hands=1, on_progress=partial_results.append)
    output = OutputOptions(
        json=True, report_path=write("report.html", "old"), overwrite=True
    )
    write_result(output, partial_results[0], Document("Interrupted"), {})
    assert Path("report.html").read_text() == "old"


def run_with_file_size_limit(start, command_line, max_bytes):
    # The limit would also truncate any bytecode file that the process writes.
    process = start(command_line, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})
    process.rlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN  # so writes fail instead
    return process.wait(), process.stderr.read()


def test_old_report_survives_a_failed_write(start, write):
    line = f"solve bac --report {write('report.html', 'old')} --overwrite"
    status, stderr = run_with_file_size_limit(start, line, 2000)
    assert status == 1 and "cannot write report.html" in stderr
    assert {p.name: p.read_text() for p in Path().iterdir()} == {"report.html": "old"}


def test_log_keeps_whole_rows_after_a_failed_write(start):
    line = "simulate blackjack --log log --workers 1"
    status, stderr = run_with_file_size_limit(start, line, 600_001)
    assert status == 1 and "cannot write log" in stderr
    text = Path("log").read_text()
    assert text.endswith("\n")
    assert {row.count(",") for row in text.splitlines()} == {10}


def test_replaced_file_keeps_its_permissions_and_symlink(write):
    Path(write("private", "old")).chmod(0o600)
    Path("link").symlink_to("private")
    OutputFile("link").write(b"new")
    assert Path("link").is_symlink() and Path("private").read_text() == "new"
    assert Path("private").stat().st_mode & 0o777 == 0o600


def test_shared_files_omit_a_bots_arguments(upcard, write):
    bot = f"{sys.executable} {write('bot.py', BOT_SOURCE)} --token s3cret"
    line = f"simulate blackjack --bot '{bot}' --hands 50 --trace t --report r --json"
    assert upcard(line).json["player"] == f"{sys.executable} bot.py"
    for name in ("t", "r"):
        text = Path(name).read_text()
        assert "bot.py" in text and "s3cret" not in text


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("crash_shoe", [1, 700])
def test_trace_of_a_failed_run_ends_at_the_failure(upcard, write, workers, crash_shoe):
    write("mine.py", PLAYER_SOURCE), write("settings.py", f"CRASH_SHOE = {crash_shoe}")
    line = f"simulate blackjack --player mine:P --seed 1 --trace t --workers {workers}"
    assert f"(shoe {crash_shoe}, round" in upcard(line).err
    last_line, end = map(json.loads, Path("t").read_text().splitlines()[-2:])
    assert not end["complete"] and f"shoe {crash_shoe}," in end["error"]
    assert (last_line["shoe"], last_line["message"]["type"]) == (crash_shoe, "Turn")
    verdict = check_trace("t")
    assert (verdict.complete, verdict.problem) == (False, None)


@pytest.mark.parametrize("has_third_run", [False, True])
def test_lock_has_one_holder_if_released_while_another_run_acquires_it(
    monkeypatch, has_third_run
):
    flock = fcntl.flock
    with ExitStack() as first_run, ExitStack() as later_runs:
        first_run.enter_context(lock_file("game"))

        def release_before_flock(descriptor, operation):
            """The second run has opened the first one's lock file."""
            monkeypatch.setattr(fcntl, "flock", flock)
            first_run.close()
            if has_third_run:
                later_runs.enter_context(lock_file("game"))
            flock(descriptor, operation)

        monkeypatch.setattr(fcntl, "flock", release_before_flock)
        if not has_third_run:
            later_runs.enter_context(lock_file("game"))
        with pytest.raises(InputError, match="game is in use"), lock_file("game"):
            pass
    assert os.listdir() == []
