"""What the people at one keyboard share: a view, in plain lines or on the full screen.

A view knows the game only from its `Terms` and the table's public lines.
"""

import sys
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import zip_longest
from random import Random
from typing import Any, Optional, TypeVar

import trio

from upcard.actors.game.round import Round, is_public
from upcard.actors.records.log import SavedLog
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.cli.human.account import Account
from upcard.cli.human.prompts import (
    BACK,
    HELP_INPUTS,
    QUIT_INPUTS,
    HelpLines,
    Page,
    Prompt,
    StyledText,
    render_invalid_input,
)
from upcard.cli.human.roads import format_winner_counts
from upcard.cli.human.seating import Seating
from upcard.cli.human.training import Review, Training, parse_count
from upcard.cli.human.tray import DiscardTray
from upcard.protocol.bac import messages as bac
from upcard.protocol.bac.rules import BANKER, PUSH, SIDES, SUPER_6_PAYS
from upcard.protocol.bac.rules import Rules as BacRules
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Offer, Turn
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError
from upcard.protocol.messages import (
    ABSENT,
    TABLE,
    Bet,
    Message,
    OpenRound,
    Reshuffled,
    Score,
    Settled,
    get_player_role,
    get_player_roles,
)
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import SideScore
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

T = TypeVar("T")

DEFAULT_PACE_SECONDS = 0.25
OUTCOME_PREFIXES = {"natural": "Blackjack! ", "push": "Push. "}


class View(ABC):
    """Shows the table to the people in `seats`. `names` replace seat numbers.

    `pace` is the seconds for each card. By default it is 0 unless output is a terminal.
    """

    def __init__(
        self,
        terms: Terms,
        seats: Sequence[int],
        names: Mapping[int, str] = {},
        training: Training = Training(),
        pace: Optional[float] = None,
    ) -> None:
        default_pace = DEFAULT_PACE_SECONDS if sys.stdout.isatty() else 0
        self.pace = default_pace if pace is None else pace
        self.terms, self.training = terms, training
        self.rules: Any = terms.rules
        self.round, self.tray = Round(terms), DiscardTray(terms.rules)
        self.accounts = {seat: Account(terms) for seat in sorted(seats)}
        self.first_seat = min(seats)
        self.seating = Seating(self.round, self.accounts, names)
        self.get_label = self.seating.get_label
        self.is_animated = True
        #: Held by the Player that is showing lines or reading input.
        self.lock = trio.StrictFIFOLock()
        self.quit_seats: set[int] = set()
        #: What the person can open at the current prompt, besides the help.
        self.page: Optional[Page] = None
        self.has_started = self.is_interrupted = False
        self._pending_lines: deque[Line] = deque()
        roles = get_player_roles(terms.rules.seats)
        self._seat_numbers = {role: seat for seat, role in enumerate(roles, 1)}
        self._table_round_number = 1

    @property
    def has_one_person(self) -> bool:
        return len(self.accounts) == 1

    @property
    def round_count(self) -> int:
        return max(account.round_count for account in self.accounts.values())

    @property
    def open_round_number(self) -> int:
        """The number of the round in play. At a shared table it is the table's."""
        if self.terms.is_shared:
            return self._table_round_number
        return self.round_count + 1

    @property
    def settled_round_number(self) -> int:
        """The number of the round whose `Settled` was the last line."""
        return self._table_round_number if self.terms.is_shared else self.round_count

    def format_bet(self, bet: Bet) -> list[str]:
        """Return `bet` in several lengths, the longest first."""
        return [format_amount(bet.amount)]

    def get_prefix(self, seat: int) -> str:
        """Return the text that identifies `seat` if several people play."""
        return "" if self.has_one_person else f"{self.get_label(seat)}: "

    def render_outcome(self, result: Settled, outcome: str) -> list[StyledText]:
        """Return `outcome`, and the winnings if only one person plays."""
        if not self.has_one_person:
            return [(outcome, "bold")]
        return [(outcome, "bold"), render_winnings(result.scores[self.first_seat - 1])]

    def list_solvent_seats(self) -> list[int]:
        """Return the seats of the people who can cover the minimum bet."""
        minimum = self.terms.min_bet
        return [seat for seat, a in self.accounts.items() if a.bankroll >= minimum]

    def list_staked_seats(self) -> list[int]:
        """Return the seats of the people who have money on the current round."""
        return [seat for seat in self.accounts if self.round.seats[seat].bet]

    # Lines

    def observe_line(self, line: Line) -> None:
        """Queue `line` for `show_pending_lines`, if it is public."""
        if is_public(line):
            self._pending_lines.append(line)

    def restore_line(self, line: Line) -> None:
        """Apply a line of a saved game, with no output."""
        self._apply_line(line)

    async def show_pending_lines(self) -> None:
        """Apply and show the queued lines in order. The caller holds `lock`."""
        while self._pending_lines:
            line = self._pending_lines.popleft()
            message = self._apply_line(line)
            if isinstance(message, Settled):
                await self.show_result(message)
            elif message:
                self.show_message(message)
            self._show_table_line(line)

    def reset_table(self, names: Mapping[int, str]) -> None:
        """Forget the round and the seats, after a reconnection."""
        self.round.reset()
        self.tray.card_count = None
        self.seating.names, self.seating.departures = dict(names), {}
        self.seating.is_connected = True

    def _apply_line(self, line: Line) -> Optional[Message]:
        """Update the state with no output. Returns any message to the first person."""
        self.has_started, message = True, line.message
        self.round.apply_line(line)
        if TABLE in (line.sender, line.receiver):
            self.tray.apply_message(message)
        receiver = get_player_role(self.first_seat)
        if seat := self._seat_numbers.get(line.sender):
            self.seating.apply_message(seat, message)
        elif isinstance(message, OpenRound) and self.terms.is_shared:
            self._table_round_number = line.round
        elif isinstance(message, OpenRound):
            for seat, account in self.accounts.items():
                if (funds := message.funds[seat - 1]) is not None:
                    account.history[-1] = funds
        elif isinstance(message, Settled) and self.terms.is_shared:
            receiver = TABLE  # a seat that is not dealt in gets no copy
        if line.receiver != receiver:
            return None
        self.apply_message(message)
        return message

    def _show_table_line(self, line: Line) -> None:
        """Announce changes of seats, and at a shared table show every seat's play."""
        message, seats = line.message, self._seat_numbers
        seat = seats.get(line.sender)
        if seat and (text := self.seating.format_announcement(seat, message)):
            if seat not in self.quit_seats:
                self.show_notice(text, "cyan")
        elif self.terms.is_shared:
            if isinstance(message, OpenRound):
                self.start_round()
            elif seat := seat or seats.get(line.receiver):
                self.show_seat_message(seat, message)

    def apply_message(self, message: Message) -> None:
        """Update the state, once for a message that every seat receives."""
        if self.training.count:
            self.training.count.apply_message(message)
        if isinstance(message, Settled):
            for seat, account in self.accounts.items():
                if (score := message.scores[seat - 1]) != ABSENT:
                    account.record_result(score.net, score.side_bets)

    def restore_log(self, log: SavedLog) -> None:
        """Add the rounds in `log`, which precede the first line."""
        for seat, account in self.accounts.items():
            for won in log.get_seat_results(seat - 1):
                account.record_result(won)
            for each in self.terms.side_bets:
                account.side_scores += log.iterate_side_scores(each.name, seat - 1)

    # Input

    async def read_value(
        self,
        seat: int,
        prompt: Prompt,
        parse_input: Callable[[str], T],
        get_help: Callable[[], HelpLines],
        page: Optional[Page] = None,
    ) -> Optional[T]:
        """Prompt until `parse_input` raises no `InputError`, and return its result.

        Returns None once the person in `seat` has quit or the input has ended.
        """
        self.page = page
        while seat not in self.quit_seats:
            text = await self.read_input(seat, prompt)
            if text is None or text.lower() in QUIT_INPUTS:
                self.quit_seats.add(seat)
            elif text.lower() in HELP_INPUTS:
                self.show_help(get_help())
            elif page and text.lower() in (page.word, page.word[0]):
                self.show_help(page.render(self.get_page_width()))
            else:
                try:
                    if text.lower() == BACK and BACK not in prompt.shortcuts.values():
                        raise InputError("there is no earlier question to go back to")
                    return parse_input(text)
                except InputError as error:
                    self.show_notice(*render_invalid_input(error))
        return None

    @abstractmethod
    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        """Return the input of the person in `seat`, or None at end of file."""

    @abstractmethod
    def discard_input(self) -> None:
        """Discard what was typed for a question that has expired."""

    # Output

    @abstractmethod
    def open_terminal(
        self, introduction: Sequence[StyledText]
    ) -> AbstractContextManager[object]:
        """Return the context in which the game runs."""

    @abstractmethod
    def show_notice(self, text: str, style: str) -> None:
        """Show an event or an input error."""

    @abstractmethod
    def show_help(self, lines: HelpLines) -> None:
        """Show the response to `?`."""

    @abstractmethod
    def get_page_width(self) -> int:
        """Return the columns that `show_help` has."""

    @abstractmethod
    async def show_result(self, result: Any) -> None:
        """Show a `Settled` that has been applied."""

    def show_message(self, message: Message) -> None:
        """Show any other message that has been applied."""
        if isinstance(message, Reshuffled) and self.round_count:
            self.show_notice("The dealer shuffles.", "dim")

    def show_seat_message(self, seat: int, message: Message) -> None:
        """Show a `message` from or to any `seat` of a shared table."""

    def show_activity(self) -> None:
        """Show what a shared table waits for."""

    def start_round(self) -> None:
        """Mark the start of the next round."""

    def show_ending(self, reason: str) -> None:
        """Keep the last round visible until the user has seen it."""


class BlackjackView(View):
    def show_message(self, message: Message) -> None:
        if isinstance(message, Reshuffled) and message.mid_round:
            self.show_notice("The shoe ran out, so the discards are shuffled.", "dim")
        elif isinstance(message, Reshuffled) and self.round_count:
            self.show_notice("The dealer shuffles a fresh shoe.", "dim")

    def show_seat_message(self, seat: int, message: Message) -> None:
        if isinstance(message, (Turn, Offer)) and seat not in self.accounts:
            self.show_request(seat, message)

    @abstractmethod
    def show_request(self, seat: int, request: PlayQuestion) -> bool:
        """Show the cards on which `seat` must decide. Returns whether any are new."""

    @abstractmethod
    def show_count_text(self, text: str) -> None:
        """Show the current count."""

    @abstractmethod
    def show_review(self, seat: int, review: Review, is_optional: bool) -> None:
        """Show the coach's `review`. A view without a panel omits an optional one."""

    def show_tray(self) -> None:
        """Show the discard tray, unless it is always visible."""

    def show_count(self, seen_cards: tuple[Card, ...]) -> None:
        if (count := self.training.count) and not count.is_hidden:
            self.show_count_text(count.format_counts(seen_cards))

    async def ask_count(self, random: Random) -> None:
        """If a question on the count is due, ask the person who has had fewest."""
        if (count := self.training.count) and count.is_question_due(random):
            names, results = count.list_quiz_names(), count.quiz_results
            seats = self.list_solvent_seats()
            seat = min(seats, key=lambda each: len(results[each, names[0]]))
            for name in names:
                title = f"What is the {name}?"
                prompt = Prompt(title, title, {}, accepts_number=True)
                answer = await self.read_value(
                    seat, prompt, parse_count, count.build_quiz_help
                )
                if answer is not None:
                    review = count.review_count(seat, name, answer, self.tray)
                    self.show_review(seat, review, is_optional=False)

    def list_dealer_cards(self, request: PlayQuestion) -> list[Optional[Card]]:
        """Return the upcard, and None for a hole card."""
        has_hole_card = self.rules.hole_card != "none"
        return [request.upcard, None] if has_hole_card else [request.upcard]


class BacView(View):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.winners: list[str] = []
        #: The index in `winners` of the current shoe's first round.
        self.shoe_start_index = 0
        #: The totals of the shoe that has just ended, until the next round is settled.
        self.shoe_end_notice = ""

    def apply_message(self, message: Message) -> None:
        super().apply_message(message)
        if isinstance(message, bac.Settled):
            self.winners.append(message.winner)
            self.shoe_end_notice = ""
        elif isinstance(message, Reshuffled):
            # One round is no shoe: such rules shuffle before every round.
            if len(shoe := self.winners[self.shoe_start_index :]) > 1:
                totals = format_winner_counts(shoe)
                self.shoe_end_notice = f"End of the shoe: {len(shoe)} rounds, {totals}."
            self.shoe_start_index = len(self.winners)

    def format_bet(self, bet: Any) -> list[str]:
        amount, side = format_amount(bet.amount), bet.side.title()
        return [f"{amount} on {side}", f"{side} {amount}", f"{side[0]} {amount}"]

    def restore_log(self, log: SavedLog) -> None:
        super().restore_log(log)
        for number, row in enumerate(log.iterate_rows(), 2):
            winner = row["winner"]
            if winner.lower() not in SIDES:
                problem = f"{log.path}: row {number}: {winner!r} is not a winner"
                raise InputError(problem, "resume")
            self.winners.append(winner.lower())
        self.shoe_start_index = len(self.winners)  # a log does not record its shoes


def iterate_bac_cards(result: bac.Settled) -> Iterator[tuple[str, Card]]:
    """Yield each card with its side, in the order of dealing."""
    for cards in zip_longest(result.player.cards, result.banker.cards):
        for side, card in zip(("player", "banker"), cards):
            if card:
                yield side, card


def format_amount(cents: int) -> str:
    return format_dollars(cents).removesuffix(".00")


def format_net(cents: int) -> str:
    return format_dollars(cents, signed=True) if cents else "push"


def render_winnings(score: Score) -> StyledText:
    if score == ABSENT:
        return "You had no bet.", "dim"
    amount = format_dollars(abs(score.net))
    suffix = " in total" if score.side_bets else ""
    if score.net > 0:
        return f"You win {amount}{suffix}.", "bold green"
    if score.net < 0:
        return f"You lose {amount}{suffix}.", "bold red"
    return "You break even." if suffix else "You keep your money.", "bold yellow"


def format_side_score(score: SideScore) -> str:
    """Return the result of a side bet, without its name."""
    return f"{score.category}, {format_net(score.won).removesuffix('.00')}"


def format_blackjack_outcome(score: Score) -> str:
    insurance = f"Insurance {score.side_bet}. " if score.side_bet else ""
    return OUTCOME_PREFIXES.get(score.outcome, "") + insurance


def format_bac_outcome(result: bac.Settled, rules: BacRules) -> str:
    winner, banker = result.winner, result.banker
    if winner == BANKER and rules.banker_exception != "none":
        outcome, _ = rules.settle_bet(
            BANKER, 0, winner, banker.value, len(banker.cards)
        )
        if outcome == PUSH:
            return "Banker wins with a three-card 7: its bets push. "
        if rules.banker_exception == "super-6" and banker.value == 6:
            return f"Banker wins with a 6, which pays {SUPER_6_PAYS}. "
    return "It is a tie. " if winner == "tie" else f"{winner.capitalize()} wins. "


def format_total(hand: Hand, is_split: bool = False) -> str:
    if hand.bust:
        return f"{hand.total}, bust"
    return "blackjack" if hand.natural and not is_split else hand.total_text
