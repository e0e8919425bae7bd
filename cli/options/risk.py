"""Options that add hourly figures, and a counter's risk, to a result."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Optional

from upcard.actors import blackjack
from upcard.cli.options.declaration import (
    declare_group,
    declare_integer,
    declare_money,
    declare_option,
    is_option_given,
)
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.parsing import parse_integer
from upcard.protocol.terms import validate_amount

if TYPE_CHECKING:
    from upcard.cli.views.counting import CountingSettings

MAX_SPREAD = 1000


@dataclass(frozen=True)
class RiskOptions:
    """The values of `--bankroll`, in cents, `--spread` and `--hands-per-hour`."""

    bankroll: Optional[int]
    spread: Optional[int]
    hands_per_hour: int

    def build_settings(self, player: object) -> "CountingSettings":
        """Return the settings for `player`. Each option requires a built-in counter."""
        from upcard.cli.views.counting import CountingSettings, RiskSettings

        if self.bankroll is None and self.spread is not None:
            raise InputError("requires `bankroll`", "spread")
        if not (isinstance(player, blackjack.Strategy) and player.system):
            if self.bankroll is not None:
                problem = "requires `count`; see also upcard sessions"
                raise InputError(problem, "bankroll")
            if is_option_given("hands_per_hour"):
                raise InputError("requires `count`", "hands_per_hour")
            return CountingSettings()
        if self.bankroll is None:
            return CountingSettings(self.hands_per_hour)
        cents = validate_amount("bankroll", self.bankroll, DOLLAR, MAX_MONEY)
        spread = self.spread or player.ramp.spread
        return CountingSettings(self.hands_per_hour, RiskSettings(cents, spread))


def _parse_hands_per_hour(text: str) -> int:
    from upcard.actors.results.advantage import MAX_HANDS_PER_HOUR

    return parse_integer(text, 1, MAX_HANDS_PER_HOUR)


HANDS_PER_HOUR_OPTION = declare_option(
    "100",
    "--hands-per-hour",
    "N",
    "Rounds per hour, for hourly figures.",
    _parse_hands_per_hour,
    "Pace",
)


def _collect_risk_options(
    bankroll: Optional[int] = declare_money(
        None, "--bankroll", "Also report the risk of ruin and Kelly bets."
    ),
    spread: Optional[int] = declare_integer(
        None,
        "--spread",
        "Ratio of the maximum to the minimum Kelly bet.  [default: the ramp's]",
        maximum=MAX_SPREAD,
    ),
    hands_per_hour: int = HANDS_PER_HOUR_OPTION,
) -> RiskOptions:
    return RiskOptions(bankroll, spread, hands_per_hour)


RISK_OPTIONS = declare_group(_collect_risk_options, "Risk (requires --count)")
