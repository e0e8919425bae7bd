"""The CLI as a subprocess: signals, closed pipes and pseudo-terminal output."""
import json
import os
import pty
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from child_processes import list_workers, wait_until

from upcard.actors.floor import Crew, simulate
from upcard.actors.records.tools import check_trace


def count_lines(path):
    with suppress(FileNotFoundError):  # a run creates and removes it, to test the path
        return Path(path).read_bytes().count(b"\n")
    return 0


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_simulate_prints_partial_result_and_flushes_files_on_sigint(start):
    process = start(
        "simulate blackjack --seed 1 --workers 2 --json --log log.csv --trace run.jsonl"
    )
    wait_until(lambda: count_lines("log.csv") >= 2)
    workers = list_workers(process)
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate()
    result = json.loads(stdout)
    assert (process.returncode, stderr) == (130, "Interrupted.\n")
    assert result["partial"] is True
    assert len(workers) == 2 and not any(map(is_running, workers))

    expected = simulate(hands=result["hands"], seed=1, crew=Crew("compiled"))
    verdict = check_trace("run.jsonl")
    assert result["net_cents"] == expected.net_cents == verdict.net_cents
    assert (verdict.complete, verdict.problem) == (False, None)
    assert count_lines("log.csv") == result["hands"] + 1


def test_sigint_while_workers_start_prints_no_traceback(start):
    process = start("simulate blackjack --workers 2", start_new_session=True)
    wait_until(lambda: list_workers(process))
    assert process.pid not in [os.getpgid(each.pid) for each in list_workers(process)]
    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    assert (process.communicate()[1], process.returncode) == ("Interrupted.\n", 130)


def test_workers_exit_when_parent_is_killed(start):
    process = start("simulate blackjack --workers 2 --log log.csv")
    wait_until(lambda: count_lines("log.csv") >= 2)
    workers = list_workers(process)
    process.kill()
    assert len(workers) == 2
    wait_until(lambda: not any(map(is_running, workers)))


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_play_keeps_completed_rounds_in_files_after_signal(start, signal_number):
    process = start("play bac --name A --bet 1 --log log.csv --trace run.jsonl")
    print("p\nb", file=process.stdin, flush=True)
    while "Round 3" not in process.stdout.readline():
        pass
    process.send_signal(signal_number)
    process.wait()
    assert count_lines("log.csv") == 3
    assert check_trace("run.jsonl").hands == 2
    if signal_number == signal.SIGINT:
        assert (process.returncode, process.stderr.read()) == (130, "")
        assert "this result is partial" in process.stdout.read()


@pytest.mark.parametrize(
    "command_line",
    [
        "trace show run.jsonl",
        "simulate bac --hands 9",
        "play blackjack",
        "rules --json",
    ],
)
def test_command_exits_silently_when_stdout_is_closed(start, command_line):
    simulate(hands=2000, trace="run.jsonl")
    process = start(command_line)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == ("", 141)


def run_in_pty(start, command_line, interrupt_on=None, input_text="", **environment):
    """Return the exit status and output. Send SIGINT once `interrupt_on` is printed."""
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"TERM": "xterm-256color"} | environment
    process = start(command_line, stdout=slave_fd, stderr=slave_fd, env=environment)
    os.close(slave_fd)
    print(input_text, end="", file=process.stdin, flush=True)
    output = b""
    with suppress(OSError), open(master_fd, "rb", 0) as terminal:
        while chunk := terminal.read(4096):
            output += chunk
            if interrupt_on and interrupt_on.encode() in output:
                process.send_signal(signal.SIGINT)
                interrupt_on = None
    return process.wait(), output.decode()


def test_terminal_output_is_coloured_unless_no_color_is_set(start):
    assert "\x1b[" in run_in_pty(start, "solve blackjack")[1]
    assert "\x1b" not in run_in_pty(start, "solve blackjack", NO_COLOR="1")[1]


def test_play_summary_matches_log_when_interrupted_while_printing_round(start):
    status, output = run_in_pty(
        start,
        "play bac --name A --bet 500 --cards 2,9,K,K --log log.csv",
        interrupt_on="gets the",
        input_text="p\n",
    )
    assert status == 130 and "You leave with $500.00" in output
    assert Path("log.csv").read_text().splitlines()[1].startswith("1,500.00,")


def test_compiled_engine_shows_progress_estimate_and_stops_on_sigint(start):
    status, output = run_in_pty(start, "simulate bac --hands 1e13", interrupt_on="±")
    assert status == 130 and "━" in output and "Partial result" in output


def test_compilation_notice_is_printed_on_first_run_only(start):
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"}
    first_stderr, second_stderr = (
        start("simulate bac --engine compiled", env=environment).communicate()[1]
        for _ in range(2)
    )
    assert first_stderr == "Compiling the engine. This takes a few seconds, once.\n"
    assert second_stderr == ""
