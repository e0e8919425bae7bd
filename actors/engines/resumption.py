"""Continues a saved game: a trace is played again, and a log sets the bankroll."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from upcard.actors.engines.player_config import PlayerConfig
from upcard.actors.player.base import HandlerResult, PlayerFactory, SeatAssignment
from upcard.actors.player.seating import create_seated_player
from upcard.actors.records.saved_game import SavedGame, SavedLog
from upcard.actors.registry import get_game
from upcard.actors.runtime.session import RemotePlayer
from upcard.protocol.conversation import list_message_types
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Message, Question, Refused, get_player_role
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


class ResumingPlayer(RemotePlayer):
    """Repeats a seat's answers in `lines`, and then forwards to the real Player.

    The real Player is told of the repeated rounds, through its `restore` method if it
    has one, but is asked nothing about them.
    """

    def __init__(self, factory: PlayerFactory, lines: Sequence[Line]) -> None:
        self.factory, self.lines = factory, lines

    def take_seat(self, assignment: SeatAssignment) -> None:
        super().take_seat(assignment)
        self.player: Any = create_seated_player(self.factory, assignment)
        role = get_player_role(self.seat)
        self.answers = deque(each.message for each in self.lines if each.sender == role)
        self.remaining_count = [line.receiver for line in self.lines].count(role)
        for message_type in list_message_types(get_game(self.rules.game).conversations):
            setattr(self, message_type.handler_name, self.handle_message)

    def handle_message(self, message: Message) -> HandlerResult:
        player = self.player
        if isinstance(player, RemotePlayer):
            player.mailbox, player.report_crash = self.mailbox, self.report_crash
        if self.remaining_count:
            self.remaining_count -= 1
            if isinstance(message, Question):
                return self.send_answer(self.answers.popleft())
            if isinstance(message, Refused):
                return None
            if hasattr(player, "restore"):
                return player.restore([message])  # type: ignore[no-any-return]
        return getattr(player, message.handler_name)(message)  # type: ignore


def wrap_factories(
    factories: Sequence[PlayerFactory], lines: Sequence[Line]
) -> list[PlayerFactory]:
    return [partial(ResumingPlayer, factory, lines) for factory in factories]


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
    return config


def _continue_terms(terms: Terms, log: SavedLog) -> Terms:
    if "seat" in log.columns or terms.lead_seats:
        raise InputError(
            "a game with `seat` can be resumed only from its trace", "resume"
        )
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
    return terms.replace(bankroll=bankroll, rounds=rounds)
