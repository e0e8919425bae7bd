import pytest

from upcard.actors import blackjack
from upcard.actors.strategy.coach import Coach, DecisionContext
from upcard.actors.strategy.indices.selection import resolve_counting_system
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Turn
from upcard.protocol.cards import FULL_DECK, parse_cards

RULES = blackjack.rules("casino")


def create_coach(rules=RULES):
    return Coach(rules, lambda: resolve_counting_system("hi-lo", rules))


def create_situation(cards, composition, true_count, rules=RULES):
    """`composition` counts A, 2 to 9 and T before the deal."""
    *hand_cards, upcard = seen = parse_cards(cards)
    hand, discards = Hand.of(*hand_cards), []
    for pips, count in enumerate(composition, 1):
        same_rank = [c for c in FULL_DECK * rules.decks if c.pips == pips]
        discards += same_rank[count:]
    moves = rules.get_legal_moves(hand, upcard)
    return DecisionContext(
        Turn(1, hand, upcard, moves, seen, 1, 1), True, discards, true_count
    )


def test_coach_prices_a_mistake_from_the_unseen_cards():
    # Eric Farmer's calculator gives stand -0.5938767459 and hit -0.6547546101.
    situation = create_situation("T 6 T", [14, 9, 10, 9, 8, 10, 12, 12, 13, 59], 8)
    advice = create_coach().assess_decision(situation, "hit", 10_000)
    assert advice.correct_response == "stand"
    assert advice.cost_cents == pytest.approx(608.778642, abs=1e-5)


def test_coach_accepts_the_highest_value_even_against_the_index():
    # The count is high, but nearly half of the unseen cards make 20 or 21.
    situation = create_situation("T 6 T", [0, 0, 0, 24, 24, 1, 0, 0, 0, 60], 9)
    coach = create_coach()
    assert next(iter(coach.compute_response_values(situation))) == "hit"
    assert coach.assess_decision(situation, "hit", 100).is_correct
    assert coach.assess_decision(situation, "stand", 100).is_correct  # the index play
    assert coach.assess_decision(situation, "double", 100).cost_cents > 0
