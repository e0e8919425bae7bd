"""The full-screen Bac table."""

from itertools import zip_longest
from typing import Optional

from upcard.cli.human.screen import scoreboard
from upcard.cli.human.screen.base import (
    TABLE_HIGHLIGHT,
    TABLE_TEXT,
    ScreenView,
    draw_heading,
)
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.cli.human.screen.cards import LARGE, draw_cards
from upcard.cli.human.view import BacView, describe_bac_outcome, describe_winnings
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import SIDES, TIE, Rules
from upcard.protocol.cards import Card
from upcard.protocol.money import format_dollars

MAX_TABLE_WIDTH = 90


class BacScreen(ScreenView, BacView):
    min_panel_height = scoreboard.ROW_COUNT + 1

    def __init__(self, rules: Rules, player_name: str) -> None:
        super().__init__(f"Bac: {player_name}")
        self._payouts = {
            "player": rules.player_pays,
            TIE: rules.tie_pays,
            "banker": rules.banker_pays,
        }
        self._result: Optional[Settled] = None
        self._cards: dict[str, list[Card]] = {}

    async def show_result(self, result: Settled) -> None:
        self._result, self._cards = result, {"player": [], "banker": []}
        self.round_number, self.is_dealing = self.round_count, True
        for cards in zip_longest(result.player.cards, result.banker.cards):
            for side, card in zip(self._cards, cards):
                if card:
                    self._cards[side].append(card)
                    self.status = [(f"{side.title()} gets the {card.full_name}.", "")]
                    await self.show_deal_step()
        outcome = describe_bac_outcome(result.winner), "bold"
        self.status = [outcome, describe_winnings(result.scores[0])]
        self.is_dealing = False

    def get_min_table_height(self) -> int:
        return LARGE.height + 5

    def draw_table(self, canvas: Canvas, region: Region) -> None:
        height = self.get_min_table_height() + 1
        table = region.center(MAX_TABLE_WIDTH, height)
        hands, bets = table.split_top(table.height - 2)
        result = self._result
        if result:
            for side, cell in zip(self._cards, hands.divide(2)):
                self._draw_hand(canvas, cell, side, result)
        else:
            self.draw_introduction(canvas, region.split_top(bets.top - region.top)[0])
        for (side, payout), cell in zip(self._payouts.items(), bets.divide(3)):
            text = f"{side.title()} pays {payout}"
            canvas.write_centered(cell.get_row(0), (text, TABLE_TEXT))
            if result and result.bet_on == side:
                text = f"your bet: {format_dollars(result.scores[0].bet)}"
                canvas.write_centered(cell.get_row(1), (text, TABLE_HIGHLIGHT))

    def _draw_hand(
        self, canvas: Canvas, region: Region, side: str, result: Settled
    ) -> None:
        is_winner = result.winner == side and not self.is_dealing
        style = TABLE_HIGHLIGHT if is_winner else "bold bright_white"
        canvas.write_centered(region.get_row(0), (side.upper(), style))
        if cards := self._cards[side]:
            draw_cards(canvas, region.split_top(1)[1], cards, LARGE)
        hand = result.player if side == "player" else result.banker
        if len(cards) == len(hand.cards):
            text = f"value {hand.value}{', wins' * is_winner}"
            canvas.write_centered(region.get_row(LARGE.height + 1), (text, style))

    def draw_game_panel(self, canvas: Canvas, region: Region) -> None:
        winners = self.winners[:-1] if self.is_dealing else self.winners
        left, right = region.split_left(region.width * 2 // 5 + 1)
        content = draw_heading(canvas, left, "Bead plate")
        scoreboard.draw_grid(canvas, content, scoreboard.build_bead_plate(winners))
        winners = winners[self.shoe_start_index :]
        totals = " ".join(f"{side[0].upper()}:{winners.count(side)}" for side in SIDES)
        content = draw_heading(canvas, right, f"Big road  {totals}")
        scoreboard.draw_grid(canvas, content, scoreboard.build_big_road(winners))
