"""Collects the log entries and the trace lines of a range of shoes."""

import os
import platform
import zlib
from functools import partial
from itertools import chain

from upcard.actors.floor.multiplexing.wake_clock import WakeClock
from upcard.actors.records.log import LogEntry, escape_formula
from upcard.actors.records.writer import encode_json, join_lines
from upcard.actors.runtime.config import RunConfig
from upcard.actors.runtime.session import Interceptor, Session
from upcard.protocol.messages import Message, Send, Settled
from upcard.protocol.trace import Line

#: The log columns that locate a hand, so that it can be replayed.
LOCATION_COLUMNS = ("shoe", "shoe_round", "seat")


class RangeRecords:
    """Sessions must be added in shoe order, and each must play one shoe."""

    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._results_by_shoe: dict[int, list[Settled]] = {}
        self._lines_by_shoe: dict[int, list[bytes]] = {}

    def record_results(self, session: Session) -> None:
        results = self._results_by_shoe[session.first_shoe] = []
        session.on_settled = results.append

    def record_messages(self, session: Session, clock: WakeClock) -> None:
        lines = self._lines_by_shoe[session.first_shoe] = []
        session.interceptor = record_timed_messages(lines, clock)

    def take_trace_data(self, last_shoe: int, compress: bool) -> bytes:
        """Return the lines up to the end of `last_shoe`, and discard all lines."""
        shoes = self._lines_by_shoe.items()
        lines = chain.from_iterable(each for shoe, each in shoes if shoe <= last_shoe)
        data = join_lines(lines, compress)
        for _, shoe_lines in shoes:
            shoe_lines.clear()  # a reference cycle would delay freeing them
        return data

    def build_log_entries(self, last_shoe: int) -> list[LogEntry]:
        config = self._config
        get_values, seats = config.classes.game.get_log_values, config.listed_players
        scored_seats = config.terms.scored_seats
        seat_values: list[tuple[object, ...]] = [
            (i + 1, escape_formula(seats[i].name)) if seats else (i + 1,)
            for i in range(config.terms.rules.seats)
        ]
        return [
            (
                score.bet,
                score.won,
                (*get_values(result, i), shoe, round, *seat_values[i]),
            )
            for shoe, results in self._results_by_shoe.items()
            if shoe <= last_shoe
            for round, result in enumerate(results, 1)
            for i, score in enumerate(result.scores)
            if i in scored_seats
        ]


def record_timed_messages(encoded_lines: list[bytes], clock: WakeClock) -> Interceptor:
    """Return an interceptor that appends each line, with its time, as JSON."""
    return lambda *route: partial(_encode_and_send, encoded_lines, clock, *route)


def _encode_and_send(
    encoded_lines: list[bytes],
    clock: WakeClock,
    session: Session,
    sender: str,
    receiver: str,
    send: Send,
    message: Message,
) -> None:
    state = session.table
    line = Line(
        session.table_number,
        state.shoe,
        state.round,
        sender,
        receiver,
        message,
        clock.wake_time or clock.read_time(),
        None if encoded_lines else _compute_worker_id(),
    )
    encoded_lines.append(encode_json(line))
    send(message)


def _compute_worker_id() -> int:
    """Return a number for this process, without the text of its host name."""
    return zlib.crc32(os.fsencode(f"{platform.node()} {os.getpid()}"))
