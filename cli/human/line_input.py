"""Reads lines of standard input, so that a cancelled read loses none."""

import sys
from contextlib import suppress
from typing import Any

import trio

from upcard.cli import terminal


class LineInput:
    def __init__(self) -> None:
        self._outbox, self._inbox = trio.open_memory_channel[Any](1)
        self._is_reading = False
        #: Lines that were read too early, which `read_line` returns first.
        self.unread_lines: list[str] = []

    @property
    def is_terminal(self) -> bool:
        return bool(sys.stdin and sys.stdin.isatty())

    async def read_line(self) -> str:
        """Return the next line, or an empty string at end of file."""
        if self.unread_lines:
            return self.unread_lines.pop()
        token = trio.lowlevel.current_trio_token()

        def deliver_result(result: Any) -> None:
            with suppress(trio.RunFinishedError):
                token.run_sync_soon(self._outbox.send_nowait, result)

        if not self._is_reading:
            self._is_reading = True
            trio.lowlevel.start_thread_soon(terminal.read_line, deliver_result)
        result = await self._inbox.receive()
        self._is_reading = False
        return str(result.unwrap())

    def discard_partial_line(self) -> None:
        """Discard the characters typed at a terminal since the last Enter."""
        if sys.platform != "win32" and self.is_terminal:
            import termios

            with suppress(termios.error):
                termios.tcflush(sys.stdin, termios.TCIFLUSH)
