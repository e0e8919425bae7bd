"""The entry point for one session with bankrolls, such as a person's game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Optional, Union

from upcard.actors.bot import Bot
from upcard.actors.files.input import FilePath
from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.player import PlayerFactory
from upcard.actors.records.game_records import GameRecords
from upcard.actors.records.log import SavedLog
from upcard.actors.records.recorder import record_messages
from upcard.actors.records.resumption import Replay, continue_config
from upcard.actors.records.saved_game import SavedGame, SavedTrace, load_saved_game
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.runtime.config import (
    AnyPlayer,
    ClassSpec,
    RunConfig,
    resolve_player,
    resolve_seat_count,
)
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import SessionTasks
from upcard.actors.runtime.supervisor import DEFAULT_TURN_TIMEOUT, LocalSupervisor
from upcard.actors.runtime.tasks import make_blocking, require_trio
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Depart, Ending, get_player_roles
from upcard.protocol.parsing import parameter_context, parse_name, validate_timeout
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


@dataclass(frozen=True)
class SeatResult:
    """A seat's player, its final bankroll in cents, and why it was lost, if it was."""

    player: str
    money: int
    problem: Optional[str] = None


@dataclass(frozen=True)
class SessionResult:
    """Why the session ended, the rounds played, and seat 1's final cents."""

    ending: Ending
    rounds: int
    money: int
    seats: tuple[SeatResult, ...] = ()


def _create_config(
    terms: Terms,
    player: AnyPlayer,
    seats: Optional[Sequence[AnyPlayer]],
    dealer: Optional[type],
    deck: Optional[type],
) -> RunConfig:
    rules = resolve_seat_count(resolve_rules(terms.rules), player, seats)
    if terms.bankroll is None:
        raise InputError("is required", "bankroll")
    terms = terms.replace(rules=rules)
    terms.validate()
    game, table = get_game(rules.game), terms.seats
    players = [
        resolve_player(each, rules).create_seat(rules, terms.min_bet, None).player
        for each in seats or [player]
    ]
    has_own_bankrolls = len(table) > 1 and table[1].bankroll is not None
    if has_own_bankrolls and not seats:
        raise InputError("requires `seats`", "lead_seats")
    if seats and not has_own_bankrolls:
        has_person = any(each.is_person for each in players)
        table = tuple(
            seat.replace(
                bankroll=terms.bankroll, ends_session=each.is_person or not has_person
            )
            for seat, each in zip(table, players)
        )
    players += [ClassSpec(game.default_player)] * (rules.seats - len(players))
    return RunConfig(
        terms.replace_seats(table),
        tuple(players),
        create_actor_classes(game, dealer, deck),
        rules,
        terms.min_bet,
        players[0].name,
        bool(seats),
    )


def _supervise_players(
    config: RunConfig, factories: list[PlayerFactory], timeout: float
) -> list[PlayerFactory]:
    players = config.listed_players
    people = [index for index, player in enumerate(players) if player.is_person]
    for index, player in enumerate(players):
        if index not in (people or [0]) and not player.is_strategy:
            seconds = inf if isinstance(player, Bot) else timeout  # a bot has its own
            factories[index] = partial(LocalSupervisor, factories[index], seconds)
    return factories


def _resolve_saved_game(
    resume: Union[None, FilePath, SavedGame], terms: Terms
) -> Optional[SavedGame]:
    if resume is None or isinstance(resume, (SavedLog, SavedTrace)):
        return resume
    with parameter_context("resume"):
        return load_saved_game(resume, get_game(resolve_rules(terms.rules).game))


async def play_async(
    terms: Terms,
    player: AnyPlayer = None,
    *,
    seats: Optional[Sequence[AnyPlayer]] = None,
    side_bets: Sequence[AnySideBet] = (),
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    log: Optional[FilePath] = None,
    trace: Optional[FilePath] = None,
    overwrite: bool = False,
    name: Optional[str] = None,
    on_line: Optional[Callable[[Line], None]] = None,
    resume: Union[None, FilePath, SavedGame] = None,
    turn_timeout: float = DEFAULT_TURN_TIMEOUT,
) -> SessionResult:
    """Play one session with `player` in seat 1, and built-in Players in any others.

    Alternatively, `seats` lists a player for each seat, and each has its own bankroll.
    `side_bets` replace those of `terms`: names or files, with an optional `=DOLLARS`.
    `log` and `trace` are valid after every round. A `name` is added to the log.
    `on_line` receives each message as it is sent. `resume` is the log or trace of an
    unfinished session that started on these `terms`, which is continued. It is a path,
    or the result of `load_saved_game`.

    A class or a bot that sits with a person, or else after seat 1, is supervised. If it
    crashes, or a class takes over `turn_timeout` seconds, its seat stands and departs.
    """
    require_trio()
    validate_timeout("turn_timeout", turn_timeout)
    saved = _resolve_saved_game(resume, terms)
    if saved and name is None:
        name = saved.name
    with parameter_context("name"):
        name = None if name is None else parse_name(name)
    config = _create_config(terms, player, seats, dealer, deck)
    config = add_side_bets(config, side_bets or terms.side_bets)
    if saved:
        config = continue_config(config, saved)
    terms = config.terms

    problems: dict[str, str] = {}  # by role
    replay = Replay(saved) if isinstance(saved, SavedTrace) else None

    def record_line(line: Line) -> None:
        if replay:
            replay.check_line(line)
        records.record_line(line)
        if isinstance(line.message, Depart):
            problems[line.sender] = line.message.reason
        if on_line:
            on_line(line)

    with GameRecords(config, log, trace, overwrite, name, saved) as records:
        records.open_files()
        try:
            async with config.open_factories() as factories:
                factories = _supervise_players(config, factories, turn_timeout)
                session = Session(terms, 1, factories, classes=config.classes)
                session.interceptor = record_messages(record_line)
                tasks = SessionTasks(session)
                if replay:
                    replay.attach_to_tasks(tasks)
                await tasks.run_session()
        except RunError as error:
            if replay and replay.error:
                raise replay.error from None
            records.mark_failed(error)
            raise
        finally:
            records.flush()
        records.mark_complete()
    assert session.table.ending
    finishes = tuple(
        SeatResult(player.name, funds or 0, problems.get(role))
        for player, funds, role in zip(
            config.listed_players or [config.player],
            session.table.funds,
            get_player_roles(terms.rules.seats),
        )
    )
    rounds = records.round_count + (
        saved.round_count if isinstance(saved, SavedLog) else 0
    )
    return SessionResult(session.table.ending, rounds, finishes[0].money, finishes)


play = make_blocking(play_async)
