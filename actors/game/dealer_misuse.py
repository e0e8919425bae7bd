"""Detects the mistakes that a user's Dealer makes in using its base class."""

import dis
import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Collection
from functools import lru_cache, wraps
from itertools import pairwise, product
from operator import attrgetter
from types import CodeType
from typing import Any, Optional
from weakref import WeakKeyDictionary

from upcard.actors.user_code.subclassing import list_user_members
from upcard.protocol.errors import ProtocolError

READ_ONLY_ATTRIBUTES = ("terms", "rules", "deck", "table", "players", "player_roles")
get_read_only_values = attrgetter(*READ_ONLY_ATTRIBUTES)

#: More unstarted generators than this mean a loop that cannot make progress.
MAX_UNSTARTED_CALLS = 100

#: A generator that has finished has no frame.
get_frame = attrgetter("gi_frame")

#: Each method that waits for a reply, with the field that it reads from the reply.
REPLY_FIELDS = {
    *product(("deal", "draw"), ("cards", "card")),
    ("ask_move", "move"),
    ("ask_offer", "accept"),
}

#: The method that each wrapper calls.
_original_methods: "WeakKeyDictionary[Any, Any]" = WeakKeyDictionary()


def _track_calls(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a generator method, to list the generators that its calls create."""

    @wraps(method)
    def create_generator(self: Any, *arguments: Any, **keywords: Any) -> Any:
        generators = self._generators
        if len(generators) > MAX_UNSTARTED_CALLS:
            generators[:] = list_unstarted(generators)
            if len(generators) > MAX_UNSTARTED_CALLS:
                self._reject_misuse()
        generators.append(generator := method(self, *arguments, **keywords))
        return generator

    _original_methods[create_generator] = method
    return create_generator


def list_unstarted(generators: list[Any]) -> list[Any]:
    return [
        g for g in generators if inspect.getgeneratorstate(g) == inspect.GEN_CREATED
    ]


def track_generator_methods(cls: type) -> None:
    for name, method in list(vars(cls).items()):
        is_called_by_user = not name.startswith("_") and name != "play_rounds"
        if is_called_by_user and inspect.isgeneratorfunction(method):
            setattr(cls, name, _track_calls(method))


@lru_cache
def find_untracked_methods(cls: type) -> dict[str, Any]:
    """Return the originals of the wrapped methods of `cls`, by name.

    There are none if its code may misuse the base class in a branch that rarely runs.
    """
    methods = dict(inspect.getmembers(cls, inspect.isfunction))
    originals = {
        name: _original_methods[method]
        for name, method in methods.items()
        if method in _original_methods
    }
    functions = [*filter(inspect.isfunction, list_user_members(cls))]
    functions = [*map(inspect.unwrap, functions)]
    for namespace in {id(f.__globals__): f.__globals__ for f in functions}.values():
        helpers = filter(inspect.isfunction, namespace.values())
        functions += [each for each in helpers if each.__globals__ is namespace]
    reserved = {*READ_ONLY_ATTRIBUTES, *methods}
    is_suspect = any(_may_misuse(f.__code__, originals, reserved) for f in functions)
    return {} if is_suspect else originals


def _may_misuse(
    code: CodeType, generator_names: Collection[str], reserved_names: Collection[str]
) -> bool:
    """Return whether `code` sets one of `reserved_names`, or has a line with more
    `generator_names` than `yield from` expressions.
    """
    excess_by_line: Counter[int] = Counter()
    line = 0
    for instruction in dis.get_instructions(code):
        if instruction.opname == "STORE_ATTR" and instruction.argval in reserved_names:
            return True
        line = instruction.starts_line or line
        excess_by_line[line] += instruction.argval in generator_names
        excess_by_line[line] -= instruction.opname == "GET_YIELD_FROM_ITER"
    return bool(+excess_by_line) or any(
        _may_misuse(nested, generator_names, reserved_names)
        for nested in filter(inspect.iscode, code.co_consts)
    )


def create_yield_error(name: str) -> ProtocolError:
    return ProtocolError(
        f"called {name}() without `yield from`; write `yield from self.{name}(...)`"
    )


def find_iterated_method(error: Exception) -> Optional[str]:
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


def list_hidden_names(cls: type) -> list[str]:
    """Return the inherited names that `cls` redefines with another meaning.

    An override with the same parameter names is taken to be deliberate.
    """

    def list_parameters(value: Any) -> Optional[list[str]]:
        is_function = inspect.isfunction(value)
        return [*inspect.signature(value).parameters][1:] if is_function else None

    names = []
    for name, value in vars(cls).items():
        if name.startswith("__") or name in ("play", "play_round", "run"):
            continue
        inherited = list_parameters(getattr(cls.__base__, name, None))
        is_changed = inherited is not None and inherited != list_parameters(value)
        if is_changed or name in READ_ONLY_ATTRIBUTES:
            names.append(name)
    return names


def require_instance(name: str, value: object, expected_type: type) -> None:
    """Raise in the Dealer's call, because messages do not validate their fields."""
    if not isinstance(value, expected_type):
        raise TypeError(
            f"{name} must be a {expected_type.__name__}, not {type(value).__name__}"
        )


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {choices}, not {value!r}")
