"""Writes and reads the log: a CSV file with a header and one row per hand."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Optional

from upcard.actors.files.input import FilePath, detect_encoding, file_context
from upcard.actors.files.output import OutputFile, get_file_version
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Score
from upcard.protocol.money import format_decimal, parse_money
from upcard.protocol.side_bets import SideScore

COMMON_COLUMNS = ("round", "money", "bet", "won", "total_won")

#: Each side bet adds these columns, after its name and an underscore.
SIDE_BET_COLUMNS = ("bet", "category", "won")

#: A hand's score, and the values of the columns that do not come from it.
LogEntry = tuple[Score, tuple[object, ...]]

#: The bytes at the start of a file that determine its encoding and its columns.
SAMPLE_SIZE = 2**16

DECIMAL_COMMA_PATTERN = re.compile(r"-?[\d.]+,\d\d?")


def escape_formula(text: str) -> str:
    """Prefix `text` if a spreadsheet would otherwise evaluate it as a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def list_side_bet_columns(name: str) -> list[str]:
    return [f"{name}_{column}" for column in SIDE_BET_COLUMNS]


@dataclass
class LogFormat:
    """The layout of a log, which a spreadsheet may have changed."""

    columns: list[str]
    encoding: str = "utf-8"
    delimiter: str = ","
    newline: str = "\n"
    decimal_mark: str = "."

    def encode_rows(self, rows: Iterable[Sequence[object]]) -> bytes:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator=self.newline)
        writer.writerows(rows)
        return text.getvalue().encode(self.encoding, "replace")


@dataclass
class SavedLog:
    """The log of a game. `version` identifies the contents that were read.

    `won` has each row's net result. It and `initial_bankroll` are in cents.
    """

    path: FilePath
    version: object
    format: LogFormat
    won: list[int] = field(default_factory=list)
    initial_bankroll: int = 0
    name: Optional[str] = None
    #: The number of seats that have rows, or 0 if there is no `seat` column.
    seat_count: int = 0

    @property
    def round_count(self) -> int:
        return len(self.won) // (self.seat_count or 1)

    def get_seat_results(self, seat_index: int) -> list[int]:
        return self.won[seat_index :: self.seat_count or 1]

    def iterate_side_scores(self, name: str, seat_index: int) -> Iterator[SideScore]:
        """Yield a seat's results of the side bet `name`."""
        rows = islice(self.iterate_rows(), seat_index, None, self.seat_count or 1)
        with file_context(self.path):
            for row in rows:
                bet, category, won = map(row.get, list_side_bet_columns(name))
                if bet and category and won:
                    amounts = _parse_amount(bet, self), _parse_amount(won, self)
                    yield SideScore(name, category, *amounts)

    def list_final_bankrolls(self) -> list[int]:
        results = map(self.get_seat_results, range(self.seat_count or 1))
        return [self.initial_bankroll + sum(won) for won in results]

    def iterate_rows(self) -> Iterator[dict[str, str]]:
        """Yield each non-empty row after the header, by column."""
        format = self.format
        with open(self.path, encoding=format.encoding, errors="replace") as file:
            rows = _parse_rows(file, format.delimiter)
            next(rows)
            yield from (dict(zip(format.columns, row)) for row in rows)

    def read_contents(self) -> bytes:
        """Return the file's contents, and a line ending if the last row lacks one."""
        data, format = Path(self.path).read_bytes(), self.format
        if data.endswith("\n".encode(format.encoding)):
            return data
        return data + format.newline.encode(format.encoding)


class LogWriter:
    """Writes `COMMON_COLUMNS`, `columns`, and the columns of `side_bet_names`.

    Rows cycle through `seat_count` seats. Each has its own totals, and its `money`
    starts at `bankroll`. `won` includes the side bets.
    """

    def __init__(
        self,
        output: OutputFile,
        columns: Sequence[str],
        bankroll: int,
        seat_count: int,
        side_bet_names: Sequence[str] = (),
    ) -> None:
        self._output, self._columns = output, [*COMMON_COLUMNS, *columns]
        self._side_bet_names, self._amount_columns = side_bet_names, [*COMMON_COLUMNS]
        for bet, category, won in map(list_side_bet_columns, side_bet_names):
            self._columns += bet, category, won
            self._amount_columns += bet, won
        self._format = LogFormat(self._columns)
        output.header = [self._format.encode_rows([self._columns])]
        self._bankroll, self._row_count = bankroll, 0
        self._totals_won = [0] * seat_count

    def continue_log(self, log: SavedLog) -> None:
        """Append to the rows of `log`, in its format."""
        for name in self._side_bet_names:
            if not {*list_side_bet_columns(name)} <= {*log.format.columns}:
                problem = f"{log.path} has no columns for the side bet {name}"
                raise InputError(f"{problem}; start a new game to offer it", "resume")
        _require_columns(log.format.columns, self._columns)
        with file_context(log.path):
            self._format, self._output.header = log.format, [log.read_contents()]
        self._bankroll, self._row_count = log.initial_bankroll, len(log.won)
        seat_count = len(self._totals_won)
        self._totals_won = [sum(log.won[i::seat_count]) for i in range(seat_count)]

    def write_entries(self, entries: Iterable[LogEntry]) -> None:
        rows, totals = [], self._totals_won
        for score, values in entries:
            round_index, seat_index = divmod(self._row_count, len(totals))
            self._row_count += 1
            totals[seat_index] = total_won = totals[seat_index] + score.net
            rows.append(self.build_row(round_index + 1, total_won, score, values))
        self.write_rows(rows)

    def build_row(
        self, round: int, total_won: int, score: Score, values: Sequence[object]
    ) -> list[object]:
        """The columns of a side bet that was not placed are empty."""
        amounts = self._bankroll + total_won, score.bet, score.net, total_won
        row = [round, *map(format_decimal, amounts), *values]
        for name in self._side_bet_names:
            side = next((each for each in score.side_bets if each.name == name), None)
            if side:
                row += format_decimal(side.bet), side.category, format_decimal(side.won)
            else:
                row += [""] * len(SIDE_BET_COLUMNS)
        return row

    def write_rows(self, rows: Iterable[Sequence[object]]) -> None:
        """Write rows that already have a value for every column."""
        if self._format != LogFormat(self._columns):
            rows = map(self._convert_row, rows)
        self._output.write(self._format.encode_rows(rows))

    def _convert_row(self, row: Sequence[object]) -> list[object]:
        values = dict(zip(self._columns, row))
        for column in self._amount_columns:
            values[column] = str(values[column]).replace(".", self._format.decimal_mark)
        return [values.get(column, "") for column in self._format.columns]


def load_log(path: FilePath, game_name: str, game_columns: Sequence[str]) -> SavedLog:
    """Read the log of a game, and check that its amounts add up."""
    with file_context(path):
        log = SavedLog(path, get_file_version(path), _read_format(path))
        expected_columns = [*COMMON_COLUMNS, *game_columns]
        columns = log.format.columns
        if not {"round", "money"} & {*columns} or "shoe_round" in columns:
            raise InputError(
                f"is not the log or the trace of a game of {game_name}; "
                f"a log's first row starts with {','.join(expected_columns)}"
            )
        _require_columns(columns, expected_columns)
        bankrolls: dict[str, int] = {}  # by seat
        for number, row in enumerate(log.iterate_rows(), 2):
            try:
                _require_columns(row, expected_columns)
                money, won = (_parse_amount(row[key], log) for key in ("money", "won"))
            except InputError as error:
                raise InputError(f"row {number}: {error}") from None
            if not log.won:
                log.initial_bankroll = money - won
            log.won.append(won)
            seat = row.get("seat", "") if "player" in columns else ""
            bankrolls[seat] = bankrolls.get(seat, log.initial_bankroll) + won
            if money != bankrolls[seat]:
                raise InputError(f"row {number}: money does not follow from won")
            log.name = row["name"].removeprefix("'") if "name" in row else None
        log.seat_count = len(bankrolls.keys() - {""})
        if len(log.won) % (log.seat_count or 1):
            raise InputError("lacks a row for some seats of a round")
        return log


def _read_format(path: FilePath) -> LogFormat:
    with open(path, "rb") as file:
        sample = file.read(SAMPLE_SIZE)
    if len(sample) == SAMPLE_SIZE and not sample.startswith(codecs.BOM_UTF16):
        sample = sample.rpartition(b"\n")[0]  # the last character may be incomplete
    encoding = detect_encoding(sample)
    text = sample.decode(encoding)
    if encoding == "utf_16":  # this codec would begin each write with a byte order mark
        encoding += "_be" if sample.startswith(codecs.BOM_UTF16_BE) else "_le"
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    rows = _parse_rows(io.StringIO(text, newline=None), delimiter)
    header: list[str] = next(rows, [])
    return LogFormat(
        [name.lower() for name in header],
        encoding,
        delimiter,
        "\r\n" if "\r\n" in text else "\n",
        "," if delimiter == ";" else ".",
    )


def _parse_rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    """Yield the non-empty rows."""
    lines = chain([next(lines, "").removeprefix("\ufeff")], lines)
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
            if any(cells := [cell.strip() for cell in row]):
                yield cells
    except csv.Error as error:
        raise InputError(f"is not a CSV file: {error}") from None


def _require_columns(columns: Iterable[str], expected: Sequence[str]) -> None:
    for column in expected:
        if [*columns].count(column) != 1:
            problem = "more than one" if column in columns else "no"
            raise InputError(f"has {problem} column {column}")


def _parse_amount(text: str, log: SavedLog) -> int:
    """Return `text` in cents, and record its decimal mark in the format of `log`."""
    if DECIMAL_COMMA_PATTERN.fullmatch(text):
        log.format.decimal_mark, text = ",", text.replace(".", "").replace(",", ".")
    elif "." in text:
        log.format.decimal_mark = "."
    return (-1 if text.startswith("-") else 1) * parse_money(text.removeprefix("-"))
