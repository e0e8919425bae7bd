"""The full-screen Bac table, with its scoreboards: the bead plate and the big road."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Optional

from upcard.cli.human.screen.base import (
    TABLE_HIGHLIGHT,
    TABLE_TEXT,
    Alternatives,
    ScreenView,
    draw_heading,
    render_net,
)
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.cli.human.screen.cards import LARGE, draw_cards
from upcard.cli.human.view import (
    BacView,
    format_bac_outcome,
    iterate_bac_cards,
    render_winnings,
)
from upcard.protocol.bac.messages import Settled
from upcard.protocol.bac.rules import BANKER, SIDES, SUPER_6_PAYS, TIE
from upcard.protocol.cards import Card
from upcard.protocol.money import format_dollars

MAX_TABLE_WIDTH = 90
ROW_COUNT = 6
EXCEPTIONS = {"ez": "3-card 7 push", "super-6": f"{SUPER_6_PAYS} on a 6"}
SIDE_COLORS = {"player": "dodger_blue1", "banker": "red1", "tie": "green3"}


class Marker(NamedTuple):
    winner: str
    has_tie: bool = False


#: Markers by (column, row).
Grid = dict[tuple[int, int], Marker]


class BacScreen(ScreenView, BacView):
    _result: Optional[Settled]
    title = "Bac"
    min_panel_height = ROW_COUNT + 1

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        rules = self.rules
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
        outcome = format_bac_outcome(result, self.rules), "bold"
        self.status = [outcome]
        if len(self.accounts) == 1:
            self.status.append(render_winnings(result.scores[min(self.accounts) - 1]))
        self.is_dealing = False

    def get_min_table_height(self) -> int:
        # Side bets take the blank row below the payouts.
        return (
            LARGE.height + 4 + max(self._label_height, 1) - bool(self.terms.side_bets)
        )

    def clear_table(self) -> None:
        super().clear_table()
        self._result = None

    def list_bet_rows(self, seat: int) -> list[Alternatives]:
        if not (self._result and (bet := self.shown_seats[seat].bet_message)):
            return [[[]]] * 2
        won = self._result.scores[seat - 1].net
        net = render_net(won) if won else ("push", TABLE_TEXT)
        bets = [[(text, TABLE_TEXT)] for text in self.format_bet(bet)]
        return [bets, [[] if self.is_dealing else [net]]]

    def draw_table(self, canvas: Canvas, region: Region) -> None:
        height = self.get_min_table_height() + 1
        table = region.center(MAX_TABLE_WIDTH, height)
        if self._label_height:
            table, labels = table.split_top(table.height - self._label_height)
            self.draw_seat_labels(canvas, labels)
        hands, bets = table.split_top(max(table.height - 2, LARGE.height + 2))
        result = self._result
        if result:
            for side, cell in zip(self._cards, hands.divide(2)):
                self._draw_hand(canvas, cell, side, result)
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
        if region.height < self.min_panel_height:  # side bets have taken its rows
            return
        winners = self.winners[:-1] if self.is_dealing else self.winners
        left, right = region.split_left(region.width * 2 // 5 + 1)
        content = draw_heading(canvas, left, "Bead plate")
        draw_grid(canvas, content, build_bead_plate(winners))
        winners = winners[self.shoe_start_index :]
        totals = " ".join(f"{side[0].upper()}:{winners.count(side)}" for side in SIDES)
        content = draw_heading(canvas, right, f"Big road  {totals}")
        draw_grid(canvas, content, build_big_road(winners))


def build_bead_plate(winners: Sequence[str]) -> Grid:
    """Return every round in order, in column-major order."""
    return {divmod(i, ROW_COUNT): Marker(winner) for i, winner in enumerate(winners)}


def build_big_road(winners: Sequence[str]) -> Grid:
    """Return a column for each streak. A streak that cannot descend turns right.

    A tie marks the previous win. An opening tie marks the first win, once there is one.
    """
    grid: Grid = {}
    start_column, column, row = -1, 0, 0
    for winner in winners:
        previous = grid.get((column, row))
        if winner == TIE:
            if previous:
                grid[column, row] = Marker(previous.winner, has_tie=True)
            continue
        if not previous or previous.winner != winner:
            start_column += 1
            while (start_column, 0) in grid:
                start_column += 1
            column, row = start_column, 0
        elif column > start_column or row + 1 == ROW_COUNT or (column, row + 1) in grid:
            column += 1
        else:
            row += 1
        grid[column, row] = Marker(winner, has_tie=not previous and winners[0] == TIE)
    return grid or build_bead_plate(winners[:1])


def draw_grid(canvas: Canvas, region: Region, grid: Grid) -> None:
    """Draw as many of the last columns of `grid` as fit, two cells for each."""
    column_count = region.width // 2
    last_column = max((column for column, _ in grid), default=0)
    first_column = max(0, last_column + 1 - column_count)
    for row in range(ROW_COUNT):
        parts = []
        for column in range(first_column, first_column + column_count):
            if marker := grid.get((column, row)):
                style = f"bold {SIDE_COLORS[marker.winner]}"
                parts.append((marker.winner[0].upper(), style))
                parts.append(("/" if marker.has_tie else " ", SIDE_COLORS[TIE]))
            else:
                parts.append(("· ", "dim"))
        canvas.write(region.get_row(row), *parts)
