"""The parts of a game that its author can omit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Optional, TypeVar

from upcard.actors.actor import HandlerResult
from upcard.actors.game.player_specs import Strategy
from upcard.actors.player import BasePlayer, PlayerFactory
from upcard.protocol import messages, rules
from upcard.protocol.cards import Card, format_cards
from upcard.protocol.conversation import Conversation, Transition, build_conversations
from upcard.protocol.errors import InputError
from upcard.protocol.messages import DEALER, PLAYER, Message, Question
from upcard.protocol.parsing import parameter_context, parse_choice

R = TypeVar("R", bound=rules.Rules)


class Rules(rules.Rules):
    """The base class of a game's rules. A subclass's `tag` is the game's name."""

    @property
    def max_hands_per_shoe(self) -> int:
        """An upper bound for any game: a round uses at least one card."""
        return (self.shoe_size - self.reshuffle_below + 1) * self.seats


class Bet(messages.Bet):
    """A bet of `amount` cents."""

    def find_field_error(self) -> Optional[str]:
        return None


class Player(BasePlayer[R]):
    """Answers a `BetRequest` with a plain `Bet`."""

    def on_bet_request(self, request: messages.BetRequest) -> HandlerResult:
        return self.send_decision(Bet, request.number, self.bet(request))


@dataclass(frozen=True)
class NamedStrategy(Strategy):
    """An entry of `Game.strategies`."""

    factory: PlayerFactory = field(default=Player, repr=False)

    def create_player(self) -> BasePlayer[Any]:
        return self.factory()


def create_named_strategy(
    strategies: Mapping[str, PlayerFactory], rules: object, name: Optional[str] = None
) -> Strategy:
    """Return the entry of `strategies` called `name`, or else the first."""
    with parameter_context("strategy"):
        key = (
            next(iter(strategies)) if name is None else parse_choice(name, *strategies)
        )
    return NamedStrategy(key, factory=strategies[key])


def find_message_type(types: Sequence[type[Message]], base: Any, default: Any) -> Any:
    """Return the only subclass of `base` in `types`, or `default` if there is none."""
    matches = [each for each in types if issubclass(each, base)]
    if len(matches) > 1:
        raise InputError(f"must have at most one {base.__name__} class", "messages")
    return matches[0] if matches else default


def derive_conversations(types: Sequence[type[Message]]) -> tuple[Conversation, ...]:
    """Return conversations in which the Dealer may send any question or notification
    in `types`, any number of times, between the bet and the settlement.
    """
    settled_type = find_message_type(types, messages.Settled, messages.Settled)
    transitions: list[Transition] = [
        ("playing", DEALER, messages.Refused, "playing"),
        ("playing", DEALER, messages.Reshuffled, "playing"),
        ("playing", DEALER, settled_type, "idle"),
    ]
    for each in types:
        if issubclass(each, (messages.Answer, messages.Settled)):
            continue
        target = "playing"
        if issubclass(each, Question):
            if not each.answer_types:
                raise InputError(f"{each.__name__} must set answer_types", "messages")
            target = f"answering {each.__name__}"
            transitions += [
                (target, PLAYER, answer, "playing") for answer in each.answer_types
            ]
        transitions += [
            (state, DEALER, each, target) for state in ("staked", "playing")
        ]
    bet_type = find_message_type(types, messages.Bet, Bet)
    return build_conversations(bet_type, settled_type, *transitions)


def list_own_fields(settled_type: type[messages.Settled]) -> tuple[str, ...]:
    """Return the fields that `settled_type` adds to `Settled`."""
    common_fields = messages.Settled.__struct_fields__
    return tuple(f for f in settled_type.__struct_fields__ if f not in common_fields)


def get_log_values(result: messages.Settled, seat_index: int) -> tuple[object, ...]:
    """Return the seat's outcome, and then the game's own fields of `result`."""
    values = [getattr(result, name) for name in list_own_fields(type(result))]
    return result.scores[seat_index].outcome, *map(format_field, values)


def format_field(value: object) -> str:
    """Return a message's field as text. None is empty."""
    if isinstance(value, tuple) and all(isinstance(item, Card) for item in value):
        return format_cards(value)
    return "" if value is None else str(value)
