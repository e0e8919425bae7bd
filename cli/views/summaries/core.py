"""Summaries of the messages that every game uses."""

from collections.abc import Callable
from typing import Any

from upcard.actors.game.defaults import format_field
from upcard.protocol import messages
from upcard.protocol.cards import format_cards
from upcard.protocol.money import format_dollars

#: The function that summarizes each message type.
Summarizers = dict[type, Callable[[Any], str]]


def format_score(score: messages.Score) -> str:
    return f"{score.outcome} {format_dollars(score.won, signed=True)}"


def _summarize_open_round(message: messages.OpenRound) -> str:
    parts = [f"round {message.round}"]
    if message.new_shoe:
        parts.append("new shoe")
    parts += [
        f"funds {format_dollars(cents)}" for cents in message.funds if cents is not None
    ]
    return ", ".join(parts)


def _summarize_bet_request(request: messages.BetRequest) -> str:
    minimum, maximum = format_dollars(request.minimum), format_dollars(request.maximum)
    return f"#{request.number} {minimum} to {maximum}"


def summarize_fields(message: messages.Message) -> str:
    """Summarize a message that has no summarizer, such as a plug-in's."""
    fields = {name: getattr(message, name) for name in message.__struct_fields__}
    parts = []
    if isinstance(message, (messages.Question, messages.Answer)):
        parts.append(f"#{fields.pop('number')}")
    if isinstance(message, messages.Bet):
        parts.append(format_dollars(fields.pop("amount")))
    if isinstance(message, messages.Settled):
        del fields["cards_used"]
        parts.append(", ".join(map(format_score, fields.pop("scores"))))
    parts += [f"{name}={format_field(value)}" for name, value in fields.items()]
    return " ".join(parts)


SUMMARIZERS: Summarizers = {
    messages.Shuffle: lambda message: f"shoe {message.shoe}",
    messages.Shuffled: lambda message: f"{message.size} cards",
    messages.Deal: lambda message: f"{message.count} cards",
    messages.Dealt: lambda message: format_cards(message.cards),
    messages.Drawn: lambda message: str(message.card),
    messages.OpenRound: _summarize_open_round,
    messages.Reshuffled: lambda message: "in mid-round" if message.mid_round else "",
    messages.BetRequest: _summarize_bet_request,
    messages.Leave: lambda message: f"#{message.number}",
    messages.Refused: lambda message: str(message.reason),
    messages.Close: lambda message: str(message.ending),
}
