"""The log: a CSV file with a header and one row per hand."""

import csv
import io
from collections.abc import Iterable, Sequence

from upcard.actors.input_files import FilePath
from upcard.actors.records.output_files import OutputFile
from upcard.protocol.errors import InputError
from upcard.protocol.money import format_decimal

COMMON_COLUMNS = ("round", "money", "bet", "won", "total_won")

#: A hand's bet and net winnings in cents, and the values of its other columns.
LogEntry = tuple[int, int, tuple[object, ...]]


def escape_formula(text: str) -> str:
    """Prefix `text` if a spreadsheet would otherwise evaluate it as a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def _encode_rows(rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode("utf-8", "replace")


class LogWriter:
    """Writes `COMMON_COLUMNS` and then `columns`.

    Rows cycle through `seat_count` seats. Each has its own totals, and its `money`
    starts at `bankroll`.
    """

    def __init__(
        self, path: FilePath, columns: Sequence[str], bankroll: int, seat_count: int
    ) -> None:
        self._columns = [*COMMON_COLUMNS, *columns]
        self._output = OutputFile(path, _encode_rows([self._columns]))
        self._bankroll, self._row_count = bankroll, 0
        self._totals_won = [0] * seat_count

    def continue_rows(
        self, columns: list[str], rows: Sequence[Sequence[str]], total_won: int
    ) -> None:
        """Start after the `rows` of one seat's log, which ended at `bankroll`."""
        if columns != self._columns:
            raise InputError(f"{self._output.path} has different columns", "resume")
        self._output = OutputFile(self._output.path, _encode_rows([columns, *rows]))
        self._bankroll -= total_won
        self._row_count, self._totals_won = len(rows), [total_won]

    def write_entries(self, entries: Iterable[LogEntry]) -> None:
        rows, totals = [], self._totals_won
        for bet, won, values in entries:
            round_index, seat_index = divmod(self._row_count, len(totals))
            self._row_count += 1
            totals[seat_index] = total_won = totals[seat_index] + won
            amounts = self._bankroll + total_won, bet, won, total_won
            rows.append((round_index + 1, *map(format_decimal, amounts), *values))
        self._output.write(_encode_rows(rows))

    def close(self) -> None:
        self._output.close()
