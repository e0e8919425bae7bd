import runpy
import sys
from pathlib import Path

import pytest
from gym.error import ResetNeeded
from gym.utils.env_checker import check_env
from gym.vector import SyncVectorEnv

from upcard.actors import blackjack
from upcard.actors.environment import (
    ACTIONS,
    BlackjackEnv,
    IllegalActionWarning,
    get_action_mask,
)
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.charts.chart import Row, find_first_legal
from upcard.actors.strategy.solver import solve
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")
EARLY = blackjack.rules("casino", decks=1, surrender="early", resplit_aces=True)


def create_basic_policy(rules):
    cells = solve(rules).best_chart.cells

    def select_action(observation):
        total, soft, pair, upcard = observation[:4]
        cell = cells[Row("soft" if soft else "hard", total), upcard]
        if pair:
            cell = cells[Row("pair", 1 if soft else total // 2), upcard] + cell
        moves = tuple(ACTIONS[action] for action in observation.legal_actions)
        if moves == ("stand", "surrender"):
            return 4 if cell[0] == "surrender" else 0
        return ACTIONS.index(find_first_legal(cell, moves))

    return select_action


@pytest.mark.filterwarnings("ignore::upcard.actors.environment.IllegalActionWarning")
def test_environment_passes_gym_checker():
    check_env(BlackjackEnv(CASINO))


@pytest.mark.parametrize("rules", [blackjack.rules(), EARLY])
def test_environment_total_equals_simulation(rules):
    environment, policy, cents = BlackjackEnv(rules), create_basic_policy(rules), 0
    for episode in range(3000):
        observation, done = environment.reset(seed=None if episode else 7), False
        while not done:
            observation, reward, done, info = environment.step(policy(observation))
            assert observation in environment.observation_space
            assert not info["illegal_action"]
            cents += round(100 * reward)
    result = simulate(rules, hands=3000, seed=7, crew=Crew("actors", workers=1))
    assert cents == round(result.mean * 3000 * 100)


def test_reset_during_round_repeats_from_seed():
    environment = BlackjackEnv(CASINO)
    first, second, other = (
        [environment.reset(seed=seed)] + [environment.reset() for _ in range(9)]
        for seed in (1, 1, 2)
    )
    assert first == second != other


def test_vector_environment_mask_belongs_to_returned_observation():
    environments = SyncVectorEnv([lambda: BlackjackEnv(CASINO)] * 3)
    observations, info = environments.reset(seed=1, return_info=True)
    episode_count = 0
    for _ in range(150):  # several shoes
        _, _, pair, _, can_hit, can_double, can_surrender = observations
        expected = list(zip([1] * 3, can_hit, can_double, pair, can_surrender))
        assert list(map(tuple, info["action_mask"])) == expected
        assert list(map(tuple, get_action_mask(observations))) == expected
        observations, _, done, info = environments.step(can_hit)
        assert not info["illegal_action"].any()
        episode_count += done.sum()
    assert episode_count > 150


def test_action_mask_of_single_observation():
    assert get_action_mask((16, 0, 1, 10, 1, 0, 1)).tolist() == [1, 1, 0, 1, 1]


@pytest.mark.parametrize("seed", [2**53, 2**128 - 1])
def test_large_seed_is_accepted_and_repeats(seed):
    environment = BlackjackEnv(CASINO)
    first, second, other = (
        [environment.reset(seed=each)] + [environment.reset() for _ in range(9)]
        for each in (seed, seed, seed + 1)
    )
    assert first == second != other


def test_illegal_action_stands_and_warns():
    environment = BlackjackEnv()
    environment.reset(seed=1)
    expected = environment.step(0)[:3]
    _, info = environment.reset(seed=1, return_info=True)
    assert not info["action_mask"][4]
    with pytest.warns(IllegalActionWarning, match="surrender"):
        result = environment.step(4)
    assert result[:3] == expected and result[3]["illegal_action"]


def test_environment_rejects_invalid_input():
    with pytest.raises(InputError, match="1 seat"):
        BlackjackEnv(blackjack.rules(seats=2))
    environment = BlackjackEnv()
    with pytest.raises(ResetNeeded):
        environment.step(0)
    environment.reset()
    for action in (-1, 5, 1.0, None):
        with pytest.raises(InputError, match="from 0 to 4"):
            environment.step(action)


def test_basic_policy_function_has_no_regret():
    analysis = solve(EARLY, create_basic_policy(EARLY))
    assert analysis.regret == pytest.approx(0, abs=1e-12)
    assert analysis.mistakes == []


def test_learner_example_reports_regret(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["learner.py", "2000"])
    path = Path(__file__).parents[2] / "docs/examples/learner.py"
    assert runpy.run_path(str(path), run_name="__main__")["analysis"].regret > 0
