"""Results do not depend on numpy's default integer, which has 32 bits on Windows."""
import numpy as np
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.shuffling.shuffler import MIN_BATCH_SIZE, Shuffler
from upcard.actors.strategy.solver import Solver, exact
from upcard.actors.strategy.solver.layout import Layout
from upcard.protocol.terms import MAX_SEED, Terms


@pytest.fixture
def emulate_windows(monkeypatch):
    """Return a function that makes numpy infer int32 from Python integers that fit."""

    def wrap_constructor(constructor, dtype_index):
        def construct_array(*args, **kwargs):
            array = constructor(*args, **kwargs)
            has_dtype = len(args) > dtype_index or "dtype" in kwargs
            if has_dtype or array.dtype != np.int64 or isinstance(args[0], np.ndarray):
                return array
            narrowed = array.astype(np.int32)
            return narrowed if (narrowed == array).all() else array

        return construct_array

    def patch_numpy():
        dtype_indices = {"array": 1, "asarray": 1, "full": 2, "cumsum": 2, "arange": 3}
        for name, index in dtype_indices.items():
            monkeypatch.setattr(np, name, wrap_constructor(getattr(np, name), index))
        assert np.array([1]).dtype == np.arange(1).dtype == np.int32

    return patch_numpy


@pytest.mark.parametrize("seed", [0, 1, MAX_SEED])
@pytest.mark.parametrize("first_shoe", [2, 41_000_000, 2**33])
def test_batch_shuffle_matches_python_integers(emulate_windows, seed, first_shoe):
    emulate_windows()
    shuffler = Shuffler(Terms(blackjack.rules("casino"), seed))
    shoes = range(first_shoe, first_shoe + MIN_BATCH_SIZE)
    shuffler.prefetch_shoes(shoes)
    for shoe in shoes:
        prefix = shuffler.build_shoe_prefix(shoe)
        assert prefix == shuffler.build_shoe(shoe)[: len(prefix)]


def test_solver_matches_reference_return(emulate_windows, monkeypatch):
    monkeypatch.setattr(exact, "build_layout", Layout)  # bypasses the cache
    emulate_windows()
    solver = Solver(blackjack.rules("casino"))
    assert solver.compute_mean(solver.best_chart) == pytest.approx(
        -0.00405922, abs=1e-8
    )


@pytest.mark.parametrize("engine", ["actors", "compiled"])
@pytest.mark.parametrize("game", [blackjack, bac])
def test_engine_tally_is_unchanged_at_maximum_bet(emulate_windows, game, engine):
    def run_simulation():
        crew = Crew(engine)
        return simulate(game.rules(), hands=5000, bet=10**8, seed=1, crew=crew).tally

    expected_tally = run_simulation()
    emulate_windows()
    assert run_simulation() == expected_tally
