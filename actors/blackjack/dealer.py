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
from upcard.protocol.blackjack.side_bets import FINAL_HAND_FACTS
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import ABSENT, Deal, Score, Send
from upcard.protocol.terms import MAX_SEATS, Terms


@dataclass(slots=True)
class Spot:
    """One bet and its hands. A Player who bets on several hands has several spots."""

    index: int  # of the Player, from 0
    position: int  # in the order of dealing, from 0
    bet: int
    true_count: Optional[int] = None
    initial_hand: Hand = Hand()
    finished_hands: tuple[FinishedHand, ...] = ()
    insured: bool = False


def group_by_seat(
    seat_count: int,
    spots: Sequence[Any],
    scores: Sequence[Score],
    hands: Sequence[tuple[FinishedHand, ...]],
) -> tuple[tuple[Score, ...], tuple[tuple[FinishedHand, ...], ...]]:
    """Return each seat's score and hands, given those of each of `spots`."""
    seat_scores: list[list[Score]] = [[] for _ in range(seat_count)]
    seat_hands: list[tuple[FinishedHand, ...]] = [()] * seat_count
    for spot, score, finished_hands in zip(spots, scores, hands):
        seat_scores[spot.index].append(score)
        seat_hands[spot.index] += finished_hands
    merged = (merge_scores(s) if s[1:] else s[0] if s else ABSENT for s in seat_scores)
    return tuple(merged), tuple(seat_hands)


class Dealer(BaseDealer[Rules]):
    game_name = "blackjack"

    __slots__ = """seat_spots spots betting_seats available_cents seen deal
        offer_pips""".split()

    def __init__(
        self, terms: Terms, deck: Send, table: Send, players: Sequence[Send]
    ) -> None:
        super().__init__(terms, deck, table, players)
        rules = self.rules
        self.spots: list[Spot] = []
        self.betting_seats: list[int] = []  # those whose bet is not fixed
        for index, seat in enumerate(self._seats):
            self.spots.append(Spot(index, index, seat.min_bet))
            if not seat.has_fixed_bet:
                self.betting_seats.append(index)
        self.seat_spots = self.spots  # `spots` are those in play
        self.available_cents = [inf] * rules.seats  # each seat's funds not yet bet
        self.seen: tuple[Card, ...] = ()  # the face-up cards
        self.deal = self.create_deal()
        self.offer_pips = rules.offer_pips

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        rules, deck = self.rules, self.deck

        # The bets.
        if self.betting_seats:
            bets = yield from self.take_bets(funds, self.betting_seats)
            if bets is None:
                return
            self.place_bets(bets, funds)
        spots, hole_card_rule = self.spots, rules.hole_card
        spot_count = len(spots)

        # A card to each seat, the upcard, another to each seat, the hole card.
        cards = (yield deck(self.deal)).cards
        self.seen, upcard = cards[: 2 * spot_count + 1], cards[spot_count]
        if hole_card_rule == "none":
            dealer_hand = Hand.of(upcard)
        else:
            dealer_hand = TWO_CARD_HANDS[upcard][cards[-1]]
        for spot in spots:
            first, second = cards[spot.position], cards[spot.position + spot_count + 1]
            spot.initial_hand = TWO_CARD_HANDS[first][second]
            spot.finished_hands, spot.insured = (), False

        # Early surrender and insurance, and then the peek.
        if upcard.pips in self.offer_pips:
            yield from self.make_offers(spots, upcard)
        if dealer_hand.total == 21 and upcard.pips in rules.peek_pips:
            for spot in spots:
                if not spot.finished_hands:
                    spot.finished_hands = (FinishedHand(spot.initial_hand),)

        # Each seat plays.
        tracker = self.side_bet_tracker
        dealer_must_play = tracker and tracker.reads_any_fact(FINAL_HAND_FACTS)
        for spot in spots:
            if not spot.finished_hands:
                yield from self.play_spot(spot, upcard)
            if not dealer_must_play:
                dealer_must_play = rules.requires_dealer_play(spot.finished_hands)

        # The dealer plays.
        if hole_card_rule == "none":
            dealer_hand = dealer_hand.add((yield deck(DRAW)).card)
        while dealer_must_play and rules.dealer_hits(dealer_hand):
            dealer_hand = dealer_hand.add((yield deck(DRAW)).card)

        # Settlement.
        scores: tuple[Score, ...] = ()
        hands: tuple[tuple[FinishedHand, ...], ...] = ()
        for spot in spots:
            finished = spot.finished_hands
            score = rules.score_round(
                spot.bet, finished, spot.insured, dealer_hand, spot.true_count
            )
            scores += (score,)
            hands += (finished,)
        if spot_count != rules.seats:
            scores, hands = group_by_seat(rules.seats, spots, scores, hands)
        cards_used = len(self.seen) + len(dealer_hand.cards) - 1
        result = Settled(scores, cards_used, hands, dealer_hand)
        if tracker:
            result = tracker.settle_bets(result, self.seen)
        for send in self.players:
            send(result)
        self.table(result)

    def create_deal(self) -> Deal:
        return Deal(2 * len(self.spots) + 1 + (self.rules.hole_card != "none"))

    def place_bets(self, bets: dict[int, Bet], funds: Funds) -> None:
        """Put each bet on its seat's spot, and choose the `spots` to deal to."""
        is_regular = len(bets) == len(self.betting_seats)
        for index, bet in bets.items():
            spot, balance = self.seat_spots[index], funds[index]
            spot.bet, spot.true_count = bet.amount, bet.true_count
            if balance is not None:
                self.available_cents[index] = balance - bet.amount * bet.hand_count
                if self.side_bet_tracker:
                    self.available_cents[index] -= self.side_bet_tracker.get_stakes(
                        index
                    )
            if bet.hand_count != 1:
                is_regular = False
        if not (is_regular and self.spots is self.seat_spots):
            self.spots = self.seat_spots if is_regular else self.list_spots(bets)
            for position, spot in enumerate(self.spots):
                spot.position = position
            self.deal = self.create_deal()

    def list_spots(self, bets: dict[int, Bet]) -> list[Spot]:
        """Return no spot for a seat that sits out, and one for each hand of a bet."""
        spots = []
        for spot in self.seat_spots:
            if bet := bets.get(spot.index):
                hand_count = bet.hand_count
                if hand_count != 1 and not (
                    self._seats[spot.index].has_own_table
                    and not self.side_bet_tracker
                    and 1 <= hand_count <= MAX_SEATS - spot.index
                    and self.available_cents[spot.index] >= 0
                ):
                    raise ProtocolError(f"cannot deal {hand_count} hands to one Player")
                spots += [
                    Spot(spot.index, 0, bet.amount, bet.true_count)
                    for _ in range(hand_count)
                ]
            elif spot.index not in self.betting_seats:
                spots.append(spot)
        return spots

    def make_offers(self, spots: list[Spot], upcard: Card) -> DealerGenerator[None]:
        """Offer early surrender and insurance, as the rules allow."""
        if self.rules.offers_early_surrender(upcard):
            for spot in spots:
                if not spot.initial_hand.natural:
                    if (yield self.send_offer(spot, "surrender", upcard)).accept:
                        finished = FinishedHand(spot.initial_hand, surrendered=True)
                        spot.finished_hands = (finished,)
        if self.rules.offers_insurance(upcard):
            for spot in spots:
                cost = halve_bet(spot.bet)
                if not spot.finished_hands and self.available_cents[spot.index] >= cost:
                    if (yield self.send_offer(spot, "insurance", upcard)).accept:
                        spot.insured = True
                        self.available_cents[spot.index] -= cost

    def send_offer(self, spot: Spot, offer: str, upcard: Card) -> Any:
        return self.send_question(
            spot.index,
            Offer(self.question_number, offer, spot.initial_hand, upcard, self.seen),
        )

    def take_extra_bet(self, spot: Spot) -> bool:
        """Deduct a double's or a split's bet, and return whether another is covered."""
        self.available_cents[spot.index] -= spot.bet
        return self.available_cents[spot.index] >= spot.bet

    def play_spot(self, spot: Spot, upcard: Card) -> DealerGenerator[None]:
        """Play a spot's hands. Each finishes before the next gets its second card."""
        hand, position, hand_count, bets = spot.initial_hand, 1, 1, 1
        pending_hands: list[Hand] = []
        has_funds = self.available_cents[spot.index] >= spot.bet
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
                move = (yield self.send_question(spot.index, turn)).move
            else:
                move = STAND

            if move == STAND or move == SURRENDER:
                spot.finished_hands += (FinishedHand(hand, bets, move == SURRENDER),)
                if not pending_hands:
                    return
                hand, position, bets = pending_hands.pop(), position + 1, 1
            elif move == DOUBLE:
                has_funds, bets = self.take_extra_bet(spot), 2
            elif move == SPLIT:
                has_funds = self.take_extra_bet(spot)
                pending_hands.append(Hand.of(hand.cards[1]))
                hand, hand_count = Hand.of(hand.cards[0]), hand_count + 1

            # Every path that reaches here, including a hit, needs a card for `hand`.
            card = (yield self.deck(DRAW)).card
            hand = hand.add(card)
            self.seen += (card,)
