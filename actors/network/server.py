"""The entry point for a server: its listener, its tables and its records."""

import errno
import math
import secrets
import socket
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Optional

import trio

from upcard.actors.files.input import FilePath
from upcard.actors.game.registry import get_game, resolve_rules
from upcard.actors.network.client import RECONNECT_SECONDS
from upcard.actors.network.lobby import CLOSING_SECONDS, Lobby
from upcard.actors.network.members import Member
from upcard.actors.network.shared_table import SharedTable
from upcard.actors.player import PlayerFactory
from upcard.actors.records.log import escape_formula
from upcard.actors.records.run_files import RunFiles
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.runtime.config import AnyPlayer, RunConfig, resolve_player
from upcard.actors.runtime.supervisor import DEFAULT_TURN_TIMEOUT, LocalSupervisor
from upcard.actors.runtime.tasks import make_blocking, open_nursery, require_trio
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol import wire
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import ABSENT, TABLE, Settled
from upcard.protocol.money import DOLLAR
from upcard.protocol.parsing import parameter_context, parse_integer, validate_timeout
from upcard.protocol.rules import Rules
from upcard.protocol.terms import (
    MAX_SEED,
    MAX_SHARED_ROUNDS,
    MAX_SHARED_TABLES,
    SHARED_BANKROLL,
    create_shared_terms,
    resolve_shared_seats,
)
from upcard.protocol.trace import Line

LOOPBACK_HOST, DEFAULT_PORT, DEFAULT_TABLES = "127.0.0.1", 2121, 200

#: The seconds between tests of whether to start or stop, file writes, and pings.
POLL_SECONDS, FLUSH_SECONDS, PING_SECONDS = 0.02, 0.5, 10.0


@dataclass(frozen=True)
class ServerResult:
    """`players` are in order of net winnings. `complete` is false after `stop`."""

    rules: Rules
    seed: int
    tables: int
    players: list[wire.Standing]
    complete: bool

    def as_dict(self) -> dict[str, object]:
        return {
            "game": self.rules.game,
            "rules": self.rules,
            "seed": self.seed,
            "tables": self.tables,
            "partial": not self.complete,
            "players": self.players,
        }


class Server:
    """Runs up to `max_tables` tables for the clients of its `lobby`.

    `config.players` are the house players, who take the first seats of every table.
    """

    def __init__(
        self, config: RunConfig, max_tables: int, min_players: int, turn_timeout: float
    ) -> None:
        self.config, self.max_tables = config, max_tables
        self.min_players, self.turn_timeout = min_players, turn_timeout
        self.lobby = Lobby(config.terms, self._open_table)
        self.invitation: Optional[wire.Invitation] = None
        self.has_started = self._is_stopped = False
        self._error: Optional[RunError] = None
        self._lines: list[Line] = []
        self._rows: list[Sequence[object]] = []

    def stop(self) -> None:
        """End the game. Open hands stand and are paid."""
        self._is_stopped = True

    async def run(
        self, files: RunFiles, accept_clients: Callable[[], Any]
    ) -> ServerResult:
        """`accept_clients` is a task that passes streams to the `lobby`."""
        self._log_writer = files.open_log(["name", "table", "seat"])
        self._trace_writer = files.open_trace(None, {})
        self._keeps_old_files = files.would_replace
        try:
            async with self.config.open_factories() as self._house_factories:
                async with open_nursery() as self._nursery:
                    self._nursery.start_soon(accept_clients)
                    self._nursery.start_soon(self._repeat, FLUSH_SECONDS, self._flush)
                    self._nursery.start_soon(self._repeat, PING_SECONDS, self._ping)
                    await self._wait_until(self._is_over)
                    await self._close_tables()
                    self._nursery.cancel_scope.cancel()
        finally:
            self._flush()
        players = [member.compute_standing() for member in self.lobby.list_ranking()]
        if self._trace_writer and self._error:
            self._trace_writer.write_failure(self._error)
        elif self._trace_writer and not self._keeps_old_files:
            hands = sum(each.rounds for each in players)
            net_cents = sum(each.main_net_cents for each in self.lobby.list_ranking())
            self._trace_writer.write_end(hands, net_cents, ())
        if self._error:
            raise self._error
        terms, table_count = self.config.terms, len(self.lobby.tables)
        is_complete = not self._is_stopped
        return ServerResult(terms.rules, terms.seed, table_count, players, is_complete)

    async def _repeat(self, seconds: float, function: Callable[[], None]) -> None:
        while True:
            function()
            await trio.sleep(seconds)

    async def _wait_until(self, predicate: Callable[[], bool]) -> None:
        while not predicate():
            await trio.sleep(POLL_SECONDS)
            if not self.has_started:
                clients = [m for m in self.lobby.members.values() if m.writer]
                self.has_started = len(clients) >= self.min_players
            for table in self.lobby.tables:
                if self.has_started and not table.has_started:
                    table.start_dealing()
                    self._nursery.start_soon(self._run_table, table)

    def _is_over(self) -> bool:
        """A game with a round limit is over once nobody is left to play it out."""
        tables = self.lobby.tables
        if self._is_stopped or not (tables and self.config.terms.rounds):
            return self._is_stopped
        if not all(table.is_closed or table.is_idle for table in tables):
            return False
        seats = [seat for table in tables for seat in table.client_seats]
        members = [s.member for s in seats if s.member and not s.member.is_finished]
        cutoff_time = trio.current_time() - RECONNECT_SECONDS
        if any(not m.writer and m.disconnect_time > cutoff_time for m in members):
            return False  # its client may still be reconnecting
        has_clients = bool(self.lobby.members_by_token)
        return (has_clients and not members) or any(t.is_closed for t in tables)

    async def _close_tables(self) -> None:
        lobby = self.lobby
        lobby.is_closing = self.has_started = True
        members = [member for member in lobby.members.values() if member.seat]
        for member in members:  # first let them see the last round
            member.seat.close_seat()
        await self._wait_until(
            lambda: all(t.is_closed or t.is_idle for t in lobby.tables)
        )
        await trio.sleep(POLL_SECONDS)
        for member in members:
            lobby.finish_member(member, "quit" if self._is_stopped else "rounds")
        with trio.move_on_after(CLOSING_SECONDS):
            await self._wait_until(lambda: not lobby.connection_count)

    def _open_table(self) -> Optional[SharedTable]:
        number = len(self.lobby.tables) + 1
        if number > self.max_tables:
            return None
        house: list[tuple[Member, PlayerFactory]] = []
        for player, factory in zip(self.config.players, self._house_factories):
            name = "".join(filter(str.isprintable, player.name))[:25]
            timeout = math.inf if player.is_strategy else self.turn_timeout
            supervisor = partial(LocalSupervisor, factory, timeout)
            house.append((self.lobby.add_member(f"{name} (house)"), supervisor))
        try:
            return SharedTable(
                number,
                self.config.terms,
                self.turn_timeout,
                house,
                self.lobby.finish_member,
                self._record_line,
            )
        except RunError as error:  # from a constructor; any other tables play on
            self.max_tables, self._error = number - 1, self._error or error
            self._is_stopped |= not self.max_tables
            return None

    async def _run_table(self, table: SharedTable) -> None:
        try:
            await table.tasks.run_session(detects_deadlock=False)
        except RunError as error:  # the other tables play on
            table.has_failed, self._error = True, self._error or error
        for seat in table.client_seats:
            if seat.member:
                self.lobby.finish_member(
                    seat.member, "quit" if table.has_failed else "rounds"
                )

    def _ping(self) -> None:
        for member in self.lobby.members.values():
            member.send_message(wire.Ping())

    def _record_line(self, line: Line, members: Sequence[Optional[Member]]) -> None:
        result = line.message
        if self._trace_writer:
            self._lines.append(line)
        if not (isinstance(result, Settled) and line.receiver == TABLE):
            return
        self._keeps_old_files, self.lobby.leaders = False, ()
        for index, (member, score) in enumerate(zip(members, result.scores)):
            if self._log_writer and member and score != ABSENT:
                values = self.config.classes.game.get_log_values(result, index)
                values += escape_formula(member.name), line.table, index + 1
                self._rows.append(
                    self._log_writer.build_row(
                        line.round, member.net_cents, score, values
                    )
                )

    def _flush(self) -> None:
        if not self._keeps_old_files:
            lines, rows, self._lines, self._rows = self._lines, self._rows, [], []
            if self._trace_writer:
                self._trace_writer.write_lines(lines)
            if self._log_writer:
                self._log_writer.write_rows(rows)


async def serve_async(
    rules: Optional[Rules] = None,
    *,
    host: str = LOOPBACK_HOST,
    port: int = DEFAULT_PORT,
    log: Optional[FilePath] = None,
    trace: Optional[FilePath] = None,
    overwrite: bool = False,
    on_start: Callable[[Server], None],
    seats: Optional[int] = None,
    tables: int = DEFAULT_TABLES,
    min_players: int = 1,
    house_players: Sequence[AnyPlayer] = (),
    turn_timeout: float = DEFAULT_TURN_TIMEOUT,
    bankroll: int = SHARED_BANKROLL,
    min_bet: int = DOLLAR,
    max_bet: Optional[int] = None,
    hands: Optional[int] = None,
    seed: Optional[int] = None,
    cards: Optional[str] = None,
    side_bets: Sequence[AnySideBet] = (),
) -> ServerResult:
    """Serve shared tables until each has dealt `hands` rounds, or until `Server.stop`.

    `on_start` receives the server once it listens, and must pass on its `invitation`.
    A `port` of 0 selects a free one. Amounts are in cents, and `max_bet` defaults to
    100 times `min_bet`. `house_players` take the first seats of every table. Each of
    `side_bets` is a name or a file, with an optional `=DOLLARS`.
    """
    require_trio()
    rules = resolve_rules(rules)
    game = get_game(rules.game)
    max_seats = game.rulebook.max_shared_seats
    rules = resolve_shared_seats(rules, seats, max_seats, max_seats)
    house_count = len(house_players)
    if house_count >= rules.seats:
        raise InputError(f"must leave one of the {rules.seats} seats free", "seat")
    with parameter_context("tables"):
        tables = parse_integer(tables, 1, MAX_SHARED_TABLES)
    with parameter_context("min_players"):
        client_limit = tables * (rules.seats - house_count)
        min_players = parse_integer(min_players, 1, client_limit)
    with parameter_context("hands"):
        hands = None if hands is None else parse_integer(hands, 1, MAX_SHARED_ROUNDS)
    if seed is None:  # a short seed could be found by searching for the cards seen
        seed = secrets.randbelow(MAX_SEED + 1)
    terms = create_shared_terms(
        rules, seed, cards, hands, bankroll, min_bet, max_bet, house_count
    )
    players = [
        resolve_player(each, rules).create_seat(rules, min_bet, None).player
        for each in house_players
    ]
    classes = create_actor_classes(game)
    config = RunConfig(terms, tuple(players), classes, rules, min_bet, "")
    config = add_side_bets(config, side_bets)
    turn_timeout = validate_timeout("turn_timeout", turn_timeout)
    server = Server(config, tables, min_players, turn_timeout)
    with RunFiles(server.config, log, trace, overwrite) as files:
        listeners = await _open_listeners(host, port)
        for listener in listeners:
            files.callback(listener.socket.close)
        address, port = listeners[0].socket.getsockname()[:2]
        is_wildcard = address in ("0.0.0.0", "::")
        host = socket.gethostname() if is_wildcard else host
        server.invitation = wire.Invitation(host, port, server.lobby.code)

        async def accept_clients() -> None:
            on_start(server)
            await trio.serve_listeners(server.lobby.serve_connection, listeners)

        result = await server.run(files, accept_clients)
    return result


async def _open_listeners(host: str, port: int) -> Sequence[trio.SocketListener]:
    with parameter_context("port"):
        port = parse_integer(port, 0, 2**16 - 1)
    if not host.strip():  # it would mean every interface
        raise InputError("must not be empty", "host")
    try:
        return await trio.open_tcp_listeners(port, host=host)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            problem = f"cannot listen on {port}: {error.args[1]}; 0 picks a free port"
            raise InputError(problem, "port") from None
        raise InputError(f"cannot listen on {host!r}: {error}", "host") from None


serve = make_blocking(serve_async)
