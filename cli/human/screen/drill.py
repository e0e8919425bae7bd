"""The full-screen drill: the blackjack table, with a score in place of the money."""

from typing import Optional

from upcard.actors.blackjack.drill import DrillResult
from upcard.cli.human.screen.base import Alternatives, draw_heading
from upcard.cli.human.screen.blackjack import BlackjackScreen
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.protocol.trace import Line


class DrillScreen(BlackjackScreen):
    title = "Blackjack drill"
    #: None until the first decision.
    drill_result: Optional[DrillResult] = None

    def observe_line(self, line: Line) -> None:
        self.round.apply_line(line)
        self.message_log.add_line(line)

    def start_drill_hand(self, title: str) -> None:
        self._position, self.tray.card_count = title, None

    def format_position(self) -> str:
        return self._position

    def list_bet_rows(self, seat: int) -> list[Alternatives]:
        return []

    def draw_score_panel(self, canvas: Canvas, region: Region) -> None:
        content = draw_heading(canvas, region, "Score")
        if result := self.drill_result:
            score = f"{result.correct_count} of {len(result.assessments)} correct"
            missed = [[(f"Missed: {cell}", "magenta")] for cell in result.missed_cells]
            canvas.write_lines(content, [[(score, "bold")], *reversed(missed)])
