"""Bet ramps: the size and the number of bets at each count."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Optional

from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import MAX_TRUE_COUNT
from upcard.protocol.money import DOLLAR, MAX_BET, format_decimal, parse_money
from upcard.protocol.parsing import parse_integer
from upcard.protocol.terms import MAX_SEATS

MAX_BET_UNITS = 1000
MAX_RAMP_LENGTH = 2000  # characters


class RampStep(NamedTuple):
    """A bet of `amount` on each of `hand_count` seats, from `true_count` up."""

    true_count: int
    amount: int
    hand_count: int = 1


@dataclass(frozen=True)
class Ramp:
    """The bet at each count. The first of the ascending `steps` applies below it too.

    Amounts are in cents if `is_in_dollars`, and otherwise in units.
    """

    steps: tuple[RampStep, ...]
    is_in_dollars: bool = False

    @staticmethod
    def parse(text: str) -> "Ramp":
        """Parse steps such as `0:1,2:4,4:2x8` or `0:$25,4:2x$200`."""
        compact_text = re.sub(r"\s*([:xX×$])\s*", r"\1", text[:MAX_RAMP_LENGTH])
        # A comma is a thousands separator only inside a dollar amount, as in $1,000.
        tokens = re.findall(
            r"[^\s,]*\$\d{1,3}(?:,\d{3})+(?![:\d])[^\s,]*|[^\s,]+", compact_text
        )
        if len(text) > MAX_RAMP_LENGTH:
            raise InputError(f"must be at most {MAX_RAMP_LENGTH:,} characters")
        if not tokens:
            raise InputError("must have 1 to 101 count:units steps, as in 0:1,1:2,2:4")
        steps: dict[int, RampStep] = {}
        for token in tokens:
            step = _parse_step(token, is_in_dollars="$" in text)
            if step.true_count in steps:
                raise InputError(f"the true count {step.true_count} has two steps")
            steps[step.true_count] = step
        if not any(step.amount for step in steps.values()):
            raise InputError("must have a step that bets at least 1 unit")
        return Ramp(tuple(sorted(steps.values())), "$" in text)

    def get_bet(self, true_count: int, unit: int) -> tuple[int, int]:
        """Return the cents on each hand and the number of hands, for a `unit` in cents.

        A watched round is one hand for nothing.
        """
        steps = [step for step in self.steps if step.true_count <= true_count]
        _, amount, hand_count = steps[-1] if steps else self.steps[0]
        cents = amount if self.is_in_dollars else amount * unit
        return cents, hand_count if cents else 1

    def list_bets(self, unit: int) -> list[int]:
        """Return the cents on each hand for every step that bets."""
        bets = (self.get_bet(step.true_count, unit)[0] for step in self.steps)
        return [cents for cents in bets if cents]

    @property
    def implied_unit(self) -> Optional[int]:
        """The smallest bet in cents of a ramp in dollars, and otherwise None."""
        return min(self.list_bets(1)) if self.is_in_dollars else None

    @property
    def max_hand_count(self) -> int:
        return max(step.hand_count for step in self.steps if step.amount)

    @property
    def spread(self) -> float:
        """The ratio of the maximum bet to the minimum nonzero bet."""
        return max(self.list_bets(1)) / min(self.list_bets(1))

    def __str__(self) -> str:
        return ",".join(map(self._format_step, self.steps))

    def _format_step(self, step: RampStep) -> str:
        amount = str(step.amount)
        if self.is_in_dollars:
            amount = "$" + format_decimal(step.amount).removesuffix(".00")
        hands = f"{step.hand_count}x" if step.hand_count > 1 else ""
        return f"{step.true_count}:{hands}{amount}"


def _parse_step(token: str, is_in_dollars: bool) -> RampStep:
    match = re.fullmatch(r"([^:]*):(?:(.*?)[xX×])?(.*)", token)
    if not match:
        raise InputError(f"{quote_value(token)} is not count:units, as in 2:4")
    count_text, hands_text, amount_text = match.groups("1")
    field_name = "true count"
    try:
        true_count = parse_integer(count_text, -MAX_TRUE_COUNT, MAX_TRUE_COUNT)
        field_name = "number of hands"
        hand_count = parse_integer(hands_text, 1, MAX_SEATS)
        field_name = "bet" if is_in_dollars else "bet in units"
        if not is_in_dollars or amount_text == "0":
            amount = parse_integer(amount_text, 0, MAX_BET_UNITS)
        elif not amount_text.startswith("$"):
            raise InputError("must be in dollars, as another step is")
        elif 0 < (amount := parse_money(amount_text)) < DOLLAR or amount > MAX_BET:
            raise InputError("must be $0, or from $1 to $1,000,000")
    except InputError as error:
        raise InputError(f"in {quote_value(token)}, the {field_name} {error}") from None
    return RampStep(true_count, amount, hand_count)


def fit_bet(amount: int, hand_count: int, funds: int) -> tuple[int, int]:
    """Drop hands, and then lower `amount`, until `funds` cover the bets.

    Both engines use this.
    """
    if amount * hand_count <= funds:
        return amount, hand_count
    return min(amount, funds), max(1, funds // amount)


FLAT_RAMP = Ramp((RampStep(0, 1),))
