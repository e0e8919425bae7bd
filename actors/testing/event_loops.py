"""Lets the kit's functions, which run their own event loops, be called from trio."""

from collections.abc import Callable, Coroutine
from functools import partial, wraps
from threading import Thread
from typing import Any, ParamSpec, TypeVar

import outcome
import trio
import trio.testing

from upcard.actors.runtime.tasks import require_trio, run_in_thread

P = ParamSpec("P")
T = TypeVar("T")

POLL_INTERVAL_SECONDS = 0.02


class _CallThread(Thread):
    """Calls `function` at once. `result` is set when the thread ends."""

    def __init__(self, function: Callable[[], Any]) -> None:
        super().__init__(daemon=True)
        self._function = function
        self.start()

    def run(self) -> None:
        self.result: Any = outcome.capture(self._function)


def call_outside_trio(function: Callable[[], T]) -> T:
    """Call `function`, in another thread if this one has an event loop, and wait."""
    try:
        trio.lowlevel.current_task()
    except RuntimeError:
        pass
    else:
        thread = _CallThread(function)
        thread.join()
        function = thread.result.unwrap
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
        thread = _CallThread(call)
        while thread.is_alive():
            thread.join(POLL_INTERVAL_SECONDS)
            await trio.lowlevel.checkpoint()
        result: T = thread.result.unwrap()
        return result

    run_async.__name__ = run_async.__qualname__ = f"{function.__name__}_async"
    return run_async
