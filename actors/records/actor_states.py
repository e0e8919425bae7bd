"""Derives what each actor knows from the messages that it has sent and received."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Optional

from upcard.actors.game.registry import get_game
from upcard.actors.game.round import Round
from upcard.actors.game.seat_tracker import CardGroup, find_card_groups
from upcard.actors.records.card_tracker import FIELD_TYPE_ERRORS
from upcard.actors.runtime.session import get_role_names
from upcard.protocol import messages as m
from upcard.protocol.cards import Card
from upcard.protocol.conversation import INITIAL_STATE, ProtocolStateMachine
from upcard.protocol.errors import ProtocolError, join_alternatives
from upcard.protocol.messages import DEALER, DECK, TABLE
from upcard.protocol.side_bets import SideScore
from upcard.protocol.terms import MAX_SHARED_TABLES, Terms
from upcard.protocol.trace import Line

TIMEOUT_STATUS = "timed out"


class ActorState(NamedTuple):
    """Amounts are in cents. None means unknown.

    `bet` is the round's total wager, with doubles, splits, insurance and side bets.
    `won` is the round's result, and `net` the session's. `name` is that of a seat's
    last `Join`, and `status` reports its `Depart`, or a `Timeout` in this round. The
    category of each of `side_bets` is empty until it is settled.
    """

    card_groups: tuple[CardGroup, ...] = ()
    cards_left: Optional[int] = None
    funds: Optional[int] = None
    bet: Optional[int] = None
    won: Optional[int] = None
    net: Optional[int] = None
    name: Optional[str] = None
    status: Optional[str] = None
    side_bets: tuple[SideScore, ...] = ()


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
    """Follows the lines of any game, including invalid ones.

    A server's tables interleave, so each has its own state. A snapshot is of the table
    of the last line.
    """

    def __init__(self, terms: Terms) -> None:
        self._get_table = cache(lambda number: _TableTracker(terms))
        self._is_shared, self._table = terms.is_shared, self._get_table(0)
        self.starts_session = self._table.starts_session

    def process_line(self, line: Line) -> None:
        if self._is_shared:
            self._table = self._get_table(
                max(0, min(line.table, MAX_SHARED_TABLES + 1))
            )
        self._table.process_line(line)

    def take_snapshot(self) -> Snapshot:
        return self._table.take_snapshot()


class _TableTracker:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._game = terms, get_game(terms.rules.game)
        self._roles = get_role_names(terms.rules.seats)
        self._seats = m.get_player_roles(terms.rules.seats)
        self._protocol = ProtocolStateMachine(
            self._game.conversations, terms.rules.seats
        )
        indices = [i for i, s in enumerate(terms.seats) if s.is_scored or s.bankroll]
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
            with suppress(*FIELD_TYPE_ERRORS):
                self._round.apply_line(line)
                self._update_actors(line.sender, line.receiver, line.message)

    def take_snapshot(self) -> Snapshot:
        states = tuple(self._protocol.states)
        if states not in self._conversations:
            self._conversations[states] = tuple(self._list_conversation_states())
        return Snapshot(tuple(self._actors.values()), self._conversations[states])

    def _reset(self) -> None:
        self._protocol.reset()
        self._actors = dict.fromkeys(self._roles, ActorState())
        self._round = Round(self._terms)
        self._round_cards: tuple[Card, ...] = ()
        self._face_down: tuple[CardGroup, ...] = ()

    def _list_conversation_states(self) -> Iterator[ConversationState]:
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
        elif isinstance(message, m.Join):
            if self._actors[sender].name != message.name:
                self._actors[sender] = ActorState(
                    funds=message.funds, name=message.name
                )
            self._update(sender, status=None)
        elif isinstance(message, m.Depart):
            self._update(sender, status=f"departed: {message.reason}")
        elif isinstance(message, m.Timeout):
            self._update(sender, status=self._actors[sender].status or TIMEOUT_STATUS)
        elif isinstance(message, m.BetRequest):
            funds = message.funds if isinstance(message.funds, int) else None
            self._update(receiver, funds=funds)
        elif isinstance(message, (m.Question, m.Answer)):
            self._update_seat(receiver if sender == DEALER else sender)
        elif isinstance(message, m.Settled):
            self._settle_round(receiver, message)
        elif (sender, receiver) == (DECK, DEALER):
            self._deal_cards(message)
        elif groups := tuple(find_card_groups(message)):
            self._update(receiver, card_groups=groups)

    def _open_round(self, message: m.OpenRound) -> None:
        self._round_cards = self._face_down = ()
        for role in self._roles:
            self._update(role, card_groups=(), bet=None, won=None, side_bets=())
        for role in self._seats:
            self._update_seat(role)
            if self._actors[role].status == TIMEOUT_STATUS:
                self._update(role, status=None)
        seat_funds = [message.funds[seat - 1] for seat in self._round.occupied_seats]
        if balances := [funds for funds in seat_funds if funds is not None]:
            self._update(TABLE, funds=sum(balances))

    def _update_seat(self, role: str) -> None:
        number = self._seats.index(role) + 1
        seat = self._round.seats[number]
        if seat.bet is not None:
            sides = [SideScore(n, "", bet, 0) for n, bet in seat.side_stakes.items()]
            bet = seat.bet + seat.added_cents + sum(seat.side_stakes.values())
            self._update(role, bet=bet, side_bets=tuple(sides))
        if groups := self._round.card_groups.get(number):
            self._update(role, card_groups=groups)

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
        won = sum(scores[role].net for role in roles)
        sides = tuple(
            SideScore(str(each.name), str(each.category), int(each.bet), int(each.won))
            for role in roles
            for each in scores[role].side_bets
        )
        seats = dict(zip(self._seats, self._round.seats.values()))
        find_cards = self._game.seat_tracker_class.find_final_cards
        self._update(
            receiver,
            card_groups=tuple(find_cards(result, receiver)),
            funds=None if state.funds is None else state.funds + won,
            bet=sum(scores[r].bet + seats[r].added_cents for r in roles)
            + sum(each.bet for each in sides),
            side_bets=sides if receiver in self._seats else (),
            won=won,
            net=(state.net or 0) + won,
        )
        self._update(DEALER, card_groups=tuple(find_cards(result, DEALER)))
