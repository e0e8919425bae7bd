import copy
import pickle
import random
import re
import runpy
import sys
import warnings
from collections import Counter
from pathlib import Path

import gym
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
from upcard.actors.runtime.driver import Driver
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.strategy.charts.chart import Row, find_first_legal
from upcard.actors.strategy.solver import solve
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError
from upcard.protocol.terms import Terms

CASINO = blackjack.rules("casino")
EARLY = blackjack.rules("casino", decks=1, surrender="early", resplit_aces=True)

#: The last two run out of cards during a round, and reshuffle after every round.
COPIED_RULES = [
    EARLY,
    blackjack.rules("casino", hole_card="none", charlie=5),
    blackjack.rules("casino", decks=1, reshuffle_below=1),
    blackjack.rules("casino", penetration=0),
]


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


def play_randomly(environment, observation, step_count, seed=0):
    """Yield each step's observation, which is None if done, and its other results."""
    generator = random.Random(seed)
    for _ in range(step_count):
        if observation is None:
            observation, results = environment.reset(), ()
        else:
            actions = observation.legal_actions
            action = 3 if 3 in actions else generator.choice(actions)
            observation, reward, done, info = environment.step(action)
            results = observation, reward, info["action_mask"].tolist()
            observation = None if done else observation
        yield observation, results, environment.render()


def copy_by_pickle(environment):
    return pickle.loads(pickle.dumps(environment))


def find_observation(environment, is_match):
    """Return the first opening observation of any seed that `is_match` accepts."""
    return next(filter(is_match, (environment.reset(seed=n) for n in range(10_000))))


def finish_by_standing(environment):
    """Return the reward, and the dealer's and the player's cards."""
    done = False
    while not done:
        _, reward, done, _ = environment.step(0)
    dealer_line, player_line, _ = environment.render().splitlines()
    return reward, parse_rendered_cards(dealer_line), parse_rendered_cards(player_line)


def parse_rendered_cards(text):
    return [Card[name] for name in re.findall(r"\b[2-9ATJQK][CDHS]\b", text)]


@pytest.mark.parametrize(
    "keywords, expected_rules",
    [
        ({}, blackjack.rules()),
        ({"rules": CASINO}, CASINO),
        ({"rules": "casino", "decks": 2}, blackjack.rules("casino", decks=2)),
        ({"charlie": 5}, blackjack.rules(charlie=5)),
    ],
)
def test_gym_make_takes_rules_without_warnings(keywords, expected_rules):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        environment = gym.make("upcard/Blackjack-v0", **keywords)
        environment.reset(seed=1)
        environment.render(mode="ansi")
        environment.step(0)
    assert environment.rules == expected_rules


@pytest.mark.parametrize(
    "keywords, error_pattern",
    [
        ({"rules": CASINO, "decks": 2}, "decks: cannot be used with a Rules"),
        ({"rules": 6}, "rules: must be a preset"),
        ({"dekcs": 2}, "dekcs"),
    ],
)
def test_gym_make_rejects_invalid_keywords(keywords, error_pattern):
    with pytest.raises(InputError, match=error_pattern):
        gym.make("upcard/Blackjack-v0", **keywords)


def test_render_shows_hole_card_only_after_episode():
    environment = BlackjackEnv(CASINO)
    with pytest.raises(ResetNeeded):
        environment.render()
    first, upcard, second, hole_card = Shuffler(Terms(CASINO, 1)).build_shoe(1)[:4]
    environment.reset(seed=1)
    assert parse_rendered_cards(environment.render()) == [upcard, first, second]
    assert "Actions: 0 stand, 1 hit" in environment.render()
    reward, dealer_cards, player_cards = finish_by_standing(environment)
    assert (dealer_cards[:2], player_cards) == ([upcard, hole_card], [first, second])
    assert f"Reward: {reward:+g}" in environment.render()
    with pytest.raises(InputError, match="mode: must be 'ansi'"):
        environment.render("rgb_array")


@pytest.mark.parametrize("copy_environment", [copy.deepcopy, copy_by_pickle])
@pytest.mark.parametrize("rules", COPIED_RULES)
def test_copy_at_every_step_continues_as_original(rules, copy_environment):
    original, chain = (gym.make("upcard/Blackjack-v0", rules=rules) for _ in "12")
    observation = original.reset(seed=3)
    chain.reset(seed=3)
    for seed in range(250):
        previous, chain = chain, copy_environment(chain)
        previous.reset()  # which must not affect its copy
        expected = next(play_randomly(original, observation, 1, seed))
        assert next(play_randomly(chain, observation, 1, seed)) == expected
        observation = expected[0]
    assert [chain.reset() for _ in "123"] == [original.reset() for _ in "123"]


def test_copy_before_first_reset_can_be_seeded():
    environment = copy_by_pickle(BlackjackEnv(CASINO))
    assert environment.reset(seed=1) == BlackjackEnv(CASINO).reset(seed=1)


def test_copy_replays_only_current_round(monkeypatch):
    environment = BlackjackEnv(CASINO)
    environment.reset(seed=1)
    initial_size = len(pickle.dumps(environment))
    for _ in range(1000):
        finish_by_standing(environment)
        environment.reset()
    delivered, deliver = [], Driver.deliver_message
    monkeypatch.setattr(
        Driver, "deliver_message", lambda *args: delivered.append(deliver(*args))
    )
    copy.deepcopy(environment)
    assert 0 < len(delivered) < 30
    assert len(pickle.dumps(environment)) < initial_size + 1000


def test_redrawn_hole_card_is_uniform_given_peek():
    environment = BlackjackEnv("casino", decks=1)
    find_observation(environment, lambda each: each.upcard == 1 and each.can_hit)
    visible_cards = parse_rendered_cards(environment.render())
    expected = {c for c in Card if c.pips != 10 and c not in visible_cards}
    counts = Counter()
    for seed in range(20 * len(expected)):
        rollout = copy.deepcopy(environment)
        rollout.redraw_unseen_cards(seed)
        counts[finish_by_standing(rollout)[1][1]] += 1
    assert counts.keys() == expected
    chi_squared = sum((count - 20) ** 2 / 20 for count in counts.values())
    assert chi_squared < 70  # with 34 degrees of freedom, p is under 0.001


def test_redraw_keeps_dealt_cards_out_of_shoe():
    environment, cards = BlackjackEnv("casino", decks=1, penetration=0.8), []
    environment.reset(seed=1)
    while len(cards) < 40:
        environment.redraw_unseen_cards(len(cards))
        _, dealer_cards, player_cards = finish_by_standing(environment)
        cards += dealer_cards + player_cards
        environment.redraw_unseen_cards(len(cards))
        environment.reset()
    assert len(set(cards)) == len(cards)


@pytest.mark.parametrize("rules", COPIED_RULES)
def test_redraw_at_every_step_keeps_visible_state_and_can_be_copied(rules):
    environment = BlackjackEnv(rules)
    observation = environment.reset(seed=1)
    for seed in range(250):
        expected_text = environment.render()
        environment.redraw_unseen_cards(seed)
        assert environment.render() == expected_text
        duplicate = copy.deepcopy(environment)
        expected = next(play_randomly(environment, observation, 1, seed))
        assert next(play_randomly(duplicate, observation, 1, seed)) == expected
        observation = expected[0]


def test_redraw_repeats_only_with_seed():
    environment = BlackjackEnv(CASINO)
    with pytest.raises(ResetNeeded):
        environment.redraw_unseen_cards()
    observation = environment.reset(seed=1)

    def play_rollout(seed):
        rollout = copy.deepcopy(environment)
        rollout.redraw_unseen_cards(seed)
        return list(play_randomly(rollout, observation, 20))

    assert play_rollout(5) == play_rollout(5) != play_rollout(6)
    assert play_rollout(None) != play_rollout(None)


def test_basic_policy_function_has_no_regret():
    analysis = solve(EARLY, create_basic_policy(EARLY))
    assert analysis.regret == pytest.approx(0, abs=1e-12)
    assert analysis.mistakes == []


def test_learner_example_reports_regret(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["learner.py", "2000"])
    path = Path(__file__).parents[2] / "docs/examples/learner.py"
    assert runpy.run_path(str(path), run_name="__main__")["analysis"].regret > 0


def test_environment_accepts_path_of_rule_file(tmp_path):
    (path := tmp_path / "rules.toml").write_text('preset = "casino"')
    assert BlackjackEnv(path, decks=2).rules == blackjack.rules("casino", decks=2)
