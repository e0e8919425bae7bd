"""The interactive Bac player."""

from functools import partial
from typing import Optional, Union

from upcard.actors.bac import Player
from upcard.actors.player import SeatAssignment
from upcard.actors.records.log import SavedLog
from upcard.cli import terminal
from upcard.cli.human.account import Account
from upcard.cli.human.prompts import (
    BACK,
    BetForm,
    HelpLines,
    Prompter,
    build_help,
    format_invalid_input,
    match_choice,
    split_first_word,
)
from upcard.cli.human.view import BacView, Prompt
from upcard.protocol.bac.messages import Bet, Settled
from upcard.protocol.bac.rules import SIDES
from upcard.protocol.errors import InputError
from upcard.protocol.messages import BetRequest, Leave, Message, Reshuffled
from upcard.protocol.parsing import MAX_NAME_LENGTH
from upcard.protocol.terms import Terms

SIDE_ALIASES = {side: [side[0]] for side in SIDES}
SIDE_SHORTCUTS = {side[0]: side for side in SIDES}
SIDE_PROMPT = Prompt(
    "Bet on [p]layer, [b]anker or [t]ie, or q to quit?",
    "Which hand will win?",
    SIDE_SHORTCUTS,
)


def validate_name(name: str) -> str:
    """Return `name` without surrounding whitespace, or raise `InputError`."""
    has_valid_length = 0 < len(name.strip()) <= MAX_NAME_LENGTH
    if not has_valid_length or terminal.CONTROL_CHARACTERS.search(name):
        raise InputError(
            f"a name must have 1 to {MAX_NAME_LENGTH} characters, "
            "and no control characters"
        )
    return name.strip()


def prompt_for_name() -> str:
    """Prompt until the user enters a valid name. Returns `Guest` at end of file."""
    while True:
        terminal.print_prompt("What is your name?")
        text = terminal.normalize_and_echo_input(terminal.read_line())
        try:
            return "Guest" if text is None else validate_name(text)
        except InputError as error:
            terminal.print_output("  ", format_invalid_input(error))


class HumanBacPlayer(Player):
    """Takes each bet from `view`, and shows each round in it."""

    def __init__(self, terms: Terms, view: BacView) -> None:
        self.view, self.account = view, Account(terms)
        self.has_fixed_bet = terms.min_bet == terms.max_bet

    def take_seat(self, assignment: SeatAssignment) -> None:
        super().take_seat(assignment)
        self.view.accounts[self.seat] = self.account
        self.prompter = Prompter(self.view, self.seat)

    def restore(self, message: Message) -> None:
        """Apply a message of a saved game, with no output."""
        if isinstance(message, Settled):
            self._record_result(message)
        elif isinstance(message, Reshuffled):
            self.view.shoe_start_index = len(self.view.winners)

    def restore_log(self, log: SavedLog) -> None:
        """Add the rounds in `log` to the bankroll's history and to the scoreboard."""
        self.account.record_results(log.won)
        for number, row in enumerate(log.iterate_rows(), 2):
            winner = row["winner"]
            if winner.lower() not in SIDES:
                problem = f"{log.path}: row {number}: {winner!r} is not a winner"
                raise InputError(problem, "resume")
            self.view.winners.append(winner.lower())

    def on_reshuffled(self, message: Reshuffled) -> None:
        self.restore(message)
        if self.account.round_count:
            self.view.show_notice("The dealer shuffles.", "dim")

    async def on_bet_request(self, request: BetRequest) -> None:
        self.view.start_round()
        self.send_answer(await self._read_bet(request) or Leave(request.number))

    async def on_settled(self, result: Settled) -> None:
        self._record_result(result)
        await self.view.show_result(result)

    def _record_result(self, result: Settled) -> None:
        self.account.record_score(result.scores[0])
        self.view.winners.append(result.winner)

    async def _read_bet(self, request: BetRequest) -> Optional[Bet]:
        """Prompt for the side and the amount. Returns None if the user quits."""
        form = BetForm(request, self.account)
        state: Union[None, str, Bet] = BACK
        while isinstance(state, str):
            if state == BACK:
                state = await self.prompter.read_value(
                    SIDE_PROMPT, partial(self._parse_side, form), self._build_help
                )
            else:
                state = await self.prompter.read_value(
                    form.build_prompt(f"Your bet on {state.title()}:", {"Esc": BACK}),
                    partial(self._parse_amount, form, state),
                    partial(
                        form.build_help,
                        "'all' bets your bankroll, and 'back' changes the side.",
                    ),
                )
        return state

    def _parse_side(self, form: BetForm, text: str) -> Union[str, Bet]:
        """Return the bet, or only the side if the amount is still needed."""
        word, amount = split_first_word(text)
        side = match_choice(word or text, SIDE_ALIASES)
        if amount or self.has_fixed_bet:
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
        )
