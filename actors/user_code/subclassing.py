"""Inspects users' subclasses of the actors, and adapts their constructors."""

import inspect
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, Optional

from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol.errors import ProtocolError

UNINITIALIZED_PROBLEM = (
    "did not call super().__init__(*args) in __init__; call it first, or define "
    "__init__(self), which needs no such call"
)


def list_user_members(cls: type) -> list[Any]:
    """Return what `cls` defines or inherits, except from Upcard's classes."""
    return [
        getattr(member, "__func__", member)
        for each in cls.__mro__
        if not f"{each.__module__}.".startswith(("upcard.actors.", "typing."))
        for member in vars(each).values()
    ]


@lru_cache
def is_asynchronous(actor_class: type) -> bool:
    """Return whether a user's class has its own `run`, or any other coroutine."""
    return any(map(inspect.iscoroutinefunction, list_user_members(actor_class)))


def adapt_constructor(
    cls: Any, attribute_name: str, check: Optional[Callable[[Any], None]] = None
) -> None:
    """If `cls` defines `__init__(self)`, run the inherited constructor before it.

    Any other `__init__` must call the inherited one, which sets `attribute_name`, or
    it raises `ProtocolError`. `check` is called with the finished instance.
    """
    constructor: Any = vars(cls).get("__init__")
    if constructor is None:
        return
    takes_only_self = len(inspect.signature(constructor).parameters) == 1

    @wraps(constructor)
    def initialize(self: Any, *arguments: Any, **options: Any) -> None:
        if takes_only_self and arguments:
            super(cls, self).__init__(*arguments)
        try:
            constructor(self, *(() if takes_only_self else arguments), **options)
        except (AttributeError, TypeError) as error:
            if hasattr(self, attribute_name):
                raise
            crash = format_crash(self, error)
            raise ProtocolError(f"{crash}; it {UNINITIALIZED_PROBLEM}") from error
        # A subclass's constructor may call the inherited one after this one.
        if arguments and type(self).__init__ is initialize:
            if not hasattr(self, attribute_name):
                raise ProtocolError(UNINITIALIZED_PROBLEM)
            if check:
                check(self)

    cls.__init__ = initialize
