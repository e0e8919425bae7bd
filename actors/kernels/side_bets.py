"""The kernel equivalent of `SideBetTracker`, for any game.

A game's kernel passes a round's `facts` as integers, in the order of the game's fact
domains. A card is its index in `FULL_DECK`. A `mask` has one bit for each side bet.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from upcard.actors.kernels.compiler import inline_kernel_function, kernel_function
from upcard.actors.kernels.shoe import CARD_BYTES, PIPS_MASK, ShoeConfig
from upcard.protocol.messages import Score
from upcard.protocol.side_bets import (
    MAX_CATEGORIES,
    SideBet,
    SideBetKind,
    reaches_trigger,
)
from upcard.protocol.terms import Terms

kernel_function(reaches_trigger)

MAX_FACTS = 8

#: The category index of the facts for which the bet's function raises an exception.
#: That is an error only if they occur, since the table also has impossible rounds.
FAILURE = MAX_CATEGORIES + 1

#: [card byte]: the card's index in `FULL_DECK`.
CARD_INDICES = np.zeros(256, np.uint8)
CARD_INDICES[list(CARD_BYTES.values())] = range(len(CARD_BYTES))

#: One side bet. Its category is at `offset + strides . facts` in the category table.
BET_RECORD = np.dtype(
    [
        ("stake", np.int64),
        ("offset", np.int64),
        ("reads_later_facts", np.int64),  # those in the second half
        ("strides", np.int32, MAX_FACTS),
        ("won", np.int64, FAILURE + 1),  # [category]
        ("is_counted", np.int64),
        ("trigger", np.int64),
        ("half_tags", np.int64, PIPS_MASK + 1),  # [pips]
        ("category_counts", np.int64, FAILURE + 1),
        ("category_count", np.int64),
        ("recorded_net", np.int64),  # of the shoes in `shoe_totals`
        ("recorded_bet_count", np.int64),
        ("failure_index", np.int64),  # in the category table
    ]
)


class KernelSideBets(NamedTuple):
    """The side bets' tables, and the results of one kernel call."""

    bets: np.ndarray  # [side bet], of `BET_RECORD`
    categories: np.ndarray  # each bet's flattened table, concatenated
    offers: np.ndarray  # [index of a round's first card]: a mask
    #: [side bet, row, shoe number - first_shoe], with the rows of any `shoe_totals`.
    shoe_totals: np.ndarray
    first_shoe: int


@inline_kernel_function
def get_card_fact(cards: np.ndarray, index: int) -> Any:
    return np.int64(CARD_INDICES[cards[uint64(index)]])


@kernel_function
def compute_offers(
    side_bets: KernelSideBets, shoe_config: ShoeConfig, cards: np.ndarray
) -> None:
    """Update `offers` for the counted bets and a new shoe, which is in `cards`."""
    offers, size = side_bets.offers, len(shoe_config.ordered_cards)
    for bit in range(len(side_bets.bets)):
        bet = side_bets.bets[bit]
        if bet.is_counted:
            half_count, trigger = 0, bet.trigger
            for index in range(len(offers)):
                is_offered = reaches_trigger(trigger, half_count, size - index)
                offers[index] = offers[index] & ~(1 << bit) | is_offered << bit
                half_count += bet.half_tags[cards[index] & PIPS_MASK]


@inline_kernel_function
def fit_side_bets(side_bets: KernelSideBets, mask: int, cents: int) -> tuple[int, int]:
    """Return the bets of `mask` that `cents` cover in order, and the cents left."""
    for bit in range(len(side_bets.bets)):
        if mask >> bit & 1 and side_bets.bets[bit].stake <= cents:
            cents -= side_bets.bets[bit].stake
        else:
            mask &= ~(1 << bit)
    return mask, cents


@inline_kernel_function
def settle_side_bets(
    side_bets: KernelSideBets, mask: int, facts: tuple[int, ...]
) -> int:
    """Record one seat's bets in `mask`, and return their net cents."""
    net = 0
    for bit in range(len(side_bets.bets)):
        if mask >> bit & 1:
            bet = side_bets.bets[bit]
            index = bet.offset
            for fact_index in range(len(facts) // 2):
                index += bet.strides[fact_index] * facts[fact_index]
            if bet.reads_later_facts:  # most bets do not
                for fact_index in range(len(facts) // 2, len(facts)):
                    index += bet.strides[fact_index] * facts[fact_index]
            category = side_bets.categories[np.uint32(index)]
            if category == FAILURE:
                bet.failure_index = index
            net += bet.won[category]
            bet.category_counts[category] += 1
    return net


@inline_kernel_function
def record_shoe(side_bets: KernelSideBets, shoe_number: int) -> None:
    """Write the totals since the last call to `shoe_totals`."""
    totals, column = side_bets.shoe_totals, shoe_number - side_bets.first_shoe
    for bit in range(len(side_bets.bets)):
        bet = side_bets.bets[bit]
        net, count = -bet.recorded_net, -bet.recorded_bet_count
        for category in range(bet.category_count):
            net += bet.category_counts[category] * bet.won[category]
            count += bet.category_counts[category]
        for row, total in enumerate((net, count * bet.stake, count)):
            totals[bit, row, column] = total
        bet.recorded_net += net
        bet.recorded_bet_count += count


def compute_reader_mask(side_bets: Sequence[SideBet], facts: Collection[str]) -> int:
    """Return the mask of the `side_bets` that read any of `facts`."""
    reads = (any(fact in facts for fact in each.kind.facts) for each in side_bets)
    return sum(is_read << bit for bit, is_read in enumerate(reads))


def _list_fact_values(kind: SideBetKind) -> "product[tuple[object, ...]]":
    return product(*[kind.domains[fact] for fact in kind.facts])


@lru_cache(maxsize=32)
def _tabulate_categories(kind: SideBetKind, categories: tuple[str, ...]) -> np.ndarray:
    """Return the index in `categories` for each combination of the facts of `kind`."""
    indices = {category: index for index, category in enumerate(categories)}

    def get_index(values: tuple[object, ...]) -> int:
        try:
            return indices[kind.get_category(dict(zip(kind.facts, values)))]
        except Exception:  # a user's function can raise any type
            return FAILURE

    return np.fromiter(map(get_index, _list_fact_values(kind)), np.uint8)


class SideBetTables:
    """The side bets of `terms`, tabulated. Threads can share an instance."""

    def __init__(self, terms: Terms) -> None:
        self._side_bets = terms.side_bets
        self._offer_count = terms.rules.shoe_size - terms.rules.reshuffle_below + 1
        tables = [
            _tabulate_categories(each.kind, tuple(each.list_scores()))
            for each in terms.side_bets
        ]
        self._categories = np.concatenate(tables)
        self._table_starts = np.cumsum([0, *map(len, tables)]).tolist()
        self._bets = np.zeros(len(tables), BET_RECORD)
        for bet, each, start in zip(self._bets, terms.side_bets, self._table_starts):
            bet["stake"], bet["offset"] = each.stake, start
            domains, stride = each.kind.domains, 1
            for fact in reversed(each.kind.facts):
                bet["strides"][list(domains).index(fact)] = stride
                if isinstance(domain := domains[fact], range):
                    bet["offset"] -= stride * domain.start
                stride *= len(domain)
            bet["reads_later_facts"] = bet["strides"][len(domains) // 2 :].any()
            won = [score.won for score in each.list_scores().values()]
            bet["won"][: len(won)], bet["category_count"] = won, len(won)
            if each.trigger is not None:
                bet["is_counted"], bet["trigger"] = True, each.trigger
                bet["half_tags"][1 : 1 + len(each.half_tags)] = each.half_tags

    def allocate_buffers(self, first_shoe: int, shoe_count: int) -> KernelSideBets:
        """Return the argument of a kernel call that records `shoe_count` shoes."""
        bet_count = len(self._bets)
        return KernelSideBets(
            self._bets.copy(),
            self._categories,
            np.full(self._offer_count, 2**bet_count - 1, np.uint8),
            np.zeros((bet_count, 3, shoe_count), np.int64),
            first_shoe,
        )

    def raise_failure(self, results: KernelSideBets) -> None:
        """Raise the exception of any bet that was settled as `FAILURE`."""
        for bet, each, start in zip(results.bets, self._side_bets, self._table_starts):
            if bet["category_counts"][FAILURE]:
                values = list(_list_fact_values(each.kind))[
                    bet["failure_index"] - start
                ]
                each.kind.get_category(dict(zip(each.kind.facts, values)))

    def count_scores(self, results: KernelSideBets) -> list[Counter[Score]]:
        """Return each side bet's scores, whose outcomes are its categories."""
        self.raise_failure(results)
        return [
            Counter(
                {
                    Score(score.category, score.bet, score.won): count
                    for score, count in zip(each.list_scores().values(), counts)
                    if count
                }
            )
            for each, counts in zip(
                self._side_bets, results.bets["category_counts"].tolist()
            )
        ]
