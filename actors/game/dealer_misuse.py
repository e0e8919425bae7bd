"""Detects the mistakes that a user's Dealer makes in using its base class."""

import dis
import inspect
import traceback
from collections import Counter
from collections.abc import Callable, Collection
from functools import wraps
from itertools import pairwise, product
from operator import attrgetter
from types import CodeType
from typing import Any, Optional

from upcard.actors.actor import list_user_members
from upcard.actors.dealer import BaseDealer
from upcard.protocol.errors import ProtocolError

READ_ONLY_ATTRIBUTES = ("terms", "rules", "deck", "table", "players", "player_roles")
get_read_only_values = attrgetter(*READ_ONLY_ATTRIBUTES)

#: More unstarted generators than this mean a loop that cannot make progress.
MAX_UNSTARTED_CALLS = 100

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
            generators[:] = list_unstarted(generators)
            if len(generators) > MAX_UNSTARTED_CALLS:
                self._reject_misuse()
        generators.append(generator := method(self, *arguments, **keywords))
        return generator

    return create_generator


def list_unstarted(generators: list[Any]) -> list[Any]:
    return [
        g for g in generators if inspect.getgeneratorstate(g) == inspect.GEN_CREATED
    ]


def track_generator_methods(cls: type) -> None:
    """Wrap the generator methods of a user's class, if a call may lack `yield from`.

    Wrappers take a tenth of a Dealer's time, so a correct class usually gets none.
    """
    methods = dict(inspect.getmembers(cls, inspect.isfunction))
    names = {
        name
        for name, method in methods.items()
        if inspect.isgeneratorfunction(inspect.unwrap(method))
        and not hasattr(BaseDealer, name)
    }
    functions = filter(inspect.isfunction, list_user_members(cls))
    if any(_may_lack_yield(inspect.unwrap(f).__code__, names) for f in functions):
        for name in names:
            if inspect.isgeneratorfunction(methods[name]):  # not yet wrapped
                setattr(cls, name, _track_calls(methods[name]))


def _may_lack_yield(code: CodeType, names: Collection[str]) -> bool:
    """Return whether any line of `code` uses `names` more often than `yield from`."""
    excess_by_line: Counter[int] = Counter()
    line = 0
    for instruction in dis.get_instructions(code):
        line = instruction.starts_line or line
        excess_by_line[line] += instruction.argval in names
        excess_by_line[line] -= instruction.opname == "GET_YIELD_FROM_ITER"
    nested = filter(inspect.iscode, code.co_consts)
    return bool(+excess_by_line) or any(_may_lack_yield(c, names) for c in nested)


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
        if name.startswith("__") or name in ("play", "run"):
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
