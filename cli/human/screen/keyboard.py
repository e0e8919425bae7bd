"""Reads single keys from the terminal, with prompt_toolkit's parser."""

import math
import re
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Optional

import trio

#: By prompt_toolkit's name.
KEY_NAMES = {
    "c-m": "Enter",
    "c-j": "Enter",
    "c-h": "Backspace",
    "up": "Up",
    "down": "Down",
}
END_OF_FILE_KEY = "c-d"

#: An escape character is the Esc key if nothing follows it within this time.
ESCAPE_TIMEOUT_SECONDS = 0.2

#: prompt_toolkit reports an Alt chord, or a sequence that is unknown or delayed, as
#: Escape and then single characters, which must not be taken for moves.
INCOMPLETE_SEQUENCE = re.compile(r"\x1b+(O|\[\[?[0-?]*[ -/]*)?")

if sys.platform == "win32":

    @contextmanager
    def disable_line_input() -> Iterator[None]:
        yield  # console events are neither echoed nor buffered

    async def _wait_for_input(terminal: Any) -> None:
        await trio.lowlevel.WaitForSingleObject(terminal.handle.value)

else:
    import termios
    import tty

    @contextmanager
    def disable_line_input() -> Iterator[None]:
        """Disable echo and line buffering. Ctrl-C and Ctrl-Z still send signals, which
        they would not in prompt_toolkit's raw mode.
        """
        attributes = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin, termios.TCSANOW)
            yield
        finally:
            with suppress(termios.error):  # the terminal is gone after a hangup
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, attributes)

    async def _wait_for_input(terminal: Any) -> None:
        await trio.lowlevel.wait_readable(terminal.fileno())


class Keyboard:
    def __init__(self) -> None:
        self.pending_keys: deque[str] = deque()
        self._sequence = ""
        self._is_escape_reported = False
        self._flush_deadline = math.inf

    @cached_property
    def _terminal(self) -> Any:
        from prompt_toolkit.input import create_input  # slow, so after the first frame

        return create_input()

    async def read_key(self) -> Optional[str]:
        """Return a lowercase character or a key's name, or None at end of file."""
        await self.wait_for_key()
        key = self.pending_keys.popleft() if self.pending_keys else END_OF_FILE_KEY
        return None if key == END_OF_FILE_KEY else key

    async def wait_for_key(self) -> None:
        """Return when there are `pending_keys`, or at end of file."""
        terminal = self._terminal
        while not (self.pending_keys or terminal.closed):
            timeout = max(0, self._flush_deadline - time.monotonic())
            with trio.move_on_after(timeout) as scope:
                await _wait_for_input(terminal)
            if scope.cancelled_caught:
                self._flush_deadline = math.inf
                self._add_key_presses(terminal.flush_keys())
                if self._sequence.endswith("\x1b") and not self._is_escape_reported:
                    self._is_escape_reported = True
                    self.pending_keys.append("Esc")
            else:
                self._flush_deadline = time.monotonic() + ESCAPE_TIMEOUT_SECONDS
                self._add_key_presses(terminal.read_keys())

    def _add_key_presses(self, presses: list[Any]) -> None:
        for press in presses:
            if self._is_escape_reported and press.data not in ("[", "O"):
                self._sequence = ""  # it was the Esc key, and not a delayed sequence
            self._is_escape_reported = False
            name = getattr(press.key, "value", press.key)
            if self._sequence or name == "escape":
                text = self._sequence + press.data
                self._sequence = text if INCOMPLETE_SEQUENCE.fullmatch(text) else ""
            elif name == "<bracketed-paste>":  # on Windows, any type-ahead with Enter
                for character in press.data.lower():
                    is_enter = character in "\r\n"
                    self.pending_keys.append("Enter" if is_enter else character)
            else:
                self.pending_keys.append(KEY_NAMES.get(name, name.lower()))
