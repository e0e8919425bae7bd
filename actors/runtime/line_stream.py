"""JSON lines on a trio stream, for a bot's pipes and for either end of a socket."""

import math
from contextlib import suppress

import trio


class LineTooLongError(Exception):
    """Its argument is the start of the line."""


class LineReader:
    def __init__(self, stream: trio.abc.ReceiveStream, max_line_bytes: int) -> None:
        self._stream, self._max_line_bytes = stream, max_line_bytes
        self.partial_line = b""

    async def receive_lines(self) -> list[bytes]:
        """Return at least one non-blank line, or none if the stream has ended."""
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while len(self.partial_line) <= self._max_line_bytes:
                if not (data := await self._stream.receive_some()):
                    return []
                *lines, self.partial_line = (self.partial_line + data).split(b"\n")
                if lines := list(filter(bytes.strip, lines)):
                    if len(longest := max(lines, key=len)) > self._max_line_bytes:
                        raise LineTooLongError(longest[:200])
                    return lines
                if len(data) > self._max_line_bytes and not self.partial_line:
                    raise LineTooLongError(data[:200])  # a flood of blank lines
            raise LineTooLongError(self.partial_line[:200])
        return []


class LineWriter:
    """Queues lines without waiting, so that a slow reader delays nobody.

    `run` returns after `close`, if the stream breaks, or if more than `max_bytes` are
    waiting.
    """

    def __init__(
        self, stream: trio.abc.SendStream, max_bytes: float = math.inf
    ) -> None:
        self._stream, self._max_bytes = stream, max_bytes
        self._buffer = bytearray()
        self._is_closing = False
        self._ready, self._cancel_scope = trio.Event(), trio.CancelScope()

    def queue_line(self, line: bytes) -> None:
        """Add `line`, to be written at the next `flush`."""
        self._buffer += line
        self._buffer += b"\n"
        if len(self._buffer) > self._max_bytes:
            self._buffer.clear()
            self._cancel_scope.cancel()

    def flush(self) -> None:
        if not self._ready.is_set():
            self._ready.set()

    def send_line(self, line: bytes) -> None:
        self.queue_line(line)
        self.flush()

    def close(self, timeout: float = math.inf) -> None:
        """Allow `timeout` seconds to write the remaining lines."""
        self._is_closing = True
        self._cancel_scope.deadline = trio.current_time() + timeout
        self.flush()

    async def run(self) -> None:
        errors = trio.BrokenResourceError, trio.ClosedResourceError
        with self._cancel_scope, suppress(*errors):
            while self._buffer or not self._is_closing:
                if not self._is_closing:
                    await self._ready.wait()
                    self._ready = trio.Event()
                data, self._buffer = self._buffer, bytearray()
                await self._stream.send_all(data)
