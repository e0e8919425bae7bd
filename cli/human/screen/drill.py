"""The full-screen drill: the blackjack table, with a score in place of the money."""

from upcard.actors.blackjack.drill import DrillResult
from upcard.cli.human.screen.base import Alternatives, draw_heading
from upcard.cli.human.screen.blackjack import BlackjackScreen
from upcard.cli.human.screen.canvas import Canvas, Region
from upcard.protocol.trace import Line


class DrillScreen(BlackjackScreen):
    title = "Blackjack drill"
    #: Whether the next hand removes the last one from view.
    replaces_hands = True

    def observe_drill_line(self, line: Line) -> None:
        self.round.apply_line(line)
        self.message_log.add_line(line)

    def start_drill_hand(self, result: DrillResult, hand_limit: int) -> None:
        self._position = f"Hand {len(result.assessments) + 1} of {hand_limit}"
        self.tray.card_count, self._drill_result = None, result

    def show_drill_result(self, result: DrillResult) -> None:
        self._drill_result = result

    def format_position(self) -> str:
        return self._position

    def list_bet_rows(self, number: int) -> list[Alternatives]:
        return []

    def draw_score_panel(self, canvas: Canvas, region: Region) -> None:
        result = self._drill_result
        score = f"{result.correct_count} of {len(result.assessments)} correct"
        lines = [[(score, "bold")]]
        lines += [
            [(f"Missed: {cell}", "magenta")] for cell in result.missed_cells[::-1]
        ]
        canvas.write_lines(draw_heading(canvas, region, "Score"), lines)
