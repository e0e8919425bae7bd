"""Blackjack returns from dealing every card sequence of a small shoe.

It shares only the rules with the solver: split hands are all played out in turn.
"""
from functools import cache

from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rules import FinishedHand
from upcard.protocol.cards import CARD_BY_PIPS


def average_over_draws(counts, evaluate):
    """Return the mean of `evaluate(card, remaining counts)` over the next card."""
    assert sum(counts), "the shoe ran out"
    return sum(
        count * evaluate(card, counts[:index] + (count - 1,) + counts[index + 1 :])
        for index, (card, count) in enumerate(zip(CARD_BY_PIPS.values(), counts))
        if count
    ) / sum(counts)


def build_hand(*cards):
    return Hand.of(*sorted(cards, key=lambda card: card.pips))


class BruteForce:
    """Plays `chart`, or else the move that is best for the same cards unsplit."""

    def __init__(self, rules, composition, chart=None):
        self.rules, self.composition, self.chart = rules, tuple(composition), chart
        for name in ("settle", "play", "select_move"):
            setattr(self, name, cache(getattr(self, name)))

    def compute_mean(self, cards=(), counts=None):
        if len(cards) == 3:
            return self.play(counts, cards[0], (build_hand(*cards[1:]),), ())
        return average_over_draws(
            counts or self.composition,
            lambda card, rest: self.compute_mean((*cards, card), rest),
        )

    def compute_move_value(self, hand, upcard, move):
        """Return the value of `move` on an unsplit hand, dealer naturals included."""
        counts = list(self.composition)
        for card in (*hand.cards, upcard):
            counts[card.pips - 1] -= 1
        return self.apply_move(tuple(counts), upcard, (hand,), (), move)

    def select_move(self, hand, upcard, moves):
        if self.chart:
            return self.chart.select_move(hand, upcard, moves)
        return max(moves, key=lambda move: self.compute_move_value(hand, upcard, move))

    def play(self, counts, upcard, pending, finished):
        if not pending:
            return self.settle(counts, Hand.of(upcard), finished)
        hand, hand_count = pending[0], len(pending + finished)
        if len(hand.cards) == 1:
            return average_over_draws(
                counts,
                lambda card, rest: self.play(
                    rest, upcard, (hand.add(card), *pending[1:]), finished
                ),
            )
        moves = self.rules.get_legal_moves(hand, upcard, hand_count)
        is_first_move = moves and hand_count == 1 and len(hand.cards) == 2
        if is_first_move and self.rules.offers_early_surrender(upcard):
            moves += ("surrender",)
        if hand_count > 1 and "split" in moves:
            move = "split"
        else:
            move = self.select_move(hand, upcard, moves) if moves else "stand"
        return self.apply_move(counts, upcard, pending, finished, move)

    def apply_move(self, counts, upcard, pending, finished, move):
        hand, others = pending[0], pending[1:]
        if move == "split":
            halves = tuple(map(Hand.of, hand.cards))
            return self.play(counts, upcard, halves + others, finished)
        if move in ("stand", "surrender"):
            result = FinishedHand(hand, 1, move == "surrender")
            return self.play(counts, upcard, others, (*finished, result))

        def take_card(card, rest):
            next_hand = build_hand(*hand.cards, card)
            if move == "hit":
                return self.play(rest, upcard, (next_hand, *others), finished)
            result = FinishedHand(next_hand, 2)
            return self.play(rest, upcard, others, (*finished, result))

        return average_over_draws(counts, take_card)

    def settle(self, counts, dealer, finished):
        rules = self.rules
        must_draw = rules.requires_dealer_play(finished) and rules.dealer_hits(dealer)
        if len(dealer.cards) == 1 or must_draw:
            return average_over_draws(
                counts, lambda card, rest: self.settle(rest, dealer.add(card), finished)
            )
        first = finished[0]
        was_played = len(finished) > 1 or len(first.hand.cards) > 2
        if dealer.natural and dealer.cards[0].pips in rules.peek_pips and was_played:
            return -1  # the peek would have ended the round before those moves
        return rules.score_round(100, finished, False, dealer).won / 100
