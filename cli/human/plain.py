"""The line-based views, for pipes, small terminals and `--plain`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import zip_longest
from typing import Optional

import trio

from upcard.cli import terminal
from upcard.cli.human.hands import HandTracker, format_total
from upcard.cli.human.view import (
    BacView,
    BlackjackView,
    DecisionRequest,
    Prompt,
    StyledText,
    View,
    describe_bac_outcome,
    describe_blackjack_outcome,
    describe_winnings,
)
from upcard.cli.terminal import get_console, print_output, render_cards
from upcard.protocol.bac import messages as bac
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled, Turn
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.cards import Card
from upcard.protocol.messages import Score
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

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

    def show_help(self, lines: Sequence[Sequence[StyledText]]) -> None:
        for line in lines:
            print_output("  ", *line)

    def start_round(self) -> None:
        heading = f"── Round {self.round_count + 1} "
        print_output()
        print_output((heading.ljust(min(60, get_console().width), "─"), "dim"))

    def _print_score(self, seat: int, outcome: str, score: Score) -> None:
        print_output(
            f"  {self.get_prefix(seat)}{outcome}",
            describe_winnings(score),
            f" Bankroll: {format_dollars(self.accounts[seat].bankroll)}",
        )


class PlainBacView(PlainView, BacView):
    async def show_result(self, result: bac.Settled) -> None:
        hands = {"Player": result.player, "Banker": result.banker}
        delay = CARD_DELAY_SECONDS if get_console().is_terminal else 0
        try:
            for cards in zip_longest(result.player.cards, result.banker.cards):
                for side, card in zip(hands, cards):
                    if card:
                        print_output(f"  {side} gets the {card.full_name}.")
                        await trio.sleep(delay)
        finally:  # the round is already settled, even if Ctrl-C cancels the delay
            for side, hand in hands.items():
                row = render_cards(hand.cards)
                print_output(f"  {side}  ", row, f" value {hand.value}")
            self._print_score(1, describe_bac_outcome(result.winner), result.scores[0])


class PlainBlackjackView(PlainView, BlackjackView):
    def __init__(self, terms: Terms, rules: Rules) -> None:
        super().__init__()
        self.rules, self.tracker = rules, HandTracker(terms)
        # The request most recently printed for each seat in this round.
        self._printed_requests: dict[int, DecisionRequest] = {}

    def observe_line(self, line: Line) -> None:
        self.tracker.observe_line(line)

    def show_count(self, text: str) -> None:
        self.show_notice(text, "cyan")

    def show_advice(self, seat: int, text: str, is_correct: bool) -> None:
        self.show_notice(f"Coach: {text}", "green" if is_correct else "magenta")

    def show_request(self, seat: int, request: DecisionRequest) -> bool:
        previous = self._printed_requests.get(seat)
        position, hand_count = _get_position(request)
        if previous is None:
            hole_cards = [] if self.rules.hole_card == "none" else [None]
            print_output("  Dealer  ", render_cards([request.upcard, *hole_cards]))
            self._print_other_seats(seat, request.seen)
        elif _get_position(previous)[0] != position:
            self._print_earlier_hands(seat, previous, request)
        elif previous.hand == request.hand:
            return False
        self._printed_requests[seat] = request
        note = f", hand {position} of {hand_count}" if hand_count > 1 else ""
        _print_hand(self._get_label(seat), request.hand, note)
        return True

    async def show_result(self, result: Settled) -> None:
        if self._printed_requests:
            print_output()
        self._printed_requests.clear()
        _print_hand("Dealer", result.dealer)
        for seat in range(1, len(result.hands) + 1):
            self._print_finished_hands(result, seat)
        for seat in sorted(self.accounts):
            score = result.scores[seat - 1]
            self._print_score(seat, describe_blackjack_outcome(score), score)

    def _get_label(self, seat: int) -> str:
        return "You" if list(self.accounts) == [seat] else f"Seat {seat}"

    def _print_other_seats(self, seat: int, seen_cards: tuple[Card, ...]) -> None:
        """Print each other seat's first two cards, and the cards drawn since."""
        # The deal is a card to each seat, the upcard, and another to each seat.
        seat_count = self.rules.seats
        dealt_count = 2 * seat_count + 1
        for index in range(seat_count):
            if index + 1 != seat:
                cards = seen_cards[index : dealt_count : seat_count + 1]
                print_output(f"  Seat {index + 1:<3}", render_cards(cards))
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
        hands = self.tracker.seats[seat - 1].hands[first_position - 1 : position - 1]
        for number, finished in enumerate(hands, first_position):
            if finished.hand != previous.hand:
                note = f", hand {number} of {hand_count}"
                note += ", doubled" if finished.bets > 1 else ""
                _print_hand(self._get_label(seat), finished.hand, note, is_split=True)

    def _print_finished_hands(self, result: Settled, seat: int) -> None:
        hands, label = result.hands[seat - 1], self._get_label(seat)
        is_split, is_user = len(hands) > 1, label == "You"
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
    total = format_total(hand, is_split)
    print_output(f"  {label:<8}", render_cards(hand.cards), f" {total}", (note, "dim"))
