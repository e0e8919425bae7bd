"""The full-screen blackjack table."""

import textwrap
from collections.abc import Sequence
from typing import Any, Optional

from upcard.actors.blackjack.seat_tracker import SeatTracker
from upcard.cli.human.prompts import StyledText
from upcard.cli.human.screen.base import (
    TABLE_HIGHLIGHT,
    TABLE_TEXT,
    ScreenView,
    draw_heading,
)
from upcard.cli.human.screen.canvas import Canvas, Region, measure_text
from upcard.cli.human.screen.cards import (
    CARD_SIZES,
    LARGE,
    SMALL,
    CardSize,
    draw_cards,
    select_card_size,
)
from upcard.cli.human.training import DecisionRequest, Review
from upcard.cli.human.view import (
    BlackjackView,
    format_blackjack_outcome,
    format_total,
    render_winnings,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rules import FinishedHand
from upcard.protocol.cards import Card
from upcard.protocol.money import format_dollars

SEAT_LABEL_HEIGHT = 2
MIN_HAND_WIDTH = 10  # for a caption such as `20x2 loss`
MAX_HAND_WIDTH = 30
MAX_ADVICE_COUNT = 10
WIN_STYLE, LOSS_STYLE = "bold bright_green", "bold light_salmon1"
OUTCOME_STYLES = {"win": WIN_STYLE, "natural": WIN_STYLE, "push": TABLE_TEXT}


class BlackjackScreen(ScreenView, BlackjackView):
    title = "Blackjack"
    min_panel_height = 6

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        #: The seats of the round on the screen, which stays there during the next bets.
        self._seats: dict[int, SeatTracker] = {}
        self._dealer_cards: Sequence[Optional[Card]] = ()
        self._active_hand: Optional[tuple[int, int]] = None  # seat and position
        self._result: Optional[Settled] = None
        self._count_text = ""
        self._advice: list[StyledText] = []

    def show_count_text(self, text: str) -> None:
        self._count_text = text

    def show_review(self, seat: int, review: Review, is_optional: bool) -> None:
        text, is_correct = review
        text = self.get_prefix(seat) + text[0].upper() + text[1:]
        earlier = [(each, "dim") for each, _ in self._advice[:MAX_ADVICE_COUNT]]
        self._advice = [(text, "green" if is_correct else "bold magenta"), *earlier]
        if self.shows_messages and not is_correct:  # they may cover the coach's panel
            self.show_notice(text, "magenta")

    def show_request(self, seat: int, request: DecisionRequest) -> bool:
        if self.round_count == 0 and not self._seats:  # the table replaces these
            self.show_notice(*self.introduction[-1])
        self._seats, self._result, self.status = self.round.seats, None, []
        self._dealer_cards = self.list_dealer_cards(request)
        self._active_hand = seat, self._seats[seat].hand_index + 1
        self.round_number = self.round_count + 1
        return True

    async def show_result(self, result: Settled) -> None:
        self._seats = self.round.seats
        self._active_hand, self._result, self.status = None, None, []
        self.round_number, self.is_dealing = self.round_count, True
        for card_count in range(2, len(result.dealer.cards)):
            self._dealer_cards = result.dealer.cards[:card_count]
            await self.show_deal_step()
        self._dealer_cards = result.dealer.cards
        self._result, self.is_dealing = result, False
        if len(self.accounts) == 1:
            score = result.scores[min(self.accounts) - 1]
            outcome = format_blackjack_outcome(score), "bold"
            self.status = [outcome, render_winnings(score)]

    def get_min_table_height(self) -> int:
        hand_count = max((len(seat.hands) for seat in self._seats.values()), default=1)
        return SMALL.height + SEAT_LABEL_HEIGHT + max(2 * hand_count, 5)

    def draw_game_panel(self, canvas: Canvas, region: Region) -> None:
        content = draw_heading(canvas, region, "Coach")
        counts = [(self._count_text, "bold cyan")] if self._count_text else []
        hint = self.training.format_hint(), "dim"
        lines = [
            (line, style)
            for text, style in counts + (self._advice or [hint])
            for line in textwrap.wrap(text, content.width, subsequent_indent="  ")
        ]
        for index, line in enumerate(lines[: content.height]):
            canvas.write(content.get_row(index), line)

    def draw_table(self, canvas: Canvas, region: Region) -> None:
        if not self._seats:
            return self.draw_introduction(canvas, region)
        extra_height = region.height - self.get_min_table_height()
        dealer_height = LARGE.height if extra_height >= 4 else SMALL.height
        gap_height = 1 + max(0, extra_height - 4) // 4 if extra_height > 0 else 0
        region = region.split_top(max(gap_height - 1, 0))[1]
        dealer, remainder = region.split_top(dealer_height)
        gap, seats = remainder.split_top(gap_height)
        self._draw_dealer(canvas, dealer)
        if gap_height > 1:
            verb = "hits" if self.rules.soft_17 == "hit" else "stands on"
            text = f"Blackjack pays {self.rules.blackjack_pays}. Dealer {verb} soft 17."
            canvas.write_centered(
                gap.get_row((gap_height - 1) // 2), (text, "dark_sea_green")
            )
        self._draw_seats(canvas, seats)

    def _draw_dealer(self, canvas: Canvas, region: Region) -> None:
        cards = self._dealer_cards
        card_region = region.center(region.width - 24, region.height)
        size = select_card_size(card_region, len(cards))
        used = draw_cards(canvas, card_region, cards, size)
        row = region.get_row(size.height // 2)
        canvas.write(row.split_left(used.left - 8)[1], ("Dealer", TABLE_TEXT))
        if len(cards) > 1 and all(cards):
            total = format_total(Hand.of(*filter(None, cards)))
            right = row.split_left(used.left + used.width + 2)[1]
            canvas.write(right, (total, "bold bright_white"))

    def _draw_seats(self, canvas: Canvas, region: Region) -> None:
        area = region.split_top(region.height - SEAT_LABEL_HEIGHT)[0]
        columns, label_top = area.divide(len(self._seats)), area.top
        for (number, seat), column in zip(self._seats.items(), columns):
            size, cells = _arrange_hands(column, seat.hands)
            for position, (finished, cell) in enumerate(zip(seat.hands, cells), 1):
                cell = cell._replace(width=cell.width - 1)
                cards, card_region = finished.hand.cards, cell
                if len(cells) > 1 and size.height > 1:  # overlap groups a split hand
                    card_region = cell.center(size.measure_row(len(cards)), cell.height)
                draw_cards(canvas, card_region, cards, size)
                captions = self._list_captions(number, position, finished)
                _write_first_fit(canvas, cell.get_row(size.height), captions)
                label_top = max(label_top, cell.top + size.height + 1)
        for number, column in enumerate(columns, 1):
            label = Region(column.left, label_top, column.width - 1, SEAT_LABEL_HEIGHT)
            self._draw_seat_label(canvas, label, number)

    def _list_captions(
        self, seat: int, position: int, finished: FinishedHand
    ) -> list[list[StyledText]]:
        """Return a hand's caption in several lengths, the longest first."""
        hand, is_split = finished.hand, len(self._seats[seat].hands) > 1
        outcome = "surrender" if finished.surrendered else "bust" if hand.bust else ""
        if self._result and not outcome:
            outcome = self.rules.determine_outcome(
                finished, is_split, self._result.dealer
            )
        style = OUTCOME_STYLES.get(outcome, LOSS_STYLE) if outcome else TABLE_TEXT
        outcome = outcome.replace("natural", "win")
        total = str(hand.total) if hand.bust else format_total(hand, is_split)
        is_doubled = finished.bets > 1
        texts = [
            ", ".join(filter(None, [total, "doubled" * is_doubled, outcome])),
            f"{total}{' x2' * is_doubled} {outcome}".strip(),
            f"{hand.total}{'x2' * is_doubled} {outcome}".strip(),
            outcome,
        ]
        if self._active_hand == (seat, position):
            return [[(f"▶ {text}", TABLE_HIGHLIGHT)] for text in texts]
        return [[(text, style)] for text in texts]

    def _draw_seat_label(self, canvas: Canvas, region: Region, number: int) -> None:
        seat, is_person = self._seats[number], number in self.accounts
        name = self.get_label(number)
        style = "bold bright_white" if is_person else TABLE_TEXT
        if number == self.active_seat and self.prompt:
            style = TABLE_HIGHLIGHT
        names = [[(name, style)]]
        if is_person and len(self.accounts) > 1:
            bankroll = _format_amount(self.get_visible_history(number)[-1])
            names.insert(0, [(f"{name} ({bankroll})", style)])
        _write_first_fit(canvas, region.get_row(0), names)
        if seat.bet is None or not seat.hands:  # not dealt in
            return
        bet = _format_amount(seat.bet)
        texts = [f"bet {bet}", bet]
        if seat.is_insured:
            texts = [f"bet {bet}, insured", f"{bet} ins.", bet]
        amounts = [[(text, TABLE_TEXT)] for text in texts]
        if self._result and (won := self._result.scores[number - 1].won):
            net = _format_amount(won, signed=True), WIN_STYLE if won > 0 else LOSS_STYLE
            amounts = [[(f"{texts[0]}: ", TABLE_TEXT), net], [net]]
        _write_first_fit(canvas, region.get_row(1), amounts)


def _arrange_hands(
    region: Region, hands: Sequence[FinishedHand]
) -> tuple[CardSize, list[Region]]:
    """Return the largest card size at which `hands` fit, and each hand's region."""
    card_count = max((len(each.hand.cards) for each in hands), default=1)
    for size in CARD_SIZES:
        for column_count in range(max(len(hands), 1), 0, -1):
            row_count = -(-max(len(hands), 1) // column_count)
            width = max(size.measure_row(card_count) + 1, MIN_HAND_WIDTH)
            height = row_count * (size.height + 1)
            grid_width = column_count * max(width, MAX_HAND_WIDTH)
            grid = region.center(grid_width, region.height).split_top(height)[0]
            cells = grid.divide(column_count, row_count)
            if width * column_count <= region.width and height <= region.height:
                return size, cells
    return size, cells


def _write_first_fit(
    canvas: Canvas, region: Region, alternatives: Sequence[Sequence[StyledText]]
) -> None:
    fitting = (each for each in alternatives if measure_text(each) <= region.width)
    canvas.write_centered(region, *next(fitting, alternatives[-1]))


def _format_amount(cents: int, signed: bool = False) -> str:
    return format_dollars(cents, signed).removesuffix(".00")
