"""Continues a saved game: a trace is played again, and a log sets the bankroll."""

from collections import defaultdict, deque
from dataclasses import replace
from random import Random
from typing import Any, Optional

import msgspec

from upcard.actors.engines.player_config import PlayerConfig, describe_player
from upcard.actors.player.base import HandlerResult, PlayerFactory, SeatAssignment
from upcard.actors.player.seating import create_seated_player
from upcard.actors.records.auditor import find_difference
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace
from upcard.actors.records.writer import encode_json, escape_surrogates
from upcard.actors.registry import get_game
from upcard.actors.runtime.session import RemotePlayer
from upcard.protocol.conversation import list_message_types
from upcard.protocol.errors import InputError, join_alternatives
from upcard.protocol.messages import Message, Question, Refused, get_player_role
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
        #: By role, an entry for each repeated message that it has yet to handle: the
        #: saved answer to it, if there is one.
        self.answers: dict[str, deque[Optional[Message]]] = defaultdict(deque)
        self.error: Optional[InputError] = None

    def check_line(self, line: Line) -> None:
        """Raise `error` unless `line` is the next saved one, or they have ended."""
        if self.error:
            raise self.error
        if not self._next_line:
            return
        number, expected = self._next_line
        if difference := find_difference(line, expected):
            raise self._record_error(number, difference)
        self._next_line = next(self._lines, None)
        if line.receiver[-1].isdigit():
            is_answered = self._next_line and isinstance(line.message, Question)
            answer = self._next_line[1].message if is_answered else None  # type: ignore
            if answer or not isinstance(line.message, Question):
                self.answers[line.receiver].append(answer)

    def _record_error(self, line_number: int, difference: str) -> InputError:
        roles = [f"`{role}`" for role in self.saved.header.house] or ["game"]
        self.error = InputError(
            f"{self.saved.path}: line {line_number} does not repeat: {difference}. The "
            f"{join_alternatives(roles)} has changed since, or takes random numbers "
            "that do not come from the seed",
            "resume",
        )
        return self.error


class ResumingPlayer(RemotePlayer):
    """Repeats a seat's saved answers, and then forwards to the real Player.

    The real Player is told of the repeated rounds, through its `restore` method if it
    has one, but is asked only a question that was left open.
    """

    def __init__(self, factory: PlayerFactory, replay: Replay) -> None:
        self.factory, self.replay = factory, replay

    def take_seat(self, assignment: SeatAssignment) -> None:
        super().take_seat(assignment)
        self.player: Any = create_seated_player(self.factory, assignment)
        self.answers = self.replay.answers[get_player_role(self.seat)]
        for message_type in list_message_types(get_game(self.rules.game).conversations):
            setattr(self, message_type.handler_name, self.handle_message)

    def handle_message(self, message: Message) -> HandlerResult:
        player = self.player
        if isinstance(player, RemotePlayer):
            player.mailbox, player.report_crash = self.mailbox, self.report_crash
        if self.answers:
            if answer := self.answers.popleft():
                self.send_answer(answer)
            if hasattr(player, "restore"):
                return player.restore(answer or message)  # type: ignore[no-any-return]
            if isinstance(message, (Question, Refused)):
                return None
        return getattr(player, message.handler_name)(message)  # type: ignore


def continue_config(config: PlayerConfig, saved: SavedGame) -> PlayerConfig:
    """Return the configuration for the rest of a game that started with `config`."""
    if isinstance(saved, SavedLog):
        return replace(config, terms=_continue_terms(config.terms, saved))
    if saved.header.house.keys() != config.house.get_labels().keys():
        problem = f"{saved.path} needs the `dealer` and `deck` that it was played with"
        raise InputError(problem, "resume")
    if saved.terms != config.terms:
        problem = f"{saved.path} was played on other terms; give each `seat` again"
        raise InputError(problem, "resume")
    for seat, (expected, player) in enumerate(zip(saved.header.seats, config.seats), 1):
        description = escape_surrogates(describe_player(player))
        if msgspec.json.decode(encode_json(description)) != expected:
            name = next(iter(expected.values()), "")
            raise InputError(
                f"{saved.path} was played with another player in seat {seat}; give "
                f"{name!r} as that `seat`, unchanged",
                "resume",
            )
    return config


def _continue_terms(terms: Terms, log: SavedLog) -> Terms:
    if "seat" in log.format.columns or terms.lead_seats:
        raise InputError(
            "a game with `seat` can be resumed only from its trace", "resume"
        )
    if not log.won:
        log.initial_bankroll = terms.bankroll or 0
    if terms.bankroll != log.initial_bankroll:
        expected = format_dollars(log.initial_bankroll)
        raise InputError(f"must be {expected}, with which {log.path} began", "bankroll")
    bankroll = log.initial_bankroll + sum(log.won)
    rounds = terms.rounds and terms.rounds - log.round_count
    if bankroll < terms.min_bet:
        raise InputError(f"{log.path}: the game is over (broke)", "resume")
    if terms.stop_at is not None and bankroll >= terms.stop_at:
        raise InputError(f"{log.path}: the game is over; raise `stop_at`", "resume")
    if rounds is not None and rounds < 1:
        raise InputError(f"{log.path}: the game is over; raise `rounds`", "resume")
    # A log does not record its shoes, so those of the same seed could be dealt again.
    seed = Random(f"resume {terms.seed} {log.round_count}").randrange(10**9)
    return terms.replace(bankroll=bankroll, rounds=rounds, seed=seed)
