"""Reads traces, one line at a time."""

import gzip
import io
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Optional

import msgspec

from upcard.actors.files.input import FilePath, file_context
from upcard.actors.game.registry import UnknownGameError, get_game, resolve_rules
from upcard.protocol import trace
from upcard.protocol.conversation import list_message_types
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.trace import (
    DECODE_ERRORS,
    MAX_LINE_BYTES,
    End,
    FormatVersion,
    Line,
)

MAX_BLANK_LINES = 1000
GZIP_MAGIC = b"\x1f\x8b"


class MalformedLineError(InputError):
    """An unreadable line in a file that has a valid trace header."""


class Trace:
    """A single-use iterable of a trace's messages.

    During iteration, `line_number` and `raw_line` describe the current line.
    Afterwards, either `end` or `is_truncated` is set, and `error` if the run failed.
    """

    def __init__(self, path: FilePath, file: io.BufferedReader) -> None:
        self.path, self._file = path, file
        self.line_number, self.raw_line = 0, b""
        self.end: Optional[End] = None
        self.is_truncated = False
        self.error: Optional[str] = None
        with file_context(path):
            self._raw_lines = self._read_raw_lines()
            self.header = _decode_header(next(self._raw_lines, b""))
        self.game = get_game(self.header.terms.rules.game)

    def __iter__(self) -> Iterator[Line]:
        message_types = list_message_types(self.game.conversations)
        decode = trace.create_line_decoder(message_types).decode
        try:
            for raw_line in self._raw_lines:
                try:
                    line = decode(raw_line)
                except DECODE_ERRORS as error:
                    answer = trace.decode_mistyped_answer(raw_line, message_types)
                    if answer is None:
                        self._decode_last_line(raw_line, error, decode)
                        break
                    line = answer
                yield line
            self.is_truncated = self.end is None
        except InputError as error:
            raise type(error)(f"{self.path}: {error}") from None

    def _read_raw_lines(self) -> Iterator[bytes]:
        blank_count = 0
        try:
            readline = _transcode_to_utf8(self._file).readline
            raw_lines = iter(partial(readline, MAX_LINE_BYTES + 1), b"")
            for self.line_number, raw_line in enumerate(raw_lines, 1):
                if len(raw_line) > MAX_LINE_BYTES:
                    raise InputError(
                        f"line {self.line_number} is over the limit of "
                        f"{MAX_LINE_BYTES:,} bytes"
                    )
                if not raw_line.isspace():
                    self.raw_line, blank_count = raw_line, 0
                    yield raw_line
                elif (blank_count := blank_count + 1) > MAX_BLANK_LINES:
                    raise InputError(f"has over {MAX_BLANK_LINES} blank lines in a row")
        except EOFError:  # a gzip member lacks its data or its checksum
            self.is_truncated = True
        except (OSError, zlib.error) as error:
            problem = f"is corrupt after line {self.line_number}: {error}"
            raise MalformedLineError(problem) from None

    def _decode_last_line(
        self, raw_line: bytes, message_error: Exception, decode: Callable[[bytes], Line]
    ) -> None:
        """Handle a line that is not a message: it must be the End, or truncated."""
        if isinstance(message_error, RecursionError):
            raise InputError(f"line {self.line_number} is nested too deeply")
        try:
            end = msgspec.json.decode(raw_line, type=End)
        except DECODE_ERRORS:
            if raw_line.endswith(b"\n"):
                raise MalformedLineError(
                    f"line {self.line_number} is not a valid message: {message_error}"
                ) from None
            return
        end_line_number = self.line_number
        if next_line := next(self._raw_lines, None):
            problem = f"line {self.line_number} follows the end of the trace"
            with suppress(*DECODE_ERRORS):
                decode(next_line)
                self.line_number, self.raw_line = end_line_number, raw_line
                problem = f"line {end_line_number} ends the trace before a message"
            raise MalformedLineError(problem)
        self.error = None if end.complete else end.error
        self.end = end if end.complete and not self.is_truncated else None


def _decode_header(raw_line: bytes) -> trace.Header:
    try:
        declared = msgspec.json.decode(raw_line, type=FormatVersion)
    except DECODE_ERRORS:
        declared = None
    if declared is None or declared.format != trace.FORMAT:
        raise InputError("is not an Upcard trace: its first line is not a JSON header")
    if declared.version != trace.VERSION:
        raise InputError(
            f"is in trace format {declared.version}, and this Upcard reads format "
            f"{trace.VERSION}; upgrade Upcard to read it"
        )
    try:  # the types of the other fields depend on the game
        name = str(msgspec.json.decode(raw_line)["terms"]["rules"]["game"])
    except (LookupError, TypeError, *DECODE_ERRORS):
        raise InputError(
            "has an invalid header: cannot read terms.rules.game"
        ) from None
    try:
        rules_types = [get_game(name).rulebook.rules_type]
    except UnknownGameError:
        raise InputError(
            f"is a trace of the game {quote_value(name)}, which is not installed"
        ) from None
    try:
        header = trace.create_header_decoder(rules_types).decode(raw_line)
        resolve_rules(header.terms.rules)
        header.terms.validate()
    except (InputError, *DECODE_ERRORS) as error:
        raise InputError(f"has an invalid header: {error}") from None
    return header


class _ChunkStream(io.RawIOBase):
    """A raw stream of the results of `read_chunk`, which takes a maximum byte count.

    It allows `BufferedReader.readline`, which is much faster than gzip's.
    """

    def __init__(self, read_chunk: Callable[[int], bytes]) -> None:
        self._read_chunk = read_chunk

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._read_chunk(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def _transcode_to_utf8(file: io.BufferedReader) -> io.BufferedReader:
    """Return the JSON text in `file` as UTF-8 without a byte order mark."""
    encoding = json.detect_encoding(file.peek(4))
    if encoding == "utf-8":
        return file
    text = io.TextIOWrapper(file, encoding, errors="replace")
    # A character is at most 4 bytes in UTF-8.
    return io.BufferedReader(_ChunkStream(lambda size: text.read(size // 4).encode()))


@contextmanager
def open_trace(path: FilePath) -> Iterator[Trace]:
    """Open a plain or gzipped trace. Raises `InputError` for any other file."""
    with file_context(path):
        file = open(os.fspath(path), "rb")  # which refuses a file descriptor
    with file:
        if file.peek(2)[:2] == GZIP_MAGIC:
            file = io.BufferedReader(_ChunkStream(gzip.open(file).read1))
        yield Trace(path, file)
