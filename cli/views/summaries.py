"""One-line summaries of messages."""

from collections.abc import Callable
from typing import Any

from upcard.actors.game.defaults import format_field
from upcard.cli.terminal import escape_text
from upcard.protocol import messages
from upcard.protocol.bac import messages as bac
from upcard.protocol.blackjack import messages as blackjack
from upcard.protocol.cards import format_cards
from upcard.protocol.messages import Message, Score
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import SideScore


def summarize_message(message: Message) -> str:
    """Return an escaped summary of the contents of `message`.

    A malformed message is shown as a list of its fields.
    """
    try:
        summary = SUMMARIZERS.get(type(message), _summarize_fields)(message)
    except (AttributeError, KeyError, TypeError, ValueError):
        summary = " ".join(
            f"{name}={getattr(message, name)!r}" for name in message.__struct_fields__
        )
    return escape_text(summary)


def format_message_label(message: Message) -> str:
    """Return the type of `message`, followed by its summary."""
    return f"{type(message).__name__} {summarize_message(message)}".rstrip()


def format_side_result(score: SideScore) -> str:
    return f"{score.category} {format_dollars(score.won, signed=True)}"


def _format_score(score: Score) -> str:
    text = f"{score.outcome} {format_dollars(score.won, signed=True)}"
    sides = [f"{each.name} {format_side_result(each)}" for each in score.side_bets]
    return f"{text} ({', '.join(sides)})" if sides else text


def _format_side_bets(bet: messages.Bet) -> str:
    if bet.side_bets is None:
        return ""
    return f" with {', '.join(bet.side_bets) or 'no side bets'}"


def _summarize_fields(message: Message) -> str:
    """Summarize a message that has no summarizer, such as a plug-in's."""
    fields = {name: getattr(message, name) for name in message.__struct_fields__}
    parts = []
    if isinstance(message, (messages.Question, messages.Answer)):
        parts.append(f"#{fields.pop('number')}")
    if isinstance(message, messages.Bet):
        parts.append(format_dollars(fields.pop("amount")))
    if isinstance(message, messages.Settled):
        del fields["cards_used"]
        parts.append(", ".join(map(_format_score, fields.pop("scores"))))
    parts += [f"{name}={format_field(value)}" for name, value in fields.items()]
    return " ".join(parts)


def _summarize_open_round(message: messages.OpenRound) -> str:
    parts = [f"round {message.round}"]
    if message.new_shoe:
        parts.append("new shoe")
    funds = message.funds
    if message.seats is not None:
        parts.append(f"seats {' '.join(map(str, message.seats))}")
        funds = tuple(f for n, f in enumerate(funds, 1) if n in message.seats)
    if amounts := [format_dollars(cents) for cents in funds if cents is not None]:
        parts.append(f"funds {' / '.join(amounts)}")
    return ", ".join(parts)


def _summarize_bet_request(request: messages.BetRequest) -> str:
    minimum, maximum = format_dollars(request.minimum), format_dollars(request.maximum)
    offers = ", ".join(f"{n} {format_dollars(stake)}" for n, stake in request.side_bets)
    return f"#{request.number} {minimum} to {maximum}{offers and f'; offers {offers}'}"


def _summarize_blackjack_bet(bet: blackjack.Bet) -> str:
    count = "" if bet.true_count is None else f" at count {bet.true_count:+}"
    hands = f"{bet.hand_count} × " if bet.hand_count != 1 else ""
    amount = format_dollars(bet.amount)
    return f"#{bet.number} {hands}{amount}{count}{_format_side_bets(bet)}"


def _summarize_bac_bet(bet: bac.Bet) -> str:
    amount = format_dollars(bet.amount)
    return f"#{bet.number} {amount} on {bet.side}{_format_side_bets(bet)}"


def _summarize_turn(turn: blackjack.Turn) -> str:
    return f"#{turn.number} {turn.hand} v {turn.upcard}: {'/'.join(turn.moves)}?"


def _summarize_blackjack_result(result: blackjack.Settled) -> str:
    parts = [f"dealer {result.dealer}"]
    for hands, score in zip(result.hands, result.scores):
        cards = " | ".join(
            f"{each.hand} doubled" if each.bets > 1 else str(each.hand)
            for each in hands
        )
        insurance = f" (insurance {score.side_bet})" if score.side_bet else ""
        if hands:
            parts.append(f"{cards}: {_format_score(score)}{insurance}")
    return "; ".join(parts)


def _summarize_bac_result(result: bac.Settled) -> str:
    scores = ", ".join(_format_score(s) for s in result.scores if s != messages.ABSENT)
    return f"player {result.player}, banker {result.banker}: {result.winner}; {scores}"


SUMMARIZERS: dict[type, Callable[[Any], str]] = {
    messages.Shuffle: lambda m: f"shoe {m.shoe}",
    messages.Shuffled: lambda m: f"{m.size} cards",
    messages.Deal: lambda m: f"{m.count} cards",
    messages.Dealt: lambda m: format_cards(m.cards),
    messages.Drawn: lambda m: str(m.card),
    messages.OpenRound: _summarize_open_round,
    messages.Reshuffled: lambda m: "in mid-round" if m.mid_round else "",
    messages.BetRequest: _summarize_bet_request,
    messages.Leave: lambda m: f"#{m.number}",
    messages.Timeout: lambda m: f"#{m.number}",
    messages.Join: lambda m: str(m.name),
    messages.Depart: lambda m: str(m.reason),
    messages.Refused: lambda m: str(m.reason),
    messages.Close: lambda m: str(m.ending),
    blackjack.Bet: _summarize_blackjack_bet,
    blackjack.Offer: lambda m: f"#{m.number} {m.offer}? {m.hand} v {m.upcard}",
    blackjack.Reply: lambda m: f"#{m.number} {'yes' if m.accept else 'no'}",
    blackjack.Turn: _summarize_turn,
    blackjack.Decision: lambda m: f"#{m.number} {m.move}",
    blackjack.Settled: _summarize_blackjack_result,
    bac.Bet: _summarize_bac_bet,
    bac.Settled: _summarize_bac_result,
}
