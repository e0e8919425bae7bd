"""A Dask scheduler that is killed during a run."""
import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from child_processes import wait_until


@pytest.fixture
def start_dask():
    """Return a function that starts a Dask program on loopback, killed at teardown."""
    processes = []

    def start_program(name, arguments):
        command = [sys.executable, "-m", f"distributed.cli.{name}", *arguments.split()]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        with open(f"{name}.log", "w") as log:
            processes.append(subprocess.Popen([*command, "--no-dashboard"], stderr=log))
        return processes[-1]

    yield start_program
    for process in processes:
        process.kill()
        process.wait()


def test_killed_scheduler_prints_one_line_error(start_dask, start):
    scheduler = start_dask("dask_scheduler", "--port 0 --scheduler-file address.json")
    start_dask("dask_worker", "--scheduler-file address.json --no-nanny --nthreads 1")
    wait_until(lambda: "Registered to" in Path("dask_worker.log").read_text())
    address = json.loads(Path("address.json").read_text())["address"]
    process = start(f"simulate bac --hands 1B --engine actors --cluster {address}")
    wait_until(lambda: "Run out-of-band" in Path("dask_worker.log").read_text())
    time.sleep(1)  # the version check is followed by the first shoe ranges
    scheduler.kill()
    _, error_output = process.communicate(timeout=60)
    assert (process.returncode, error_output.count("\n")) == (1, 1), error_output
    assert f"lost the cluster at {address}" in error_output
