"""Generates rounds that cover the states of Bac, to grade a Dealer on."""

from itertools import product
from random import Random

from upcard.actors.bac import violations as names
from upcard.actors.game.dealer_support import (
    DEALING,
    HAND_TOTALS,
    ODD_BETS,
    PAYOUTS,
    RoundPlayer,
    ScriptedRound,
)
from upcard.protocol.bac.rules import BANKER, PLAYER, SIDES, TIE, Rules
from upcard.protocol.cards import CARD_BY_PIPS, FULL_DECK

VALUES = range(10)

#: For each side, the pips of a deal that it wins with no third card.
WINNING_DEALS = {PLAYER: (4, 3, 5, 4), BANKER: (3, 4, 4, 5), TIE: (3, 2, 4, 5)}


def generate_rounds(rules: Rules, _: RoundPlayer) -> dict[str, list[ScriptedRound]]:
    """Cover every two ranks, every cell of the tableau, and every bet on every pair
    of final hands.
    """
    random = Random(0)
    rounds: dict[str, list[ScriptedRound]] = {
        name: [] for name in names.list_rule_names(rules)
    }

    def build_round(side: str, player: int, banker: int, *thirds: int) -> ScriptedRound:
        first, second = random.choices(VALUES, k=2)
        values = first, second, player - first, banker - second, *thirds
        return ScriptedRound([value % 10 or 10 for value in values], [side])

    for first, second in product(FULL_DECK[:13], FULL_DECK[13:26]):
        answers = [random.choice(SIDES)]
        rounds[DEALING].append(ScriptedRound([first, None, second], answers))
        rounds[HAND_TOTALS].append(ScriptedRound([None, first, None, second], answers))

    final_hands = {}
    for player, banker, third in product(VALUES, repeat=3):
        player_draws = rules.player_draws(player, banker)
        third_card = CARD_BY_PIPS[third or 10] if player_draws else None
        banker_draws = rules.banker_draws(player, banker, third_card)
        if rules.third_cards:
            name = names.BANKER_DRAWS if player_draws else names.PLAYER_DRAWS
            rounds[names.NATURALS if max(player, banker) >= 8 else name].append(
                build_round(random.choice(SIDES), player, banker, third)
            )
        for last in VALUES:
            thirds = [third] * player_draws + [last] * banker_draws
            player_value = (player + third * player_draws) % 10
            banker_value = (banker + last * banker_draws) % 10
            key = player_value, banker_value, player_draws, banker_draws
            final_hands[key] = player, banker, *thirds
    for (key, values), side in product(final_hands.items(), SIDES):
        name = names.TIES if key[0] == key[1] else names.WINNER
        rounds[name].append(build_round(side, *values))

    for bet, side, winner in product(ODD_BETS, SIDES, SIDES):
        rounds[PAYOUTS].append(ScriptedRound(WINNING_DEALS[winner], [side], bet))
    return rounds
