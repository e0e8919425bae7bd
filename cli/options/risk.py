"""Options that add hourly figures, and a counter's risk, to a result."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Optional

from upcard.actors.game.player_specs import PlayerSpec
from upcard.cli.options.counting import declare_spread
from upcard.cli.options.declaration import (
    declare_group,
    declare_money,
    declare_option,
    require_option,
)
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, MAX_MONEY
from upcard.protocol.parsing import parse_integer
from upcard.protocol.terms import MAX_HANDS_PER_HOUR, validate_amount

if TYPE_CHECKING:
    from upcard.cli.views.counting import CountingSettings

HANDS_PER_HOUR_OPTION = declare_option(
    "100",
    "--hands-per-hour",
    "N",
    "Rounds per hour, for hourly figures.",
    partial(parse_integer, minimum=1, maximum=MAX_HANDS_PER_HOUR),
    "Pace",
)


@dataclass(frozen=True)
class RiskOptions:
    """What `simulate` also reports about a counter. `bankroll` is in cents."""

    bankroll: Optional[int] = declare_money(
        None, "--bankroll", "Also report the risk of ruin and Kelly bets."
    )
    spread: Optional[int] = declare_spread("the ramp's")
    hands_per_hour: int = HANDS_PER_HOUR_OPTION

    def build_settings(self, player: object) -> "CountingSettings":
        """Return the settings for `player`. Each option requires a built-in counter."""
        from upcard.cli.views.counting import CountingSettings

        require_option("bankroll", "spread")
        counting = player.counting if isinstance(player, PlayerSpec) else None
        if self.bankroll is None:
            require_option("count", "hands_per_hour")
            return CountingSettings(self.hands_per_hour)
        if counting is None:
            raise InputError("requires `count`; see also upcard sessions", "bankroll")
        validate_amount("bankroll", self.bankroll, DOLLAR, MAX_MONEY)
        spread = self.spread or counting.ramp.spread
        return CountingSettings(self.hands_per_hour, self.bankroll, spread)


RISK_OPTIONS = declare_group(RiskOptions, "Risk and Kelly bets (require --count)")
