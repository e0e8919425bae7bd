"""Joint probabilities of the player's cards, the upcard and the dealer's outcome.

The probability of drawing a multiset in one fixed order is a product of falling
factorials, one for each card value, divided by the falling factorial of the shoe size.
Every player hand must be paired with every dealer hand, so the products are
factorized: see `_FactorTable` and `_OutcomePlan`. Their index arrays serve any shoe.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from upcard.actors.strategy.solver.multisets import (
    BUST_INDEX,
    DEALER_OUTCOMES,
    PACKED_CARD,
    DealerHands,
    PlayerHands,
    count_cards,
)

#: Exceeds the cards of a player hand, the other split hands' pair cards and the dealer.
MAX_DRAWS = 48
#: The lowest of the high card values. It balances the sizes of the two factor tables.
FIRST_HIGH_PIPS = 3
#: OpenBLAS uses threads from these numbers of multiplications, for a product with a
#: matrix and with a vector. They cost more than they save, and busy-wait between calls.
MAX_MATRIX_PRODUCT_SIZE, MAX_VECTOR_PRODUCT_SIZE = 262_144, 9_215


class Branch(NamedTuple):
    """Player hands that are dealt with further cards of value `pips` out of the shoe.

    `coefficients` maps each number of further cards to the weight of that case.
    """

    pips: int
    coefficients: Mapping[int, int]
    hand_indices: np.ndarray


def compute_falling_factorials(counts: np.ndarray) -> np.ndarray:
    """Return the ways to draw k of `counts` cards in order, indexed `[..., k]`."""
    factors = counts[..., None] - np.arange(-1.0, MAX_DRAWS)
    factors[..., 0] = 1
    return factors.cumprod(-1)


def _multiply_matrices(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `left @ right`, in blocks of rows that stay on one thread."""
    limit = MAX_MATRIX_PRODUCT_SIZE if right.shape[1] > 1 else MAX_VECTOR_PRODUCT_SIZE
    step = limit // right.size
    # `matmul` has a slow loop for an outer product, but `dot` needs a contiguous `out`.
    multiply: Any = np.dot if len(right) == 1 and out.flags.c_contiguous else np.matmul
    while len(left) > step:
        multiply(left[:step], right, out[:step])
        left, out = left[step:], out[step:]
    multiply(left, right, out)


def _list_runs(*sorted_keys: np.ndarray) -> list[slice]:
    """Return the ranges of indices over which all of `sorted_keys` are constant."""
    boundaries = np.diff(np.stack(sorted_keys)).any(0).nonzero()[0] + 1
    bounds = [0, *boundaries.tolist(), len(sorted_keys[0])]
    return list(map(slice, bounds, bounds[1:]))


class _FactorTable:
    """The product of the falling factorials of the card values in `pips_range`.

    Few hands differ in those values, so the table has only the distinct parts.
    `dealer_rows` and `player_columns` map hand indices to them.
    """

    def __init__(
        self, player: PlayerHands, dealer: DealerHands, pips_range: range
    ) -> None:
        mask = sum(31 * PACKED_CARD[pips] for pips in pips_range)
        rows, self.dealer_rows = np.unique(dealer.packed & mask, return_inverse=True)
        columns, self.player_columns = np.unique(
            player.packed & mask, return_inverse=True
        )
        self._pips_range = pips_range
        self._row_counts, self._column_counts = count_cards(rows), count_cards(columns)

    def compute_products(self, factorials: np.ndarray) -> np.ndarray:
        """Return the table for `factorials`, which is indexed `[pips - 1, k]`."""
        products = np.ones((len(self._row_counts), len(self._column_counts)))
        for pips in self._pips_range:
            row_counts = self._row_counts[:, pips - 1]
            dealer_counts = np.arange(row_counts.max() + 1)[:, None]
            draw_counts = dealer_counts + self._column_counts[:, pips - 1]
            products *= factorials[pips - 1, draw_counts].take(row_counts, 0)
        return products


class _DealerGroup(NamedTuple):
    """Dealer hands with equal outcomes, sizes and counts of one card value."""

    low_rows: np.ndarray
    high_rows: np.ndarray
    order_counts: np.ndarray


class _SizeBlock(NamedTuple):
    """The bases of one size, and the variants in which each is evaluated."""

    rows: slice  # one for each base and upcard
    variants: np.ndarray
    output: slice


class _OutcomePlan:
    """Evaluates one dealer `outcome` for the `branches` of the card value `pips`.

    A hand's *base* is its cards of other values, and its *variant* is its branch and
    its count of `pips`. A variant multiplies the probability of a base and a dealer
    hand by a factor that depends only on their sizes and the dealer's count of `pips`.
    So the dealer hands are summed in groups once per base, not once per hand.
    """

    def __init__(
        self,
        player: PlayerHands,
        dealer: DealerHands,
        tables: Sequence[_FactorTable],
        branches: Sequence[Branch],
        outcome: int,
    ) -> None:
        self._pips = pips = branches[0].pips
        self._group_dealer_hands(dealer, tables, outcome)

        hands = np.concatenate([branch.hand_indices for branch in branches])
        hand_counts = [len(branch.hand_indices) for branch in branches]
        name = DEALER_OUTCOMES[outcome]
        #: The positions of the evaluated hands, among those of all `branches`.
        self.positions = np.flatnonzero(
            player.totals[hands] <= (int(name) if name.isdigit() else 21)
        )
        hands = hands[self.positions]
        branch_positions = np.arange(len(branches)).repeat(hand_counts)[self.positions]

        held_counts, sizes = player.counts[hands, pips - 1], player.sizes
        bases = player.find_indices(
            player.packed[hands] - held_counts * PACKED_CARD[pips]
        )
        unique_bases = np.unique(bases)
        unique_bases = unique_bases[sizes[unique_bases].argsort(kind="stable")]
        self._columns = [table.player_columns[unique_bases] for table in tables]
        base_positions = np.empty_like(sizes)
        base_positions[unique_bases] = np.arange(len(unique_bases))

        keys, variants = np.unique(
            branch_positions * MAX_DRAWS + held_counts, return_inverse=True
        )
        # `[variant, k]`: the weight of drawing k cards of `pips` besides the dealer's.
        weights = np.zeros((len(keys), MAX_DRAWS))
        for variant, key in enumerate(keys.tolist()):
            position, held_count = divmod(key, MAX_DRAWS)
            for removed_count, coefficient in branches[position].coefficients.items():
                weights[variant, held_count + removed_count] = coefficient
        self._weights = weights[:, : weights.nonzero()[1].max() + 1]

        self._blocks: list[_SizeBlock] = []
        self._output_rows, self._output_size = np.empty_like(hands), 0
        base_sizes = sizes[bases]
        runs = _list_runs(sizes[unique_bases])
        block_sizes = sizes[unique_bases[[run.start for run in runs]]]
        for run, size in zip(runs, block_sizes):
            in_block, base_count = base_sizes == size, run.stop - run.start
            block_variants, rows = np.unique(variants[in_block], return_inverse=True)
            offsets = rows * base_count + base_positions[bases[in_block]] - run.start
            self._output_rows[in_block] = self._output_size + offsets
            stop = self._output_size + len(block_variants) * base_count
            output = slice(self._output_size, stop)
            base_rows = slice(10 * run.start, 10 * run.stop)
            self._blocks.append(_SizeBlock(base_rows, block_variants, output))
            self._output_size = stop
        #: `[block, k, group]`: the number of cards drawn in all.
        self._draw_counts = (
            block_sizes[:, None, None]
            + np.arange(self._weights.shape[1])[:, None]
            + self._group_sizes
        )

    def _group_dealer_hands(
        self, dealer: DealerHands, tables: Sequence[_FactorTable], outcome: int
    ) -> None:
        hands = np.flatnonzero(dealer.outcomes == outcome)
        keys = dealer.counts[hands, self._pips - 1], dealer.counts[hands].sum(1)
        order = np.lexsort(keys)
        hands, counts, sizes = hands[order], keys[0][order], keys[1][order]
        self._rows, (low_rows, high_rows) = zip(
            *(
                np.unique(table.dealer_rows[hands], return_inverse=True)
                for table in tables
            )
        )
        order_counts, runs = dealer.order_counts[hands], _list_runs(counts, sizes)
        self._groups = [
            _DealerGroup(low_rows[run], high_rows[run], order_counts[run])
            for run in runs
        ]
        starts = [run.start for run in runs]
        self._group_counts, self._group_sizes = counts[starts], sizes[starts]

    def compute_probabilities(
        self, products: Sequence[np.ndarray], ways: np.ndarray, reciprocals: np.ndarray
    ) -> np.ndarray:
        """Return the probabilities of the hands at `positions`, by upcard.

        `ways[j, k]` counts the orders of k cards of `pips` once j are out of the shoe.
        `reciprocals[k]` is the probability of one sequence of k distinct cards.
        """
        # numpy gathers rows and transposes them faster than it gathers columns.
        low, high = (
            table[rows].T.take(columns, 0).T.copy()
            for table, rows, columns in zip(products, self._rows, self._columns)
        )
        sums = np.empty((len(self._groups), low.shape[1], 10))
        for (low_rows, high_rows, order_counts), out in zip(self._groups, sums):
            numerators = low.take(low_rows, 0)
            numerators *= high.take(high_rows, 0)
            _multiply_matrices(numerators.T, order_counts, out)

        group_ways = ways[self._group_counts, : self._weights.shape[1]].T
        factors = self._weights @ (group_ways * reciprocals.take(self._draw_counts))
        output = np.empty((self._output_size, 10))
        sums_by_base = sums.reshape(len(sums), -1).T
        for (rows, variants, output_rows), block_factors in zip(self._blocks, factors):
            _multiply_matrices(
                sums_by_base[rows],
                block_factors.take(variants, 0).T,
                output[output_rows].reshape(len(variants), -1).T,
            )
        return output.take(self._output_rows, 0)


class ProbabilityPlan:
    """Computes the joint probabilities of `branches` for any composition."""

    def __init__(
        self, player: PlayerHands, dealer: DealerHands, branches: Sequence[Branch]
    ) -> None:
        self._tables = [
            _FactorTable(player, dealer, pips_range)
            for pips_range in (range(1, FIRST_HIGH_PIPS), range(FIRST_HIGH_PIPS, 11))
        ]
        self._branches: dict[int, dict[int, Branch]] = {}
        for index, branch in enumerate(branches):
            self._branches.setdefault(branch.pips, {})[index] = branch
        self._plans = {
            pips: [
                _OutcomePlan(player, dealer, self._tables, [*group.values()], outcome)
                for outcome in range(len(DEALER_OUTCOMES))
            ]
            for pips, group in self._branches.items()
        }

    def compute_probabilities(
        self, composition: Sequence[float]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Yield each branch's index, and an array `[outcome, hand, upcard - 1]`.

        An element is the probability that one of the branch's hands is drawn in one
        fixed order, and that the dealer then has that upcard and that outcome. A total
        that the hand beats pays the same as a bust, and is counted as one, which saves
        much of the work.
        """
        counts = np.array(composition, float)
        factorials = compute_falling_factorials(counts)
        products = [table.compute_products(factorials) for table in self._tables]
        # Draws beyond the end of the shoe have a numerator of 0, so any divisor serves.
        shoe_sizes = np.maximum(counts.sum() - np.arange(2 * MAX_DRAWS), 1)
        reciprocals = np.append(1, (1 / shoe_sizes).cumprod())
        for pips, branches in self._branches.items():
            ways = compute_falling_factorials(counts[pips - 1] - np.arange(MAX_DRAWS))
            stops = np.cumsum([len(each.hand_indices) for each in branches.values()])
            joint = np.zeros((len(DEALER_OUTCOMES), stops[-1], 10))
            for rows, plan in zip(joint, self._plans[pips]):
                rows[plan.positions] = plan.compute_probabilities(
                    products, ways, reciprocals
                )
            joint[BUST_INDEX] -= joint[:BUST_INDEX].sum(0)
            yield from zip(branches, np.split(joint, stops[:-1], axis=1))
