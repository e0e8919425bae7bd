"""Signal handling for commands that must clean up before they exit."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import trio


@contextmanager
def install_signal_handler(
    names: Iterable[str], handler: Callable[[int], None]
) -> Iterator[None]:
    """Handle each signal in `names` that this platform has, unless it is ignored."""
    with ExitStack() as stack:
        for name in names:
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) != signal.SIG_IGN:
                previous = signal.signal(number, lambda number, _: handler(number))
                stack.callback(signal.signal, number, previous)
        yield


@contextmanager
def defer_termination() -> Iterator[None]:
    """Treat a termination signal as Ctrl-C, and deliver it when the context exits."""
    received_signals: list[int] = []

    def raise_interrupt(number: int) -> None:
        received_signals.append(number)
        if len(received_signals) > 1:  # a second interrupt would abort the cleanup
            return
        if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
            raise KeyboardInterrupt
        signal.raise_signal(signal.SIGINT)  # trio delivers this at a safe point

    try:
        with install_signal_handler(["SIGTERM", "SIGHUP", "SIGQUIT"], raise_interrupt):
            yield
    finally:
        if received_signals:
            with suppress(OSError):
                sys.stdout.flush()
            signal.raise_signal(received_signals[0])


@contextmanager
def cancel_on_interrupt() -> Iterator["trio.CancelScope"]:
    """Within a trio task, make Ctrl-C cancel only the block."""
    import trio

    token = trio.lowlevel.current_trio_token()
    with trio.CancelScope() as scope:
        with install_signal_handler(
            ["SIGINT"], lambda _: token.run_sync_soon(scope.cancel)
        ):
            yield scope
