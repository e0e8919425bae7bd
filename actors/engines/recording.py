"""Opens the log and the trace of a run."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing
from typing import Optional

from upcard.actors.engines.player_config import PlayerConfig, describe_player
from upcard.actors.input_files import FilePath
from upcard.actors.records.log import LogWriter
from upcard.actors.records.output_files import check_outputs
from upcard.actors.records.writer import TraceWriter


class RunFiles(ExitStack):
    """Validates both paths, and closes the writers on exit.

    Neither file is touched before its writer's first write.
    """

    def __init__(
        self,
        config: PlayerConfig,
        log_path: Optional[FilePath],
        trace_path: Optional[FilePath],
        overwrite: bool,
        continued: Sequence[str] = (),
    ) -> None:
        super().__init__()
        paths = {"log": log_path, "trace": trace_path}
        check_outputs(paths, overwrite, config.list_input_paths(), continued)
        self.config, self.log_path, self.trace_path = config, log_path, trace_path
        self.would_replace = any(os.path.isfile(path or "") for path in paths.values())

    def open_log(self, extra_columns: Sequence[str]) -> Optional[LogWriter]:
        if self.log_path is None:
            return None
        config = self.config
        columns = [*config.house.game.log_columns, *extra_columns]
        writer = LogWriter(
            self.log_path, columns, config.terms.bankroll or 0, len(config.seats) or 1
        )
        return self.enter_context(closing(writer))

    def open_trace(
        self, hands: Optional[int], player: dict[str, object]
    ) -> Optional[TraceWriter]:
        """`hands` and `player` are the header's fields."""
        if self.trace_path is None:
            return None
        config = self.config
        writer = TraceWriter(
            self.trace_path,
            config.terms,
            hands,
            player,
            config.house.get_labels(),
            [describe_player(each) for each in config.seats],
        )
        return self.enter_context(closing(writer))
