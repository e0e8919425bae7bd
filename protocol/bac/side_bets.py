"""The side bets of Bac. Only the first category that matches is paid."""

from functools import partial
from typing import Optional

from upcard.protocol.cards import FULL_DECK, Card
from upcard.protocol.side_bets import FactDomains, define_side_bet

#: Each hand's final value, and its number of cards.
RESULT_FACTS = ("player", "banker", "player_card_count", "banker_card_count")
#: Each hand's first two cards.
CARD_FACTS = ("player_first", "player_second", "banker_first", "banker_second")

FACT_DOMAINS: FactDomains = {
    **dict(zip(RESULT_FACTS, [range(10), range(10), range(2, 4), range(2, 4)])),
    **dict.fromkeys(CARD_FACTS, FULL_DECK),
}

side_bet = partial(define_side_bet, "bac", FACT_DOMAINS)

#: The default payout of the `tie` bet, which is that of the rules.
TIE_PAYS = "tie_pays"

DRAGON_BONUS_PAYS = {"natural": 1, "natural-tie": 0} | {
    f"by-{margin}": pays for margin, pays in zip(range(9, 3, -1), (30, 10, 6, 4, 2, 1))
}


@side_bet("player-pair", {"win": 11})
def categorize_player_pair(player_first: Card, player_second: Card) -> Optional[str]:
    return "win" if player_first.rank == player_second.rank else None


@side_bet("banker-pair", {"win": 11})
def categorize_banker_pair(banker_first: Card, banker_second: Card) -> Optional[str]:
    return categorize_player_pair(banker_first, banker_second)


@side_bet("dragon-7", {"win": 40})
def categorize_dragon_7(
    player: int, banker: int, banker_card_count: int
) -> Optional[str]:
    return "win" if player < banker == 7 and banker_card_count == 3 else None


@side_bet("panda-8", {"win": 25})
def categorize_panda_8(
    player: int, banker: int, player_card_count: int
) -> Optional[str]:
    return "win" if banker < player == 8 and player_card_count == 3 else None


@side_bet("lucky-6", {"two-cards": 12, "three-cards": 20})
def categorize_lucky_6(
    player: int, banker: int, banker_card_count: int
) -> Optional[str]:
    if not player < banker == 6:
        return None
    return "two-cards" if banker_card_count == 2 else "three-cards"


@side_bet("dragon-bonus-player", DRAGON_BONUS_PAYS)
def categorize_player_margin(
    player: int, banker: int, player_card_count: int
) -> Optional[str]:
    if player >= 8 and player_card_count == 2 and player >= banker:
        return "natural" if player > banker else "natural-tie"
    return f"by-{player - banker}" if player - banker >= 4 else None


@side_bet("dragon-bonus-banker", DRAGON_BONUS_PAYS)
def categorize_banker_margin(
    player: int, banker: int, banker_card_count: int
) -> Optional[str]:
    return categorize_player_margin(banker, player, banker_card_count)


@side_bet("tie", {"win": TIE_PAYS})
def categorize_tie(player: int, banker: int) -> Optional[str]:
    return "win" if player == banker else None
