"""Side bets, whatever the game: a function from a round to a category, and a pay table.

The function is written once. The Dealer calls it, and the solvers and the kernels
tabulate it, because its parameters name the facts of the round that it reads.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import prod
from typing import Any, Optional

from msgspec import Struct

from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.money import compute_payout
from upcard.protocol.parsing import (
    MAX_RATIO_TERM,
    parameter_context,
    parse_integer,
    parse_ratio,
)

MAX_SIDE_BETS, MAX_CATEGORIES, MAX_TRIGGER, MAX_TAG = 8, 30, 50, 20
MAX_PAYOUT = 99_999

#: The category of a bet that matches none of its own, and the ratio of a push.
LOSS, PUSH_RATIO = "loss", "0:1"

NAME_PATTERN = re.compile("[a-z0-9][a-z0-9+-]{0,39}")

#: Returns the category that pays, or None.
Categorizer = Callable[..., Optional[str]]

#: By fact, its values: a range, `(False, True)` or `FULL_DECK`.
FactDomains = Mapping[str, Sequence[object]]


@dataclass(frozen=True)
class SideBetKind:
    """`facts` are the parameters of `categorize`. `pays` are the default payouts.

    `domains` has the possible values of every fact of the game.
    """

    game: str
    name: str
    categorize: Categorizer
    facts: tuple[str, ...]
    pays: Mapping[str, object] = field(hash=False)
    domains: FactDomains = field(hash=False)

    @property
    def table_size(self) -> int:
        """The number of combinations of the values of `facts`."""
        return prod(len(self.domains[fact]) for fact in self.facts)

    @property
    def is_built_in(self) -> bool:
        return str(getattr(self.categorize, "__module__", "")).startswith(
            "upcard.protocol."
        )

    def get_category(self, facts: Mapping[str, object]) -> str:
        category = self.categorize(*[facts[name] for name in self.facts])
        if category and category not in self.pays:
            problem = f"returned {quote_value(category)}, which has no payout"
            raise InputError(f"the side bet {self.name} {problem}")
        return category or LOSS


#: By game and name.
KINDS: dict[str, dict[str, SideBetKind]] = {}


def define_side_bet(
    game: str, known_facts: FactDomains, name: str, pays: Mapping[str, object]
) -> Callable[[Categorizer], Categorizer]:
    """Return a decorator that makes a function the side bet `name` of `game`.

    It replaces a user's earlier definition, as when a notebook cell runs again.
    """
    if not (isinstance(pays, Mapping) and 1 <= len(pays) <= MAX_CATEGORIES):
        raise InputError(
            f"must map 1 to {MAX_CATEGORIES} categories to their payouts, "
            f"not {quote_value(pays)}",
            "pays",
        )
    for text in (name, *pays):
        if not (isinstance(text, str) and NAME_PATTERN.fullmatch(text)) or text == LOSS:
            raise InputError(
                f"{quote_value(text)} cannot name a bet or a category; use a string of "
                f"1 to 40 characters from a-z, 0-9, + and -, other than {LOSS!r}"
            )
    if (existing_kind := KINDS.get(game, {}).get(name)) and existing_kind.is_built_in:
        problem = f"{name} is a built-in side bet of {game}; choose another name"
        raise InputError(problem, "name")

    def register_kind(function: Categorizer) -> Categorizer:
        parameters = inspect.signature(function).parameters
        facts = tuple(parameters)
        for fact, each in parameters.items():
            if each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
                raise InputError(f"{name} must take {fact} as one positional parameter")
        for fact in set(facts) - set(known_facts):
            hint = suggest_choice(fact, known_facts)
            raise InputError(f"{name} reads the unknown fact {fact}; {hint}")
        kind = SideBetKind(game, name, function, facts, dict(pays), known_facts)
        KINDS.setdefault(game, {})[name] = kind
        return function

    return register_kind


def get_kind(game: str, name: str) -> SideBetKind:
    if not (kinds := KINDS.get(game)):
        raise InputError(f"{game} has no side bets")
    if name not in kinds:
        hint = suggest_choice(name, kinds)
        raise InputError(f"{quote_value(name)} is not a side bet of {game}; {hint}")
    return kinds[name]


def parse_side_payout(value: object) -> str:
    """Parse a payout such as `25` or `5:2`. A category that pays 0 is a push."""
    text = str(value).strip().lower()
    if text == "push":
        return PUSH_RATIO
    with suppress(InputError):
        winnings = re.sub("(:|/|to) ?1$", "", text)
        return f"{parse_integer(winnings, 0, MAX_PAYOUT)}:1"
    with suppress(InputError):
        return parse_ratio(value)
    raise InputError(
        f"must be a ratio such as 5:2, with terms up to {MAX_RATIO_TERM}, or an "
        f"integer from 0 to {MAX_PAYOUT:,}, not {quote_value(value)}"
    )


def reaches_trigger(trigger: int, half_count: int, unseen_count: int) -> bool:
    """Return whether the true count is at least `trigger`. Both engines use this."""
    return 26 * half_count >= trigger * unseen_count


class SideScore(Struct, frozen=True, gc=False):
    """The result of a side bet of `bet` cents. `category` is `loss` if none pays."""

    name: str
    category: str
    bet: int
    won: int


class SideBet(Struct, frozen=True, omit_defaults=True):
    """A side bet on offer, for `stake` cents. `pays` has each category's ratio.

    With a `trigger`, it is offered only at that true count or more. `half_tags` are
    twice the tags of A, 2 to 9 and T.
    """

    game: str
    name: str
    stake: int
    pays: tuple[tuple[str, str], ...]
    trigger: Optional[int] = None
    half_tags: tuple[int, ...] = ()

    @property
    def kind(self) -> SideBetKind:
        return get_kind(self.game, self.name)

    def list_scores(self) -> dict[str, SideScore]:
        """Return the result of each category, with `LOSS` last."""
        amounts = {each: compute_payout(self.stake, ratio) for each, ratio in self.pays}
        return {
            category: SideScore(self.name, category, self.stake, won)
            for category, won in (amounts | {LOSS: -self.stake}).items()
        }

    def is_offered(self, half_count: int, unseen_count: int) -> bool:
        """`half_count` is the sum of the `half_tags` of the cards seen in this shoe."""
        trigger = self.trigger
        return trigger is None or reaches_trigger(trigger, half_count, unseen_count)

    def validate(self) -> None:
        if [category for category, _ in self.pays] != list(self.kind.pays):
            raise InputError(f"{self.name} must have a payout for each category")
        for category, ratio in self.pays:
            with parameter_context(category):
                if parse_side_payout(ratio) != ratio:
                    raise InputError("must be a ratio in lowest terms")
        if len(self.half_tags) != (0 if self.trigger is None else 10):
            raise InputError("a trigger and tags must be given together")
        if abs(self.trigger or 0) > MAX_TRIGGER:
            raise InputError(f"trigger must be from -{MAX_TRIGGER} to {MAX_TRIGGER}")
        if any(abs(half_tag) > 2 * MAX_TAG for half_tag in self.half_tags):
            raise InputError(f"each tag must be from -{MAX_TAG} to {MAX_TAG}")

    def __reduce__(self) -> tuple[Any, ...]:
        """Carry the kind to a worker, which may not have run its definition."""
        fields = [getattr(self, name) for name in self.__struct_fields__]
        return _restore_side_bet, (self.kind, *fields)


def _restore_side_bet(kind: SideBetKind, *fields: Any) -> SideBet:
    KINDS.setdefault(kind.game, {})[kind.name] = kind
    return SideBet(*fields)


def validate_side_bets(side_bets: Sequence[SideBet], game: str) -> None:
    names = [each.name for each in side_bets]
    with parameter_context("side_bets"):
        if len(names) > MAX_SIDE_BETS:
            raise InputError(
                f"is given {len(names)} times; the limit is {MAX_SIDE_BETS}"
            )
        for each in side_bets:
            if each.game != game:
                raise InputError(
                    f"{quote_value(each.name)} is not a side bet of {game}"
                )
            each.validate()
            if names.count(each.name) > 1:
                raise InputError(f"{each.name} is given twice")
