"""The blackjack Dealer: the order of play, from the bets to the payout."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Any, Optional

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator, Funds
from upcard.protocol.blackjack.hand import TWO_CARD_HANDS, Hand
from upcard.protocol.blackjack.messages import Bet, Offer, Settled, Turn
from upcard.protocol.blackjack.rules import (
    DOUBLE,
    SPLIT,
    STAND,
    SURRENDER,
    FinishedHand,
    Rules,
    halve_bet,
    merge_scores,
)
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Deal, Leave, Left, Score, Send
from upcard.protocol.terms import MAX_SEATS, Terms


@dataclass(slots=True)
class SeatState:
    """The Dealer's state for one seat. A Player with several hands has several."""

    index: int  # of the Player, from 0
    position: int  # in the order of dealing, from 0
    bet: int
    true_count: Optional[int] = None
    initial_hand: Hand = Hand()
    finished_hands: tuple[FinishedHand, ...] = ()
    insured: bool = False


class Dealer(BaseDealer[Rules]):
    game_name = "blackjack"

    __slots__ = "seats betting_seats available_cents seen deal offer_pips".split()

    def __init__(
        self, terms: Terms, deck: Send, table: Send, players: Sequence[Send]
    ) -> None:
        super().__init__(terms, deck, table, players)
        rules = self.rules
        self.seats: list[SeatState] = []
        self.betting_seats: list[SeatState] = []  # those whose bet is not fixed
        for index in range(rules.seats):
            seat = SeatState(index, index, terms.get_bet_limits(index)[0])
            self.seats.append(seat)
            if not terms.has_fixed_bet(index):
                self.betting_seats.append(seat)
        self.available_cents = [inf] * rules.seats  # each seat's funds not yet bet
        self.seen: tuple[Card, ...] = ()  # the face-up cards
        self.deal = self.create_deal()
        self.offer_pips = rules.offer_pips

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        rules, seats, deck = self.rules, self.seats, self.deck

        # The bets.
        for seat in self.betting_seats:
            request = self.create_bet_request(seat.index, funds[seat.index])
            bet = yield self.send_question(seat.index, request)
            if isinstance(bet, Leave):
                return self.table(Left(bet.new_shoe))
            seat.bet, seat.true_count = bet.amount, bet.true_count
            if request.funds is not None:
                stake = bet.amount * bet.hand_count
                self.available_cents[seat.index] = request.funds - stake
            if bet.hand_count != 1 or len(seats) > rules.seats:
                self.set_hand_count(seat, bet)
        seat_count, hole_card_rule = len(seats), rules.hole_card

        # A card to each seat, the upcard, another to each seat, the hole card.
        cards = (yield deck(self.deal)).cards
        self.seen, upcard = cards[: 2 * seat_count + 1], cards[seat_count]
        if hole_card_rule == "none":
            dealer_hand = Hand.of(upcard)
        else:
            dealer_hand = TWO_CARD_HANDS[upcard][cards[-1]]
        for seat in seats:
            first, second = cards[seat.position], cards[seat.position + seat_count + 1]
            seat.initial_hand = TWO_CARD_HANDS[first][second]
            seat.finished_hands, seat.insured = (), False

        # Early surrender and insurance, and then the peek.
        if upcard.pips in self.offer_pips:
            yield from self.make_offers(seats, upcard)
        if dealer_hand.total == 21 and hole_card_rule == "peek":
            for seat in seats:
                if not seat.finished_hands:
                    seat.finished_hands = (FinishedHand(seat.initial_hand),)

        # Each seat plays.
        dealer_must_play = False
        for seat in seats:
            if not seat.finished_hands:
                yield from self.play_seat(seat, upcard)
            if not dealer_must_play:
                dealer_must_play = rules.requires_dealer_play(seat.finished_hands)

        # The dealer plays.
        if hole_card_rule == "none":
            dealer_hand = dealer_hand.add((yield deck(DRAW)).card)
        while dealer_must_play and rules.dealer_hits(dealer_hand):
            dealer_hand = dealer_hand.add((yield deck(DRAW)).card)

        # Settlement.
        scores: tuple[Score, ...] = ()
        hands: tuple[tuple[FinishedHand, ...], ...] = ()
        for seat in seats:
            finished = seat.finished_hands
            score = rules.score_round(
                seat.bet, finished, seat.insured, dealer_hand, seat.true_count
            )
            scores += (score,)
            hands += (finished,)
        if seat_count > rules.seats:  # the last Player has several hands
            last = rules.seats - 1
            scores = *scores[:last], merge_scores(scores[last:])
            hands = *hands[:last], sum(hands[last:], ())
        cards_used = len(self.seen) + len(dealer_hand.cards) - 1
        result = Settled(scores, cards_used, hands, dealer_hand)
        for send in self.players:
            send(result)
        self.table(result)

    def create_deal(self) -> Deal:
        return Deal(2 * len(self.seats) + 1 + (self.rules.hole_card != "none"))

    def set_hand_count(self, seat: SeatState, bet: Bet) -> None:
        """Give the last Player one adjacent seat for each hand of `bet`."""
        if not (
            seat.index in self.terms.scored_seats
            and self.terms.scores_last_seat_only
            and 1 <= bet.hand_count <= MAX_SEATS - seat.index
            and self.available_cents[seat.index] >= 0
        ):
            raise ProtocolError(f"cannot deal {bet.hand_count} hands to one Player")
        self.seats[seat.index + 1 :] = [
            SeatState(seat.index, seat.index + offset, bet.amount, bet.true_count)
            for offset in range(1, bet.hand_count)
        ]
        self.deal = self.create_deal()

    def make_offers(
        self, seats: list[SeatState], upcard: Card
    ) -> DealerGenerator[None]:
        """Offer early surrender and insurance, as the rules allow."""
        if self.rules.offers_early_surrender(upcard):
            for seat in seats:
                if not seat.initial_hand.natural:
                    if (yield self.send_offer(seat, "surrender", upcard)).accept:
                        finished = FinishedHand(seat.initial_hand, surrendered=True)
                        seat.finished_hands = (finished,)
        if self.rules.offers_insurance(upcard):
            for seat in seats:
                cost = halve_bet(seat.bet)
                if not seat.finished_hands and self.available_cents[seat.index] >= cost:
                    if (yield self.send_offer(seat, "insurance", upcard)).accept:
                        seat.insured = True
                        self.available_cents[seat.index] -= cost

    def send_offer(self, seat: SeatState, offer: str, upcard: Card) -> Any:
        return self.send_question(
            seat.index,
            Offer(self.question_number, offer, seat.initial_hand, upcard, self.seen),
        )

    def take_extra_bet(self, seat: SeatState) -> bool:
        """Deduct a double's or a split's bet, and return whether another is covered."""
        self.available_cents[seat.index] -= seat.bet
        return self.available_cents[seat.index] >= seat.bet

    def play_seat(self, seat: SeatState, upcard: Card) -> DealerGenerator[None]:
        """Play a seat's hands. Each finishes before the next gets its second card."""
        hand, position, hand_count, bets = seat.initial_hand, 1, 1, 1
        pending_hands: list[Hand] = []
        has_funds = self.available_cents[seat.index] >= seat.bet
        while True:
            moves = self.rules.get_legal_moves(hand, upcard, hand_count, has_funds)
            if moves and bets == 1:  # a doubled hand gets exactly one card
                turn = Turn(
                    self.question_number,
                    hand,
                    upcard,
                    moves,
                    self.seen,
                    position,
                    hand_count,
                )
                move = (yield self.send_question(seat.index, turn)).move
            else:
                move = STAND

            if move == STAND or move == SURRENDER:
                seat.finished_hands += (FinishedHand(hand, bets, move == SURRENDER),)
                if not pending_hands:
                    return
                hand, position, bets = pending_hands.pop(), position + 1, 1
            elif move == DOUBLE:
                has_funds, bets = self.take_extra_bet(seat), 2
            elif move == SPLIT:
                has_funds = self.take_extra_bet(seat)
                pending_hands.append(Hand.of(hand.cards[1]))
                hand, hand_count = Hand.of(hand.cards[0]), hand_count + 1

            # Every path that reaches here, including a hit, needs a card for `hand`.
            card = (yield self.deck(DRAW)).card
            hand = hand.add(card)
            self.seen += (card,)
