"""What each game's student-facing `BaseDealer` shares: cards, and misuse detection."""

import dis
import inspect
import traceback
from collections.abc import Callable
from functools import wraps
from itertools import compress, pairwise, product
from operator import attrgetter, is_not
from types import GeneratorType
from typing import Any, Optional

from upcard.actors.dealer import DRAW, BaseDealer, DealerGenerator, Funds, RulesT
from upcard.actors.user_code.crash_reports import format_crash
from upcard.actors.user_code.subclassing import adapt_constructor
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError, quote_value
from upcard.protocol.messages import Deal, Settled

READ_ONLY_ATTRIBUTES = ("terms", "rules", "deck", "table", "players", "player_roles")
get_read_only_values = attrgetter(*READ_ONLY_ATTRIBUTES)

#: More unstarted generators than this mean a loop that cannot make progress.
MAX_UNSTARTED_CALLS = 100

#: A generator that has finished has no frame.
get_frame = attrgetter("gi_frame")

DEAL_ONE = Deal(1)

#: Each method that waits for a reply, with the field that it reads from the reply.
REPLY_FIELDS = {
    *product(("deal", "draw"), ("cards", "card")),
    ("ask_move", "move"),
    ("ask_offer", "accept"),
}


def _track_calls(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a generator method, to list the generators that its calls create."""

    @wraps(method)
    def create_generator(self: Any, *arguments: Any, **keywords: Any) -> Any:
        generators = self._generators
        if len(generators) > MAX_UNSTARTED_CALLS:
            generators[:] = _list_unstarted(generators)
            if len(generators) > MAX_UNSTARTED_CALLS:
                self._reject_misuse()
        generators.append(generator := method(self, *arguments, **keywords))
        return generator

    return create_generator


def _list_unstarted(generators: list[Any]) -> list[Any]:
    return [
        g for g in generators if inspect.getgeneratorstate(g) == inspect.GEN_CREATED
    ]


def _track_generator_methods(cls: type) -> None:
    for name, method in list(vars(cls).items()):
        is_called_by_user = not name.startswith("_") and name != "play_round"
        if is_called_by_user and inspect.isgeneratorfunction(method):
            setattr(cls, name, _track_calls(method))


def _create_yield_error(name: str) -> ProtocolError:
    return ProtocolError(
        f"called {name}() without `yield from`; write `yield from self.{name}(...)`"
    )


def _find_iterated_method(error: Exception) -> Optional[str]:
    """Return the name of a generator method, if iterating over it caused `error`.

    Iteration, as in `a, b = self.deal(2)`, resumes it with None in place of a reply.
    """
    if not isinstance(error, AttributeError) or error.obj is not None:
        return None
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)][1:]
    if frames and (frames[-1].f_code.co_name, error.name) in REPLY_FIELDS:
        for caller, callee in reversed([*pairwise(frames)]):
            if caller.f_code.co_code[caller.f_lasti] != dis.opmap["YIELD_FROM"]:
                is_generator = callee.f_code.co_flags & inspect.CO_GENERATOR
                return callee.f_code.co_name if is_generator else None
    return None


def _list_hidden_names(cls: type) -> list[str]:
    """Return the inherited names that `cls` redefines with another meaning.

    An override with the same parameter names is taken to be deliberate.
    """

    def list_parameters(value: Any) -> Optional[list[str]]:
        is_function = inspect.isfunction(value)
        return [*inspect.signature(value).parameters][1:] if is_function else None

    names = []
    for name, value in vars(cls).items():
        if name.startswith("__") or name in ("play", "run"):
            continue
        inherited = list_parameters(getattr(cls.__base__, name, None))
        is_changed = inherited is not None and inherited != list_parameters(value)
        if is_changed or name in READ_ONLY_ATTRIBUTES:
            names.append(name)
    return names


class CustomDealer(BaseDealer[RulesT]):
    """Runs a subclass's `play` generator, and reports mistakes in calling methods."""

    _method_names: frozenset[str] = frozenset()
    _hidden_names: tuple[str, ...] = ()
    #: The indices of the seats that are asked for their bets.
    _betting_seats: Any

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._hidden_names += (*_list_hidden_names(cls),)
        if "play_round" in cls._hidden_names:  # `play` would never be called
            raise TypeError("play_round() is already in use; choose another name")
        adapt_constructor(cls)
        _track_generator_methods(cls)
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

    def play_round(self, funds: Funds) -> DealerGenerator[None]:
        """Take the bets, run `play`, and send the result that it passes to `settle`."""
        seat_indices = self._betting_seats
        bets = (yield from self.take_bets(funds, seat_indices)) if seat_indices else {}
        if bets is None:
            return
        self._cards_used: int = 0
        self._face_up_cards: tuple[Card, ...] = ()
        self._results: list[Settled] = []
        try:
            if isinstance(generator := self._start_play(bets, funds), GeneratorType):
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
        self._reject_misuse()
        if len(self._results) != 1:
            raise ProtocolError(
                f"called settle() {len(self._results)} times in a round; expected 1"
            )
        result, tracker = self._results[0], self.side_bet_tracker
        result = tracker.settle_bets(result, self._face_up_cards) if tracker else result
        self.broadcast(result)
        self.table(result)

    def _raise_likely_cause(self, error: Exception) -> None:
        """Raise if a misuse of this class explains `error`, which `play` raised."""
        if name := _find_iterated_method(error):
            raise _create_yield_error(name)
        self._reject_misuse()
        if isinstance(error, (AttributeError, RecursionError, TypeError)):
            for name in self._hidden_names:
                raise ProtocolError(
                    f"{format_crash(self, error)}; the class defines `{name}`, which "
                    "is already in use, so choose another name"
                )

    def _reject_misuse(self) -> None:
        """Raise if a call lacked `yield from`, or an attribute replaced one of ours.

        This runs once a round, because a check at each assignment or call is slow.
        """
        if any(map(get_frame, self._generators)):
            for generator in _list_unstarted(self._generators):
                raise _create_yield_error(generator.__name__)
        self._generators.clear()
        values, originals = get_read_only_values(self), self._read_only_values
        if values != originals or not self._method_names.isdisjoint(self.__dict__):
            changed = compress(READ_ONLY_ATTRIBUTES, map(is_not, values, originals))
            name = min({*changed} | (self._method_names & self.__dict__.keys()))
            raise ProtocolError(
                f"sets self.{name}, which is already in use; choose another name"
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
