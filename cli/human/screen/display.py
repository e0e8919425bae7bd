"""Owns the alternate screen, and restores the terminal on any exit."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Optional

import trio
from rich.console import ConsoleDimensions
from rich.live import Live

from upcard.actors.runtime.tasks import open_nursery
from upcard.cli.human.screen.canvas import Canvas
from upcard.cli.human.screen.keyboard import Keyboard, disable_line_input
from upcard.cli.signals import install_signal_handler
from upcard.cli.terminal import MIN_SCREEN_SIZE, create_console

#: Windows has no resize signal, so the size is polled.
RESIZE_POLL_SECONDS = 0.1


class Display:
    """Shows what `draw_frame` draws, or a notice if the terminal is too small.

    While it waits for a key, it redraws whenever the value of `get_revision` changes.
    """

    def __init__(
        self, draw_frame: Callable[[Canvas], None], get_revision: Callable[[], object]
    ) -> None:
        self.keyboard = Keyboard()
        self._draw_frame, self._get_revision = draw_frame, get_revision
        self._drawn_revision: object = None
        self._console = create_console(sys.stdout)
        self._live = Live(console=self._console, screen=True, auto_refresh=False)
        self._terminal_modes = ExitStack()
        self._drawn_size: Optional[tuple[int, int]] = None
        self._is_drawing = self._is_suspend_pending = False

    @property
    def is_too_small(self) -> bool:
        width, height = _get_terminal_size()
        return width < MIN_SCREEN_SIZE[0] or height < MIN_SCREEN_SIZE[1]

    @property
    def width(self) -> int:
        return _get_terminal_size()[0]

    @contextmanager
    def open_screen(self) -> Iterator[None]:
        with install_signal_handler(["SIGTSTP"], self._suspend_process):
            try:
                self._enter_screen()
                yield
            finally:
                self._leave_screen()

    def refresh(self) -> None:
        width, height = self._drawn_size = _get_terminal_size()
        self._drawn_revision = self._get_revision()
        self._console.size = ConsoleDimensions(width, height)
        canvas = Canvas(width, height)
        if self.is_too_small:
            required_size = "{}×{}".format(*MIN_SCREEN_SIZE)
            lines = (
                "Terminal too small.",
                f"Enlarge it to {required_size},",
                "or quit: q",
            )
            for index, line in enumerate(lines):
                row = canvas.region.center(width, len(lines)).get_row(index)
                canvas.write_centered(row, (line, "bold"))
        else:
            self._draw_frame(canvas)
        self._is_drawing = True
        try:
            self._live.update(canvas, refresh=True)
        finally:
            self._is_drawing = False
        if self._is_suspend_pending:
            self._suspend_process(0)

    async def read_key(self) -> Optional[str]:
        """Draw a frame, and keep it current until `Keyboard.read_key` returns."""
        self.refresh()
        async with open_nursery() as nursery:
            nursery.start_soon(self._refresh_on_change)
            key = await self.keyboard.read_key()
            nursery.cancel_scope.cancel()
        return key

    async def _refresh_on_change(self) -> None:
        while True:
            await trio.sleep(RESIZE_POLL_SECONDS)
            is_resized = self._drawn_size != _get_terminal_size()
            if is_resized or self._drawn_revision != self._get_revision():
                self.refresh()

    def _enter_screen(self) -> None:
        self._terminal_modes.enter_context(disable_line_input())
        self._terminal_modes.callback(self._live.stop)
        self._live.start()
        self._drawn_size = None

    def _leave_screen(self) -> None:
        with suppress(OSError):  # the terminal is gone after a hangup
            self._terminal_modes.close()

    def _suspend_process(self, signal_number: int) -> None:
        """Handle Ctrl-Z, but not during a write, which is not reentrant."""
        self._is_suspend_pending = self._is_drawing
        if sys.platform != "win32" and not self._is_drawing:
            self._leave_screen()
            handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
            signal.raise_signal(signal.SIGTSTP)  # returns after SIGCONT
            signal.signal(signal.SIGTSTP, handler)
            self._enter_screen()


def _get_terminal_size() -> tuple[int, int]:
    # rich prefers COLUMNS and LINES, which are stale after a resize.
    width, height = os.get_terminal_size(1)
    return width, height
