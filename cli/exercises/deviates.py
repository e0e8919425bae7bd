"""Exercise 2: predict and measure the mean product of consecutive uniform deviates."""

from dataclasses import dataclass
from itertools import chain, islice, pairwise
from math import fsum, sqrt
from typing import Optional

from upcard.actors.shuffling.ran2 import UniformDeviate

#: The mean of a product of independent variables is the product of their means.
PREDICTED_MEAN = 1 / 2 * 1 / 2

#: Each product has variance 1/9 - 1/16. It shares a factor with both adjacent
#: products, and each adds a covariance of 1/12 - 1/16. The total is 13/144.
VARIANCE_PER_PAIR = (1 / 9 - 1 / 16) + 2 * (1 / 12 - 1 / 16)


@dataclass(frozen=True)
class MeanProductResult:
    """The mean of u[i] * u[i+1]. `first` holds the first five deviates."""

    seed: int
    count: int
    predicted: float
    observed: float
    std_error: float
    first: list[float]

    @property
    def abs_z_score(self) -> float:
        """The absolute z-score of `observed`."""
        return abs(self.observed - self.predicted) / self.std_error


def measure_neighbours(
    seed: Optional[int] = None, count: int = 100_000
) -> MeanProductResult:
    """Draw `count` deviates and average the `count - 1` consecutive products."""
    generator, pair_count = UniformDeviate(seed), count - 1
    deviates = (generator.draw() for _ in range(count))
    first_deviates = list(islice(deviates, 5))
    pairs = pairwise(chain(first_deviates, deviates))
    return MeanProductResult(
        seed=generator.seed,
        count=count,
        predicted=PREDICTED_MEAN,
        observed=fsum(u * v for u, v in pairs) / pair_count,
        std_error=sqrt(VARIANCE_PER_PAIR / pair_count),
        first=first_deviates,
    )
