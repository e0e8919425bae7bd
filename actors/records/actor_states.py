"""Derives what each actor knows from the messages that it has sent and received."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple, Optional

from msgspec import Struct

from upcard.actors.registry import get_game
from upcard.actors.runtime.session import get_role_names
from upcard.protocol import messages as m
from upcard.protocol.blackjack import messages as blackjack
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, halve_bet
from upcard.protocol.cards import Card
from upcard.protocol.conversation import INITIAL_STATE, ProtocolStateMachine
from upcard.protocol.errors import ProtocolError, join_alternatives
from upcard.protocol.messages import DEALER, DECK, TABLE
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: A label, and its cards.
CardGroup = tuple[str, tuple[Card, ...]]


class ActorState(NamedTuple):
    """Amounts are in cents. None means unknown.

    `bet` is the round's total wager, with doubles, splits and insurance. `won` is the
    round's result, and `net` the session's.
    """

    card_groups: tuple[CardGroup, ...] = ()
    cards_left: Optional[int] = None
    funds: Optional[int] = None
    bet: Optional[int] = None
    won: Optional[int] = None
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


@dataclass
class _SeatRound:
    """A seat's wagers in one round and, in blackjack, the hands that it has played."""

    bet_per_hand: int = 0
    #: The cents that doubles, splits and insurance have added.
    added_cents: int = 0
    question: Optional[m.Question] = None
    hands: list[tuple[Card, ...]] = field(default_factory=list)
    hand_index: int = -1
    #: The valid move that answered the last Turn, and that Turn's number of seen cards.
    move: Optional[str] = None
    seen_count: int = 0

    def apply_answer(self, answer: m.Answer) -> int:
        """Return the cents that the valid `answer` adds to the seat's wager."""
        cents = 0
        if isinstance(answer, m.Bet):
            self.bet_per_hand = answer.amount
            return answer.amount * getattr(answer, "hand_count", 1)
        if isinstance(answer, blackjack.Decision):
            self.move = answer.move
            cents = self.bet_per_hand if self.move in (DOUBLE, SPLIT) else 0
        elif isinstance(answer, blackjack.Reply) and answer.accept:
            if getattr(self.question, "offer") == "insurance":
                cents = halve_bet(self.bet_per_hand)
        self.added_cents += cents
        return cents

    def apply_turn(self, turn: blackjack.Turn) -> None:
        """Update `hands`. A Turn has one hand, and the others' new cards in `seen`."""
        hands, index, move = self.hands, self.hand_index, self.move
        if hands and not move:  # the Turn is repeated after a refusal
            return
        if move == SPLIT:
            hands[index : index + 1] = [(card,) for card in hands[index]]
        drawing = [index] if move in (HIT, DOUBLE) else []
        drawing += [other for other, cards in enumerate(hands) if len(cards) == 1]
        for other, card in zip(drawing, turn.seen[self.seen_count :]):
            hands[other] += (card,)
        start = index if move in (HIT, SPLIT) else index + 1
        if turn.hand.cards not in hands[start:]:  # the first Turn of a spot
            hands.append(turn.hand.cards)
        self.hand_index = hands.index(turn.hand.cards, start)
        self.move, self.seen_count = None, len(turn.seen)


class StateTracker:
    """Follows the lines of any game, including invalid ones."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._game = terms, get_game(terms.rules.game)
        self._roles = get_role_names(terms.rules.seats)
        self._seats = m.get_player_roles(terms.rules.seats)
        self._protocol = ProtocolStateMachine(
            self._game.conversations, terms.rules.seats
        )
        indices = range(len(self._seats)) if terms.lead_seats else terms.scored_seats
        #: The seats whose amounts the Table totals.
        self._scored_roles = [self._seats[index] for index in indices]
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
            with suppress(AttributeError, LookupError, TypeError, ValueError):
                self._update_actors(line.sender, line.receiver, line.message)

    def take_snapshot(self) -> Snapshot:
        states = tuple(self._protocol.states)
        if states not in self._conversations:
            self._conversations[states] = tuple(self._describe_conversations())
        return Snapshot(tuple(self._actors.values()), self._conversations[states])

    def _reset(self) -> None:
        self._protocol.reset()
        self._actors = dict.fromkeys(self._roles, ActorState())
        self._seat_rounds = {role: _SeatRound() for role in self._seats}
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
        elif isinstance(message, m.Question):
            self._ask_question(receiver, message)
        elif isinstance(message, m.Answer):
            self._apply_answer(sender, message)
        elif isinstance(message, m.Settled):
            self._settle_round(receiver, message)
        elif (sender, receiver) == (DECK, DEALER):
            self._deal_cards(message)
        elif groups := tuple(_find_card_groups(message, "")):
            self._update(receiver, card_groups=groups)

    def _open_round(self, message: m.OpenRound) -> None:
        self._round_cards = self._face_down = ()
        for role in self._roles:
            self._update(role, card_groups=(), bet=None, won=None)
        for index, role in enumerate(self._seats):
            self._seat_rounds[role] = seat = _SeatRound()
            if self._terms.has_fixed_bet(index):  # the Dealer need not ask for it
                seat.bet_per_hand = self._terms.get_bet_limits(index)[0]
                self._update(role, bet=seat.bet_per_hand)
        if balances := [funds for funds in message.funds if funds is not None]:
            self._update(TABLE, funds=sum(balances))

    def _ask_question(self, role: str, question: m.Question) -> None:
        seat = self._seat_rounds[role]
        seat.question, groups = question, tuple(_find_card_groups(question, ""))
        if isinstance(question, m.BetRequest):
            self._update(role, funds=_parse_amount(question.funds), bet=None)
        elif isinstance(question, blackjack.Turn):
            seat.apply_turn(question)
            groups = (
                *_label_hands("hand", seat.hands, seat.hand_index),
                *(group for group in groups if group[0] != "hand"),
            )
        if groups:
            self._update(role, card_groups=groups)

    def _apply_answer(self, role: str, answer: m.Answer) -> None:
        seat = self._seat_rounds[role]
        if seat.question and not seat.question.find_answer_error(answer):
            cents = seat.apply_answer(answer)
            if not isinstance(answer, m.Leave):
                self._update(role, bet=(self._actors[role].bet or 0) + cents)
            seat.question = None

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
        roles = [receiver] if receiver in self._seats else self._scored_roles
        scores, state = dict(zip(self._seats, result.scores)), self._actors[receiver]
        won = sum(scores[role].won for role in roles)
        self._actors[receiver] = ActorState(
            tuple(self._find_final_cards(receiver, result)),
            funds=None if state.funds is None else state.funds + won,
            bet=sum(scores[r].bet + self._seat_rounds[r].added_cents for r in roles),
            won=won,
            net=(state.net or 0) + won,
        )
        self._update(DEALER, card_groups=tuple(self._find_final_cards(DEALER, result)))

    def _find_final_cards(self, role: str, result: m.Settled) -> Iterator[CardGroup]:
        """Yield the cards of `result`, without other seats' if `role` is a Player."""
        if not isinstance(result, blackjack.Settled):
            yield from _find_card_groups(result, "")
            return
        for seat_role, finished_hands in zip(self._seats, result.hands):
            hands = [finished.hand.cards for finished in finished_hands]
            if role == seat_role:
                yield from _label_hands("hand", hands)
            elif role not in self._seats:
                yield from _label_hands(f"{seat_role} hand", hands)
        yield DEALER, result.dealer.cards


def _label_hands(
    label: str, hands: list[tuple[Card, ...]], current_index: Optional[int] = None
) -> Iterator[CardGroup]:
    for index, cards in enumerate(hands):
        suffix = f" {index + 1}" + " (in play)" * (index == current_index)
        yield label + suffix * (len(hands) > 1), cards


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
            yield from _find_card_groups(getattr(value, name), label or name)
