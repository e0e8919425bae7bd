"""The full-screen blackjack table."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any, Optional

from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.cli.human.prompts import Prompt, StyledText
from upcard.cli.human.screen.base import (
    BAR_STEPS,
    LOSS_STYLE,
    TABLE_HIGHLIGHT,
    TABLE_TEXT,
    WIN_STYLE,
    Alternatives,
    ScreenView,
    draw_bar,
    draw_heading,
    render_net,
)
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.cli.human.screen.cards import (
    CARD_SIZES,
    HUGE,
    LARGE,
    SMALL,
    CardSize,
    draw_cards,
    select_card_size,
)
from upcard.cli.human.training import Review
from upcard.cli.human.view import (
    BlackjackView,
    format_amount,
    format_blackjack_outcome,
    format_total,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rules import FinishedHand
from upcard.protocol.cards import Card

MIN_HAND_WIDTH = 10  # for a caption such as `20x2 loss`
MAX_HAND_WIDTH = 30
TRAY_WIDTH = 15
#: The key of the dealer, among seat numbers.
DEALER_SEAT = 0
MAX_ADVICE_COUNT = 10
OUTCOME_STYLES = {"win": WIN_STYLE, "natural": WIN_STYLE, "push": TABLE_TEXT}


class BlackjackScreen(ScreenView, BlackjackView):
    _result: Optional[Settled]
    title = "Blackjack"
    min_panel_height = 6

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        #: A shared table adds a row for the seat's status.
        self._label_height = 3 if self.terms.is_shared else 2
        self._dealer_cards: Sequence[Optional[Card]] = ()
        self._active_hand: Optional[tuple[int, int]] = None  # seat and position
        #: By seat, how many of its cards the animation has dealt so far.
        self._dealt_counts: Counter[int] = Counter()
        self._is_animating = False
        self._count_text = ""
        self._advice: list[StyledText] = []

    def show_count_text(self, text: str) -> None:
        self._count_text = text

    def show_review(self, seat: int, review: Review, is_optional: bool) -> None:
        text, is_correct, _ = review
        text = self.get_prefix(seat) + text[0].upper() + text[1:]
        earlier = [(each, "dim") for each, _ in self._advice[:MAX_ADVICE_COUNT]]
        self._advice = [(text, "green" if is_correct else "bold magenta"), *earlier]
        if self.shows_messages and not is_correct:  # they may cover the coach's panel
            self.show_notice(text, "magenta")

    def show_request(self, seat: int, request: PlayQuestion) -> bool:
        if not (self.round_count or self.shown_seats or self._notice):
            self.show_notice(*self.introduction[-1])  # the table replaces it
        self._show_open_round()
        self._dealer_cards = self.list_dealer_cards(request)
        self._active_hand = seat, self.shown_seats[seat].hand_index + 1
        self.round_number = self.open_round_number
        return True

    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        # Here Ctrl-C settles the round. At a shared table the time is already running.
        if not self.terms.is_shared:
            await self._deal_cards()
        return await super().read_input(seat, prompt)

    async def show_result(self, result: Settled) -> None:
        self._show_open_round()
        self._active_hand, self._dealer_cards = None, result.dealer.cards
        self.round_number = self.settled_round_number
        self.is_dealing = True
        await self._deal_cards()
        self._result, self.is_dealing = result, False
        if self.has_one_person:
            outcome = format_blackjack_outcome(result.scores[self.first_seat - 1])
            self.status = self.render_outcome(result, outcome)

    def _show_open_round(self) -> None:
        if self.shown_seats is not self.round.seats:
            self._dealt_counts.clear()
        self.shown_seats, self._result, self.status = self.round.seats, None, []

    async def _deal_cards(self) -> None:
        """Show each new card in turn: the first two of each seat, and then the rest."""
        totals = {
            number: sum(len(each.hand.cards) for each in seat.hands)
            for number, seat in self.shown_seats.items()
        }
        totals[DEALER_SEAT] = sum(map(bool, self._dealer_cards))
        if self.terms.is_shared:  # only the dealer's draws are animated
            self._dealt_counts = Counter(totals | {DEALER_SEAT: 1})
        steps = [(seat, n) for n in (1, 2) for seat in totals if n <= totals[seat]]
        steps = [step for step in steps if step != (DEALER_SEAT, 2)]
        steps += [(s, n) for s, total in totals.items() for n in range(2, total + 1)]
        self._is_animating = True
        try:
            for seat, card_count in steps:
                if card_count > self._dealt_counts[seat]:
                    if self._dealt_counts:
                        await self.show_deal_step()
                    self._dealt_counts[seat] = card_count
        finally:
            self._is_animating = False

    def _list_visible_hands(self, seat: int) -> list[FinishedHand]:
        """Return the hands of `seat`, without the cards that are still to be shown."""
        hands, card_count = [], self._dealt_counts[seat] if self._is_animating else None
        for each in self.shown_seats[seat].hands:
            if card_count is not None and card_count < len(each.hand.cards):
                each = FinishedHand(Hand.of(*each.hand.cards[:card_count]))
            card_count = card_count and card_count - len(each.hand.cards)
            hands.append(each)
        return hands

    def get_min_table_height(self) -> int:
        hand_count = max(
            (len(seat.hands) for seat in self.shown_seats.values()), default=1
        )
        return SMALL.height + self._label_height + max(2 * hand_count, 5)

    def draw_game_panel(self, canvas: Canvas, region: Region) -> None:
        content = draw_heading(canvas, region, "Coach")
        counts = [(self._count_text, "bold cyan")] if self._count_text else []
        hint = self.training.format_hint(), "dim"
        lines: list[list[StyledText]] = []
        for index, (text, style) in enumerate(counts + (self._advice or [hint])):
            rows = textwrap.wrap(text, content.width, subsequent_indent="  ")
            if index > len(counts) and len(lines) + len(rows) > content.height:
                break  # half of an earlier review would mislead
            lines += [[(row, style)] for row in rows]
        canvas.write_lines(content, lines)

    def draw_table(self, canvas: Canvas, region: Region) -> None:
        if not self.shown_seats:
            if self.terms.is_shared:
                region, labels = region.split_top(region.height - self._label_height)
                self.draw_seat_labels(canvas, labels)
            return self.draw_introduction(canvas, region)
        extra_height = region.height - self.get_min_table_height()
        dealer_height = LARGE.height if extra_height >= 4 else SMALL.height
        spare_height = extra_height - 4
        if extra_height >= 2 * HUGE.height:
            dealer_height, spare_height = HUGE.height, spare_height - 8
        gap_height = 1 + max(0, spare_height) // 4 if extra_height > 0 else 0
        region = region.split_top(max(gap_height - 1, 0))[1]
        dealer, remainder = region.split_top(dealer_height)
        gap, seats = remainder.split_top(gap_height)
        self._draw_dealer(canvas, dealer)
        self._draw_tray(canvas, dealer.split_left(2)[1]._replace(width=TRAY_WIDTH))
        if gap_height > 1:
            verb = "hits" if self.rules.soft_17 == "hit" else "stands on"
            text = f"Blackjack pays {self.rules.blackjack_pays}. Dealer {verb} soft 17."
            canvas.write_centered(
                gap.get_row((gap_height - 1) // 2), (text, "dark_sea_green")
            )
        self._draw_seats(canvas, seats, max(dealer_height, LARGE.height))

    def _draw_dealer(self, canvas: Canvas, region: Region) -> None:
        cards = self._dealer_cards
        if self._is_animating:
            dealt_count = self._dealt_counts[DEALER_SEAT]
            has_hole_card = dealt_count == 1 and self.rules.hole_card != "none"
            cards = [*cards[:dealt_count], *[None] * has_hole_card]
        if not cards:
            return
        margin = TRAY_WIDTH + len("  Dealer  ")
        card_region = region.center(region.width - 2 * margin, region.height)
        size = select_card_size(card_region, len(cards))
        used = draw_cards(canvas, card_region, cards, size)
        row = region.get_row(size.height // 2)
        canvas.write(row.split_left(used.left - 8)[1], ("Dealer", TABLE_TEXT))
        if len(cards) > 1 and all(cards):
            total = format_total(Hand.of(*filter(None, cards)))
            right = row.split_left(used.left + used.width + 2)[1]
            canvas.write(right, (total, "bold bright_white"))

    def _draw_tray(self, canvas: Canvas, region: Region) -> None:
        """Draw the discards as a stack, in a tray as high as the whole shoe."""
        if self.tray.card_count is None:
            return
        stack, caption = region.split_top(region.height - 1)
        fraction = self.tray.card_count / self.rules.shoe_size
        canvas.write_lines(stack, [[("│    │", TABLE_TEXT)]] * stack.height)
        level = round(fraction * stack.height * BAR_STEPS)
        draw_bar(canvas, stack._replace(left=stack.left + 1, width=4), level, "white")
        canvas.write(stack.get_row(-1).split_left(7)[1], ("Discards", TABLE_TEXT))
        canvas.write(caption, (self.tray.format_estimate(), TABLE_TEXT))

    def _draw_seats(self, canvas: Canvas, region: Region, max_card_height: int) -> None:
        area = region.split_top(region.height - self._label_height)[0]
        numbers, label_top = self.list_visible_seats(), area.top
        for number, column in zip(numbers, area.divide(len(numbers))):
            hands = self._list_visible_hands(number)
            size, cells = _arrange_hands(
                column, self.shown_seats[number].hands, max_card_height
            )
            for position, (finished, cell) in enumerate(zip(hands, cells), 1):
                cell = cell._replace(width=cell.width - 1)
                cards, card_region = finished.hand.cards, cell
                if len(cells) > 1 and size.height > 1:  # overlap groups a split hand
                    card_region = cell.center(size.measure_row(len(cards)), cell.height)
                if cards:
                    draw_cards(canvas, card_region, cards, size)
                    captions = self._list_captions(number, position, finished)
                    canvas.write_first_fit(cell.get_row(size.height), captions)
                label_top = max(label_top, cell.top + size.height + 1)
        self.draw_seat_labels(
            canvas, region._replace(top=label_top, height=self._label_height)
        )

    def _list_captions(
        self, seat: int, position: int, finished: FinishedHand
    ) -> list[list[StyledText]]:
        """Return a hand's caption in several lengths, the longest first."""
        hand, is_split = finished.hand, len(self.shown_seats[seat].hands) > 1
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
        if self._active_hand == (seat, position) and not self._is_animating:
            return [[(f"▶ {text}", TABLE_HIGHLIGHT)] for text in texts]
        return [[(text, style)] for text in texts]

    def list_bet_rows(self, seat: int) -> list[Alternatives]:
        state = self.shown_seats[seat]
        if state.bet is None or not state.hands:  # not dealt in
            return [[[]]] if self.terms.is_shared else []
        bet = format_amount(state.bet)
        texts = [f"bet {bet}", bet]
        if state.is_insured:
            texts = [f"bet {bet}, insured", f"{bet} ins.", bet]
        amounts = [[(text, TABLE_TEXT)] for text in texts]
        if self._result and (won := self._result.scores[seat - 1].net):
            net = render_net(won)
            label = texts[0] + " and side bets" * bool(state.side_stakes)
            amounts = [[(f"{label}: ", TABLE_TEXT), net], [net]]
        return [amounts]


def _arrange_hands(
    region: Region, hands: Sequence[FinishedHand], max_card_height: int
) -> tuple[CardSize, list[Region]]:
    """Return the largest card size at which `hands` fit, and each hand's region."""
    card_count = max((len(each.hand.cards) for each in hands), default=1)
    for size in (each for each in CARD_SIZES if each.height <= max_card_height):
        for column_count in range(max(len(hands), 1), 0, -1):
            row_count = -(-max(len(hands), 1) // column_count)
            width = max(size.measure_row(card_count) + 1, MIN_HAND_WIDTH)
            height = row_count * (size.height + 1)
            grid_width = column_count * max(width, MAX_HAND_WIDTH, 4 * size.width)
            grid = region.center(grid_width, region.height).split_top(height)[0]
            cells = grid.divide(column_count, row_count)
            if width * column_count <= region.width and height <= region.height:
                return size, cells
    return size, cells
