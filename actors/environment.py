"""Blackjack as a Gym environment that steps the real actors."""

import warnings
from collections import deque
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any, Optional, Union

import numpy as np

from upcard.actors import blackjack
from upcard.actors.files.input import FilePath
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
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import DEALER, DECK, TABLE, Deal, Shuffle, Shuffled
from upcard.protocol.terms import MAX_SEED, Terms, resolve_seed

try:
    import gym
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        'BlackjackEnv requires gym: pip install ".[gym]"', name="gym"
    ) from error

__all__ = [
    "ACTIONS",
    "BlackjackEnv",
    "IllegalActionWarning",
    "Observation",
    "get_action_mask",
]

ENVIRONMENT_ID = "upcard/Blackjack-v0"

#: The number of shoes that are shuffled together, and the first of them. It is not
#: shoe 1, because some callers seed or redraw in every episode.
PREFETCH_COUNT, FIRST_PREFETCHED_SHOE = 256, 8

#: A round's cards start with the player's first, the upcard and the player's second.
HOLE_CARD_INDEX = 3

Event = Union[Turn, Offer, Settled]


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
        self.events: deque[Event] = deque()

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

    `rules` is a `Rules`, or with `settings` the arguments of `blackjack.rules`.

    A deep copy or a pickle deals the same cards as the original, until
    `redraw_unseen_cards` is called.
    """

    # Gym warns without a frame rate.
    metadata: dict[str, Any] = {"render_modes": ["ansi"], "render_fps": 1}

    def __init__(
        self, rules: Union[None, FilePath, Rules] = None, **settings: Any
    ) -> None:
        if rules is None or isinstance(rules, (str, Path)):
            rules = blackjack.rules(*[] if rules is None else [rules], **settings)
        elif not isinstance(rules, Rules):
            problem = "must be a preset or come from blackjack.rules()"
            raise InputError(f"{problem}, not {quote_value(rules)}", "rules")
        elif settings:
            problem = "cannot be used with a Rules object; pass it to blackjack.rules()"
            raise InputError(problem, next(iter(settings)))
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
        # These attributes determine the state of the actors, which cannot be copied.
        self._terms: Optional[Terms] = None
        self._shoe = 1
        #: The cards that the shoe's finished episodes used.
        self._used_count = 0
        #: The moves of the current episode.
        self._moves: tuple[str, ...] = ()
        #: What the next action responds to, or None between episodes.
        self._event: Optional[Event] = None
        self._last_result: Optional[Settled] = None

    def __getstate__(self) -> dict[str, Any]:
        omitted = "_player", "_driver", "_shuffler"
        return {key: value for key, value in vars(self).items() if key not in omitted}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._terms:
            self._replay_episode(self._terms, self._event is not None)

    def seed(self, seed: Optional[int] = None) -> list[int]:
        """Start again from shoe 1 of `seed`. Gym prefers `reset(seed=seed)`.

        A `seed` above `MAX_SEED`, as gym generates, seeds `np_random` to draw one.
        """
        seed = self._seed_generator(seed)
        self._start_run(seed if seed <= MAX_SEED else self._draw_seed())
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
        elif self._terms is None or self._event is not None:
            self._start_run(self._draw_seed())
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
        is_illegal = move != STAND and not _create_mask(*self._observation)[number]
        if is_illegal:
            problem = f"{move} is not in the action mask, so the hand stands"
            warnings.warn(problem, IllegalActionWarning, stacklevel=2)
            move = STAND
        if not isinstance(event, Settled):
            self._moves += (move,)
            self._send_move(event, move)
            event = self._take_event()
        reward, next_observation = 0.0, self._observation
        if isinstance(event, Settled):
            self._event, self._last_result, self._moves = None, event, ()
            self._used_count += event.cards_used
            score = event.scores[0]
            reward = score.won / score.bet
            # A vector environment pairs this `info` with the observation of `reset()`.
            next_observation = self._observe_next_event()
        mask = _create_mask(*next_observation).copy()
        info = {"action_mask": mask, "illegal_action": is_illegal}
        return self._observation, reward, self._event is None, info

    def render(self, mode: str = "ansi") -> str:
        """Return the visible cards as text: after an episode, those of its result."""
        if mode != "ansi":
            problem = (
                f"must be 'ansi', not {quote_value(mode)}; use print(env.render())"
            )
            raise InputError(problem, "mode")
        if self._event is not None:
            return _format_question(self._event, self._observation)
        if self._last_result is None:
            raise gym.error.ResetNeeded("call reset() before render()")
        return _format_result(self._last_result)

    def redraw_unseen_cards(self, seed: Optional[int] = None) -> None:
        """Shuffle the hole card, the undealt cards and all later shoes again.

        The observation stays the same, so a dealer who has peeked gets no natural.
        Without `seed`, each call differs, also between copies of one environment.
        """
        if self._terms is None:
            raise gym.error.ResetNeeded("call reset() before redraw_unseen_cards()")
        self._seed_generator(seed)
        cards, unseen_indices = self._locate_unseen_cards()
        event = self._event
        expected = event and self._observation
        while True:  # rejection sampling conditions on the result of the peek
            order = cards.copy()
            sources = self.np_random.permutation(unseen_indices).tolist()
            for index, source in zip(unseen_indices, sources):
                order[index] = cards[source]
            self._shoe = 1  # the only shoe that can be stacked
            terms = Terms(self.rules, self._draw_seed(), cards=tuple(order))
            self._replay_episode(terms, event is not None)
            if event is None or (
                type(self._event) is type(event) and self._observation == expected
            ):
                return

    def _locate_unseen_cards(self) -> tuple[list[Card], list[int]]:
        """Return the shoe's cards in dealing order, and the indices of unseen ones."""
        event, start, size = self._event, self._used_count, self.rules.shoe_size
        stop, hole_indices = start, []
        if event is not None:
            stop += HOLE_CARD_INDEX if isinstance(event, Settled) else len(event.seen)
            if self.rules.hole_card != "none":
                stop, hole_indices = stop + 1, [start + HOLE_CARD_INDEX]
        shuffler, shoe = self._shuffler, self._shoe
        stacked_cards = shuffler.terms.cards if shoe == 1 else ()
        cards = list(stacked_cards or shuffler.build_shoe(shoe))
        if stop > len(cards):  # the shoe ran out, so the Deck is dealing its discards
            cards += shuffler.shuffle_cards(cards[:start], shoe, refill_count=1)
        if stop > size:  # a hole card from before the refill is not among those
            hole_indices = [index for index in hole_indices if index >= size]
        return cards, [*hole_indices, *range(stop, len(cards))]

    def _seed_generator(self, seed: Any) -> int:
        """Seed `np_random`, and return the seed, which is random if `seed` is None."""
        is_large = isinstance(seed, Integral) and int(seed) > MAX_SEED
        resolved_seed = int(seed) if is_large else resolve_seed(seed)
        super().reset(seed=resolved_seed)
        return resolved_seed

    def _draw_seed(self) -> int:
        return int(self.np_random.integers(MAX_SEED))

    def _start_run(self, seed: int) -> None:
        self._shoe, self._used_count, self._moves = 1, 0, ()
        self._last_result = None
        self._replay_episode(Terms(self.rules, seed), is_started=False)

    def _replay_episode(self, terms: Terms, is_started: bool) -> None:
        """Create new actors, and if the episode `is_started`, repeat its `_moves`."""
        self._terms, self._shuffler, self._event = terms, Shuffler(terms), None
        self._start_session()
        if is_started:
            event = self._take_event()
            for move in self._moves:
                if not isinstance(event, Settled):  # as it can be after a redraw
                    self._send_move(event, move)
                    event = self._take_event()

    def _start_session(self) -> None:
        """Create the actors for `_shoe`, and deal from after its used cards."""
        self._player = player = _AgentPlayer()
        session = Session(self._shuffler.terms, self._shoe, [lambda: player])
        self._driver = driver = Driver(session, self._shuffler)
        if self._used_count:
            driver.deliver_message(TABLE, DECK, Shuffle(self._shoe))
            driver.deliver_message(DEALER, DECK, Deal(self._used_count))
            driver.pending.clear()
            remaining_count = self.rules.shoe_size - self._used_count
            driver.deliver_message(DECK, TABLE, Shuffled(remaining_count))
        else:
            session.table.start()
        driver.run()

    def _start_next_shoe(self) -> None:
        self._shoe, self._used_count = self._shoe + 1, 0
        if self._shoe % PREFETCH_COUNT == FIRST_PREFETCHED_SHOE:
            shoes = range(self._shoe, self._shoe + PREFETCH_COUNT)
            self._shuffler.prefetch_shoes(shoes)
        self._start_session()

    def _send_move(self, question: Union[Turn, Offer], move: str) -> None:
        self._player.send_answer(
            Decision(question.number, move)
            if isinstance(question, Turn)
            else Reply(question.number, move == SURRENDER)
        )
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

    def _take_event(self) -> Event:
        """Advance to the next event, and set its observation."""
        self._observation = self._observe_next_event()
        event = self._event = self._player.events.popleft()
        return event


def _format_question(event: Event, observation: AnyObservation) -> str:
    if isinstance(event, Settled):
        hand, upcard = event.hands[0][-1].hand, event.dealer.cards[0]
    else:
        hand, upcard = event.hand, event.upcard
    player_line = f"Player: {hand}"
    if isinstance(event, Turn) and event.hands > 1:
        player_line += f", hand {event.position} of {event.hands}"
    actions = ", ".join(f"{n} {ACTIONS[n]}" for n in observation.legal_actions)
    return f"Dealer: {upcard}\n{player_line}\nActions: {actions}"


def _format_result(result: Settled) -> str:
    score, hands = result.scores[0], (str(each.hand) for each in result.hands[0])
    return (
        f"Dealer: {result.dealer}\nPlayer: {', '.join(hands)}\n"
        f"Reward: {score.won / score.bet:+g} ({score.outcome})"
    )


gym.register(ENVIRONMENT_ID, entry_point=f"{__name__}:{BlackjackEnv.__name__}")
