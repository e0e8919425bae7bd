"""Keeps the log and the trace of a session with bankrolls valid after every round."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Optional

import trio

from upcard.actors.files.input import FilePath
from upcard.actors.files.output import GameFile, get_file_version, is_same_file
from upcard.actors.records.log import LogEntry, SavedLog, escape_formula, load_log
from upcard.actors.records.run_files import RunFiles
from upcard.actors.records.saved_game import SavedGame, SavedTrace
from upcard.actors.runtime.config import RunConfig
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import TABLE, Dealt, Question, Settled, get_player_role
from upcard.protocol.trace import Line


class GameRecords(RunFiles):
    """Takes every message of a session, including those that `saved` already has.

    It writes nothing until all of those have been repeated, and then only appends.
    """

    output_class = GameFile

    def __init__(
        self,
        config: RunConfig,
        log: Optional[FilePath],
        trace: Optional[FilePath],
        overwrite: bool,
        name: Optional[str],
        saved: Optional[SavedGame],
    ) -> None:
        paths, continued = {"log": log, "trace": trace}, []
        self._saved_log = saved if isinstance(saved, SavedLog) else None
        if saved:
            parameter = "log" if self._saved_log else "trace"
            if not is_same_file(paths[parameter] or saved.path, saved.path):
                raise InputError(
                    "cannot be used with `resume`, which continues its own file",
                    parameter,
                )
            paths[parameter], continued = saved.path, [parameter]
        #: The messages and the log entries to come that the files already have.
        self._saved_line_count = self._saved_entry_count = 0
        if isinstance(saved, SavedTrace):
            self._saved_line_count = saved.message_count
            if log and (own_log := _load_own_log(log, saved, config)):
                self._saved_log, self._saved_entry_count = own_log, len(own_log.won)
                continued.append("log")
        super().__init__(config, paths["log"], paths["trace"], overwrite, continued)

        players = config.listed_players or [config.player]
        self.player_names = [player.name for player in players]
        # A trace's closing totals are those of the main bets.
        self.net_cents, self.round_count = [0] * len(players), 0
        self._saved, self._name = saved, name
        #: The roles that can take any time to answer.
        self._slow_roles = {
            get_player_role(seat)
            for seat, player in enumerate(players, 1)
            if not player.is_strategy
        }
        self._unwritten_lines: list[Line] = []
        self._unwritten_entries: list[LogEntry] = []

    def open_files(self) -> None:
        """Lock both files. Raises `InputError` if one is in use or has changed."""
        columns = ["name"] * (self._name is not None)
        columns += ["seat", "player"] * bool(self.config.listed_players)
        self._log_writer = self.open_log(columns)
        self._trace_writer = self.open_trace(None, {"name": self._name})
        for saved in self._saved, self._saved_log:
            if saved and get_file_version(saved.path) != saved.version:
                raise InputError(f"{saved.path} changed after it was read", "resume")
        if self._saved_log and self._log_writer:
            self._log_writer.continue_log(self._saved_log)
        if isinstance(self._saved, SavedTrace) and self._trace_writer:
            self._trace_writer.continue_trace(self._saved.iterate_raw_lines())
        self.flush()

    @trio.lowlevel.enable_ki_protection
    def record_line(self, line: Line) -> None:
        """Write the files after a round, and before a question that may stay open."""
        message = line.message
        if self._saved_line_count:
            self._saved_line_count -= 1
        elif self._trace_writer:
            self._unwritten_lines.append(line)
        if isinstance(message, Dealt):
            self.would_replace = False  # there is now a game to replace old files with
        elif isinstance(message, Settled) and line.receiver == TABLE:
            self._record_round(message)
            self.flush()
        elif isinstance(message, Question) and line.receiver in self._slow_roles:
            self.flush()

    def _record_round(self, result: Settled) -> None:
        self.round_count += 1
        for index, (score, name) in enumerate(zip(result.scores, self.player_names)):
            self.net_cents[index] += score.won
            values = self.config.classes.game.get_log_values(result, index)
            if self._name is not None:
                values += (escape_formula(self._name),)
            if self.config.listed_players:
                values += (index + 1, escape_formula(name))
            if self._saved_entry_count:
                self._saved_entry_count -= 1
            elif self._log_writer:
                self._unwritten_entries.append((score, values))

    @property
    def _can_write(self) -> bool:
        return not (self._saved_line_count or self.would_replace)

    def flush(self) -> None:
        """Write the trace first, so that it can always regenerate the log."""
        if not self._can_write:
            return
        lines, self._unwritten_lines = self._unwritten_lines, []
        entries, self._unwritten_entries = self._unwritten_entries, []
        if self._trace_writer:
            self._trace_writer.write_lines(lines)
        if self._log_writer:
            self._log_writer.write_entries(entries)

    def mark_failed(self, error: RunError) -> None:
        self.flush()
        if self._trace_writer:
            self._trace_writer.write_failure(error)

    def mark_complete(self) -> None:
        if self._trace_writer and self._can_write:
            by_seat = self.net_cents if self.config.listed_players else ()
            self._trace_writer.write_end(self.round_count, self.net_cents[0], by_seat)


def _load_own_log(
    path: FilePath, trace: SavedTrace, config: RunConfig
) -> Optional[SavedLog]:
    """Return the log at `path` if its rows are the first hands of `trace`."""
    game, seat_count = config.classes.game, len(config.listed_players) or 1

    def iterate_hands() -> Iterator[tuple[int, list[str]]]:
        for _, line in trace.iterate_lines():
            if isinstance(result := line.message, Settled) and line.receiver == TABLE:
                for index, score in enumerate(result.scores[:seat_count]):
                    yield score.net, list(map(str, game.get_log_values(result, index)))

    with suppress(InputError):
        if os.path.isfile(path):
            log, hands = load_log(path, game.name, game.log_columns), iterate_hands()
            if all(
                (won, [row[column] for column in game.log_columns]) == next(hands, None)
                for won, row in zip(log.won, log.iterate_rows())
            ):
                return log
    return None
