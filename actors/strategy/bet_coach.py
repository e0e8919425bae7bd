"""Evaluates a counter's bets."""

from dataclasses import dataclass
from typing import Optional

from upcard.actors.strategy.counting.ramp import Ramp, RampStep
from upcard.actors.strategy.counting.system import BUILT_IN_SYSTEMS, CountingSystem
from upcard.protocol.cards import FULL_DECK
from upcard.protocol.errors import InputError
from upcard.protocol.messages import MAX_TRUE_COUNT, BetRequest
from upcard.protocol.money import format_dollars

#: The default ramp for Hi-Lo: the units to bet, by true count.
HI_LO_UNITS = {1: 1, 2: 2, 3: 4, 4: 6, 5: 8}


def build_default_ramp(system: CountingSystem, decks: int) -> Ramp:
    """Return `HI_LO_UNITS`, converted to the counts of `system`.

    True counts are scaled by the regression of the system's tags on those of Hi-Lo. An
    unbalanced system gets the equivalent running counts at the middle of the shoe.
    """
    hi_lo = BUILT_IN_SYSTEMS["hi-lo"]
    covariance = sum(system.get_tag(card) * hi_lo.get_tag(card) for card in FULL_DECK)
    scale = float(covariance / sum(hi_lo.get_tag(card) ** 2 for card in FULL_DECK))
    pivot = system.compute_pivot(decks)
    steps: dict[int, RampStep] = {}
    for hi_lo_count, units in HI_LO_UNITS.items():
        count = hi_lo_count * scale
        if not system.is_balanced:
            count = pivot + (count - system.deck_sum) * decks / 2
        threshold = max(-MAX_TRUE_COUNT, min(round(count), MAX_TRUE_COUNT))
        steps.setdefault(threshold, RampStep(threshold, units))
    return Ramp(tuple(sorted(steps.values())))


def validate_ramp(ramp: Ramp, min_bet: int) -> Ramp:
    """Return `ramp`, or raise `InputError` if a person cannot place all of its bets."""
    for step in ramp.steps:
        if step.hand_count > 1:
            raise InputError("a person plays one hand, so no step may bet on several")
        if ramp.get_bet(step.true_count, min_bet)[0] < min_bet:
            minimum = format_dollars(min_bet)
            raise InputError(f"every step must bet at least the minimum, {minimum}")
    return ramp


@dataclass
class BetCoach:
    """Compares bets with `ramp`, whose unit is the table minimum."""

    ramp: Ramp
    bet_count: int = 0
    correct_count: int = 0

    def review_bet(self, request: BetRequest, count: int, cents: int) -> Optional[int]:
        """Record a bet of `cents`, and return the correct amount if it differs."""
        expected = min(self.ramp.get_bet(count, request.minimum)[0], request.maximum)
        self.bet_count += 1
        self.correct_count += cents == expected
        return None if cents == expected else expected
