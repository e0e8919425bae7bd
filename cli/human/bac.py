"""The interactive Bac player."""

from functools import partial
from typing import Optional, Union

from upcard.cli import terminal
from upcard.cli.human.player import HumanPlayer
from upcard.cli.human.prompts import (
    BACK,
    BetForm,
    HelpLines,
    Page,
    Prompt,
    build_help,
    match_choice,
    render_invalid_input,
    split_first_word,
)
from upcard.cli.human.roads import LEGEND, render_roads
from upcard.cli.human.view import BacView
from upcard.protocol.bac.messages import Bet
from upcard.protocol.bac.rules import SIDES, SUPER_6_PAYS
from upcard.protocol.errors import InputError
from upcard.protocol.messages import BetRequest
from upcard.protocol.wire import validate_name

SIDE_ALIASES = {side: [side[0]] for side in SIDES}
SIDE_SHORTCUTS = {side[0]: side for side in SIDES}
BANKER_EXCEPTION_HELP = {
    "ez": "If Banker wins with a three-card 7, Banker bets push.",
    "super-6": f"If Banker wins with a 6, Banker bets pay {SUPER_6_PAYS}.",
}
SIDE_PROMPT = Prompt(
    "Bet on [p]layer, [b]anker or [t]ie, or q to quit?",
    "Which hand will win?",
    SIDE_SHORTCUTS,
)


def prompt_for_name() -> str:
    """Prompt until the user enters a valid name. Returns `Guest` at end of file."""
    while True:
        terminal.print_prompt("What is your name?")
        text = terminal.normalize_and_echo_input(terminal.read_line())
        try:
            return "Guest" if text is None else validate_name(text)
        except InputError as error:
            problem = InputError(f"a name {error.problem}")
            terminal.print_output("  ", render_invalid_input(problem))


class HumanBacPlayer(HumanPlayer[BacView]):
    def get_page(self) -> Page:
        return Page("roads", self._render_roads)

    def _render_roads(self, width: int) -> HelpLines:
        lines = render_roads(self.view.winners, self.view.shoe_start_index, width)
        return [*lines, [(LEGEND, "dim")]]

    async def choose_bet(self, request: BetRequest) -> Optional[Bet]:
        if not request.maximum:  # a seat that is broke is dealt in for nothing
            return await self.read_side_bets(request, Bet(request.number, 0, SIDES[0]))
        self.view.start_round()
        form = BetForm(request, self.bet_cents)
        state: Union[None, str, Bet] = BACK
        while isinstance(state, str):
            if state == BACK:
                state = await self.read_value(
                    SIDE_PROMPT, partial(self._parse_side, form), self._build_help
                )
            else:
                state = await self.read_value(
                    form.build_prompt(f"Your bet on {state.title()}:", {"Esc": BACK}),
                    partial(self._parse_amount, form, state),
                    partial(form.build_help, "'back' changes the side."),
                )
        return state and await self.read_side_bets(request, state)

    def _parse_side(self, form: BetForm, text: str) -> Union[str, Bet]:
        """Return the bet, or only the side if the amount is still needed."""
        word, amount = split_first_word(text)
        side = match_choice(word or text, SIDE_ALIASES)
        if amount or self.view.terms.min_bet == self.view.terms.max_bet:
            return form.parse_bet(amount, partial(Bet, form.request.number, side=side))
        return side

    def _parse_amount(self, form: BetForm, side: str, text: str) -> Union[str, Bet]:
        """Return `BACK`, or the bet on `side` unless `text` names another."""
        if text.lower() == BACK:
            return BACK
        word, amount = split_first_word(text)
        if amount and (word in SIDES or word in SIDE_SHORTCUTS):
            return self._parse_side(form, text)
        return form.parse_bet(text, partial(Bet, form.request.number, side=side))

    def _build_help(self) -> HelpLines:
        rules = self.rules
        return build_help(
            "Two hands are dealt, and the higher value wins. Aces count 1, tens and",
            "faces 0, and only the last digit of the total counts.",
            f"Player pays {rules.player_pays}, Banker {rules.banker_pays} and Tie "
            f"{rules.tie_pays}. On a tie, Player and Banker bets {rules.on_tie}.",
            *filter(None, [BANKER_EXCEPTION_HELP.get(rules.banker_exception)]),
            "r shows the roads, which are the scoreboards of the shoe.",
        )
