"""Cluster execution, with a real Dask scheduler and workers on loopback."""
import importlib
import logging
import os
import socket
import sys

import distributed
import psutil
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, sessions, simulate
from upcard.actors.floor.workers import cluster
from upcard.protocol.errors import InputError, RunError


@pytest.fixture(scope="module")
def dask_cluster(tmp_path_factory):
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as local_cluster:
        yield local_cluster


@pytest.mark.parametrize("engine, hands", [("actors", 20_000), ("compiled", 5_000_000)])
def test_simulate_on_cluster_matches_local_result(dask_cluster, engine, hands):
    crew = Crew(engine, cluster=dask_cluster.scheduler_address)
    result = simulate(hands=hands, seed=1, crew=crew)
    assert result.tally == simulate(hands=hands, seed=1, crew=Crew("compiled")).tally


@pytest.mark.parametrize("engine", ["actors", "compiled"])
def test_sessions_on_cluster_match_local_result(dask_cluster, engine):
    cluster_result, local_result = (
        sessions(
            bac.rules(), count=300, seed=2, crew=Crew(engine, cluster=address)
        ).totals
        for address in (dask_cluster.scheduler_address, None)
    )
    assert cluster_result == local_result


def test_cluster_run_keeps_dask_log_level(dask_cluster, caplog):
    caplog.set_level(logging.WARNING, "distributed")
    simulate(hands=10, crew=Crew("actors", cluster=dask_cluster.scheduler_address))
    assert logging.getLogger("distributed").level == logging.WARNING


def test_cluster_reports_remote_player_exception(dask_cluster):
    class CrashingPlayer(blackjack.Player):
        def decide(self, turn):
            raise KeyError("oops")

    with pytest.raises(RunError, match="player1 crashed.*oops"):
        simulate(
            player=CrashingPlayer, crew=Crew(cluster=dask_cluster.scheduler_address)
        )


def test_cluster_rejects_worker_with_different_version(dask_cluster, monkeypatch):
    monkeypatch.setattr(cluster, "__version__", "9.9")
    with pytest.raises(InputError, match=r"has Upcard \d.* and this is 9.9"):
        simulate(crew=Crew(cluster=dask_cluster.scheduler_address))


def test_cluster_result_is_unchanged_when_worker_dies(dask_cluster):
    killed_workers = []

    def kill_worker_once(result):
        if result.hands and not killed_workers:
            killed_workers.append(psutil.Process(dask_cluster.workers[0].pid))
            killed_workers[0].kill()

    crew = Crew(cluster=dask_cluster.scheduler_address)
    result = simulate(hands=100_000, seed=3, crew=crew, on_progress=kill_worker_once)
    assert not killed_workers[0].is_running()
    assert result.tally == simulate(hands=100_000, seed=3, crew=Crew("compiled")).tally


def test_unreachable_scheduler_prints_one_line_error(upcard, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        port = non_listening_socket.getsockname()[1]
        result = upcard(f"simulate bac --cluster tcp://127.0.0.1:{port}")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert "cannot reach a Dask scheduler" in result.err


def test_missing_cluster_extra_prints_one_line_error(upcard, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    result = upcard("simulate bac --cluster tcp://127.0.0.1:1")
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert 'pip install ".[cluster]"' in result.err


@pytest.mark.parametrize("is_imported", [False, True])
def test_workers_run_the_current_code(dask_cluster, upcard, write, is_imported):
    sys.path.append(os.getcwd())
    write(
        "edited.py",
        "from upcard.actors.blackjack import Player\nimport edited_settings\n"
        "class P(Player):\n def decide(self, turn): return edited_settings.MOVE",
    )
    address, bust_counts = dask_cluster.scheduler_address, []
    for move in ("stand", "hit"):
        write("edited_settings.py", f"MOVE = {move!r}")
        if is_imported:
            player = importlib.import_module("edited").P
            outcomes = simulate(
                player=player, hands=999, crew=Crew(cluster=address)
            ).outcomes
        else:
            line = (
                f"simulate blackjack --player edited:P --hands 999 --cluster {address}"
            )
            outcomes = upcard(f"{line} --json").json["outcomes"]
        bust_counts.append(outcomes["bust"])
        del sys.modules["edited"], sys.modules["edited_settings"]
    assert bust_counts[0] == 0 < bust_counts[1]
