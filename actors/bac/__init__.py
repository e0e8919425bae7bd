"""The Bac game definition."""

from collections.abc import Sequence

from upcard.actors.bac.base_dealer import BaseDealer
from upcard.actors.bac.dealer import Dealer
from upcard.actors.bac.players import FixedSidePlayer, Player, Strategy, strategy
from upcard.actors.bac.solver import solve
from upcard.actors.bac.testing import DEALER_SUPPORT, RULE_VARIANTS, SCRIPT_SUPPORT
from upcard.actors.game.definition import Game, GameKernel
from upcard.protocol.bac.hand import Hand
from upcard.protocol.bac.messages import CONVERSATIONS, Settled
from upcard.protocol.bac.rules import OUTCOMES, RULEBOOK
from upcard.protocol.bac.side_bets import side_bet
from upcard.protocol.cards import format_cards
from upcard.protocol.terms import Terms

__all__ = [
    "GAME",
    "BaseDealer",
    "Hand",
    "Dealer",
    "Player",
    "Strategy",
    "rules",
    "side_bet",
    "solve",
    "strategy",
]


def _get_log_values(result: Settled, seat_index: int) -> tuple[object, ...]:
    player, banker = result.player, result.banker
    cards = format_cards(player.cards), format_cards(banker.cards)
    return (
        result.get_side(seat_index),
        *cards,
        player.value,
        banker.value,
        result.winner,
    )


def _create_kernel(terms: Terms, players: Sequence[Strategy]) -> GameKernel:
    # Importing numba takes 0.25 s, which most commands do not need to spend.
    from upcard.actors.bac.kernel import BacKernel

    return BacKernel(terms, players[0])


GAME = Game(
    name="bac",
    rulebook=RULEBOOK,
    conversations=CONVERSATIONS,
    outcomes=OUTCOMES,
    dealer_class=Dealer,
    player_class=Player,
    default_player=FixedSidePlayer,
    strategy_class=Strategy,
    create_strategy=strategy,
    log_columns=tuple(
        "bet_on player_cards banker_cards player_value banker_value winner".split()
    ),
    get_log_values=_get_log_values,
    create_kernel=_create_kernel,
    script_support=SCRIPT_SUPPORT,
    dealer_support=DEALER_SUPPORT,
    rule_variants=RULE_VARIANTS,
)

rules = GAME.rules
