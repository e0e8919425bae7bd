"""A person's drill: one decision in each hand, with no bets and no results."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, Optional

import trio

from upcard.actors.blackjack.drill import Drill
from upcard.actors.strategy.coach import Assessment, DecisionContext
from upcard.cli.human.blackjack import build_choice_prompt
from upcard.cli.human.game import GameInterface
from upcard.cli.human.plain import PlainDrillView
from upcard.cli.human.prompts import Prompt, StyledText
from upcard.cli.human.training import SeatCoach, TableCount, Training
from upcard.cli.signals import defer_termination
from upcard.cli.terminal import print_output, redirect_user_output
from upcard.cli.views.formatting import format_count, format_rules
from upcard.cli.views.printing import print_json
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.money import DOLLAR
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import Terms

SEAT = 1
REPEAT_NOTICE = "That hand will come back."
INTERFACE = GameInterface(
    plain_view_class=PlainDrillView,
    screen_class_name="upcard.cli.human.screen.drill:DrillScreen",
)


class DrillGame:
    """Connects `drill` to the view and the coach of an ordinary game."""

    def __init__(self, drill: Drill, is_plain: bool) -> None:
        self.drill, system = drill, drill.system
        decks = drill.rules.decks
        self.count = TableCount(system, decks, is_hidden=False) if system else None
        training = Training(True, self.count, drill.coach.resolve_system, is_drill=True)
        self.coach = SeatCoach(training, drill.rules)
        terms = Terms(replace_fields(Rules, drill.rules, seats=1), drill.seed)
        view_class = INTERFACE.load_view_class(is_plain)
        self.view: Any = view_class(terms, [SEAT], {}, training, 0)

    async def read_response(self, context: DecisionContext) -> Optional[str]:
        view, request = self.view, context.request
        if view.quit_seats:
            return None
        hand_number = len(self.drill.result.assessments) + 1
        view.start_drill_hand(f"Hand {hand_number} of {self.drill.hand_limit}")
        if self.count and context.discards is not None:
            self.count.set_discards(context.discards)
            view.tray.card_count = len(context.discards)
            view.show_tray()
        self.coach.set_question(request, context.has_funds)
        view.show_request(SEAT, request)
        view.show_count(request.seen)
        prompt, parse_input = build_choice_prompt(self.drill.rules, request, 0)
        return await self._read_value(prompt, parse_input)

    async def show_assessment(self, assessment: Assessment) -> None:
        review = self.coach.record_assessment(assessment, DOLLAR)
        self.view.show_review(SEAT, review, is_optional=False)
        if isinstance(self.view, PlainDrillView):  # whose lines stay visible
            return
        self.view.drill_result = result = self.drill.result
        is_last_hand = len(result.assessments) == self.drill.hand_limit
        if is_last_hand or not assessment.is_correct:
            title = "That was the last hand." if is_last_hand else REPEAT_NOTICE
            await self._read_value(Prompt(title, title, {"Enter": "continue"}), str)

    async def _read_value(
        self, prompt: Prompt, parse_input: Callable[[str], str]
    ) -> Optional[str]:
        response: Optional[str] = await self.view.read_value(
            SEAT, prompt, parse_input, self.coach.build_help, self.coach.chart_page
        )
        return response

    def list_introduction(self) -> list[StyledText]:
        drill, subject = self.drill, "Basic strategy"
        if drill.system:
            subject = f"{drill.system.name} indices"
        hands = format_count(drill.hand_limit, "hand")
        lines = [
            (f"{subject} drill", "bold"),
            (f"Rules: {format_rules(drill.rules)}. Seed {drill.seed}.", "dim"),
            (f"{hands}, one decision each. c shows the chart, and q quits.", ""),
        ]
        if drill.earlier_mistake_count:
            mistakes = format_count(drill.earlier_mistake_count, "mistake")
            lines.append((f"It starts with {mistakes} from that game.", ""))
        elif drill.earlier_mistake_count == 0:
            lines.append(("You made no mistakes in that game.", ""))
        return lines

    def print_summary(self) -> None:
        result = self.drill.result
        hands = format_count(len(result.assessments), "hand")
        print_output()
        print_output((f"Drill over after {hands}. Seed {result.seed}.", "bold"))
        for line in self.coach.list_scores(SEAT):
            print_output(line)
        if result.missed_cells:
            print_output(f"Still to learn: {'; '.join(result.missed_cells)}.")


def play_drill(drill: Drill, is_plain: bool, is_json: bool) -> None:
    """Run `drill`, and print its summary even after Ctrl-C.

    With `is_json`, only the result goes to standard output.
    """
    game = DrillGame(drill, is_plain or is_json)
    with defer_termination():
        try:
            with redirect_user_output() if is_json else nullcontext():
                with game.view.open_terminal(game.list_introduction()):
                    callbacks = game.read_response, game.show_assessment
                    trio.run(drill.run, *callbacks, game.view.observe_line)
        finally:
            print_json(drill.result.as_dict()) if is_json else game.print_summary()
