"""Wrappers for trio that raise one exception at a time."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import trio

from upcard.protocol.errors import InputError, UpcardError

P = ParamSpec("P")
T = TypeVar("T")

#: When several tasks fail together, the earliest type here is the root cause.
ERROR_PRECEDENCE = (KeyboardInterrupt, UpcardError, Exception, BaseException)


def _flatten_errors(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, trio.MultiError):
        for inner_error in error.exceptions:
            yield from _flatten_errors(inner_error)
    else:
        yield error


@asynccontextmanager
async def open_nursery() -> AsyncIterator[trio.Nursery]:
    """Open a nursery that raises a single exception, never a `MultiError`."""
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
    except trio.MultiError as group:
        errors = list(_flatten_errors(group))
        root_cause = next(
            error
            for error_type in ERROR_PRECEDENCE
            for error in errors
            if isinstance(error, error_type)
        )
        raise root_cause from root_cause.__cause__


async def run_in_thread(function: Callable[..., T], *args: Any, **kwargs: Any) -> T:
    """Call `function` in a thread, which is abandoned if the caller is cancelled."""
    limiter = trio.CapacityLimiter(1)  # the default one allows only 40 threads in all
    call = partial(function, *args, **kwargs)
    return await trio.to_thread.run_sync(call, cancellable=True, limiter=limiter)


def require_trio() -> None:
    """Raise `InputError` unless the caller is a trio task."""
    try:
        trio.lowlevel.current_task()
    except RuntimeError:
        raise InputError(
            "the _async functions need trio; under asyncio, pass the blocking function "
            "to a thread, as in: await asyncio.to_thread(simulate, ...)"
        ) from None


def make_blocking(function: Callable[P, Awaitable[T]]) -> Callable[P, T]:
    """Return a synchronous version of the async `function`."""

    @wraps(function)
    def run_blocking(*args: P.args, **kwargs: P.kwargs) -> T:
        return trio.run(partial(function, *args, **kwargs))

    return run_blocking
