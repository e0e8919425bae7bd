"""Measures throughput, scaling, latency and memory use, with a baseline.

    python tests/benchmarks/speed.py [throughput] [scaling] [latency] [memory]

Prints the Markdown tables of docs/reference/speed.md. Requires ".[test,peers]".
"""
import os
import runpy
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from multiprocessing import get_context
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import peers  # noqa: E402
import psutil  # noqa: E402
from tables import print_header, print_row  # noqa: E402

from upcard.actors import bac, blackjack  # noqa: E402
from upcard.actors.bot import Bot  # noqa: E402
from upcard.actors.environment import BlackjackEnv  # noqa: E402
from upcard.actors.floor import Crew, sessions, simulate  # noqa: E402
from upcard.actors.records.tools import check_trace  # noqa: E402
from upcard.actors.strategy.solver import Solver, evaluate_shoe  # noqa: E402

EXAMPLES_DIRECTORY = Path(__file__).resolve().parents[2] / "docs" / "examples"
CLASSROOM, CASINO = blackjack.rules(), blackjack.rules("casino")
ALL_RULES_ENABLED = blackjack.rules(
    "casino", soft_17="hit", surrender="early", resplit_aces=True, hit_split_aces=True
)
SCENARIOS = {
    "classroom": (CLASSROOM, "basic"),
    "casino": (CASINO, "basic"),
    "casino, counting": (
        CASINO,
        blackjack.strategy(CASINO, count="hi-lo", ramp="0:1,1:2,2:4,3:8,4:12"),
    ),
    "casino, all rules enabled": (ALL_RULES_ENABLED, "basic"),
    "casino, 1 deck, 7 seats": (blackjack.rules("casino", decks=1, seats=7), "basic"),
    "casino, shuffled every round": (blackjack.rules("casino", penetration=0), "basic"),
    "casino, `charlie 5`": (blackjack.rules("casino", charlie=5), "basic"),
    "Bac": (bac.rules(), "banker"),
    "punto banco": (bac.rules("punto-banco"), "banker"),
}


def get_cpu_seconds():
    """Return the CPU time of this process and its terminated children."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def measure_seconds(job, clock=get_cpu_seconds, repeat_count=3):
    """Return the minimum time of `job`, which excludes compilation and other load."""
    durations = []
    for _ in range(repeat_count):
        start_time = clock()
        job()
        durations.append(clock() - start_time)
    return min(durations)


def run_simulation(scenario, engine, hands, player=None, tables=Crew.tables, **options):
    rules, default_player = SCENARIOS[scenario]
    crew = Crew(engine, workers=1, tables=tables)
    return simulate(
        rules, player or default_player, hands=hands, seed=1, crew=crew, **options
    )


def run_environment(episode_count):
    """Play the policy of `peers.run_gym`."""
    environment = BlackjackEnv(CLASSROOM)
    environment.seed(1)
    for _ in range(episode_count):
        observation, done = environment.reset(), False
        while not done:
            action = int(observation.can_hit and observation.total < 17)
            observation, _, done, _ = environment.step(action)


def start_command(command):
    arguments = [sys.executable, "-m", "upcard.cli", *command.split()]
    return subprocess.Popen(
        arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    )


def run_command(command):
    assert start_command(command).wait() == 0, command


def measure_peak_megabytes(command):
    """Return the peak sampled RSS of the command's largest process, in MB."""
    process, peak_bytes = start_command(command), 0
    while process.poll() is None:
        time.sleep(0.05)
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            for member in [parent, *parent.children()]:
                peak_bytes = max(peak_bytes, member.memory_info().rss)
    assert process.returncode == 0, command
    return peak_bytes / 1e6


def benchmark_throughput():
    def print_rate(name, hand_count, job):
        per_second = hand_count / measure_seconds(partial(job, hand_count))
        print_row(
            name,
            f"{float(f'{per_second:.3g}'):,.0f}",
            f"{per_second / baseline_rate:.3g}",
        )

    def run_isolated(*arguments):
        """Run `print_rate` in a child process, so that jobs do not share a heap."""
        child = get_context("fork").Process(target=print_rate, args=arguments)
        child.start()
        child.join()
        assert child.exitcode == 0

    def run_sessions(engine, hands):
        options = {"bet": 100, "seed": 1, "crew": Crew(engine, workers=1)}
        assert sessions(bac.rules(), count=hands // 50, **options).hands == hands

    baseline_rate = 200_000 / measure_seconds(
        partial(peers.run_baseline, 200_000), repeat_count=5
    )
    print_header("One core", "Hands per CPU-second", "× baseline")
    print_row("Baseline", f"{round(baseline_rate, -3):,.0f}", "1")
    for name, peer in [("py21 1.6.0", peers.run_py21), ("gym 0.24.1", peers.run_gym)]:
        run_isolated(name, 20_000, peer)
    for scenario in SCENARIOS:
        hands = 50_000 if "shuffled" in scenario else 250_000
        run_isolated(
            f"Actors: {scenario}", hands, partial(run_simulation, scenario, "actors")
        )
    run_isolated("Actors: Bac sessions", 150_000, partial(run_sessions, "actors"))
    run_isolated("Actors: classroom, `BlackjackEnv`", 100_000, run_environment)
    run_actors = partial(run_simulation, "classroom", "actors", overwrite=True)
    job = partial(run_actors, tables=100)
    run_isolated("Actors: classroom, 100 tables", 150_000, job)
    for option, name in [("log", "a.csv"), ("trace", "a.gz"), ("trace", "a.jsonl")]:
        job = partial(run_actors, **{option: name})
        run_isolated(f"Actors: classroom, `--{option} {name}`", 100_000, job)
    bot = Bot(shlex.join([sys.executable, str(EXAMPLES_DIRECTORY / "bot.py")]))
    run_isolated(
        "Actors: classroom, `bot.py`, including its CPU time",
        60_000,
        partial(run_actors, player=bot),
    )
    classes = {
        role: runpy.run_path(str(EXAMPLES_DIRECTORY / f"{role}.py"))[role.title()]
        for role in ("dealer", "deck")
    }
    job = partial(run_actors, **classes)
    run_isolated("Actors: classroom, `dealer.py` and `deck.py`", 250_000, job)
    for scenario in SCENARIOS:
        run_isolated(
            f"Compiled: {scenario}",
            100_000_000,
            partial(run_simulation, scenario, "compiled"),
        )
    for scenario, names in [
        ("casino", ["21+3", "perfect-pairs"]),
        ("punto banco", ["dragon-7", "player-pair"]),
    ]:
        job = partial(run_simulation, scenario, "compiled", side_bets=names)
        run_isolated(f"Compiled: {scenario}, two side bets", 50_000_000, job)
    job = partial(run_sessions, "compiled")
    run_isolated("Compiled: Bac sessions", 20_000_000, job)
    per_second = check_trace("a.jsonl").messages / measure_seconds(
        partial(check_trace, "a.jsonl")
    )
    print(
        f"\n`trace check` audits {round(per_second, -3):,.0f} messages per CPU-second."
    )


def benchmark_scaling():
    print_header("Wall time", "One worker, s", "Two workers, s", "Speed-up")
    for command in [
        "simulate blackjack",
        "simulate blackjack --hands 1B",
        "simulate blackjack --rules casino --count hi-lo --hands 500M",
        "compare blackjack --rules casino --vary decks=1,2,3,4,6,8"
        " --vary penetration=50%,55%,60%,65%,70%,75%",
    ]:
        serial, parallel = (
            measure_seconds(
                partial(run_command, f"{command} --workers {count}"),
                time.perf_counter,
                2,
            )
            for count in (1, 2)
        )
        print_row(
            f"`upcard {command}`",
            f"{serial:.1f}",
            f"{parallel:.1f}",
            f"{serial / parallel:.2f}",
        )


def benchmark_latency():
    def solve_casino():
        solver = Solver(CASINO)
        solver.compute_mean(solver.best_chart)

    print_header("Wall time", "Seconds")
    print_row(
        "Solver: `casino` basic strategy and return",
        f"{measure_seconds(solve_casino):.2f}",
    )
    evaluate = partial(evaluate_shoe, CASINO, [20, 19, 21, 20, 17, 18, 20, 21, 19, 80])
    print_row("`evaluate_shoe`, `casino`", f"{measure_seconds(evaluate):.3f}")
    for command in [
        "--help",
        "play blackjack --rules casino",
        "solve bac --rules punto-banco",
        "solve blackjack --rules casino",
        "simulate blackjack --hands 1",
        "simulate blackjack",
        "simulate blackjack --hands 10M",
        "sessions bac",
        "solve blackjack --rules casino --side-bet 21+3",
        "explore blackjack",
        "indices blackjack --rules european --count zen",
        "ramp blackjack --rules casino --count hi-lo --bankroll 20000",
    ]:
        print_row(
            f"`upcard {command}`",
            f"{measure_seconds(partial(run_command, command), time.perf_counter):.2f}",
        )
    os.environ["NUMBA_CACHE_DIR"] = "cold"
    run_cold = partial(run_command, "simulate blackjack --hands 10M")
    print_row(
        "First compiled run", f"{measure_seconds(run_cold, time.perf_counter, 1):.1f}"
    )
    del os.environ["NUMBA_CACHE_DIR"]


def benchmark_memory():
    print_header("Largest process", "MB", "MB at 10× the hands")
    for command, hands in [
        ("simulate blackjack --engine actors --hands {}", 10**6),
        ("simulate blackjack --engine compiled --hands {}", 10**9),
        ("simulate blackjack --trace {0}.gz --hands {0}", 10**5),
        ("trace check {}.gz", 10**5),
    ]:
        sizes = [
            measure_peak_megabytes(command.format(count))
            for count in (hands, 10 * hands)
        ]
        print_row(
            f"`upcard {command.format(hands)}`", *(f"{size:.0f}" for size in sizes)
        )


if __name__ == "__main__":
    benchmarks = {
        "throughput": benchmark_throughput,
        "scaling": benchmark_scaling,
        "latency": benchmark_latency,
        "memory": benchmark_memory,
    }
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name]()
