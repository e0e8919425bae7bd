"""Keeps the log and the trace of a session with bankrolls valid after every round."""

import os
from contextlib import suppress
from typing import Optional

import trio

from upcard.actors.engines.player_config import PlayerConfig, get_player_name
from upcard.actors.engines.recording import RunFiles
from upcard.actors.input_files import FilePath
from upcard.actors.records.log import LogEntry, escape_formula
from upcard.actors.records.output_files import is_same_file
from upcard.actors.records.saved_game import SavedGame, SavedLog, SavedTrace, load_log
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Settled
from upcard.protocol.trace import Line


class GameRecords(RunFiles):
    """A `saved` game's file is replaced only by one that has all its rounds."""

    def __init__(
        self,
        config: PlayerConfig,
        log: Optional[FilePath],
        trace: Optional[FilePath],
        overwrite: bool,
        name: Optional[str],
        saved: Optional[SavedGame],
    ) -> None:
        paths, continued = {"log": log, "trace": trace}, []
        if saved:
            parameter = "log" if isinstance(saved, SavedLog) else "trace"
            if not is_same_file(paths[parameter] or saved.path, saved.path):
                raise InputError(
                    "cannot be used with `resume`, which continues its own file",
                    parameter,
                )
            paths[parameter], continued = saved.path, [parameter]
        if isinstance(saved, SavedTrace) and log and _is_log_of(log, saved, config):
            continued.append("log")
        super().__init__(config, paths["log"], paths["trace"], overwrite, continued)

        players = config.seats or [config.player]
        self.player_names = [get_player_name(player) for player in players]
        self.net_cents, self.round_count = [0] * len(players), 0
        self._name_values = () if name is None else (escape_formula(name),)
        self._unwritten_lines: list[Line] = []
        self._unwritten_entries: list[LogEntry] = []
        #: An old file is replaced only once this many rounds have been played.
        self._min_round_count = int(self.would_replace)
        if isinstance(saved, SavedTrace):
            self._min_round_count = max(1, saved.round_count)
        columns = ["name"] * (name is not None) + ["seat", "player"] * bool(
            config.seats
        )
        self._log_writer = self.open_log(columns)
        self._trace_writer = self.open_trace(None, {"name": name})
        if isinstance(saved, SavedLog) and self._log_writer:
            self._log_writer.continue_rows(saved.columns, saved.rows, sum(saved.won))

    def record_line(self, line: Line) -> None:
        if self._trace_writer:
            self._unwritten_lines.append(line)

    @trio.lowlevel.enable_ki_protection
    def record_round(self, result: Settled) -> None:
        self.round_count += 1
        for index, (score, name) in enumerate(zip(result.scores, self.player_names)):
            self.net_cents[index] += score.won
            values = (
                *self.config.house.game.get_log_values(result, index),
                *self._name_values,
            )
            if self.config.seats:
                values += (index + 1, escape_formula(name))
            self._unwritten_entries.append((score.bet, score.won, values))
        self.flush()

    def flush(self) -> None:
        """Write the trace first, so that it can always regenerate the log."""
        if self.round_count < self._min_round_count:
            return
        if self._trace_writer:
            self._trace_writer.write_lines(self._unwritten_lines)
        if self._log_writer:
            self._log_writer.write_entries(self._unwritten_entries)
        self._unwritten_lines, self._unwritten_entries = [], []

    def mark_failed(self, error: RunError) -> None:
        self.flush()
        if self._trace_writer:
            self._trace_writer.write_failure(error)

    def mark_complete(self) -> None:
        if self._trace_writer and self.round_count >= self._min_round_count:
            by_seat = self.net_cents if self.config.seats else ()
            self._trace_writer.write_end(self.round_count, self.net_cents[0], by_seat)


def _is_log_of(path: FilePath, trace: SavedTrace, config: PlayerConfig) -> bool:
    """Return whether playing `trace` again regenerates every row at `path`."""
    game, seat_count = config.house.game, len(config.seats) or 1
    expected_rows = [
        (score.won, list(map(str, game.get_log_values(result, index))))
        for result in trace.results
        for index, score in enumerate(result.scores[:seat_count])
    ]
    with suppress(InputError):
        if os.path.isfile(path):
            log = load_log(path, game)
            start = log.columns.index(game.log_columns[0]) if game.log_columns else 0
            stop = start + len(game.log_columns)
            rows = [(won, row[start:stop]) for won, row in zip(log.won, log.rows)]
            return rows == expected_rows[: len(rows)]
    return False
