"""The shoes that a count represents, and how often a player sees each count.

The order of the cards seen is irrelevant, so a hand can be treated as dealt first.
A part-dealt shoe is therefore modelled as a full-size shoe with the same true count.
"""

from fractions import Fraction
from math import gcd, lcm

import numpy as np

from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.counting.system import (
    DECK_UNITS,
    TRUE_COUNTS,
    CountMethod,
    Tags,
)
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.composition import build_full_composition

#: The number of cards of A, 2 to 9 and T in one deck.
DECK_COMPOSITION = np.array(build_full_composition(1))

#: The true counts to solve, and the bets that weight a gain, both on Hi-Lo's scale.
SOLVED_TRUE_COUNTS = (-16, -10, -6, -3, 0, 2, 4, 7, 11, 16)
REFERENCE_RAMP = Ramp.parse("0:1,1:2,2:4,3:8,4:12")
HI_LO_TAG_VARIANCE = 40 / 52

#: A solved shoe keeps at least this fraction of each rank.
MIN_RANK_FRACTION = 0.2
MEAN_CARDS_PER_HAND = 2.7
MAX_STANDARD_DEVIATIONS = 5


def convert_counts(
    method: CountMethod, tag_sums: np.ndarray, unseen_counts: np.ndarray
) -> np.ndarray:
    """Return the integer counts of a player who has seen cards with `tag_sums`.

    This is `compute_count` for arrays. A `method` with an initial count is unbalanced.
    """
    if method.initial_count is None:
        deck_unit = DECK_UNITS[method.deck_estimate]
        unit_counts = np.maximum(1, np.floor(unseen_counts / deck_unit + 0.5))
        true_counts = tag_sums * 52 / (unit_counts * deck_unit)
        counts = {
            "floor": true_counts,
            "truncate": np.trunc(true_counts),
            "round": true_counts + 0.5,
        }[method.rounding]
    else:
        counts = method.initial_count + tag_sums
    return np.floor(counts).clip(TRUE_COUNTS[0], TRUE_COUNTS[-1]).astype(int)


class ShoeModel:
    """The distribution of counts under `rules`, and the compositions to solve.

    An excess is a sum of tags minus its expected value, so that it equals the running
    count for a balanced system. A true count is an excess per 52 unseen cards.
    """

    def __init__(self, rules: Rules, tags: Tags, method: CountMethod) -> None:
        self.shoe_size, self.method = rules.shoe_size, method
        self.full_composition = rules.decks * DECK_COMPOSITION
        tag_array = np.array(tags, float)
        self.mean_tag = np.average(tag_array, weights=DECK_COMPOSITION)
        deviations = tag_array - self.mean_tag
        self.tag_variance = np.average(deviations**2, weights=DECK_COMPOSITION)
        #: The true count that corresponds to a Hi-Lo true count of 1.
        self.scale = (self.tag_variance / HI_LO_TAG_VARIANCE) ** 0.5

        # Least squares gives the expected fraction of each rank that an excess removes.
        removal_rates = deviations / (self.shoe_size * self.tag_variance)
        excesses = np.array(SOLVED_TRUE_COUNTS) * self.scale * rules.decks
        max_removal = np.outer(excesses, removal_rates).max()
        self.excesses = excesses * min(1, (1 - MIN_RANK_FRACTION) / max_removal)
        #: `[solved shoe, pips - 1]`
        self.compositions = self.full_composition * (
            1 - np.outer(self.excesses, removal_rates)
        )

        denominator = lcm(*(Fraction(tag).denominator for tag in tags))
        step = gcd(*(int(tag * denominator) for tag in tags)) / denominator
        max_std_dev = (self.shoe_size * self.tag_variance) ** 0.5 / 2
        step_count = int(MAX_STANDARD_DEVIATIONS * max_std_dev / step)
        depths, self._depth_weights = _list_depths(rules)
        #: `[depth, 1]` and `[depth, i]`: the cards seen outside the hand and upcard.
        self._seen_counts = depths[:, None]
        centres = np.round(self._seen_counts * self.mean_tag / step)
        self._seen_sums = step * (centres + np.arange(-step_count, step_count + 1))

    def compute_true_counts(self, tag_sum: float, card_count: int) -> np.ndarray:
        """Return each solved shoe's true count after `card_count` cards are dealt."""
        excesses = self.excesses + tag_sum - card_count * self.mean_tag
        return 52 * excesses / (self.shoe_size - card_count)

    def compute_weights(self, tag_sum: float, card_count: int) -> np.ndarray:
        """Return weights `[count, solved shoe]` for a hand and upcard with `tag_sum`.

        A row's sum is the probability that the player then has that member of
        `TRUE_COUNTS`, times the mean bet. The columns interpolate between the shoes.
        """
        pool_size, seen_sums = self.shoe_size - card_count, self._seen_sums
        seen_counts = np.minimum(self._seen_counts, pool_size - 1)
        unseen_counts = pool_size - seen_counts
        # The normal approximation to sampling without replacement.
        means = seen_counts * (self.shoe_size * self.mean_tag - tag_sum) / pool_size
        variances = self.tag_variance * seen_counts * unseen_counts / (pool_size - 1)
        distances = (seen_sums - means) ** 2
        distances -= distances.min(1, keepdims=True)
        weights = np.exp(-distances / (2 * np.maximum(variances, 1e-9)))
        weights *= self._depth_weights[:, None] / weights.sum(1, keepdims=True)

        weights *= self._compute_bets(seen_counts)

        excesses = seen_sums + tag_sum - (seen_counts + card_count) * self.mean_tag
        solved_counts = self.compute_true_counts(tag_sum, card_count)
        shoe_count = len(solved_counts)
        positions = np.interp(
            52 * excesses / unseen_counts, solved_counts, range(shoe_count)
        )
        lower_shoes = np.minimum(positions.astype(int), shoe_count - 2)
        upper_weights = weights * (positions - lower_shoes)
        counts = convert_counts(self.method, seen_sums + tag_sum, unseen_counts)
        bins = ((counts - TRUE_COUNTS[0]) * shoe_count + lower_shoes).ravel()
        bin_count = len(TRUE_COUNTS) * shoe_count
        totals = np.bincount(bins, (weights - upper_weights).ravel(), bin_count)
        totals += np.bincount(bins + 1, upper_weights.ravel(), bin_count)
        return totals.reshape(-1, shoe_count)

    def _compute_bets(self, seen_counts: np.ndarray) -> np.ndarray:
        """Return the units that `REFERENCE_RAMP` bets at each of `_seen_sums`."""
        if self.method.initial_count is not None:
            # A running count has one bet at every depth: the bet for half a shoe.
            seen_counts = np.full_like(seen_counts, self.shoe_size // 2)
        excesses = self._seen_sums - seen_counts * self.mean_tag
        bet_counts = 52 * excesses / (self.shoe_size - seen_counts) / self.scale
        step_counts, step_units, _ = np.array(REFERENCE_RAMP.steps).T
        return np.array(step_units[np.searchsorted(step_counts[1:], bet_counts + 1e-9)])


def _list_depths(rules: Rules) -> tuple[np.ndarray, np.ndarray]:
    """Return numbers of other cards seen at a decision, and their probabilities."""
    round_length = MEAN_CARDS_PER_HAND * (rules.seats + 1)
    # The first round starts at 0, and later rounds are spread evenly to the cut card.
    max_depth = rules.shoe_size - rules.reshuffle_below
    depths = np.arange(round(round_length / 2), max_depth + 1, rules.decks)
    weights = np.append(round_length / rules.decks, np.ones(len(depths)))
    # Other seats show two cards each, and on average half of them have played.
    other_card_count = round((rules.seats - 1) * (2 + MEAN_CARDS_PER_HAND) / 2)
    return np.append(0, depths) + other_card_count, weights / weights.sum()
