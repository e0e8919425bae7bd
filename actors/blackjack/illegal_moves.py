"""Explains why a move is not one of a `Turn`'s moves."""

from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.blackjack.rules import DOUBLE, HIT, SPLIT, SURRENDER, Rules
from upcard.protocol.errors import join_alternatives

MOVE_NOUNS = {DOUBLE: "doubling", SPLIT: "splitting", SURRENDER: "surrender"}


def explain_illegal_move(rules: Rules, turn: Turn, move: str) -> str:
    """Return the reason that `turn` lacks `move`, as a clause in lowercase.

    It varies the arguments of `get_legal_moves`, to find the one that excludes `move`.
    """
    hand, upcard, noun = turn.hand, turn.upcard, MOVE_NOUNS.get(move)
    missing_features = rules.list_missing_features()
    if noun in missing_features or (move == SURRENDER and rules.surrender == "none"):
        return f"these rules have no {noun}"
    legal_moves = rules.get_legal_moves(hand, upcard, turn.hands)
    if move in legal_moves:
        if move in (DOUBLE, SPLIT):
            return f"{noun} takes a second bet, which your bankroll does not cover"
        return f"this dealer lets you only {join_alternatives(turn.moves)} now"
    if len(hand.cards) > 2:
        return f"you may {move} only on your first two cards"
    if move == SPLIT and not hand.pair:
        return "you may split only two cards of equal value"
    if move == SPLIT and turn.hands >= rules.split_hands:
        return f"these rules allow splitting to at most {rules.split_hands} hands"
    if move == SPLIT:
        return "these rules have no resplitting of aces"
    if HIT not in legal_moves and move != SURRENDER:
        return "a split ace gets only one card"
    if turn.hands > 1 and (move == SURRENDER or not rules.double_after_split):
        return f"these rules have no {noun} after a split"
    if move == DOUBLE:
        return f"these rules allow doubling only on hard {rules.double}"
    if rules.offers_early_surrender(upcard):
        return "you have declined early surrender"
    return "these rules have no surrender against an ace"
