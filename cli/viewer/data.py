"""Converts an excerpt to the JSON that the page's scripts read."""

from collections import defaultdict
from itertools import count
from typing import Any

import msgspec

from upcard.actors.records.actor_states import ActorState, ConversationState
from upcard.actors.records.excerpt import Excerpt
from upcard.actors.runtime.session import get_role_names
from upcard.cli.terminal import escape_text
from upcard.cli.views.summaries import format_side_result, summarize_message
from upcard.protocol.messages import Message, get_player_role
from upcard.protocol.money import format_dollars

_encode_json = msgspec.json.Encoder(enc_hook=repr).encode


def _create_intern_table() -> dict[Any, int]:
    """Return a map of each distinct key to an index, so that a page stores it once."""
    return defaultdict(count().__next__)


def build_page_data(excerpt: Excerpt) -> dict[str, Any]:
    """Return the page's data. assets/steps.js names the columns of `steps`.

    This empties `excerpt.steps`, so that a long trace is not in memory twice.
    """
    names, actor_states, conversations, workers, message_indices = (
        _create_intern_table() for _ in range(5)
    )
    messages: list[tuple[str, str, str]] = []
    rows, raw_lines = [], {}
    excerpt.steps.reverse()
    while excerpt.steps:
        number, line, snapshot, worker, raw_line = excerpt.steps.pop()
        row: list[object] = [
            number,
            tuple([actor_states[state] for state in snapshot.actors]),
            conversations[snapshot.conversations],
        ]
        if line:
            message, encoded = line.message, _encode_message(line.message)
            if encoded not in message_indices:
                summary = summarize_message(message)
                messages.append((type(message).__name__, summary, encoded.decode()))
            row += line.table, line.shoe, line.round
            row += names[line.sender], names[line.receiver], message_indices[encoded]
            if line.time is not None:
                row += line.time, workers[worker] + 1, line.worker
        if raw_line:
            raw_lines[str(number)] = raw_line.decode(errors="replace").rstrip()
        rows.append(tuple(row))
    violations = filter(None, (excerpt.violation, excerpt.failure))
    name = escape_text(str(excerpt.player_name or ""))
    return {
        "roles": get_role_names(excerpt.terms.rules.seats),
        "isShared": excerpt.terms.is_shared,
        "playerNames": {get_player_role(1): name} if name else {},
        "names": list(map(escape_text, names)),
        "messages": messages,
        "actorStates": list(map(_actor_to_json, actor_states)),
        "conversations": list(map(_conversations_to_json, conversations)),
        "steps": rows,
        "rawLines": raw_lines,
        "findings": [(v.line_number, escape_text(v.description)) for v in violations],
    }


def _encode_message(message: Message) -> bytes:
    try:
        return _encode_json(message)
    except (OverflowError, TypeError, ValueError):  # a replayed actor's invalid field
        return _encode_json(ascii(message))


def _actor_to_json(state: ActorState) -> object:
    amounts = {
        "funds": state.funds,
        "bet": state.bet,
        "won": state.won,
        "net": state.net,
    }
    facts = [
        (name, format_dollars(cents, signed=name in ("won", "net")))
        for name, cents in amounts.items()
        if cents is not None
    ]
    for side in state.side_bets:
        text = format_side_result(side) if side.category else format_dollars(side.bet)
        facts.append((escape_text(side.name), escape_text(text)))
    if state.cards_left is not None:
        facts.append(("cards left", str(state.cards_left)))
    groups = [(label, " ".join(map(str, cards))) for label, cards in state.card_groups]
    name, status = (
        text and escape_text(str(text)) for text in (state.name, state.status)
    )
    return facts, groups, name, status


def _conversations_to_json(conversations: tuple[ConversationState, ...]) -> object:
    return [
        {"roles": roles, "state": state, "waits": [wait._asdict() for wait in waits]}
        for roles, state, waits in conversations
    ]
