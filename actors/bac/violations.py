"""Names the rule of Bac that a rejected result breaks."""

from collections.abc import Iterator
from typing import Optional

from upcard.actors.game.dealer_support import (
    DEALING,
    HAND_TOTALS,
    PAYOUTS,
    Discrepancy,
    RuleViolation,
    find_unused_cards,
    format_wrong_score,
)
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import TIE, Rules
from upcard.protocol.cards import format_cards
from upcard.protocol.messages import list_cards
from upcard.protocol.money import format_dollars

NATURALS, PLAYER_DRAWS, BANKER_DRAWS = "naturals", "player draws", "banker draws"
WINNER, TIES = "winner", "ties"


def list_rule_names(rules: Rules) -> list[str]:
    draws = [NATURALS, PLAYER_DRAWS, BANKER_DRAWS] if rules.third_cards else []
    return [DEALING, HAND_TOTALS, *draws, WINNER, TIES, PAYOUTS]


def find_violation(discrepancy: Discrepancy) -> Optional[RuleViolation]:
    """Return the earliest violation in the order of play, which causes the others."""
    result = discrepancy.actual.message
    if not isinstance(result, Settled):
        return None
    return next(_generate_violations(discrepancy, result), None)


def _generate_violations(
    discrepancy: Discrepancy, result: Settled
) -> Iterator[RuleViolation]:
    player, banker = result.player, result.banker
    dealt = tuple(c for line in discrepancy.history for c in list_cards(line.message))
    wrong_deal = RuleViolation(
        DEALING,
        f"from {format_cards(dealt)}, the Player got {format_cards(player.cards)} and "
        f"the Banker {format_cards(banker.cards)}; the cards go to the Player and the "
        "Banker in turn",
    )
    if len(dealt) < 4 or player.cards[:2] + banker.cards[:2] != (
        dealt[0:4:2] + dealt[1:4:2]
    ):
        yield wrong_deal
    for hand in (player, banker):
        if hand.value != (value := sum(card.pips for card in hand.cards) % 10):
            problem = f"{format_cards(hand.cards)} was counted as {hand.value}"
            yield RuleViolation(HAND_TOTALS, f"{problem}; it is {value}")
    third_cards = player.cards[2:] + banker.cards[2:]
    if third_cards != dealt[4 : 4 + len(third_cards)]:
        yield wrong_deal
    yield from _check_third_cards(discrepancy.reference.rules, player, banker)
    if violation := find_unused_cards(discrepancy.unused_cards):
        yield violation
    expected = discrepancy.expected and discrepancy.expected.message
    if isinstance(expected, Settled):
        yield from _check_scores(result, expected)


def _check_third_cards(
    rules: Rules, player: Hand, banker: Hand
) -> Iterator[RuleViolation]:
    hands = [Hand.from_two_cards(*hand.cards[:2]) for hand in (player, banker)]
    values = hands[0].value, hands[1].value
    third_card = player.cards[2] if player.cards[2:] else None
    player_move = f"drew {third_card}" if third_card else "stood"
    for name, hand, must_draw, rule, context in (
        ("Player", player, rules.player_draws(*values), PLAYER_DRAWS, ""),
        (
            "Banker",
            banker,
            rules.banker_draws(*values, third_card),
            BANKER_DRAWS,
            f" after the Player {player_move}",
        ),
    ):
        if len(hand.cards) == 2 + must_draw:
            continue
        initial = Hand.from_two_cards(*hand.cards[:2])
        reason = f"these rules {'draw one card' if must_draw else 'stand'}"
        if not rules.third_cards:
            rule, reason = DEALING, "these rules have no third cards"
        elif max(values) >= 8:
            rule, reason = NATURALS, f"a natural {max(values)} ends the round"
        yield RuleViolation(
            rule,
            f"the {name} {'drew' if hand.cards[2:] else 'stood'} on {initial.value} "
            f"({format_cards(initial.cards)}){context}; {reason}",
        )


def _check_scores(result: Settled, expected: Settled) -> Iterator[RuleViolation]:
    hands = f"Player {result.player.value} against Banker {result.banker.value}"
    is_tie = expected.winner == TIE
    if result.winner != expected.winner:
        problem = f"the winner of {hands} was {result.winner}; it is {expected.winner}"
        yield RuleViolation(TIES if is_tie else WINNER, problem, is_isolated=True)
    for index, (score, correct) in enumerate(zip(result.scores, expected.scores)):
        if wrong_score := format_wrong_score(score, correct):
            bet = f"{format_dollars(correct.bet)} on {expected.get_side(index)}"
            problem = f"with {hands}, {bet} {wrong_score}"
            features = frozenset([correct.outcome] + [TIES] * is_tie)
            yield RuleViolation(TIES if is_tie else PAYOUTS, problem, features, True)
