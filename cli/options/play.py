"""The options that every game of `upcard play` accepts."""

from dataclasses import dataclass
from typing import Optional

from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    declare_flag,
    declare_group,
    declare_money,
)
from upcard.cli.options.resume import RESUME_OPTION
from upcard.cli.options.shuffling import CARDS_OPTION, SHUFFLE_OPTIONS
from upcard.cli.terminal import supports_full_screen
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms, parse_stacked_cards, validate_bet


@dataclass(frozen=True)
class PlayOptions:
    """The options that both games share. Amounts are in cents."""

    shuffle: Keywords
    cards: Optional[str]
    bet: Optional[int]
    stop_at: Optional[int]
    classes: Keywords
    uses_full_screen: bool
    resume_path: Optional[str]

    def build_terms(
        self,
        rules: Rules,
        bankroll: int,
        hands: Optional[int],
        default_bet: Optional[int] = None,
        default_stop_at: Optional[int] = None,
    ) -> Terms:
        """Return validated terms. Without a fixed bet, the player chooses each one."""
        fixed_bet = default_bet if self.bet is None else validate_bet(self.bet)
        terms = Terms(
            rules,
            self.shuffle["seed"],
            self.shuffle["rng"],
            parse_stacked_cards(self.cards, rules),
            min_bet=fixed_bet or DOLLAR,
            max_bet=fixed_bet or MAX_MONEY,
            bankroll=bankroll,
            stop_at=default_stop_at if self.stop_at is None else self.stop_at,
            rounds=hands,
        )
        terms.validate()
        return terms


def _parse_play_options(
    bet: Optional[int] = declare_money(None, "--bet", "Fixed bet for every round."),
    stop_at: Optional[int] = declare_money(
        None, "--stop-at", "Target bankroll.  [default for Bac: double]"
    ),
    shuffle: Keywords = SHUFFLE_OPTIONS,
    cards: Optional[str] = CARDS_OPTION,
    classes: Keywords = ACTOR_CLASS_OPTIONS,
    plain: bool = declare_flag("--plain", "Print lines, not the full-screen table."),
    resume: Optional[str] = RESUME_OPTION,
) -> PlayOptions:
    return PlayOptions(
        shuffle,
        cards,
        bet=bet,
        stop_at=stop_at,
        classes=classes,
        uses_full_screen=not plain and supports_full_screen(),
        resume_path=resume,
    )


PLAY_OPTIONS = declare_group(_parse_play_options, "Options")
