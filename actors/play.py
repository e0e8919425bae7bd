"""The entry point for one session with bankrolls, such as a person's game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Optional, Union

from upcard.actors.bot.connection import open_player_factories
from upcard.actors.engines.game_records import GameRecords
from upcard.actors.engines.player_config import (
    AnyPlayer,
    PlayerConfig,
    get_player_name,
    resolve_player,
    resolve_seat_count,
)
from upcard.actors.engines.resumption import Replay, ResumingPlayer, continue_config
from upcard.actors.input_files import FilePath
from upcard.actors.records.log import SavedLog
from upcard.actors.records.recorder import record_messages
from upcard.actors.records.saved_game import SavedGame, SavedTrace, load_saved_game
from upcard.actors.registry import get_game, resolve_rules
from upcard.actors.runtime.house import create_house
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.tables import TableGroup
from upcard.actors.runtime.tasks import make_blocking, require_trio
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import Ending
from upcard.protocol.parsing import parameter_context, parse_name
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line


@dataclass(frozen=True)
class SeatFinish:
    """A seat's player, and its final bankroll in cents."""

    player: str
    money: int


@dataclass(frozen=True)
class Finish:
    """Why the session ended, the rounds played, and seat 1's final cents."""

    ending: Ending
    rounds: int
    money: int
    seats: tuple[SeatFinish, ...] = ()


def _create_config(
    terms: Terms,
    player: AnyPlayer,
    seats: Optional[Sequence[AnyPlayer]],
    dealer: Optional[type],
    deck: Optional[type],
) -> PlayerConfig:
    rules = resolve_seat_count(resolve_rules(terms.rules), player, seats)
    if terms.bankroll is None:
        raise InputError("is required", "bankroll")
    if terms.lead_seats and not seats:
        raise InputError("requires `seats`", "lead_seats")
    if seats:
        lead_seats = terms.lead_seats or tuple(range(1, len(seats) + 1))
        terms = terms.replace(rules=rules, lead_seats=lead_seats)
    terms.validate()
    house = create_house(get_game(rules.game), dealer, deck)
    players = [resolve_player(each, rules, terms.min_bet) for each in seats or [player]]
    name, seat_players = get_player_name(players[0]), (*players,) if seats else ()
    return PlayerConfig(terms, players[0], terms.min_bet, name, house, seat_players)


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
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    log: Optional[FilePath] = None,
    trace: Optional[FilePath] = None,
    overwrite: bool = False,
    name: Optional[str] = None,
    on_line: Optional[Callable[[Line], None]] = None,
    resume: Union[None, FilePath, SavedGame] = None,
) -> Finish:
    """Play one session with `player` in seat 1, and built-in Players in any others.

    Alternatively, `seats` lists a player for each seat, and each has its own bankroll.
    `log` and `trace` are valid after every round. A `name` is added to the log.
    `on_line` receives each message as it is sent. `resume` is the log or trace of an
    unfinished session that started on these `terms`, which is continued. It is a path,
    or the result of `load_saved_game`.
    """
    require_trio()
    saved = _resolve_saved_game(resume, terms)
    if saved and name is None:
        name = saved.name
    with parameter_context("name"):
        name = None if name is None else parse_name(name)
    config = _create_config(terms, player, seats, dealer, deck)
    if saved:
        config = continue_config(config, saved)
    terms = config.terms
    other_players = [config.house.game.default_player] * (terms.rules.seats - 1)
    players = config.seats or [config.player, *other_players]

    replay = Replay(saved) if isinstance(saved, SavedTrace) else None

    def record_line(line: Line) -> None:
        if replay:
            replay.check_line(line)
        records.record_line(line)
        if on_line:
            on_line(line)

    with GameRecords(config, log, trace, overwrite, name, saved) as records:
        records.open_files()
        try:
            async with open_player_factories(players, terms.rules) as factories:
                if replay:
                    factories = [partial(ResumingPlayer, f, replay) for f in factories]
                session = Session(terms, 1, factories, house=config.house)
                session.interceptor = record_messages(record_line)
                await TableGroup([session]).run()
        except RunError as error:
            if replay and replay.error:
                raise replay.error from None
            records.mark_failed(error)
            raise
        finally:
            records.flush()
        records.mark_complete()
    assert session.table.ending and terms.bankroll
    finishes = tuple(
        SeatFinish(player_name, terms.bankroll + net_cents)
        for player_name, net_cents in zip(records.player_names, records.net_cents)
    )
    rounds = records.round_count + (
        saved.round_count if isinstance(saved, SavedLog) else 0
    )
    return Finish(session.table.ending, rounds, finishes[0].money, finishes)


play = make_blocking(play_async)
