"""Derives what each actor knows from the messages that it has sent and received."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple, Optional

from msgspec import Struct

from upcard.actors.registry import get_game
from upcard.actors.runtime.session import get_role_names
from upcard.protocol import messages as m
from upcard.protocol.cards import Card
from upcard.protocol.conversation import INITIAL_STATE, ProtocolStateMachine
from upcard.protocol.errors import ProtocolError, join_alternatives
from upcard.protocol.messages import DEALER, DECK, TABLE
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: A label, and its cards.
CardGroup = tuple[str, tuple[Card, ...]]


class ActorState(NamedTuple):
    """Amounts are in cents, and `net` covers the session. None means unknown."""

    card_groups: tuple[CardGroup, ...] = ()
    cards_left: Optional[int] = None
    funds: Optional[int] = None
    bet: Optional[int] = None
    net: Optional[int] = None


class Wait(NamedTuple):
    """`receiver` waits for `sender` to send one of the `expected` message types."""

    receiver: str
    sender: str
    expected: str


class ConversationState(NamedTuple):
    roles: tuple[str, str]
    state: str
    waits: tuple[Wait, ...]


class Snapshot(NamedTuple):
    """`actors` are in the order of `get_role_names`."""

    actors: tuple[ActorState, ...]
    conversations: tuple[ConversationState, ...]


class StateTracker:
    """Follows the lines of any game, including invalid ones."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._game = terms, get_game(terms.rules.game)
        self._roles = get_role_names(terms.rules.seats)
        self._seats = m.get_player_roles(terms.rules.seats)
        self._protocol = ProtocolStateMachine(
            self._game.conversations, terms.rules.seats
        )
        self._conversations: dict[tuple[str, ...], tuple[ConversationState, ...]] = {}
        self._reset()

    def starts_session(self, line: Line) -> bool:
        """Return whether the state after `line` is independent of earlier lines."""
        return self._terms.bankroll is None and isinstance(line.message, m.Shuffle)

    def process_line(self, line: Line) -> None:
        if self.starts_session(line):
            self._reset()
        with suppress(ProtocolError):  # the auditor reports it
            self._protocol.process_message(line.sender, line.receiver, line.message)
        if line.sender in self._actors and line.receiver in self._actors:
            # A user's actor can put any value in a field.
            with suppress(AttributeError, IndexError, TypeError):
                self._update_actors(line.sender, line.receiver, line.message)

    def take_snapshot(self) -> Snapshot:
        states = tuple(self._protocol.states)
        if states not in self._conversations:
            self._conversations[states] = tuple(self._describe_conversations())
        return Snapshot(tuple(self._actors.values()), self._conversations[states])

    def _reset(self) -> None:
        self._protocol.reset()
        self._actors = dict.fromkeys(self._roles, ActorState())
        self._round_cards: tuple[Card, ...] = ()
        self._face_down: tuple[CardGroup, ...] = ()

    def _describe_conversations(self) -> Iterator[ConversationState]:
        protocol = self._protocol
        for (first, second, conversation), state in zip(
            protocol.pairs, protocol.states
        ):
            waits = []
            if state not in (INITIAL_STATE, *conversation.final_states):
                for receiver, sender in (first, second), (second, first):
                    if names := [
                        message_type.__name__
                        for source, kind, message_type, _ in conversation.transitions
                        if (source, kind) == (state, m.get_role_kind(sender))
                    ]:
                        waits.append(Wait(receiver, sender, join_alternatives(names)))
            yield ConversationState((first, second), state, tuple(waits))

    def _update(self, role: str, **changes: object) -> None:
        self._actors[role] = self._actors[role]._replace(**changes)  # type: ignore

    def _update_actors(self, sender: str, receiver: str, message: m.Message) -> None:
        if isinstance(message, m.Shuffled):
            self._update(DECK, cards_left=int(message.size), card_groups=())
        elif isinstance(message, m.Refilled):
            self._update(DECK, cards_left=None)
        elif isinstance(message, m.OpenRound):
            self._open_round(message)
        elif isinstance(message, m.BetRequest):
            self._update(receiver, funds=_parse_amount(message.funds))
        elif isinstance(message, m.Bet):
            self._update(sender, bet=_parse_amount(message.amount))
        elif isinstance(message, m.Settled):
            self._settle_round(receiver, message)
        elif (sender, receiver) == (DECK, DEALER):
            self._deal_cards(message)
        elif groups := tuple(_find_card_groups(message, "")):
            self._update(receiver, card_groups=groups)

    def _open_round(self, message: m.OpenRound) -> None:
        self._round_cards = self._face_down = ()
        for role in self._roles:
            self._update(role, card_groups=(), bet=None)
        if balances := [funds for funds in message.funds if funds is not None]:
            self._update(TABLE, funds=sum(balances))

    def _deal_cards(self, message: m.Message) -> None:
        cards, hidden_card = m.list_cards(message), self._game.hidden_card
        if hidden_card and isinstance(message, m.Dealt) and not self._round_cards:
            card = hidden_card.get_card(self._terms.rules, message)
            self._face_down = (("face down", (card,)),) if card else ()
        self._round_cards += cards
        cards_left = self._actors[DECK].cards_left
        self._update(
            DECK,
            card_groups=(("last dealt", cards),),
            cards_left=None if cards_left is None else cards_left - len(cards),
        )
        received = ("received", self._round_cards)
        self._update(DEALER, card_groups=(received, *self._face_down))

    def _settle_round(self, receiver: str, result: m.Settled) -> None:
        state, scores = self._actors[receiver], result.scores
        if receiver in self._seats:
            scores = (scores[self._seats.index(receiver)],)
        won, funds = sum(score.won for score in scores), state.funds
        if receiver == TABLE and not self._terms.lead_seats:
            won = sum(scores[index].won for index in self._terms.scored_seats)
        groups = tuple(_find_card_groups(result, ""))
        self._actors[receiver] = ActorState(
            groups,
            funds=None if funds is None else funds + won,
            bet=sum(score.bet for score in scores),
            net=(state.net or 0) + won,
        )
        self._update(DEALER, card_groups=groups)


def _parse_amount(value: object) -> Optional[int]:
    return value if isinstance(value, int) else None


def _find_card_groups(value: object, label: str) -> Iterator[CardGroup]:
    """Yield the cards anywhere in `value`, labelled with the message's field names."""
    if isinstance(value, Card):
        yield label, (value,)
    elif isinstance(value, tuple) and value:
        if all(isinstance(item, Card) for item in value):
            yield label, value
            return
        for number, item in enumerate(value, 1):
            suffix = f" {number}" if len(value) > 1 else ""
            yield from _find_card_groups(item, label + suffix)
    elif isinstance(value, Struct) and not isinstance(value, m.Score):
        for name in value.__struct_fields__:
            field = getattr(value, name)
            if isinstance(field, (Card, tuple, Struct)):
                yield from _find_card_groups(field, label or name)
