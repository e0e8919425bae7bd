import gc
import io
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import psutil
import pytest
from hypothesis import HealthCheck, settings
from xdist.scheduler import LoadFileScheduling

ROOT = Path(__file__).parent.parent

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["PYTHONPATH"] = str(ROOT / ".src")  # so subprocesses import this checkout
os.environ.pop("NO_COLOR", None)
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each subprocess would compile
# Not a fixture, because some modules create counters on import. Workers inherit it.
if "PYTEST_XDIST_WORKER" not in os.environ:
    CACHE_DIRECTORY = tempfile.TemporaryDirectory(prefix="upcard-cache-")
    os.environ["UPCARD_CACHE_DIR"] = CACHE_DIRECTORY.name

gc.set_threshold(50_000)  # the default of 700 keeps rescanning the test session

settings.register_profile(
    "upcard", deadline=None, derandomize=True, suppress_health_check=HealthCheck.all()
)
settings.load_profile("upcard")

#: The paths that run first, in order. One worker compiles the kernels into the disk
#: cache while the other runs long tests that need none. The remaining long files
#: follow, so that neither worker is idle at the end.
PRIORITY_PATHS = [
    "tests/actors/kernels/test_kernels.py",
    "tests/actors/testing/",
    "tests/actors/user_code/",
    "tests/cli/test_plugins.py",
    "tests/cli/human/",
    "tests/cli/viewer/",
    "tests/test_docs.py",
    "tests/released/",
]


def pytest_xdist_make_scheduler(config, log):
    """Send each file to one worker, so that its fixtures and kernels are built once.

    `--dist loadfile` in `addopts` would do the same, but makes `-n0` an error.
    """
    return LoadFileScheduling(config, log)


def pytest_collection_modifyitems(items):
    def get_priority(item):
        matches = [*map(item.nodeid.startswith, PRIORITY_PATHS), True]
        return matches.index(True)

    items.sort(key=get_priority)


@pytest.fixture(scope="session", autouse=True)
def enlarge_solver_caches():
    """Keep more rule sets than one command needs, since tests return to a few."""
    from upcard.actors.strategy.indices import values
    from upcard.actors.strategy.solver import exact, layout

    shoe_count = 16 * len(values.SOLVED_TRUE_COUNTS)
    evaluate_decisions = values._evaluate_decisions.__wrapped__
    values._evaluate_decisions = lru_cache(maxsize=shoe_count)(evaluate_decisions)
    exact._get_cached_solver = lru_cache(maxsize=16)(exact.Solver)
    layout._get_cached_layout = lru_cache(maxsize=16)(layout.Layout)


@pytest.fixture(autouse=True)
def isolate_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for finder in sys.meta_path[:1]:
        if hasattr(finder, "deactivate"):  # the importer of a user's directory
            finder.deactivate()


@pytest.fixture(autouse=True)
def isolate_side_bet_kinds(monkeypatch):
    """Discard the side bets that a test defines, which no subprocess would know."""
    from upcard.protocol.side_bets import KINDS

    for game, kinds in list(KINDS.items()):
        monkeypatch.setitem(KINDS, game, dict(kinds))


@pytest.fixture
def write():
    """Return a function that writes text or bytes to a file and returns its path."""

    def write_file(path, content):
        data = content if isinstance(content, bytes) else content.encode()
        Path(path).write_bytes(data)
        return path

    return write_file


@pytest.fixture
def short_dealer_search(monkeypatch):
    """Grade a Dealer on a sample of rounds, for tests that seek no rare mistake."""
    from upcard.actors.testing import dealer_checks

    monkeypatch.setattr(dealer_checks, "MAX_HANDS_PER_RULE", 20)
    monkeypatch.setattr(dealer_checks, "FULL_CASE_COUNT", 10)
    monkeypatch.setattr(dealer_checks, "WHOLE_SHOE_COUNT", 1)


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def upcard(capsys, monkeypatch):
    """Return a function that runs a command in-process, with `input_lines` as stdin."""
    from upcard.cli.main import run

    def run_command(command_line, *input_lines):
        input_text = "".join(f"{line}\n" for line in input_lines)
        monkeypatch.setattr(sys, "stdin", io.StringIO(input_text))
        return CommandResult(run(shlex.split(command_line)), *capsys.readouterr())

    return run_command


@pytest.fixture
def start():
    """Return a function that starts a command in a subprocess, killed at teardown."""
    processes = []

    def start_command(command_line, **popen_options):
        command = [sys.executable, "-m", "upcard.cli", *command_line.split()]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        # A shell's background job ignores SIGINT, and subprocesses inherit that.
        popen_options["preexec_fn"] = lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        )
        processes.append(psutil.Popen(command, text=True, **pipes | popen_options))
        return processes[-1]

    yield start_command
    for process in processes:
        if process.poll() is None:
            process.kill()
        process.wait()
