"""Opens the log and the trace of a run."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Optional

from upcard.actors.files.input import FilePath
from upcard.actors.files.output import OutputFile, check_outputs, lock_file
from upcard.actors.records.log import LogWriter
from upcard.actors.records.writer import TraceWriter
from upcard.actors.runtime.config import RunConfig


class RunFiles(ExitStack):
    """Validates both paths, and locks each file from its opening until the exit.

    Neither file is touched before its writer's first write.
    """

    output_class = OutputFile

    def __init__(
        self,
        config: RunConfig,
        log_path: Optional[FilePath],
        trace_path: Optional[FilePath],
        overwrite: bool,
        continued: Sequence[str] = (),
    ) -> None:
        super().__init__()
        paths = {"log": log_path, "trace": trace_path}
        is_game = config.terms.bankroll and not config.terms.is_shared
        resumable = paths if is_game and not continued else {}
        check_outputs(paths, overwrite, config.list_input_paths(), continued, resumable)
        self.config, self.log_path, self.trace_path = config, log_path, trace_path
        self.would_replace = any(
            os.path.isfile(path) and os.path.getsize(path)
            for parameter, path in paths.items()
            if path is not None and parameter not in continued
        )

    def _open_output(self, path: FilePath) -> OutputFile:
        self.enter_context(lock_file(path))
        return self.enter_context(closing(self.output_class(path)))

    def open_log(self, extra_columns: Sequence[str]) -> Optional[LogWriter]:
        if self.log_path is None:
            return None
        config = self.config
        columns = [*config.classes.game.log_columns, *extra_columns]
        output, bankroll = self._open_output(self.log_path), config.terms.bankroll
        names = [each.name for each in config.terms.side_bets]
        return LogWriter(
            output, columns, bankroll or 0, len(config.listed_players) or 1, names
        )

    def open_trace(
        self, hands: Optional[int], player: dict[str, object]
    ) -> Optional[TraceWriter]:
        """`hands` and `player` are the header's fields."""
        if self.trace_path is None:
            return None
        output = self._open_output(self.trace_path)
        return TraceWriter(output, self.config, hands, player)
