"""The composition of a shoe: its counts of A, 2 to 9 and ten-valued cards."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Optional, TypeVar, Union

from upcard.protocol.cards import FULL_DECK, Card, parse_cards
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context, parse_integer

Composition = tuple[int, ...]
#: The pips of some cards, in ascending order.
Multiset = tuple[int, ...]
Count = TypeVar("Count", int, float)
Effect = TypeVar("Effect")

COMPOSITION_LABELS = tuple("A23456789T")
#: Keeps products of counts within the range of a float.
MAX_CARD_COUNT = 100_000


class ShoeTooSmallError(InputError):
    """A round could need more cards than the shoe has."""

    @classmethod
    def from_composition(cls, composition: Sequence[float]) -> "ShoeTooSmallError":
        return cls(
            f"a {sum(composition):g}-card shoe is too small to be sure of finishing "
            "a round",
            "composition",
        )


@contextmanager
def shoe_context(removed: object) -> Iterator[None]:
    """Attribute a `ShoeTooSmallError` from the block to `removed`, if that is given."""
    try:
        yield
    except ShoeTooSmallError as error:
        if removed is None:
            raise
        raise ShoeTooSmallError(error.problem, "removed") from None


def _count_pips(cards: Iterable[Card]) -> Composition:
    all_pips = [card.pips for card in cards]
    return tuple(all_pips.count(pips) for pips in range(1, 11))


def build_full_composition(decks: int) -> Composition:
    return tuple(count * decks for count in _count_pips(FULL_DECK))


def resolve_composition(
    decks: int,
    composition: Union[None, str, Iterable[int]] = None,
    removed: Union[None, str, Iterable[Card]] = None,
) -> Composition:
    """Return the validated `composition`, or a shoe of `decks` decks minus `removed`.

    As text, `composition` is counts separated by commas, and `removed` is cards.
    """
    if composition is not None and removed is not None:
        raise InputError("cannot be used with `composition`", "removed")
    if composition is not None:
        with parameter_context("composition"):
            return _parse_counts(composition)
    with parameter_context("removed"):
        if not isinstance(removed, str):
            removed = " ".join(map(str, removed or ()))
        cards = parse_cards(removed, decks) if removed.strip() else ()
    full_counts = build_full_composition(decks)
    return tuple(full - count for full, count in zip(full_counts, _count_pips(cards)))


def _parse_counts(composition: Union[str, Iterable[int]]) -> Composition:
    values = [
        *(composition.split(",") if isinstance(composition, str) else composition)
    ]
    if len(values) != len(COMPOSITION_LABELS):
        raise InputError(f"must have 10 counts, of A, 2 to 9 and T, not {len(values)}")
    return tuple(parse_integer(value, 0, MAX_CARD_COUNT) for value in values)


def create_draw_counter(composition: Sequence[int]) -> Callable[[Multiset], int]:
    """Return a function that counts the ways to draw a multiset in one given order."""

    @cache
    def count_draws(pips: Multiset) -> int:
        if not pips:
            return 1
        earlier, last = pips[:-1], pips[-1]
        return count_draws(earlier) * (composition[last - 1] - earlier.count(last))

    return count_draws


def compute_removal_effects(
    composition: Sequence[Count], compute_effect: Callable[[list[Count]], Effect]
) -> dict[str, Optional[Effect]]:
    """Call `compute_effect` on `composition` minus one card, for each card label.

    An effect is None if there is no such card, or if too small a shoe would remain.
    """
    effects: dict[str, Optional[Effect]] = dict.fromkeys(COMPOSITION_LABELS)
    for index, label in enumerate(COMPOSITION_LABELS):
        counts = list(composition)
        counts[index] -= 1
        if counts[index] >= 0:
            with suppress(ShoeTooSmallError):
                effects[label] = compute_effect(counts)
    return effects
