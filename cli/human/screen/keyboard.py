"""Reads single keys from the terminal."""

import os
import re
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Optional

import trio

KEY_NAMES = {
    **dict.fromkeys(["\r", "\n"], "Enter"),
    **dict.fromkeys(["\x7f", "\b"], "Backspace"),
    **dict.fromkeys(["\x1b[A", "\x1bOA", "\xe0H", "\0H"], "Up"),
    **dict.fromkeys(["\x1b[B", "\x1bOB", "\xe0P", "\0P"], "Down"),
    "\x1b": "Esc",
}
END_OF_FILE_KEY = "\x04"

if sys.platform == "win32":
    import click

    @contextmanager
    def disable_line_input() -> Iterator[None]:
        yield  # `click.getchar` needs no console mode

    async def _read_keys() -> list[str]:
        try:
            return [await trio.to_thread.run_sync(click.getchar, cancellable=True)]
        except EOFError:
            return []

else:
    import termios
    import tty
    from contextlib import suppress

    # An escape sequence is one key, so that its letters are not taken for moves.
    KEY_PATTERN = re.compile(r"\x1b\[\[?[0-?]*[ -/]*[@-~]|\x1bO.|.", re.DOTALL)

    @contextmanager
    def disable_line_input() -> Iterator[None]:
        """Disable echo and line buffering. Ctrl-C and Ctrl-Z still send signals."""
        attributes = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            yield
        finally:
            with suppress(termios.error):  # the terminal is gone after a hangup
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, attributes)

    async def _read_keys() -> list[str]:
        # `click.getchar` discards type-ahead, and enables echo between its calls.
        await trio.lowlevel.wait_readable(sys.stdin.fileno())
        data = os.read(sys.stdin.fileno(), 4096)
        return KEY_PATTERN.findall(data.decode(errors="replace"))


class Keyboard:
    def __init__(self) -> None:
        self.pending_keys: deque[str] = deque()

    async def read_key(self) -> Optional[str]:
        """Return a lowercase character or a key's name, or None at end of file."""
        if not self.pending_keys:
            self.pending_keys.extend(await _read_keys() or [END_OF_FILE_KEY])
        key = self.pending_keys.popleft()
        return None if key == END_OF_FILE_KEY else KEY_NAMES.get(key, key.lower())
