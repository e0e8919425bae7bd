"""Trains a tabular Monte Carlo agent, and prints its exact regret.

    python learner.py [EPISODES]
"""
import random
import sys
from collections import defaultdict

from upcard.actors import blackjack
from upcard.actors.environment import BlackjackEnv
from upcard.actors.strategy.solver import solve

EXPLORATION_RATE = 0.15


def train_policy(rules, episode_count, seed=1):
    """Return the greedy policy after `episode_count` epsilon-greedy episodes."""
    environment, generator = BlackjackEnv(rules), random.Random(seed)
    values = defaultdict(lambda: [0.0] * 5)
    visit_counts = defaultdict(lambda: [0] * 5)

    def select_action(observation):
        return max(observation.legal_actions, key=values[observation].__getitem__)

    for episode in range(episode_count):
        observation = environment.reset(seed=None if episode else seed)
        steps, done = [], False
        while not done:
            action = select_action(observation)
            if generator.random() < EXPLORATION_RATE:
                greedy_action = action
                action = generator.choice(observation.legal_actions)
                if action != greedy_action:
                    steps.clear()  # the return no longer measures the earlier actions
            steps.append((observation, action))
            observation, reward, done, _ = environment.step(action)
        for observation, action in steps:
            visit_counts[observation][action] += 1
            error = reward - values[observation][action]
            values[observation][action] += error / visit_counts[observation][action]
    return select_action


if __name__ == "__main__":
    rules = blackjack.rules("casino")
    episode_count = int(sys.argv[1]) if sys.argv[1:] else 600_000
    analysis = solve(rules, train_policy(rules, episode_count))
    print(f"Return after {episode_count:,} episodes: {analysis.mean:.4%}")
    print(f"Basic strategy: {analysis.best_mean:.4%}")
    print(f"Exact regret: {analysis.regret:.4%}")
    for mistake in analysis.mistakes[:5]:
        print(
            f"{mistake.row} v {mistake.upcard}: plays {mistake.played}, "
            f"best {mistake.best}, costs {mistake.cost:.4%}"
        )
