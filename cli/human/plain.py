"""The line-based views, for pipes, small terminals and `--plain`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Optional

import trio

from upcard.actors.game.seat_tracker import find_card_groups
from upcard.cli import terminal
from upcard.cli.human.prompts import HelpLines, Prompt, StyledText
from upcard.cli.human.training import DecisionRequest, Review
from upcard.cli.human.view import (
    BacView,
    BlackjackView,
    View,
    format_bac_outcome,
    format_blackjack_outcome,
    format_total,
    iterate_bac_cards,
    render_winnings,
)
from upcard.cli.terminal import get_console, print_output, render_cards
from upcard.protocol import messages
from upcard.protocol.bac import messages as bac
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled, Turn
from upcard.protocol.cards import Card
from upcard.protocol.messages import Message, Question, Score
from upcard.protocol.money import format_dollars

#: The delay after each Bac card, applied only when the output is a terminal.
CARD_DELAY_SECONDS = 0.2


class PlainView(View):
    def open_terminal(
        self, introduction: Sequence[StyledText]
    ) -> AbstractContextManager[object]:
        for line in introduction:
            print_output(line)
        return nullcontext()

    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        terminal.print_prompt(self.get_prefix(seat) + prompt.line)
        line = await trio.to_thread.run_sync(terminal.read_line, cancellable=True)
        return terminal.normalize_and_echo_input(line)

    def show_notice(self, text: str, style: str) -> None:
        print_output((f"  {text}", style))

    def show_help(self, lines: HelpLines) -> None:
        for line in lines:
            print_output("  ", *line)

    def start_round(self) -> None:
        heading = f"── Round {self.round_count + 1} "
        print_output()
        print_output((heading.ljust(min(60, get_console().width), "─"), "dim"))

    def _print_score(self, seat: int, outcome: str, score: Score) -> None:
        print_output(
            f"  {self.get_prefix(seat)}{outcome}",
            render_winnings(score),
            f" Bankroll: {format_dollars(self.accounts[seat].bankroll)}",
        )


class PlainPluginView(PlainView):
    """Prints the fields of the game's own messages."""

    def show_message(self, message: Message) -> None:
        if type(message).__module__ == messages.__name__:
            return super().show_message(message)
        print_output((f"  {type(message).__name__}", "bold"))
        _print_fields(message, Question if isinstance(message, Question) else Message)

    async def show_result(self, result: messages.Settled) -> None:
        print_output(("  Result", "bold"))
        _print_fields(result, messages.Settled)
        for seat in self.accounts:
            score = result.scores[seat - 1]
            self._print_score(seat, f"{score.outcome.capitalize()}. ", score)


class PlainBacView(PlainView, BacView):
    async def show_result(self, result: bac.Settled) -> None:
        hands = {"Player": result.player, "Banker": result.banker}
        delay = CARD_DELAY_SECONDS if get_console().is_terminal else 0
        try:
            for side, card in iterate_bac_cards(result):
                print_output(f"  {side.title()} gets the {card.full_name}.")
                await trio.sleep(delay)
        finally:  # the round is already settled, even if Ctrl-C cancels the delay
            for side, hand in hands.items():
                row = render_cards(hand.cards)
                print_output(f"  {side}  ", row, f" value {hand.value}")
            self._print_score(1, format_bac_outcome(result.winner), result.scores[0])


class PlainBlackjackView(PlainView, BlackjackView):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The request most recently printed for each seat in this round.
        self._printed_requests: dict[int, DecisionRequest] = {}

    def show_count_text(self, text: str) -> None:
        self.show_notice(text, "cyan")

    def show_review(self, seat: int, review: Review, is_optional: bool) -> None:
        if not is_optional:
            style = "green" if review.is_correct else "magenta"
            self.show_notice(f"Coach: {review.text}", style)

    def show_request(self, seat: int, request: DecisionRequest) -> bool:
        previous = self._printed_requests.get(seat)
        position, hand_count = _get_position(request)
        if previous is None:
            print_output("  Dealer  ", render_cards(self.list_dealer_cards(request)))
            self._print_other_seats(seat, request.seen)
        elif _get_position(previous)[0] != position:
            self._print_earlier_hands(seat, previous, request)
        elif previous.hand == request.hand:
            return False
        self._printed_requests[seat] = request
        note = f", hand {position} of {hand_count}" if hand_count > 1 else ""
        _print_hand(self.get_label(seat), request.hand, note)
        return True

    async def show_result(self, result: Settled) -> None:
        if self._printed_requests:
            print_output()
        self._printed_requests.clear()
        _print_hand("Dealer", result.dealer)
        for seat in range(1, len(result.hands) + 1):
            self._print_finished_hands(result, seat)
        for seat in self.accounts:
            score = result.scores[seat - 1]
            self._print_score(seat, format_blackjack_outcome(score), score)

    def _print_other_seats(self, seat: int, seen_cards: tuple[Card, ...]) -> None:
        """Print each other seat's first two cards, and the cards drawn since."""
        dealt_count = 1  # the upcard
        for number, each in self.round.seats.items():
            dealt_count += len(each.initial_cards)
            if number != seat and each.initial_cards:
                label = _pad_label(self.get_label(number))
                print_output(label, render_cards(each.initial_cards))
        if drawn_cards := seen_cards[dealt_count:]:
            row = render_cards(drawn_cards)
            print_output("  Drawn   ", row, (" by earlier seats", "dim"))

    def _print_earlier_hands(
        self, seat: int, previous: DecisionRequest, request: DecisionRequest
    ) -> None:
        """Print the split hands that have drawn cards since `previous`."""
        # The last card seen is the current hand's second card.
        if drawn_cards := request.seen[len(previous.seen) : -1]:
            row = render_cards(drawn_cards)
            print_output("  Drawn   ", row, (" before this hand", "dim"))
        first_position = _get_position(previous)[0]
        position, hand_count = _get_position(request)
        hands = self.round.seats[seat].hands[first_position - 1 : position - 1]
        for number, finished in enumerate(hands, first_position):
            if finished.hand != previous.hand:
                note = f", hand {number} of {hand_count}"
                note += ", doubled" if finished.bets > 1 else ""
                _print_hand(self.get_label(seat), finished.hand, note, is_split=True)

    def _print_finished_hands(self, result: Settled, seat: int) -> None:
        hands, label = result.hands[seat - 1], self.get_label(seat)
        is_split, is_user = len(hands) > 1, list(self.accounts) == [seat]
        for finished in hands:
            note = ", doubled" if finished.bets > 1 else ""
            if finished.surrendered:
                note += ", surrendered"
            elif (is_split or not is_user) and not finished.hand.bust:
                outcome = self.rules.determine_outcome(
                    finished, is_split, result.dealer
                )
                note += f": {outcome}"
            _print_hand(label, finished.hand, note, is_split)
            label = ""


def _get_position(request: DecisionRequest) -> tuple[int, int]:
    """Return the 1-based position of the hand, and the seat's number of hands."""
    return (request.position, request.hands) if isinstance(request, Turn) else (1, 1)


def _print_hand(label: str, hand: Hand, note: str = "", is_split: bool = False) -> None:
    total = f" {format_total(hand, is_split)}"
    print_output(_pad_label(label), render_cards(hand.cards), total, (note, "dim"))


def _pad_label(label: str) -> str:
    return f"  {label:<7} "


def _print_fields(message: Message, base: type[Message]) -> None:
    """Print each field that the class of `message` adds to `base`."""
    for name in message.__struct_fields__:
        if name not in base.__struct_fields__:
            value, label = getattr(message, name), name.replace("_", " ").capitalize()
            groups = list(find_card_groups(value, label))
            for group_label, cards in groups:
                print_output(_pad_label(group_label), render_cards(cards))
            if not groups:
                print_output(_pad_label(label), _format_value(value))


def _format_value(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(_format_value, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)
