"""The full-screen Bac table, with its scoreboards."""

from typing import Any, Optional

from upcard.cli.human.roads import BOARD_HEIGHT, render_roads
from upcard.cli.human.screen.base import (
    TABLE_HIGHLIGHT,
    TABLE_TEXT,
    Alternatives,
    ScreenView,
    render_net,
)
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.cli.human.screen.cards import (
    HUGE,
    LARGE,
    RANK_AND_SUIT,
    CardSize,
    draw_cards,
    select_card_size,
)
from upcard.cli.human.view import BacView, format_bac_outcome, iterate_bac_cards
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import BANKER, SUPER_6_PAYS, TIE
from upcard.protocol.cards import Card
from upcard.protocol.money import format_dollars

MAX_TABLE_WIDTH = 130
#: The rows for a hand's title, its value and the payouts.
CAPTION_HEIGHT = 3
SHOE_END_STYLE = "bold black on bright_yellow"
EXCEPTIONS = {"ez": "3-card 7 push", "super-6": f"{SUPER_6_PAYS} on a 6"}


class BacScreen(ScreenView, BacView):
    _result: Optional[Settled]
    min_panel_height = BOARD_HEIGHT

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        rules = self.rules
        self.title = "Baccarat" if rules.third_cards else "Bac"
        #: The rows for each seat's name, bet, result and status, unless there is one.
        self._label_height = 4 if rules.seats > 1 or self.terms.is_shared else 0
        self._payouts = {
            "player": rules.player_pays,
            TIE: rules.tie_pays,
            "banker": rules.banker_pays,
        }
        self._cards: dict[str, list[Card]] = {}

    async def show_result(self, result: Settled) -> None:
        self._result, self._cards = result, {"player": [], "banker": []}
        self.round_number, self.is_dealing = self.settled_round_number, True
        self.shown_seats = self.round.seats
        for side, card in iterate_bac_cards(result):
            self._cards[side].append(card)
            self.status = [(f"{side.title()} gets the {card.full_name}.", "")]
            await self.show_deal_step()
        self.status = self.render_outcome(
            result, format_bac_outcome(result, self.rules)
        )
        self.is_dealing = False

    def get_min_table_height(self) -> int:
        """The cards shrink, so that side bets never displace the scoreboards."""
        return self._measure_table(RANK_AND_SUIT.height)

    def _measure_table(self, card_height: int) -> int:
        return card_height + CAPTION_HEIGHT + max(self._label_height, 1)

    def get_panel_height(self, body_height: int) -> int:
        spare_height = body_height - self._measure_table(LARGE.height)
        return BOARD_HEIGHT * (2 if spare_height >= 2 * BOARD_HEIGHT else 1)

    def clear_table(self) -> None:
        super().clear_table()
        self._result = None

    def list_bet_rows(self, seat: int) -> list[Alternatives]:
        if not (self._result and (bet := self.shown_seats[seat].bet_message)):
            return [[[]]] * 2
        net = render_net(self._result.scores[seat - 1].net)
        bets = [[(text, TABLE_TEXT)] for text in self.format_bet(bet)]
        return [bets, [[] if self.is_dealing else [net]]]

    def draw_table(self, canvas: Canvas, region: Region) -> None:
        card_height = region.height - self._measure_table(0)
        if card_height < HUGE.height + 2:  # it would leave no margin
            card_height = min(card_height, LARGE.height)
        size = select_card_size(region._replace(height=card_height), 3)
        width = MAX_TABLE_WIDTH if size == HUGE else MAX_TABLE_WIDTH * 2 // 3
        table = region.center(width, self._measure_table(size.height) + 2)
        table, labels = table.split_top(table.height - self._label_height)
        if self._label_height:
            self.draw_seat_labels(canvas, labels)
        hands, bets = table.split_top(max(table.height - 2, size.height + 2))
        result = self._result
        if result:
            for side, cell in zip(self._cards, hands.divide(2)):
                self._draw_hand(canvas, cell, size, side, result)
        else:
            self.draw_introduction(canvas, region.split_top(bets.top - region.top)[0])
        for (side, payout), cell in zip(self._payouts.items(), bets.divide(3)):
            text = f"{side.title()} pays {payout}"
            if side == BANKER and (note := EXCEPTIONS.get(self.rules.banker_exception)):
                text = f"Banker {payout}, {note}"
            canvas.write_centered(cell.get_row(0), (text, TABLE_TEXT))
            if result and result.bet_on == side and not self._label_height:
                text = f"your bet: {format_dollars(result.scores[0].bet)}"
                canvas.write_centered(cell.get_row(1), (text, TABLE_HIGHLIGHT))
        if self.shoe_end_notice:  # in place of the payouts
            row = region._replace(top=bets.top, height=1)
            canvas.write(row, (self.shoe_end_notice.center(row.width), SHOE_END_STYLE))

    def _draw_hand(
        self, canvas: Canvas, region: Region, size: CardSize, side: str, result: Settled
    ) -> None:
        is_winner = result.winner == side and not self.is_dealing
        style = TABLE_HIGHLIGHT if is_winner else "bold bright_white"
        canvas.write_centered(region.get_row(0), (side.upper(), style))
        if cards := self._cards[side]:
            draw_cards(canvas, region.split_top(1)[1], cards, size)
        hand = result.player if side == "player" else result.banker
        if len(cards) == len(hand.cards):
            text = f"value {hand.value}{', wins' * is_winner}"
            canvas.write_centered(region.get_row(size.height + 1), (text, style))

    def draw_game_panel(self, canvas: Canvas, region: Region) -> None:
        winners = self.winners[:-1] if self.is_dealing else self.winners
        roads = render_roads(winners, self.shoe_start_index, region.width)
        canvas.write_lines(region, roads)
