"""Continues a saved game: a trace is played again, and a log sets the bankroll."""

from collections import Counter
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any, Optional

import msgspec

from upcard.actors.records.auditor import find_difference
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace
from upcard.actors.records.writer import encode_json, escape_surrogates
from upcard.actors.runtime.config import RunConfig
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.protocol.errors import InputError, join_alternatives
from upcard.protocol.messages import (
    PLAYER,
    TABLE,
    Message,
    Question,
    Refused,
    get_player_roles,
)
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


class Replay:
    """Compares the first messages of a session with those of `saved`.

    `error` is set at the first difference.
    """

    def __init__(self, saved: SavedTrace) -> None:
        self.saved, self._lines = saved, saved.iterate_lines()
        self._next_line = next(self._lines, None)
        #: By role, the repeated messages that it has yet to receive.
        self.repeated_counts: Counter[str] = Counter()
        self.error: Optional[InputError] = None

    def check_line(self, line: Line) -> None:
        """Raise `error` unless `line` is the next saved one, or they have ended."""
        if self.error:
            raise self.error
        if not self._next_line:
            return
        number, expected = self._next_line
        if difference := find_difference(line, expected):
            roles = [f"`{role}`" for role in self.saved.header.house] or ["game"]
            self.error = InputError(
                f"{self.saved.path}: line {number} does not repeat: {difference}. The "
                f"{join_alternatives(roles)} has changed since, or takes random "
                "numbers that do not come from the seed",
                "resume",
            )
            raise self.error
        self._next_line = next(self._lines, None)
        if line.receiver.startswith(PLAYER):
            is_open = isinstance(line.message, Question) and not self._next_line
            self.repeated_counts[line.receiver] += not is_open

    def attach_to_tasks(self, tasks: SessionTasks) -> None:
        """Answer the repeated questions in place of the Players of `tasks`."""
        for role in get_player_roles(self.saved.terms.rules.seats):
            tasks.filters[role] = partial(self._repeat_answer, role, tasks.actors[role])

    async def _repeat_answer(self, role: str, player: Any, message: Message) -> bool:
        """A Player is told of the repeated rounds, but is asked nothing about them."""
        if not self.repeated_counts[role]:
            return True
        self.repeated_counts[role] -= 1
        is_question, messages = isinstance(message, Question), [message]
        while is_question and self._next_line and self._next_line[1].sender == role:
            line = self._next_line[1]
            messages = [line.message]
            send = (
                player.send_to_table if line.receiver == TABLE else player.send_answer
            )
            send(line.message)
        if hasattr(player, "restore"):  # a person, who is shown nothing
            player.restore(messages[0])
            return False
        return not isinstance(message, (Question, Refused))


def continue_config(config: RunConfig, saved: SavedGame) -> RunConfig:
    """Return the configuration for the rest of a game that started with `config`."""
    if isinstance(saved, SavedLog):
        if saved.won and saved.seat_count != len(config.listed_players):
            problem = f"{saved.path} needs `seat` {saved.seat_count} times"
            raise InputError(problem, "resume")
        return replace(config, terms=_continue_terms(config.terms, saved))
    if saved.header.house.keys() != config.classes.get_labels().keys():
        problem = f"{saved.path} needs the `dealer` and `deck` that it was played with"
        raise InputError(problem, "resume")
    if saved.terms.side_bets != config.terms.side_bets:
        raise InputError(f"{saved.path} was played with other side bets", "resume")
    players = config.listed_players
    has_same_terms = saved.terms.replace_seats(saved.terms.seats) == config.terms
    if not has_same_terms or len(saved.header.seats) != len(players):
        problem = f"{saved.path} was played on other terms; give each `seat` again"
        raise InputError(problem, "resume")
    for seat, (expected, player) in enumerate(zip(saved.header.seats, players), 1):
        description = escape_surrogates(player.to_json())
        if msgspec.json.decode(encode_json(description)) != expected:
            name = next(iter(expected.values()), "")
            raise InputError(
                f"{saved.path} was played with another player in seat {seat}; give "
                f"{name!r} as that `seat`, unchanged",
                "resume",
            )
    return config


def _continue_terms(terms: Terms, log: SavedLog) -> Terms:
    if not log.won:
        log.initial_bankroll = terms.bankroll or 0
    if terms.bankroll != log.initial_bankroll:
        expected = format_dollars(log.initial_bankroll)
        raise InputError(f"must be {expected}, with which {log.path} began", "bankroll")
    seats, funds = terms.seats, log.list_final_bankrolls()
    seats = tuple(
        seat.replace(bankroll=funds[index]) if index < len(funds) else seat
        for index, seat in enumerate(seats)
    )
    bankroll = max(seat.bankroll or 0 for seat in seats if seat.ends_session)
    rounds = terms.rounds and terms.rounds - log.round_count
    if bankroll < terms.min_bet:
        raise InputError(f"{log.path}: the game is over (broke)", "resume")
    if terms.stop_at is not None and bankroll >= terms.stop_at:
        raise InputError(f"{log.path}: the game is over; raise `stop_at`", "resume")
    if rounds is not None and rounds < 1:
        raise InputError(f"{log.path}: the game is over; raise `rounds`", "resume")
    # A log does not record its shoes, so those of the same seed could be dealt again.
    seed = Random(f"resume {terms.seed} {log.round_count}").randrange(10**9)
    return terms.replace(rounds=rounds, seed=seed).replace_seats(seats)
