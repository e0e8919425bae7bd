"""Reads the log or the trace of a game that is to be resumed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, Optional, Union

from upcard.actors.files.input import FilePath, file_context, is_special_file
from upcard.actors.files.output import get_file_version, lock_file
from upcard.actors.game.definition import Game
from upcard.actors.records.log import SavedLog, load_log
from upcard.actors.records.reader import GZIP_MAGIC, open_trace
from upcard.actors.records.tools import check_trace
from upcard.protocol.errors import InputError
from upcard.protocol.messages import TABLE, Close, Leave, Settled
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Header, Line


@dataclass(frozen=True)
class SavedTrace:
    """An audited trace. Its first `message_count` messages precede any quitting.

    `version` identifies the contents of the file that was read.
    """

    path: FilePath
    version: object
    header: Header
    message_count: int
    round_count: int

    @property
    def name(self) -> Optional[str]:
        name = self.header.player.get("name")
        return None if name is None else str(name)

    @property
    def terms(self) -> Terms:
        return self.header.terms.replace()  # the header has a per-game subclass

    def iterate_lines(self) -> Iterator[tuple[int, Line]]:
        """Yield each of the `message_count` messages, with its line number."""
        with open_trace(self.path) as trace:
            for line in islice(trace, self.message_count):
                yield trace.line_number, line

    def iterate_raw_lines(self) -> Iterator[bytes]:
        """Yield the text of the header and of those messages, without line feeds."""
        with open_trace(self.path) as trace:
            yield trace.raw_line.removesuffix(b"\n")
            for _ in islice(trace, self.message_count):
                yield trace.raw_line.removesuffix(b"\n")


SavedGame = Union[SavedLog, SavedTrace]


def load_saved_game(path: FilePath, game: Game[Any]) -> SavedGame:
    """Raises `InputError` unless `path` records an unfinished session of `game`."""
    with file_context(path):
        if is_special_file(path):
            raise InputError("must be a regular file, because the game extends it")
        with open(path, "rb") as file:
            start = file.read(8)
    with lock_file(path):
        # A trace starts with a JSON object, possibly after a byte order mark.
        if start.startswith(GZIP_MAGIC) or b"{" in start:
            return _load_trace(path, game)
        return load_log(path, game.name, game.log_columns)


def _load_trace(path: FilePath, game: Game[Any]) -> SavedTrace:
    version = get_file_version(path)
    with open_trace(path) as trace:
        if trace.game.name != game.name or trace.header.terms.bankroll is None:
            raise InputError(f"{path}: is not the trace of a game of {game.name}")
        if trace.header.terms.is_shared:
            raise InputError(f"{path}: is a server's trace, which cannot be resumed")
        if problem := check_trace(path).problem:
            raise InputError(problem)
        message_count, round_count, quit_index = 0, 0, None
        for message_count, line in enumerate(trace, 1):
            message = line.message
            if isinstance(message, Settled) and line.receiver == TABLE:
                round_count, quit_index = round_count + 1, None
            elif isinstance(message, Leave) and not message.new_shoe:
                quit_index = message_count - 1
            elif isinstance(message, Close) and message.ending != "quit":
                raise InputError(f"{path}: the game is over ({message.ending})")
    kept_count = message_count if quit_index is None else quit_index
    return SavedTrace(path, version, trace.header, kept_count, round_count)
