"""The rules of Bac, shared by the Dealer, the solver and the compiled engine."""

from typing import Literal, Optional

from upcard.protocol import rules
from upcard.protocol.cards import Card
from upcard.protocol.money import compute_exact_payout, compute_payout
from upcard.protocol.parsing import parse_ratio
from upcard.protocol.rules import SHOE_SETTINGS, Payout, Rulebook, Setting
from upcard.protocol.terms import MAX_SEATS

PLAYER, BANKER, TIE = "player", "banker", "tie"
SIDES = (PLAYER, BANKER, TIE)
PAYOUT_FIELDS = {side: f"{side}_pays" for side in SIDES}

WIN, PUSH, LOSS = "win", "push", "loss"
OUTCOMES = (WIN, PUSH, LOSS)

SUPER_6_PAYS = "1:2"

#: Banker value -> the Player third-card values against which the Banker draws.
TABLEAU = {
    0: range(10),
    1: range(10),
    2: range(10),
    3: (0, 1, 2, 3, 4, 5, 6, 7, 9),
    4: range(2, 8),
    5: range(4, 8),
    6: range(6, 8),
}


class Rules(rules.Rules, tag="bac", omit_defaults=True):
    third_cards: bool
    player_pays: str
    banker_pays: str
    tie_pays: str
    on_tie: Literal["lose", "push"]
    banker_exception: Literal["none", "ez", "super-6"] = "none"

    @property
    def max_hands_per_shoe(self) -> int:
        """An upper bound: a round uses at least four cards."""
        return ((self.shoe_size - self.reshuffle_below) // 4 + 1) * self.seats

    def list_payouts(self, bet: int) -> list[Payout]:
        return [
            Payout(
                f"the {side.title()} payout",
                compute_exact_payout(bet, getattr(self, PAYOUT_FIELDS[side])),
            )
            for side in SIDES
        ] + [
            Payout("the payout of a Banker 6", compute_exact_payout(bet, SUPER_6_PAYS))
        ] * (
            self.banker_exception == "super-6"
        )

    def find_unmet_requirements(self) -> dict[str, str]:
        is_unmet = self.banker_exception == "ez" and not self.third_cards
        return {"banker-exception": "`third-cards`"} if is_unmet else {}

    def list_warnings(self) -> list[str]:
        differences = {
            "there are no third cards": not self.third_cards,
            "Player and Banker bets lose on a tie": self.on_tie == "lose",
        }
        text = ", and ".join(filter(differences.get, differences))
        if text:
            return [f"Unlike in punto-banco, {text}."]
        if (self.banker_pays, self.banker_exception) == ("1:1", "none"):
            return [
                "A Banker bet that always pays 1:1 gives the bettor the edge. Casinos "
                "that take no commission use the rules ez or super-6."
            ]
        return []

    def player_draws(self, player_value: int, banker_value: int) -> bool:
        """Return whether the Player draws, given both two-card values.

        An 8 or 9 on either side ends the round.
        """
        return self.third_cards and player_value <= 5 and banker_value < 8

    def banker_draws(
        self, player_value: int, banker_value: int, third_card: Optional[Card]
    ) -> bool:
        """Return whether the Banker draws, given both two-card values.

        `third_card` is the Player's third card, or None if the Player stood.
        """
        if third_card is None:
            return self.third_cards and banker_value <= 5 and player_value < 8
        return third_card.pips % 10 in TABLEAU.get(banker_value, ())

    def settle_bet(
        self, side: str, stake: int, winner: str, banker: int = 0, card_count: int = 0
    ) -> tuple[str, int]:
        """Return the outcome and net winnings of `stake` cents on `side`.

        `banker` and `card_count` describe the Banker's hand, for `banker_exception`.
        """
        if side == winner == BANKER and self.banker_exception != "none":
            if self.banker_exception == "ez" and (banker, card_count) == (7, 3):
                return PUSH, 0
            if self.banker_exception == "super-6" and banker == 6:
                return WIN, compute_payout(stake, SUPER_6_PAYS)
        if side == winner:
            return WIN, compute_payout(stake, getattr(self, PAYOUT_FIELDS[side]))
        if winner == TIE and self.on_tie == "push":
            return PUSH, 0
        return LOSS, -stake


def determine_winner(player_value: int, banker_value: int) -> str:
    """Return the side with the higher value, or `tie`."""
    return (
        PLAYER
        if player_value > banker_value
        else BANKER
        if banker_value > player_value
        else TIE
    )


PUNTO_BANCO: dict[str, object] = {
    "decks": 8,
    "reshuffle-below": 14,
    "third-cards": True,
    "banker-pays": "19:20",
    "tie-pays": "8:1",
    "on-tie": "push",
}

RULEBOOK = Rulebook(
    Rules,
    SHOE_SETTINGS
    | {
        "third-cards": Setting.from_boolean(
            "Draw third cards by the standard tableau."
        ),
        "player-pays": Setting(parse_ratio, "RATIO", "Payout of a winning Player bet."),
        "banker-pays": Setting(parse_ratio, "RATIO", "Payout of a winning Banker bet."),
        "tie-pays": Setting(parse_ratio, "RATIO", "Payout of a winning Tie bet."),
        "on-tie": Setting.from_choices(
            "lose|push", "Result of Player and Banker bets on a tie."
        ),
        "banker-exception": Setting.from_choices(
            "none|ez|super-6",
            "ez: a Banker win with a three-card 7 pushes. super-6: a 6 pays 1:2.",
        ),
    },
    {
        "classroom": {
            "decks": 1,
            "reshuffle-below": 4,
            "third-cards": False,
            "player-pays": "1:1",
            "banker-pays": "1:1",
            "tie-pays": "1:1",
            "on-tie": "lose",
            "banker-exception": "none",
        },
        "punto-banco": PUNTO_BANCO,
        "ez": PUNTO_BANCO | {"banker-pays": "1:1", "banker-exception": "ez"},
        "super-6": PUNTO_BANCO | {"banker-pays": "1:1", "banker-exception": "super-6"},
    },
    max_shared_seats=MAX_SEATS,
)
