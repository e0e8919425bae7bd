"""What each game's student-facing `BaseDealer` shares: cards, and misuse detection."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator, RulesT
from upcard.actors.user_code.subclassing import adapt_constructor
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError, quote_value
from upcard.protocol.messages import Deal, Settled

READ_ONLY_ATTRIBUTES = {"terms", "rules", "deck", "table", "players", "player_roles"}

#: More unstarted generators than this mean a loop that cannot make progress.
MAX_UNSTARTED_CALLS = 100


def _track_calls(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a generator method, to list each call until its generator starts."""

    def run_generator(self: Any, arguments: Any, keywords: Any) -> Any:
        self._unstarted_calls.remove(method.__name__)
        return (yield from method(self, *arguments, **keywords))

    @wraps(method)
    def create_generator(self: Any, *arguments: Any, **keywords: Any) -> Any:
        self._unstarted_calls.append(method.__name__)
        if len(self._unstarted_calls) > MAX_UNSTARTED_CALLS:
            self._reject_unstarted_calls()
        return run_generator(self, arguments, keywords)

    return create_generator


def _track_generator_methods(cls: type) -> None:
    for name, method in list(vars(cls).items()):
        if inspect.isgeneratorfunction(method) and not name.startswith("_"):
            setattr(cls, name, _track_calls(method))


class CustomDealer(BaseDealer[RulesT]):
    """Runs a subclass's `play` generator, and reports mistakes in calling methods."""

    _reserved_names = READ_ONLY_ATTRIBUTES

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        adapt_constructor(cls)
        _track_generator_methods(cls)
        methods = inspect.getmembers(cls, inspect.isfunction)
        # The runtime finds `run` on the class, so an attribute cannot hide it.
        cls._reserved_names = READ_ONLY_ATTRIBUTES.union(dict(methods)) - {"run"}

    def __init__(self, *arguments: Any) -> None:
        if arguments:  # a subclass may call `super().__init__()`
            self._unstarted_calls: list[str] = []
            super().__init__(*arguments)

    def __setattr__(self, name: str, value: object) -> None:
        if name in self._reserved_names and hasattr(self, name):
            raise AttributeError(f"self.{name} is already in use; choose another name")
        object.__setattr__(self, name, value)

    def deal(self, count: int, face_down: int = 0) -> DealerGenerator[list[Card]]:
        """Return the next `count` cards. The last `face_down` of them are hidden."""
        if type(count) is not int or not 0 <= face_down <= count or count < 1:
            raise ValueError(
                f"count must be an integer of at least 1 and face_down from 0 to "
                f"count, not {count!r} and {face_down!r}"
            )
        return (yield from self._take_cards(count, face_down))

    def draw(self, face_down: bool = False) -> DealerGenerator[Card]:
        """Return the next card."""
        return (yield from self._take_cards(1, bool(face_down)))[0]

    def _take_cards(self, count: int, face_down: int) -> DealerGenerator[list[Card]]:
        cards: list[Card] = []
        # `Deal` discards the cards on the table, so only the first batch may use it.
        if not self._cards_used:
            cards += (yield self.deck(Deal(count))).cards
        while len(cards) < count:
            cards.append((yield self.deck(DRAW)).card)
        self._cards_used += count
        self._face_up_cards += tuple(cards[: count - face_down])
        return cards

    def _run_play(self, play: Callable[[Any], Any], bets: Any) -> DealerGenerator[None]:
        """Run `play(bets)`, and send the result that it passes to `settle`."""
        self._cards_used: int = 0
        self._face_up_cards: tuple[Card, ...] = ()
        self._results: list[Settled] = []
        try:
            generator, message = play(bets), None
            is_generator = inspect.isgenerator(generator)
            while is_generator:
                if (value := generator.send(message)) is not None:
                    self._reject_unstarted_calls()
                    raise ProtocolError(
                        f"yielded {quote_value(value)}; use only `yield from`"
                    )
                message = yield
        except StopIteration:
            pass
        except Exception:
            self._reject_unstarted_calls()  # the likely cause
            raise
        self._reject_unstarted_calls()
        if len(self._results) != 1:
            raise ProtocolError(
                f"called settle() {len(self._results)} times in a round; expected 1"
            )
        result, book = self._results[0], self.side_bet_book
        result = book.settle_bets(result, self._face_up_cards) if book else result
        self.broadcast(result)
        self.table(result)

    def _reject_unstarted_calls(self) -> None:
        for name in self._unstarted_calls:
            raise ProtocolError(
                f"called {name}() without `yield from`; "
                f"write `yield from self.{name}(...)`"
            )


_track_generator_methods(CustomDealer)


def require_instance(name: str, value: object, expected_type: type) -> None:
    """Raise in the Dealer's call, because messages do not validate their fields."""
    if not isinstance(value, expected_type):
        raise TypeError(
            f"{name} must be a {expected_type.__name__}, not {type(value).__name__}"
        )


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
