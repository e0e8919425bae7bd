"""Statistical tests of whether every order of a shoe is equally likely.

A sample has a row for each shoe. A card is its index in `FULL_DECK`, so the unshuffled
shoe is 0 to 51, repeated. Each test pools many cards into a few statistics.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from upcard.protocol.cards import FULL_DECK, format_cards

Array = Any

#: The number of cosines, along each axis, with which a gradual trend is sought.
TREND_ORDER = 6
MAX_NEIGHBOUR_DISTANCE, MAX_COPY_DISTANCE = 4, 104


class Evidence(NamedTuple):
    """A test's largest deviation. `log_p` is corrected for the number of candidates."""

    log_p: float
    description: str


class Sample:
    """Shuffled shoes, and the statistics that several tests share."""

    def __init__(self, shoes: Array) -> None:
        self.shoes = shoes.astype(np.int8)
        self.shoe_count, self.size = shoes.shape
        self.decks = self.size // 52

    @cached_property
    def counts(self) -> Array:
        """The number of shoes, by index and card."""
        return np.array([np.bincount(cards, minlength=52) for cards in self.shoes.T])

    @cached_property
    def residuals(self) -> Array:
        """`counts`, scaled so that a unit contrast has a standard normal value."""
        variance = self.shoe_count * self.decks / (self.size - 1)
        return (self.counts - self.shoe_count / 52) / math.sqrt(variance)

    def format_cell(self, cell: int) -> str:
        """Describe the element of `counts` at the flat index `cell`."""
        index, card = divmod(cell, 52)
        return (
            f"{FULL_DECK[card]} was dealt at index {index} in "
            f"{self.counts[index, card]:,} of the shoes; "
            f"expected {self.shoe_count / 52:,.0f}"
        )


def find_strongest_evidence(shoes: Array) -> Evidence:
    """Return the most significant deviation of `shoes` from a uniform shuffle.

    For a uniform shuffle, `log_p` is below log(p) with a probability of at most about
    p. The approximations need 500 shoes or more.
    """
    sample = Sample(shoes)
    results = [evidence for test in TESTS for evidence in test(sample)]
    log_p, description = min(results)
    return Evidence(log_p + math.log(len(results)), description)


def _test_z_scores(z_scores: Array, describe: Callable[[int], str]) -> Evidence:
    """Test the largest of `z_scores`. `describe` takes its flat index."""
    index = int(np.abs(z_scores).argmax())
    z = abs(float(z_scores.flat[index]))
    log_p = math.log(math.erfc(z / math.sqrt(2))) if z < 30 else -z * z / 2 - 3
    return Evidence(log_p + math.log(z_scores.size), describe(index))


def _test_means(
    values: Array, expected: Array, describe: Callable[[int], str]
) -> Evidence:
    """Test the mean of each row of `values`, which has a column for each shoe."""
    values = np.atleast_2d(values)
    means, shoe_count = values.mean(axis=1), values.shape[1]
    expected = np.broadcast_to(expected, means.shape)
    errors = np.sqrt((values.var(axis=1) + 1 / shoe_count) / shoe_count)
    return _test_z_scores(
        (means - expected) / errors,
        lambda i: f"{describe(i)} {means[i]:.2f} times a shoe; "
        f"expected {expected[i]:.2f}",
    )


def _test_counts(
    counts: Array, expected: float, describe: Callable[[int], str]
) -> Evidence:
    """Test counts of rare events by their signed deviance, which corrects for skew."""
    logarithms = np.log(np.maximum(counts, 1) / expected)
    deviances = 2 * (counts * logarithms - counts + expected)
    return _test_z_scores(np.sqrt(np.abs(deviances)), describe)


def _normalize_chi_square(chi_square: Array, degrees_of_freedom: int) -> Array:
    """Return the Wilson-Hilferty z-score, or 0 for a value below the median."""
    variance = 2 / (9 * degrees_of_freedom)
    cube_root = np.cbrt(np.atleast_1d(chi_square) / degrees_of_freedom)
    return np.maximum(0, (cube_root - 1 + variance) / math.sqrt(variance))


def _test_repeated_shoes(sample: Sample) -> Iterator[Evidence]:
    [(shoe, count)] = Counter(map(bytes, sample.shoes)).most_common(1)
    log_orders = math.lgamma(sample.size + 1) - 52 * math.lgamma(sample.decks + 1)
    yield Evidence(
        (count - 1) * (2 * math.log(sample.shoe_count) - log_orders),
        f"whole shoes repeat: {count:,} had one order, which begins "
        + format_cards(FULL_DECK[card] for card in shoe[:5]),
    )


def _test_fixed_points(sample: Sample) -> Iterator[Evidence]:
    """Test every cut of the unshuffled order, dealt from either end."""
    indices = np.arange(sample.size)
    cuts = [
        (order + shift) % 52
        for shift in range(52)
        for order in (indices, indices[::-1])
    ]
    totals = np.array([sample.counts[indices, cards].sum() for cards in cuts])
    variance = sample.shoe_count * sample.decks * 51 / 52 / (1 - 1 / sample.size)

    def describe(index: int) -> str:
        shift, is_reversed = divmod(index, 2)
        distance = min(shift, 52 - shift)
        position = f"{distance} away from its" if shift else "at its"
        return (
            f"a card was {position} unshuffled index"
            f"{', counting from the last card dealt,' if is_reversed else ''} "
            f"{totals[index] / sample.shoe_count:.2f} times a shoe; "
            f"expected {sample.decks:.2f}"
        )

    errors = totals - sample.shoe_count * sample.decks
    yield _test_z_scores(errors / math.sqrt(variance), describe)


def _test_ends(sample: Sample) -> Iterator[Evidence]:
    """Test the order of the two cards at each end, which the last swap decides."""
    corners = [(index, card) for index in (0, sample.size - 2) for card in (0, 50)]
    blocks = np.array([sample.residuals[i : i + 2, c : c + 2] for i, c in corners])

    def describe(corner: int) -> str:
        index, card = corners[corner]
        row, column = divmod(int(blocks[corner].argmax()), 2)
        return (
            f"the {'last' if index else 'first'} two cards dealt are not fully "
            f"shuffled: {sample.format_cell((index + row) * 52 + card + column)}"
        )

    yield _test_z_scores((blocks * [[1, -1], [-1, 1]]).sum(axis=(1, 2)) / 2, describe)


def _test_positions(sample: Sample) -> Iterator[Evidence]:
    """Test the table of index against card: by cell, row and column, and as a whole."""
    size, squares = sample.size, sample.residuals**2
    yield _test_counts(sample.counts, sample.shoe_count / 52, sample.format_cell)
    yield _test_z_scores(
        _normalize_chi_square(squares.sum(axis=1) * size / (size - 1), 51),
        lambda index: f"index {index} favours some cards: "
        + sample.format_cell(index * 52 + squares[index].argmax()),
    )
    yield _test_z_scores(
        _normalize_chi_square(squares.sum(axis=0) * 52 / 51, size - 1),
        lambda card: f"{FULL_DECK[card]} favours some indices: "
        + sample.format_cell(squares[:, card].argmax() * 52 + card),
    )
    yield _test_z_scores(
        _normalize_chi_square(squares.sum(), 51 * (size - 1)),
        lambda _: "where a card is dealt depends on where it started: "
        + sample.format_cell(squares.argmax()),
    )


def _test_trends(sample: Sample) -> Iterator[Evidence]:
    """Test whether groups of nearby cards favour parts of the shoe."""

    def build_cosines(length: int, count: int) -> Array:
        angles = np.outer(np.arange(1, count + 1), np.arange(length) + 0.5) / length
        return np.cos(np.pi * angles) * math.sqrt(2 / length)

    def describe(_: int) -> str:
        blocks = sample.counts.reshape(-1, 13, 4, 13).sum(axis=(1, 3))
        shares = blocks / (13 * sample.shoe_count)
        part, suit = divmod(int(np.abs(shares - 0.25).argmax()), 4)
        return (
            f"where a card is dealt depends on where it started: {FULL_DECK[13 * suit]}"
            f" to {FULL_DECK[13 * suit + 12]} were {shares[part, suit]:.1%} of the "
            f"cards at indices {13 * part} to {13 * part + 12}; expected 25.0%"
        )

    rows = build_cosines(sample.size, TREND_ORDER * sample.decks)
    columns = build_cosines(52, TREND_ORDER)
    yield _test_z_scores(rows @ sample.residuals @ columns.T, describe)


def _test_rising_sequences(sample: Sample) -> Iterator[Evidence]:
    """Test for the unshuffled order, which riffles and ties in a sort preserve."""
    indices = np.argsort(sample.shoes, axis=1, kind="stable")
    index_sums = indices.reshape(sample.shoe_count, 52, -1).sum(axis=2)
    for values, event in [
        (index_sums, "a card came before the card that follows it in a new deck"),
        (sample.shoes, "two adjacent cards were in the order of a new deck"),
    ]:
        comparison_count = values.shape[1] - 1
        rises = (np.sign(np.diff(values)).sum(axis=1) + comparison_count) / 2
        description = f"the unshuffled order survives: {event}"
        yield _test_means(rises, comparison_count / 2, lambda _: description)


def _test_neighbours(sample: Sample) -> Iterator[Evidence]:
    """Test whether a card predicts any of the next few."""
    shoes, decks = sample.shoes, sample.decks
    suits, ranks = np.divmod(shoes, 13)
    # For each relation: the later card's key, the related key, and how many have it.
    relations = {
        "the next card of a new deck": (shoes, (shoes + 1) % 52, decks),
        "the previous card of a new deck": (shoes, (shoes - 1) % 52, decks),
        "a card of its rank": (ranks, ranks, 4 * decks - 1),
        "a card of its suit": (suits, suits, 13 * decks - 1),
        "a card of its colour": (suits % 3 == 0, suits % 3 == 0, 26 * decks - 1),
    }
    counts, expected, events = [], [], []
    for distance in range(1, MAX_NEIGHBOUR_DISTANCE + 1):
        for name, (actual, related, card_count) in relations.items():
            counts.append((actual[:, distance:] == related[:, :-distance]).sum(axis=1))
            expected.append((sample.size - distance) * card_count / (sample.size - 1))
            gap = f", {distance} cards later," if distance > 1 else ""
            events.append(f"a card was followed{gap} by {name}")
    yield _test_means(np.array(counts), np.array(expected), events.__getitem__)


def _test_adjacent_pairs(sample: Sample) -> Iterator[Evidence]:
    """Test the table of each card against the next, without pairs of copies."""
    size, decks = sample.size, sample.decks
    pairs = sample.shoes[:, :-1].astype(np.int16) * 52 + sample.shoes[:, 1:]
    cells = np.flatnonzero(~np.eye(52, dtype=bool))
    counts = np.bincount(pairs.ravel(), minlength=52 * 52)[cells]
    expected = sample.shoe_count * decks**2 / size

    def describe(index: int) -> str:
        first, second = (FULL_DECK[card] for card in divmod(cells[index], 52))
        return (
            f"a card predicts the next: {second} followed {first} "
            f"{counts[index]:,} times; expected {expected:,.0f}"
        )

    yield _test_counts(counts, expected, describe)
    variance = expected * (1 + (decks - 1) ** 2 / (size - 1) - decks**2 / size)
    squares = (counts - expected) ** 2 / variance
    degrees_of_freedom = 51 * 51 - 52
    chi_square = squares.mean() * degrees_of_freedom
    z_score = _normalize_chi_square(chi_square, degrees_of_freedom)
    yield _test_z_scores(z_score, lambda _: describe(squares.argmax()))


def _test_deck_mixing(sample: Sample) -> Iterator[Evidence]:
    """Test the distances between the copies of a card."""
    shoes, size, decks = sample.shoes, sample.size, sample.decks
    if decks == 1:
        return
    blocks = np.sort(shoes.reshape(sample.shoe_count, decks, 52), kind="stable")
    absent_probability = math.comb(size - decks, 52) / math.comb(size, 52)
    yield _test_means(
        (np.diff(blocks) == 0).sum(axis=(1, 2)),
        size * absent_probability,
        lambda _: "the decks are not mixed: a block of 52 cards repeated a card",
    )
    distances = np.arange(1, min(size // 2, MAX_COPY_DISTANCE) + 1)
    yield _test_means(
        np.array([(shoes[:, n:] == shoes[:, :-n]).sum(axis=1) for n in distances]),
        (size - distances) * (decks - 1) / (size - 1),
        lambda i: f"the decks are not mixed: copies of a card were {i + 1} apart",
    )


def _test_parity(sample: Sample) -> Iterator[Evidence]:
    """Test the sign of the permutation, which copies of a card would hide."""
    shoes = sample.shoes
    if sample.decks == 1:
        inversions = sum((shoes[:, :-n] > shoes[:, n:]).sum(1) for n in range(1, 52))
        odd_share = np.mean(inversions % 2)
        yield _test_z_scores(
            np.array([(2 * odd_share - 1) * math.sqrt(sample.shoe_count)]),
            lambda _: f"{odd_share:.0%} of the shoes were an odd number of swaps from "
            "the unshuffled order; expected 50%",
        )


TESTS = (
    _test_repeated_shoes,
    _test_fixed_points,
    _test_ends,
    _test_positions,
    _test_trends,
    _test_rising_sequences,
    _test_neighbours,
    _test_adjacent_pairs,
    _test_deck_mixing,
    _test_parity,
)
