"""Blackjack as a Gym environment that steps the real actors. See docs/learning.md."""

import warnings
from collections import deque
from functools import cache
from numbers import Integral
from typing import Any, Optional, Union

import numpy as np

from upcard.actors import blackjack
from upcard.actors.runtime.driver import Driver
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.strategy.policies.observation import (
    ACTIONS,
    AnyObservation,
    Observation,
    observe_hand,
    observe_question,
    parse_action,
)
from upcard.protocol.blackjack.messages import Decision, Offer, Reply, Settled, Turn
from upcard.protocol.blackjack.rules import STAND, SURRENDER, Rules
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.terms import MAX_SEED, Terms, resolve_seed

try:
    import gym
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'BlackjackEnv requires gym: pip install "upcard[gym]"', name="gym"
    ) from error

__all__ = [
    "ACTIONS",
    "BlackjackEnv",
    "IllegalActionWarning",
    "Observation",
    "get_action_mask",
]

#: The number of shoes that are shuffled together.
PREFETCH_COUNT = 256


class IllegalActionWarning(UserWarning):
    """`step` received an action outside the action mask, and stood instead."""


@cache
def _create_mask(*fields: int) -> Any:
    observation = Observation(*fields[: len(Observation._fields)])
    return np.isin(range(len(ACTIONS)), observation.legal_actions).astype("i1")


def get_action_mask(observation: Any) -> Any:
    """Return an array with 1 for each legal action of `observation`.

    For a vector environment's batch of observations, it has a row for each environment.
    """
    if np.ndim(observation[0]):
        return np.stack([_create_mask(*fields) for fields in zip(*observation)])
    return _create_mask(*observation).copy()


class _AgentPlayer(blackjack.Player):
    """Declines insurance, and queues other questions and all results for the agent."""

    def __init__(self) -> None:
        self.events: deque[Union[Turn, Offer, Settled]] = deque()

    def on_turn(self, turn: Turn) -> None:
        self.events.append(turn)

    def on_offer(self, offer: Offer) -> None:
        if offer.offer == "insurance":
            super().on_offer(offer)
        else:
            self.events.append(offer)

    def on_settled(self, result: Settled) -> None:
        self.events.append(result)


class BlackjackEnv(gym.Env):  # type: ignore[misc]
    """An episode is one round, and its reward is the net result per unit bet.

    Actions are indices into `ACTIONS`, and `info["action_mask"]` marks the legal ones
    for the next step. After an episode, that is the step that follows `reset()`.
    """

    metadata: dict[str, Any] = {"render_modes": []}

    def __init__(self, rules: Optional[Rules] = None) -> None:
        rules = blackjack.rules() if rules is None else rules
        if not isinstance(rules, Rules):
            problem = f"must come from blackjack.rules(), not {quote_value(rules)}"
            raise InputError(problem, "rules")
        if rules.seats != 1:
            raise InputError(f"must have 1 seat, not {rules.seats}", "rules")
        self.rules: Rules = rules
        self.action_space = gym.spaces.Discrete(len(ACTIONS))
        sizes = [*Observation(31, 2, 2, 11, 2, 2, 2)]  # the highest total is 20 + 10
        if rules.charlie:
            sizes.append(rules.charlie + 1)
        self.observation_space = gym.spaces.Tuple(
            [gym.spaces.Discrete(size) for size in sizes]
        )
        self._player = _AgentPlayer()
        self._shuffler: Optional[Shuffler] = None
        #: What the next action responds to, or None between episodes.
        self._event: Union[None, Turn, Offer, Settled] = None

    def seed(self, seed: Optional[int] = None) -> list[int]:
        """Start again from shoe 1 of `seed`. Gym prefers `reset(seed=seed)`.

        A `seed` above `MAX_SEED`, as gym generates, seeds `np_random` to draw one.
        """
        if isinstance(seed, Integral) and seed > MAX_SEED:
            super().reset(seed=int(seed))
            self._start_run(int(self.np_random.integers(MAX_SEED)))
        else:
            super().reset(seed=(seed := resolve_seed(seed)))
            self._start_run(seed)
        return [seed]

    def reset(
        self,
        *,
        seed: Optional[int] = None,
        return_info: bool = False,
        options: Optional[dict[str, Any]] = None,
    ) -> Any:
        """Deal the next round, or with `seed` the first round of that seed's shoe 1.

        During a round, this abandons the shoe and draws a seed from `np_random`.
        """
        if options:
            raise InputError(f"must be empty, not {quote_value(options)}", "options")
        if seed is not None:
            self.seed(seed)
        elif self._shuffler is None or self._event is not None:
            self._start_run(int(self.np_random.integers(MAX_SEED)))
        self._take_event()
        if return_info:
            mask = _create_mask(*self._observation).copy()
            return self._observation, {"action_mask": mask}
        return self._observation

    def step(self, action: Any) -> tuple[AnyObservation, float, bool, dict[str, Any]]:
        """Play `action`. An illegal one stands, warns, and is flagged in `info`."""
        event = self._event
        if event is None:
            raise gym.error.ResetNeeded("call reset() to start an episode")
        number = parse_action(action)
        move = ACTIONS[number]
        is_illegal = not _create_mask(*self._observation)[number]
        if is_illegal:
            problem = f"{move} is not in the action mask, so the hand stands"
            warnings.warn(problem, IllegalActionWarning, stacklevel=2)
            move = STAND
        if not isinstance(event, Settled):
            self._player.send_answer(
                Decision(event.number, move)
                if isinstance(event, Turn)
                else Reply(event.number, move == SURRENDER)
            )
            self._driver.run()
            event = self._take_event()
        reward, next_observation = 0.0, self._observation
        if isinstance(event, Settled):
            self._event, score = None, event.scores[0]
            reward = score.won / score.bet
            # A vector environment pairs this `info` with the observation of `reset()`.
            next_observation = self._observe_next_event()
        mask = _create_mask(*next_observation).copy()
        info = {"action_mask": mask, "illegal_action": is_illegal}
        return self._observation, reward, self._event is None, info

    def _start_run(self, seed: int) -> None:
        self._shuffler, self._shoe = Shuffler(Terms(self.rules, seed)), 0
        self._event = None
        self._player.events.clear()

    def _start_next_shoe(self) -> None:
        shuffler = self._shuffler
        assert shuffler
        self._shoe += 1
        # Not at shoe 1, because some callers seed every episode.
        if self._shoe % PREFETCH_COUNT == 2:
            shuffler.prefetch_shoes(range(self._shoe, self._shoe + PREFETCH_COUNT))
        session = Session(shuffler.terms, self._shoe, [lambda: self._player])
        self._driver = Driver(session, shuffler)
        session.table.start()
        self._driver.run()

    def _observe_next_event(self) -> AnyObservation:
        """Return the observation of the next event, which stays in the queue."""
        if not self._player.events:
            self._start_next_shoe()
        event = self._player.events[0]
        if isinstance(event, Settled):
            return observe_hand(
                self.rules, event.hands[0][-1].hand, event.dealer.cards[0]
            )
        return observe_question(self.rules, event)

    def _take_event(self) -> Union[Turn, Offer, Settled]:
        """Advance to the next event, and set its observation."""
        self._observation = self._observe_next_event()
        event = self._event = self._player.events.popleft()
        return event
