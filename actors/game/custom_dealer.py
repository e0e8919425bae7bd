"""What each game's student-facing `BaseDealer` shares: the cards, and the round."""

import inspect
from itertools import compress
from operator import is_not
from types import GeneratorType, MethodType
from typing import Any

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator, Funds, RulesT
from upcard.actors.game.dealer_misuse import (
    READ_ONLY_ATTRIBUTES,
    create_yield_error,
    find_iterated_method,
    find_untracked_methods,
    get_frame,
    get_read_only_values,
    list_hidden_names,
    list_unstarted,
    track_generator_methods,
)
from upcard.actors.user_code.crash_reports import format_crash
from upcard.actors.user_code.subclassing import adapt_constructor
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError, quote_value
from upcard.protocol.messages import Deal, Settled

DEAL_ONE = Deal(1)


class CustomDealer(BaseDealer[RulesT]):
    """Runs a subclass's `play` generator, and reports mistakes in calling methods."""

    _method_names: frozenset[str] = frozenset()
    _hidden_names: tuple[str, ...] = ()

    def __init_subclass__(cls) -> None:
        super(BaseDealer, cls).__init_subclass__()  # `play_round` is a free name here
        cls._hidden_names += (*list_hidden_names(cls),)
        if "play_rounds" in cls._hidden_names:  # `play` would never be called
            raise TypeError("play_rounds() is already in use; choose another name")
        adapt_constructor(cls, "_generators", CustomDealer._reject_misuse)
        track_generator_methods(cls)
        methods = dict(inspect.getmembers(cls, inspect.isfunction))
        # The runtime finds `run` on the class, so an attribute cannot hide it.
        cls._method_names = frozenset(methods) - {"run"}

    def __init__(self, *arguments: Any) -> None:
        if arguments:  # a subclass may call `super().__init__()`
            super().__init__(*arguments)
            self._generators: list[Any] = []
            self._read_only_values = get_read_only_values(self)

    def deal(self, count: int, face_down: int = 0) -> DealerGenerator[list[Card]]:
        """Return the next `count` cards. The last `face_down` of them are hidden."""
        if type(count) is not int or not 0 <= face_down <= count or count < 1:
            raise ValueError(
                f"count must be an integer of at least 1 and face_down from 0 to "
                f"count, not {count!r} and {face_down!r}"
            )
        cards: list[Card] = []
        # `Deal` discards the cards on the table, so only the first request may use it.
        if not self._cards_used:
            cards += (yield self.deck(Deal(count))).cards
        while len(cards) < count:
            cards.append((yield self.deck(DRAW)).card)
        self._cards_used += count
        self._face_up_cards += tuple(cards[: count - face_down])
        return cards

    def draw(self, face_down: bool = False) -> DealerGenerator[Card]:
        """Return the next card."""
        card: Card
        if self._cards_used:
            card = (yield self.deck(DRAW)).card
        else:
            [card] = (yield self.deck(DEAL_ONE)).cards
        self._cards_used += 1
        if not face_down:
            self._face_up_cards += (card,)
        return card

    def _start_play(self, bets: dict[int, Any], funds: Funds) -> object:
        """Call the subclass's `play` with what this game makes of `bets`."""
        raise NotImplementedError

    def play_rounds(self) -> DealerGenerator[None]:
        """Take the bets, run `play`, and send the result that it passes to `settle`."""
        while True:
            opening = yield
            if opening.new_shoe or opening.seats is not None:
                self.apply_open_round(opening)
            funds, seats = opening.funds, self._betting_seats
            bets = (yield from self.take_bets(funds, seats)) if seats else {}
            if bets is None:
                continue
            self._cards_used: int = 0
            self._face_up_cards: tuple[Card, ...] = ()
            self._results: list[Settled] = []
            try:
                generator = self._start_play(bets, funds)
                if isinstance(generator, GeneratorType):
                    resume = generator.send
                    value = resume(None)
                    while value is None:
                        value = resume((yield))
                    raise ProtocolError(
                        f"yielded {quote_value(value)}; use only `yield from`"
                    )
            except StopIteration:
                pass
            except Exception as error:
                self._raise_likely_cause(error)
                raise
            if self._generators:  # which only tracked calls fill
                self._reject_misuse()
            if len(self._results) != 1:
                raise ProtocolError(
                    f"called settle() {len(self._results)} times in a round; expected 1"
                )
            result = self._results[0]
            if self.side_bet_tracker:
                result = self.side_bet_tracker.settle_bets(result, self._face_up_cards)
            self.broadcast(result)
            self.table(result)

    def _raise_likely_cause(self, error: Exception) -> None:
        """Raise if a misuse of this class explains `error`, which `play` raised."""
        if name := find_iterated_method(error):
            raise create_yield_error(name)
        self._reject_misuse()
        if isinstance(error, (AttributeError, RecursionError, TypeError)):
            for name in self._hidden_names:
                raise ProtocolError(
                    f"{format_crash(self, error)}; the class defines `{name}`, which "
                    "is already in use, so choose another name"
                )

    def _reject_misuse(self) -> None:
        """Raise if a call lacked `yield from`, or an attribute replaced one of ours.

        This runs at most once a round, because a check at each assignment is slow.
        """
        if any(map(get_frame, self._generators)):
            for generator in list_unstarted(self._generators):
                raise create_yield_error(generator.__name__)
        self._generators.clear()
        values, originals = get_read_only_values(self), self._read_only_values
        if values != originals or not self._method_names.isdisjoint(self.__dict__):
            changed = compress(READ_ONLY_ATTRIBUTES, map(is_not, values, originals))
            name = min({*changed} | (self._method_names & self.__dict__.keys()))
            raise ProtocolError(
                f"sets self.{name}, which is already in use; choose another name"
            )


track_generator_methods(CustomDealer)


def skip_misuse_checks(dealer: Any) -> None:
    """Bypass the checks of `dealer`, a tenth of its time, if its code looks right."""
    methods = find_untracked_methods(dealer.__class__)
    vars(dealer).update({name: MethodType(methods[name], dealer) for name in methods})
    dealer._method_names = dealer._method_names.difference(methods)


def restore_misuse_checks(dealer: Any) -> None:
    """Undo `skip_misuse_checks`, whose bound methods are reference cycles."""
    for name in [*find_untracked_methods(dealer.__class__), "_method_names"]:
        vars(dealer).pop(name, None)
