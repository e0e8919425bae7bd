"""Lets the kit's functions, which run their own event loops, be called from trio."""

from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial, wraps
from queue import Empty, SimpleQueue
from typing import Any, ParamSpec, TypeVar, cast

import outcome
import trio
import trio.testing

from upcard.actors.runtime.tasks import require_trio, run_in_thread

P = ParamSpec("P")
T = TypeVar("T")

POLL_INTERVAL_SECONDS = 0.02


def _start_thread(function: Callable[[], T]) -> "SimpleQueue[outcome.Outcome[T]]":
    """Call `function` in a daemon thread, which puts its outcome in the queue."""
    results: "SimpleQueue[outcome.Outcome[T]]" = SimpleQueue()
    trio.lowlevel.start_thread_soon(function, results.put)
    return results


def call_outside_trio(function: Callable[[], T]) -> T:
    """Call `function`, in another thread if this one has an event loop, and wait."""
    try:
        trio.lowlevel.current_task()
    except RuntimeError:
        pass
    else:
        function = _start_thread(function).get().unwrap
    return function()


def make_async(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Return a version of `function` that runs in a thread while other tasks continue.

    A call takes no time on the caller's mock clock. If cancelled, it is abandoned.
    """

    @wraps(function)
    async def run_async(*args: P.args, **kwargs: P.kwargs) -> T:
        require_trio()
        call = partial(function, *args, **kwargs)
        if not isinstance(trio.lowlevel.current_clock(), trio.testing.MockClock):
            return await run_in_thread(call)
        # If this task slept, the clock could jump to the caller's deadline.
        await trio.lowlevel.checkpoint()
        results, result = _start_thread(call), None
        while not result:
            with suppress(Empty):
                result = results.get(timeout=POLL_INTERVAL_SECONDS)
            await trio.lowlevel.checkpoint()
        return cast(T, result.unwrap())

    run_async.__name__ = run_async.__qualname__ = f"{function.__name__}_async"
    return run_async
