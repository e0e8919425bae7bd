"""The auditor's reference for the assignment's game, which leaves a Dealer choices."""

from collections.abc import Sequence
from itertools import permutations
from typing import Any, Optional

from upcard.actors.blackjack.dealer import Dealer
from upcard.actors.dealer import BaseDealer, DealerGenerator, Funds
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled, Turn
from upcard.protocol.blackjack.rules import (
    HIT_OR_STAND,
    NATURAL_PIPS,
    STAND,
    FinishedHand,
)
from upcard.protocol.cards import Card
from upcard.protocol.messages import Message
from upcard.protocol.terms import Terms

#: The indices in the deal of the first card, the upcard, the second and the hole card.
DealingOrder = tuple[int, ...]
DEALING_ORDERS = tuple(permutations(range(4)))


class ClassroomDealer(Dealer):
    """Sends what a user's Dealer must send, given the choices that it has made.

    It may deal the first four cards in any fixed order, and ask again at a drawn 21.
    It may draw the hole card after the player's turn, and omit it if it cannot matter.
    """

    play_rounds = BaseDealer.play_rounds  # the loop that calls `play_round`

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        #: The orders that fit every round so far.
        self.orders: Sequence[DealingOrder] = DEALING_ORDERS
        self.is_observing = False

    def observe(self, cards: list[Card], message: Message) -> None:
        """Play up to the user's Dealer's `message`, removing the `cards` used."""
        if self.is_observing:
            self.cards, self.observed, self.is_observing = cards, message, False
            self.resume(None)

    def wait_for_message(self) -> DealerGenerator[None]:
        self.is_observing = True
        yield

    def wait_for_cards(self, count: int) -> DealerGenerator[None]:
        while len(self.cards) < count:
            yield from self.wait_for_message()

    def take_card(self) -> DealerGenerator[Card]:
        yield from self.wait_for_cards(1)
        self.cards_used += 1
        return self.cards.pop(0)

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        if self._betting_seats:
            bets = yield from self.take_bets(funds, self._betting_seats)
            if bets is None:
                return
            self.place_bets(bets, funds)
        rules, [spot] = self.rules, self.spots
        self.seen, spot.finished_hands = (), ()

        # The deal.
        yield from self.wait_for_message()
        yield from self.wait_for_cards(3)
        dealt = self.cards[:4]
        del self.cards[:4]
        self.cards_used: int = len(dealt)
        order = self.select_order(dealt)
        first, upcard, second, *hole_cards = (dealt[i] for i in order[: len(dealt)])
        self.seen = first, upcard, second  # as in the base class
        seen = tuple(dealt[index] for index in sorted(order[:3]))
        hand = spot.initial_hand = Hand.of(first, second)

        # The player's turn.
        while moves := self.list_moves(hand):
            turn = Turn(self.question_number, hand, upcard, moves, seen, 1, 1)
            move = (yield self.send_question(0, turn)).move
            yield from self.wait_for_message()
            if move == STAND:
                break
            card = yield from self.take_card()
            hand, seen = hand.add(card), (*seen, card)
        hands = spot.finished_hands = (FinishedHand(hand),)

        # The dealer's turn.
        must_play = rules.requires_dealer_play(hands)
        needs_hole_card = must_play or (hand.natural and upcard.pips in NATURAL_PIPS)
        shown = self.observed.dealer.cards if isinstance(self.observed, Settled) else ()
        if not hole_cards and (needs_hole_card or self.cards):
            hole_cards = [(yield from self.take_card())]
        dealer = Hand.of(upcard, *hole_cards)
        if shown[:2] == dealer.cards[::-1]:
            dealer = Hand.of(*shown[:2])
        elif shown == (upcard,) and not needs_hole_card:
            dealer = Hand.of(upcard)
        while must_play and rules.dealer_hits(dealer):
            dealer = dealer.add((yield from self.take_card()))

        score = rules.score_round(spot.bet, hands, False, dealer, spot.true_count)
        result = Settled((score,), self.cards_used, (hands,), dealer)
        self.broadcast(result)
        self.table(result)

    def select_order(self, dealt: Sequence[Card]) -> DealingOrder:
        """Return an order that fits this round too, or else the earlier rounds."""
        message, orders = self.observed, self.orders
        if len(dealt) == 3:  # the hole card is late
            orders = [order for order in orders if order[3] == 3] or DEALING_ORDERS[:1]
        cards: Sequence[Card] = ()
        upcards: Sequence[Card] = ()
        if isinstance(message, Turn):
            cards, upcards = message.hand.cards[:2], [message.upcard]
        elif isinstance(message, Settled) and any(message.hands[:1]):
            cards, upcards = message.hands[0][0].hand.cards[:2], message.dealer.cards
        self.orders = [
            order
            for order in orders
            if (dealt[order[0]], dealt[order[2]]) == cards
            and dealt[order[1]] in upcards[:2]
        ] or orders
        return self.orders[0]

    def list_moves(self, hand: Hand) -> tuple[str, ...]:
        if hand.total < 21:
            return HIT_OR_STAND
        if hand.bust or hand.natural or not isinstance(self.observed, Turn):
            return ()
        return (STAND,) if self.observed.moves == (STAND,) else HIT_OR_STAND


def select_reference(terms: Terms) -> Optional[type]:
    """Return `ClassroomDealer` for one hand that only hits or stands, with no peek."""
    rules: Any = terms.rules
    is_classroom_game = (
        rules.seats == 1
        and rules.hole_card == "no-peek"
        and (rules.double, rules.split_hands, rules.surrender) == ("none", 1, "none")
        and not (rules.insurance or rules.charlie or terms.side_bets)
        and not terms.seats[0].has_own_table
    )
    return ClassroomDealer if is_classroom_game else None
