"""The blackjack game definition."""

from collections.abc import Sequence

from upcard.actors.blackjack.base_dealer import BaseDealer, SeatState
from upcard.actors.blackjack.dealer import Dealer
from upcard.actors.blackjack.players import BasicPlayer, Player
from upcard.actors.blackjack.seat_tracker import SeatTracker
from upcard.actors.blackjack.strategies import Strategy, strategy
from upcard.actors.blackjack.testing import (
    DEALER_SUPPORT,
    RULE_VARIANTS,
    SCENARIOS,
    SCRIPT_SUPPORT,
)
from upcard.actors.game.definition import Game, GameKernel, HiddenCard
from upcard.protocol.blackjack.conversation import (
    CONVERSATIONS,
    count_visible_copies,
    get_hole_card,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rulebook import RULEBOOK
from upcard.protocol.blackjack.rules import OUTCOMES, FinishedHand
from upcard.protocol.blackjack.side_bets import side_bet
from upcard.protocol.cards import format_cards
from upcard.protocol.terms import Terms

__all__ = [
    "GAME",
    "BaseDealer",
    "BasicPlayer",
    "FinishedHand",
    "Hand",
    "SeatState",
    "Dealer",
    "Player",
    "Strategy",
    "rules",
    "side_bet",
    "strategy",
]


def _get_log_values(result: Settled, seat_index: int) -> tuple[object, ...]:
    hands = (format_cards(finished.hand.cards) for finished in result.hands[seat_index])
    outcome = result.scores[seat_index].outcome
    return " | ".join(hands), format_cards(result.dealer.cards), outcome


def _create_kernel(terms: Terms, players: Sequence[Strategy]) -> GameKernel:
    # Importing numba takes 0.25 s, which most commands do not need to spend.
    from upcard.actors.blackjack.kernels.kernel import BlackjackKernel

    index = terms.scored_seats[0]
    return BlackjackKernel(terms, players[index], players[:index])


GAME = Game(
    name="blackjack",
    rulebook=RULEBOOK,
    conversations=CONVERSATIONS,
    outcomes=OUTCOMES,
    dealer_class=Dealer,
    player_class=Player,
    default_player=BasicPlayer,
    strategy_class=Strategy,
    create_strategy=strategy,
    log_columns=("player_cards", "dealer_cards", "outcome"),
    get_log_values=_get_log_values,
    hidden_card=HiddenCard(get_hole_card, count_visible_copies),
    seat_tracker_class=SeatTracker,
    create_kernel=_create_kernel,
    scenarios=SCENARIOS,
    script_support=SCRIPT_SUPPORT,
    dealer_support=DEALER_SUPPORT,
    rule_variants=RULE_VARIANTS,
)

rules = GAME.rules
