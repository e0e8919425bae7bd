"""The standings of a server's players, during a game and after it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from upcard.actors.network.client import ClientResult
from upcard.actors.network.members import Member
from upcard.actors.network.server import Server, ServerResult
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.formatting import (
    format_count,
    format_return_interval,
    format_rules,
)
from upcard.cli.views.printing import render_table
from upcard.protocol.money import format_dollars
from upcard.protocol.wire import Standing

#: Each row's interval takes time from the tables.
MAX_LIVE_ROWS = 30

NOTE = (
    "A return is per $1 main bet. Where intervals overlap, luck may explain the order."
)


def build_standings_table(
    standings: Sequence[Standing], statuses: Mapping[str, str] = {}
) -> TextTable:
    """`statuses` are by name, and follow it."""

    def format_return(standing: Standing) -> tuple[str, str]:
        if standing.interval is None:
            return "", "too few rounds"
        return format_return_interval(
            standing.mean, standing.interval, standing.std_error
        )

    rows = [
        (
            f"{each.name} {statuses.get(each.name, '')}".rstrip(),
            f"{each.rounds:,}",
            format_dollars(each.net_cents, signed=True),
            *format_return(each),
            f"{each.timeouts:,}",
        )
        for each in standings
    ]
    header = "Player", "Rounds", "Net", "Return", "95% interval", "Timeouts"
    has_return = any(each.interval for each in standings)
    return TextTable(header, rows, note=NOTE if has_return else "")


def render_server_result(result: ServerResult) -> Document:
    players = format_count(len(result.players), "player")
    headline = f"{players} at {format_count(result.tables, 'table')}."
    tables = [build_standings_table(result.players)] if result.players else []
    metadata = {"Rules": format_rules(result.rules), "Seed": str(result.seed)}
    return Document(headline, tables=tables, metadata=metadata)


def format_client_ending(result: ClientResult) -> str:
    reasons = {"broke": "your money is gone", "rounds": "the last round is played"}
    return reasons.get(result.ending, "the server has stopped")


def build_client_table(result: ClientResult) -> TextTable:
    own = result.standing
    others = [each for each in result.leaders if each.name != own.name]
    return build_standings_table(sorted([own, *others], key=lambda s: -s.net_cents))


def render_client_result(result: ClientResult) -> Document:
    headline = f"Game over: {format_client_ending(result)}."
    return Document(headline, tables=[build_client_table(result)])


def _format_absence(member: Member) -> str:
    if member.is_finished:
        return "(left)"
    if member.disconnect_time < math.inf:
        return "(offline)"
    return "(dealt out)" if member.seat and not member.seat.is_joined else ""


def render_live_standings(server: Server, row_count: int) -> Any:
    """Return a rich renderable with the best `row_count` players."""
    from rich.console import Group
    from rich.text import Text

    members = server.lobby.list_ranking()
    connected_count = sum(bool(member.writer) for member in members)
    status = f"{connected_count} connected. Ctrl-C ends the game."
    if not server.has_started:
        status = f"Waiting for players: {connected_count} of {server.min_players}."
    leaders = members[: max(1, min(row_count, MAX_LIVE_ROWS))]
    table = build_standings_table(
        [member.compute_standing() for member in leaders],
        {member.name: _format_absence(member) for member in leaders},
    )
    return Group(Text(status, "bold"), *[render_table(table)] * bool(members))
