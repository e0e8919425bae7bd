"""The line-based views, for pipes, small terminals and `--plain`."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Optional

import trio

from upcard.actors.game.seat_tracker import find_card_groups
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.cli import terminal
from upcard.cli.human.line_input import LineInput
from upcard.cli.human.prompts import QUIT_INPUTS, HelpLines, Prompt, StyledText
from upcard.cli.human.training import Review
from upcard.cli.human.view import (
    BacView,
    BlackjackView,
    View,
    format_bac_outcome,
    format_blackjack_outcome,
    format_net,
    format_side_score,
    format_total,
    iterate_bac_cards,
    render_winnings,
)
from upcard.cli.terminal import get_console, print_output, render_cards
from upcard.protocol import messages
from upcard.protocol.bac import messages as bac
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Decision, Reply, Settled, Turn
from upcard.protocol.cards import Card
from upcard.protocol.messages import Bet, Message, Question, Score
from upcard.protocol.money import format_dollars
from upcard.protocol.trace import Line


class PlainView(View):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._input = LineInput()
        #: While a prompt is open, the notices that would break its line.
        self._deferred_notices: Optional[list[StyledText]] = None
        self._has_expired_question = False
        self._printed_round_number, self._printed_activity = 0, ""

    @property
    def is_muted(self) -> bool:
        """Whether rounds are omitted, so that they do not hide the way to resume."""
        return self.seating.is_dealt_out and not self.list_staked_seats()

    def open_terminal(
        self, introduction: Sequence[StyledText]
    ) -> AbstractContextManager[object]:
        for line in introduction:
            print_output(line)
        return nullcontext()

    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        if not prompt.line:
            return await self._read_idle_input()
        seconds = self.seating.get_seconds_left()
        time_left = "" if seconds is None else f"({seconds} s) "
        terminal.print_prompt(time_left + self.get_prefix(seat) + prompt.line)
        self._deferred_notices, self._has_expired_question = [], False
        try:
            text = terminal.normalize_and_echo_input(await self._input.read_line())
        except trio.Cancelled:
            if self.terms.is_shared:
                self._close_prompt(ends_line=True)
            raise
        self._close_prompt(ends_line=False)
        return text

    async def _read_idle_input(self) -> Optional[str]:
        self.show_activity()
        line = await self._input.read_line()
        is_typed = self._input.is_terminal or self._has_expired_question
        if line and not is_typed and line.strip().lower() not in QUIT_INPUTS:
            self._input.unread_lines.append(line)  # a script's next answer
            await trio.sleep_forever()
        return terminal.normalize_and_echo_input(line)

    def _close_prompt(self, ends_line: bool) -> None:
        notices, self._deferred_notices = self._deferred_notices, None
        if notices is not None and ends_line:
            print_output()
        for notice in notices or ():
            self.show_notice(*notice)

    def discard_input(self) -> None:
        self._has_expired_question = True
        self._input.discard_partial_line()
        self._close_prompt(ends_line=True)

    def show_notice(self, text: str, style: str) -> None:
        if self._deferred_notices is None:
            print_output((f"  {text}", style))
        else:
            self._deferred_notices.append((text, style))

    def show_message(self, message: Message) -> None:
        if not self.is_muted:
            super().show_message(message)

    def show_seat_message(self, seat: int, message: Message) -> None:
        if self.is_muted or seat in self.accounts:
            return
        label = self.get_label(seat)
        if isinstance(message, Bet):
            bets = [self.format_bet(message)[0], *(message.side_bets or ())]
            self.show_notice(f"{label} bets {', '.join(bets)}.", "")
        elif isinstance(message, Decision):
            self.show_notice(f"{label}: {message.move}", "")
        elif isinstance(message, Reply):
            self.show_notice(
                f"{label}: {'accept' if message.accept else 'decline'}", ""
            )
        super().show_seat_message(seat, message)

    def show_activity(self) -> None:
        seating, activity = self.seating, self.seating.format_activity()
        is_asked = self.round.open_questions.keys() & self.accounts.keys()
        if activity != self._printed_activity and not (
            is_asked and seating.is_connected
        ):
            self._printed_activity = activity
            if activity:
                self.show_notice(activity, "bold" if seating.is_dealt_out else "dim")

    def show_help(self, lines: HelpLines) -> None:
        for line in lines:
            print_output("  ", *line)

    def get_page_width(self) -> int:
        return min(get_console().width, 80) - 2

    async def pause_dealing(self) -> None:
        if self.is_animated and self.pace:
            await trio.sleep(self.pace)

    def start_round(self) -> None:
        if self.is_muted or self._printed_round_number == self.open_round_number:
            return
        self._printed_round_number = self.open_round_number
        _print_heading(f"Round {self.open_round_number}")

    async def show_result(self, result: Any) -> None:
        if not self.is_muted:
            await self.print_result(result)

    @abstractmethod
    async def print_result(self, result: Any) -> None:
        """Print the final cards and the scores."""

    def _print_scores(
        self, result: messages.Settled, format_outcome: Callable[[Score], str]
    ) -> None:
        """Print the bet and the result of each other seat, and then the people's."""
        if self.terms.is_shared or isinstance(self, BacView):
            for seat, score in enumerate(result.scores, 1):
                bet = self.round.seats[seat].bet_message
                if bet and list(self.accounts) != [seat]:
                    net = format_net(score.won)
                    label = _pad_label(self.get_label(seat))
                    sides = [
                        f"; {e.name}: {format_side_score(e)}" for e in score.side_bets
                    ]
                    print_output(label, f"{self.format_bet(bet)[0]}: {net}", *sides)
        for seat in self.seating.departures if not self.terms.is_shared else ():
            if result.scores[seat - 1] == messages.ABSENT:
                print_output(_pad_label(self.get_label(seat)), ("absent", "dim"))
        for seat, account in self.accounts.items():
            score = result.scores[seat - 1]
            for side in score.side_bets:
                text = f"Side bet {side.name}: {format_side_score(side)}."
                style = "green" if side.won > 0 else ""
                print_output((f"  {self.get_prefix(seat)}{text}", style))
            print_output(
                f"  {self.get_prefix(seat)}{format_outcome(score)}",
                render_winnings(score),
                f" Bankroll: {format_dollars(account.bankroll)}",
            )


class PlainPluginView(PlainView):
    """Prints the fields of the game's own messages."""

    def show_message(self, message: Message) -> None:
        if type(message).__module__ == messages.__name__:
            return super().show_message(message)
        print_output((f"  {type(message).__name__}", "bold"))
        _print_fields(message, Question if isinstance(message, Question) else Message)

    async def print_result(self, result: messages.Settled) -> None:
        print_output(("  Result", "bold"))
        _print_fields(result, messages.Settled)
        self._print_scores(result, lambda score: f"{score.outcome.capitalize()}. ")


class PlainBacView(PlainView, BacView):
    def show_message(self, message: Message) -> None:
        is_shuffle = isinstance(message, messages.Reshuffled)
        if is_shuffle and self.shoe_end_notice and not self.is_muted:
            _print_heading(self.shoe_end_notice, "bold")
        super().show_message(message)

    async def print_result(self, result: bac.Settled) -> None:
        hands = {"Player": result.player, "Banker": result.banker}
        try:
            for side, card in iterate_bac_cards(result):
                print_output(f"  {side.title()} gets the {card.full_name}.")
                await self.pause_dealing()
        finally:  # the round is already settled, even if Ctrl-C cancels the delay
            for side, hand in hands.items():
                row = render_cards(hand.cards)
                print_output(f"  {side}  ", row, f" value {hand.value}")
            self._print_scores(result, lambda _: format_bac_outcome(result, self.rules))


class PlainBlackjackView(PlainView, BlackjackView):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        # The request most recently printed for each seat in this round.
        self._printed_requests: dict[int, PlayQuestion] = {}

    def start_round(self) -> None:
        super().start_round()
        self._printed_requests.clear()

    def show_tray(self) -> None:
        if self.tray.card_count:
            self.show_notice(
                f"Discard tray: about {self.tray.format_estimate()}", "dim"
            )

    def show_count_text(self, text: str) -> None:
        self.show_notice(text, "cyan")

    def show_review(self, seat: int, review: Review, is_optional: bool) -> None:
        if not is_optional:
            style = "green" if review.is_correct else "magenta"
            self.show_notice(f"Coach: {review.text}", style)

    def show_request(self, seat: int, request: PlayQuestion) -> bool:
        previous = self._printed_requests.get(seat)
        position, hand_count = _get_position(request)
        if previous is None:
            # At a shared table the other seats' cards are printed as they are drawn.
            is_repeat = self.terms.is_shared and self._printed_requests
            if not is_repeat or seat in self.accounts:
                dealer_cards = self.list_dealer_cards(request)
                print_output("  Dealer  ", render_cards(dealer_cards))
            if not is_repeat and self.rules.seats > 1:
                self._print_other_seats(seat, request.seen)
        elif _get_position(previous)[0] != position:
            self._print_earlier_hands(seat, previous, request)
        elif previous.hand == request.hand:
            return False
        self._printed_requests[seat] = request
        note = f", hand {position} of {hand_count}" if hand_count > 1 else ""
        _print_hand(self.get_label(seat), request.hand, note)
        return True

    async def print_result(self, result: Settled) -> None:
        if self._printed_requests:
            print_output()
        self._printed_requests.clear()
        try:
            for _ in result.dealer.cards[1:]:
                await self.pause_dealing()
        finally:  # the round is already settled, even if Ctrl-C cancels the delay
            _print_hand("Dealer", result.dealer)
            for seat in range(1, len(result.hands) + 1):
                self._print_finished_hands(result, seat)
            self._print_scores(result, format_blackjack_outcome)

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
        self, seat: int, previous: PlayQuestion, request: PlayQuestion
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


class PlainDrillView(PlainBlackjackView):
    def observe_line(self, line: Line) -> None:
        self.round.apply_line(line)

    def start_drill_hand(self, title: str) -> None:
        self._printed_requests.clear()
        _print_heading(title)


def _print_heading(title: str, style: str = "dim") -> None:
    print_output()
    print_output((f"── {title} ".ljust(min(60, get_console().width), "─"), style))


def _get_position(request: PlayQuestion) -> tuple[int, int]:
    """Return the 1-based position of the hand, and the seat's number of hands."""
    return (request.position, request.hands) if isinstance(request, Turn) else (1, 1)


def _print_hand(label: str, hand: Hand, note: str = "", is_split: bool = False) -> None:
    total = f" {format_total(hand, is_split)}"
    print_output(_pad_label(label), render_cards(hand.cards), total, (note, "dim"))


def _pad_label(label: str) -> str:
    from rich.cells import cell_len

    return f"  {label}{' ' * (7 - cell_len(label))} "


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
