"""Reads the log or the trace of a game that is to be resumed."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional, Union

from upcard.actors.game import Game
from upcard.actors.input_files import FilePath, decode_text, file_context, read_bytes
from upcard.actors.records.log import COMMON_COLUMNS
from upcard.actors.records.reader import GZIP_MAGIC, open_trace
from upcard.actors.records.tools import check_trace
from upcard.protocol.errors import InputError
from upcard.protocol.messages import TABLE, Close, Settled
from upcard.protocol.money import parse_money
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Header, Line

#: A saved game is held in memory. A trace's limit applies after decompression.
MAX_TRACE_BYTES, MAX_LOG_BYTES = 20_000_000, 3_000_000


@dataclass(frozen=True)
class SavedLog:
    """A log's rows, with each round's net result and the first bankroll in cents."""

    path: FilePath
    columns: list[str]
    rows: list[list[str]]
    won: list[int]
    initial_bankroll: int

    @property
    def name(self) -> Optional[str]:
        if "name" not in self.columns:
            return None
        return self.get_column("name")[-1].removeprefix("'")

    @property
    def round_count(self) -> int:
        return len(self.rows)

    def get_column(self, name: str) -> list[str]:
        index = self.columns.index(name)
        return [row[index] for row in self.rows]


@dataclass(frozen=True)
class SavedTrace:
    """An audited trace, up to the end of its last settled round."""

    path: FilePath
    header: Header
    lines: list[Line]

    @property
    def name(self) -> Optional[str]:
        name = self.header.player.get("name")
        return None if name is None else str(name)

    @property
    def terms(self) -> Terms:
        return self.header.terms.replace()  # the header has a per-game subclass

    @property
    def results(self) -> list[Settled]:
        messages = (line.message for line in self.lines if line.receiver == TABLE)
        return [message for message in messages if isinstance(message, Settled)]

    @property
    def round_count(self) -> int:
        return len(self.results)


SavedGame = Union[SavedLog, SavedTrace]


def load_saved_game(path: FilePath, game: Game[Any]) -> SavedGame:
    """Raises `InputError` unless `path` records an unfinished session of `game`."""
    with file_context(path):
        with open(path, "rb") as file:
            start = file.read(8)
    # A trace starts with a JSON object, possibly after a byte order mark.
    if start.startswith(GZIP_MAGIC) or b"{" in start:
        return _load_trace(path, game)
    return load_log(path, game)


def _load_trace(path: FilePath, game: Game[Any]) -> SavedTrace:
    with open_trace(path) as trace:
        if trace.game.name != game.name or trace.header.terms.bankroll is None:
            raise InputError(f"{path}: is not the trace of a game of {game.name}")
        lines, byte_count = [], 0
        for line in trace:
            lines.append(line)
            if (byte_count := byte_count + len(trace.raw_line)) > MAX_TRACE_BYTES:
                raise InputError(
                    f"{path}: is larger than the limit of {MAX_TRACE_BYTES:,} bytes"
                )
    if problem := check_trace(path).problem:
        raise InputError(problem)
    for line in lines:
        if isinstance(line.message, Close) and line.message.ending != "quit":
            raise InputError(f"{path}: the game is over ({line.message.ending})")
    while lines and not (
        isinstance(lines[-1].message, Settled) and lines[-1].receiver == TABLE
    ):
        lines.pop()
    return SavedTrace(path, trace.header, lines)


def load_log(path: FilePath, game: Game[Any]) -> SavedLog:
    """Read the log of a game. With several seats, amounts are not checked."""
    with file_context(path):
        text = decode_text(read_bytes(path, MAX_LOG_BYTES))
        try:
            header, *rows = _parse_table(text)
            columns = [name.lower() for name in header]
        except (csv.Error, ValueError):
            columns, rows = [], []
        expected_columns = [*COMMON_COLUMNS, *game.log_columns]
        if columns[: len(expected_columns)] != expected_columns or "shoe" in columns:
            raise InputError(
                f"is not the log or the trace of a game of {game.name}; "
                f"a log's first row starts with {','.join(expected_columns)}"
            )
        if not rows:
            raise InputError("has no rounds; start a new game")
        amounts = [_parse_row(row, n, len(columns)) for n, row in enumerate(rows, 2)]
        won = [row_won for _, row_won in amounts]
        bankroll = initial_bankroll = amounts[0][0] - won[0]
        for number, (money, row_won) in enumerate(amounts, 2):
            bankroll += row_won
            if money != bankroll and "seat" not in columns:
                raise InputError(f"row {number}: money does not follow from won")
        return SavedLog(path, columns, rows, won, initial_bankroll)


def _parse_table(text: str) -> list[list[str]]:
    """Return the non-empty rows, with the delimiter that a spreadsheet saved."""
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows = ([cell.strip() for cell in row] for row in reader)
    return [row for row in rows if any(row)]


def _parse_row(row: Sequence[str], number: int, column_count: int) -> tuple[int, int]:
    """Return the `money` and `won` of `row`, in cents."""
    if len(row) != column_count:
        raise InputError(f"row {number} has {len(row)} of {column_count} columns")
    money, won = (row[COMMON_COLUMNS.index(name)] for name in ("money", "won"))
    try:
        sign = -1 if won.startswith("-") else 1
        return parse_money(money), sign * parse_money(won.removeprefix("-"))
    except InputError as error:
        raise InputError(f"row {number}: {error}") from None
