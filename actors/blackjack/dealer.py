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
    insured: bool = False
    #: The hand in play, or None when all are finished.
    hand: Optional[Hand] = None
    #: 2 once that hand is doubled.
    bet_count: int = 1
    #: The hands that a split has left with one card. The last is played next.
    pending_hands: tuple[Hand, ...] = ()
    finished_hands: tuple[FinishedHand, ...] = ()
    hand_count: int = 1

    def finish_hand(self, hand: Hand, surrendered: bool = False) -> None:
        """Record `hand` as finished, and put any pending hand in play."""
        self.finished_hands += (FinishedHand(hand, self.bet_count, surrendered),)
        self.hand, self.bet_count = None, 1
        if self.pending_hands:
            self.hand = self.pending_hands[-1]
            self.pending_hands = self.pending_hands[:-1]

    def split_hand(self, hand: Hand) -> None:
        self.hand, second = map(Hand.of, hand.cards)
        self.pending_hands += (second,)
        self.hand_count += 1


class Dealer(BaseDealer[Rules]):
    """Each `yield` waits for a message, usually the reply to the one that it sends.

    The legal moves and the payouts are in `Rules`.
    """

    game_name = "blackjack"

    __slots__ = "seat_spots spots available_cents seen deal offer_pips".split()

    def __init__(
        self, terms: Terms, deck: Send, table: Send, players: Sequence[Send]
    ) -> None:
        super().__init__(terms, deck, table, players)
        self.seat_spots = [Spot(i, i, s.min_bet) for i, s in enumerate(self._seats)]
        self.spots = self.seat_spots  # those in play
        self.available_cents = [inf] * len(players)  # each seat's funds not yet bet
        self.seen: tuple[Card, ...] = ()  # the face-up cards
        self.deal, self.offer_pips = self.create_deal(), self.rules.offer_pips

    def play_rounds(self) -> DealerGenerator[None]:
        while True:
            opening = yield  # the Table's `OpenRound`
            if opening.new_shoe or opening.seats is not None:
                self.apply_open_round(opening)
            rules, tracker = self.rules, self.side_bet_tracker

            # The bets.
            if self._betting_seats:
                bets = yield from self.take_bets(opening.funds, self._betting_seats)
                if bets is None:
                    continue
                self.place_bets(bets, opening.funds)
            spots, spot_count = self.spots, len(self.spots)

            # A card to each seat, the upcard, another to each seat, the hole card.
            cards = (yield self.deck(self.deal)).cards
            self.seen, upcard = cards[: 2 * spot_count + 1], cards[spot_count]
            if has_hole_card := rules.hole_card != "none":
                dealer_hand = TWO_CARD_HANDS[upcard][cards[-1]]
            else:
                dealer_hand = Hand.of(upcard)
            for spot in spots:
                first = cards[spot.position]
                second = cards[spot.position + spot_count + 1]
                spot.hand = spot.initial_hand = TWO_CARD_HANDS[first][second]
                spot.finished_hands, spot.hand_count, spot.insured = (), 1, False

            # Early surrender and insurance, and then the peek for a natural.
            if upcard.pips in self.offer_pips:
                yield from self.make_offers(spots, upcard)
            if dealer_hand.total == 21 and upcard.pips in rules.peek_pips:
                for spot in spots:
                    if spot.hand:
                        spot.finish_hand(spot.hand)

            # Each seat plays, until a stand or a surrender has finished all its hands.
            dealer_must_play = tracker and tracker.reads_any_fact(FINAL_HAND_FACTS)
            for spot in spots:
                while hand := spot.hand:
                    has_funds = self.available_cents[spot.index] >= spot.bet
                    moves = rules.get_legal_moves(
                        hand, upcard, spot.hand_count, has_funds
                    )
                    if moves and spot.bet_count == 1:
                        turn = Turn(
                            self.question_number,
                            hand,
                            upcard,
                            moves,
                            self.seen,
                            len(spot.finished_hands) + 1,
                            spot.hand_count,
                        )
                        move = (yield self.send_question(spot.index, turn)).move
                    else:  # a bust, a 21 or a doubled hand stands without a question
                        move = STAND

                    if move == STAND or move == SURRENDER:
                        spot.finish_hand(hand, move == SURRENDER)
                    elif move == DOUBLE:
                        self.available_cents[spot.index] -= spot.bet
                        spot.bet_count = 2
                    elif move == SPLIT:
                        self.available_cents[spot.index] -= spot.bet
                        spot.split_hand(hand)

                    # A card for a hit or a double, or a split hand's second card.
                    if spot.hand:
                        card = (yield self.deck(DRAW)).card
                        spot.hand = spot.hand.add(card)
                        self.seen += (card,)
                if not dealer_must_play:
                    dealer_must_play = rules.requires_dealer_play(spot.finished_hands)

            # The dealer plays, unless no bet depends on it.
            if not has_hole_card:
                dealer_hand = dealer_hand.add((yield self.deck(DRAW)).card)
            while dealer_must_play and rules.dealer_hits(dealer_hand):
                dealer_hand = dealer_hand.add((yield self.deck(DRAW)).card)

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
            cards_used = len(self.seen) + len(dealer_hand.cards) - 1  # one upcard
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
        is_regular = len(bets) == len(self._betting_seats)
        for index, bet in bets.items():
            spot, balance = self.seat_spots[index], funds[index]
            spot.bet, spot.true_count = bet.amount, bet.true_count
            if balance is not None:
                if self.side_bet_tracker:
                    balance -= self.side_bet_tracker.get_stakes(index)
                self.available_cents[index] = balance - bet.amount * bet.hand_count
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
            elif spot.index not in self._betting_seats:
                spots.append(spot)
        return spots

    def make_offers(self, spots: list[Spot], upcard: Card) -> DealerGenerator[None]:
        """Offer early surrender and insurance, as the rules allow."""
        if self.rules.offers_early_surrender(upcard):
            for spot in spots:
                if not spot.initial_hand.natural:
                    if (yield self.send_offer(spot, "surrender", upcard)).accept:
                        spot.finish_hand(spot.initial_hand, surrendered=True)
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
