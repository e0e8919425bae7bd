"""Options that add a counter's risk and hourly figures to a simulation."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Optional

from upcard.actors import blackjack
from upcard.cli.options.declaration import (
    declare_group,
    declare_option,
    is_option_given,
)
from upcard.cli.options.hourly import HANDS_PER_HOUR_OPTION
from upcard.cli.options.values import parse_integer_option, parse_money_option
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.terms import validate_amount

if TYPE_CHECKING:
    from upcard.cli.views.counting import CountingSettings

MAX_SPREAD = 1000


@dataclass(frozen=True)
class RiskOptions:
    """The unparsed values of `--bankroll` and `--spread`, and `--hands-per-hour`."""

    bankroll: Optional[str]
    spread: Optional[str]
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
        cents = parse_money_option("bankroll", self.bankroll)
        validate_amount("bankroll", cents, DOLLAR, MAX_MONEY)
        spread = player.ramp.spread
        if self.spread is not None:
            spread = parse_integer_option("spread", self.spread, maximum=MAX_SPREAD)
        return CountingSettings(self.hands_per_hour, RiskSettings(cents, spread))


def _get_risk_options(
    bankroll: Optional[str] = declare_option(
        None, "--bankroll", "DOLLARS", "Also report the risk of ruin and Kelly bets."
    ),
    spread: Optional[str] = declare_option(
        None,
        "--spread",
        "N",
        "Ratio of the maximum to the minimum Kelly bet.  [default: the ramp's]",
    ),
    hands_per_hour: int = HANDS_PER_HOUR_OPTION,
) -> RiskOptions:
    return RiskOptions(bankroll, spread, hands_per_hour)


RISK_OPTIONS = declare_group(_get_risk_options, "Risk (requires --count)")
