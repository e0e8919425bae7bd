"""The actor engine: one session for each shoe, at concurrent tables."""

import os
import time
import zlib
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain
from operator import attrgetter

import numpy as np

from upcard.actors.floor.engines.batch import Activity, ShoeBatch, get_process_name
from upcard.actors.floor.multiplexing.table_group import (
    SESSIONS_PER_TABLE,
    TableGroup,
    get_max_range_size,
    get_max_session_count,
)
from upcard.actors.floor.multiplexing.wake_clock import WakeClock
from upcard.actors.floor.workers.job import ShoeRange, Worker
from upcard.actors.game.custom_dealer import CustomDealer
from upcard.actors.player import PlayerFactory
from upcard.actors.records.auditor import LIVE_AUDIT_HANDS, attach_auditor
from upcard.actors.records.log import LogEntry, escape_formula
from upcard.actors.records.writer import encode_json, join_lines
from upcard.actors.results.tally import Moments, Tally
from upcard.actors.runtime.config import RunConfig
from upcard.actors.runtime.session import Session
from upcard.protocol.errors import RunError
from upcard.protocol.messages import Message, Score, Send, Settled, intern_score
from upcard.protocol.structs import replace_fields
from upcard.protocol.trace import Line

#: A range's log and trace are held in memory, so a recorded range is limited to this.
MAX_RECORDED_HANDS = 8_800

#: The log columns that locate a hand, so that it can be replayed.
LOCATION_COLUMNS = ("shoe", "shoe_round", "seat")


@dataclass(frozen=True)
class ActorEngine:
    """A job that returns a `ShoeBatch`. The flags select its optional fields."""

    config: RunConfig
    table_count: int
    keep_shoe_totals: bool = False
    record_log: bool = False
    record_trace: bool = False
    compress_trace: bool = False
    #: The origin of the times in the trace.
    start_time_ns: int = field(default_factory=time.time_ns, compare=False)
    releases_gil = False

    @property
    def is_recorded(self) -> bool:
        return self.record_trace or self.record_log

    @property
    def max_range_size(self) -> int:
        size = get_max_range_size(self.table_count)
        if self.is_recorded:
            return min(
                size, MAX_RECORDED_HANDS // self.config.terms.rules.max_hands_per_shoe
            )
        return size

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Worker[ShoeBatch]]:
        async with self.config.open_factories() as factories:
            yield partial(self._play_range, factories)

    async def _play_range(
        self, players: list[PlayerFactory], shoe_range: ShoeRange
    ) -> ShoeBatch:
        records, max_hands = RangeRecords(self.config), shoe_range.max_hands

        def create_batch(tally: Tally, last_shoe: int) -> ShoeBatch:
            return ShoeBatch(
                tally,
                trace_data=records.take_trace_data(last_shoe, self.compress_trace),
                log_entries=records.build_log_entries(last_shoe)[:max_hands],
            )

        tables = self._create_tables(players, shoe_range, records)
        try:
            await tables.run()
        except RunError as error:
            assert error.location
            error.partial_batch = create_batch(Tally(), error.location.shoe)
            raise

        scores_by_number = tables.get_scores_by_shoe()
        scores_by_shoe = [scores_by_number[shoe] for shoe in shoe_range.numbers]
        if max_hands:  # the range has one shoe
            del scores_by_shoe[0][max_hands:]
        side_bet_tallies = [
            _tally_shoes([_select_side_scores(s, each.name) for s in scores_by_shoe])[0]
            for each in self.config.terms.side_bets
        ]
        if side_bet_tallies:
            scores_by_shoe = [[*map(_remove_side_bets, s)] for s in scores_by_shoe]
        tally, shoe_totals = _tally_shoes(scores_by_shoe)
        seat_count = len(self.config.listed_players)
        seat_tallies = [
            _tally_shoes([scores[index::seat_count] for scores in scores_by_shoe])[0]
            for index in range(seat_count)
        ]
        table_counts = Counter({get_process_name(): tables.table_count})
        return replace(
            create_batch(tally, shoe_range.numbers[-1]),
            shoe_totals=shoe_totals if self.keep_shoe_totals else None,
            seat_tallies=seat_tallies,
            side_bet_tallies=side_bet_tallies,
            activity=Activity(tables.message_count, table_counts),
        )

    def _create_tables(
        self,
        players: list[PlayerFactory],
        shoe_range: ShoeRange,
        records: "RangeRecords",
    ) -> TableGroup:
        terms, shoes = self.config.terms, shoe_range.numbers
        table_count = self.table_count
        if shoe_range.is_small:  # nearly empty tables would only add task switches
            table_count = min(table_count, -(-len(shoes) // SESSIONS_PER_TABLE))
        session_count = len(shoes)
        if self.config.has_reusable_actors and not self.is_recorded:
            session_count = get_max_session_count(table_count)
        # The last round is dealt to every seat, as it would be in a longer run.
        max_hands = shoe_range.max_hands
        max_rounds = max_hands and -(-max_hands // len(terms.scored_seats))
        sessions, clock = [], WakeClock(self.start_time_ns)
        classes = self.config.classes
        has_custom_dealer = issubclass(classes.dealer_class, CustomDealer)
        audited_shoe_count = LIVE_AUDIT_HANDS // terms.rules.max_hands_per_shoe
        for shoe in shoes[:session_count]:
            session = Session(terms, shoe, players, None, max_rounds)
            session.classes = classes
            session.table_number = (shoe - 1) % table_count + 1
            if self.record_log:
                records.record_results(session)
            if self.record_trace:
                records.record_messages(session, clock)
            if shoe > audited_shoe_count:
                session.is_dealer_trusted = has_custom_dealer
            elif classes.is_audited:
                attach_auditor(session, classes.get_custom_classes())
            sessions.append(session)
        later_shoes = shoes[session_count:]
        return TableGroup(sessions, later_shoes, clock if self.record_trace else None)


def _select_side_scores(scores: list[Score], name: str) -> list[Score]:
    sides = (side for score in scores for side in score.side_bets if side.name == name)
    return [intern_score(side.category, side.bet, side.won) for side in sides]


@lru_cache(maxsize=4096)
def _remove_side_bets(score: Score) -> Score:
    return replace_fields(Score, score, side_bets=())


def _tally_shoes(scores_by_shoe: list[list[Score]]) -> tuple[Tally, np.ndarray]:
    """Return the tally of `scores_by_shoe`, and its `shoe_totals` array."""
    scores = list(chain.from_iterable(scores_by_shoe))
    hand_counts = np.fromiter(map(len, scores_by_shoe), np.int64)
    ends = hand_counts.cumsum()

    def sum_by_shoe(field_name: str) -> np.ndarray:
        amounts = np.fromiter(map(attrgetter(field_name), scores), np.int64)
        running_totals = np.append(0, amounts.cumsum())
        return running_totals[ends] - running_totals[ends - hand_counts]

    rows = [sum_by_shoe("won"), sum_by_shoe("bet"), hand_counts]
    shoe_totals = np.array(rows, np.int64)
    return Tally(Counter(scores), Moments.from_rows(shoe_totals)), shoe_totals


class RangeRecords:
    """The log entries and trace lines of one-shoe sessions, added in shoe order."""

    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._results_by_shoe: dict[int, list[Settled]] = {}
        self._lines_by_shoe: dict[int, list[bytes]] = {}

    def record_results(self, session: Session) -> None:
        results = self._results_by_shoe[session.first_shoe] = []
        session.on_settled = results.append

    def record_messages(self, session: Session, clock: WakeClock) -> None:
        lines = self._lines_by_shoe[session.first_shoe] = []
        session.interceptor = lambda *route: partial(
            _encode_and_send, lines, clock, *route
        )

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
            (score, (*get_values(result, i), shoe, round, *seat_values[i]))
            for shoe, results in self._results_by_shoe.items()
            if shoe <= last_shoe
            for round, result in enumerate(results, 1)
            for i, score in enumerate(result.scores)
            if i in scored_seats
        ]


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
        # The checksum identifies the process without revealing its host name.
        None if encoded_lines else zlib.crc32(os.fsencode(get_process_name())),
    )
    encoded_lines.append(encode_json(line))
    send(message)
