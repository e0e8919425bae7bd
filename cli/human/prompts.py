"""Parses the user's choices and bets, for either view."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Optional, TypeVar

from upcard.cli.human.account import Account
from upcard.cli.human.view import Prompt, StyledText, View
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.messages import Bet, BetRequest
from upcard.protocol.money import format_dollars, parse_money

T = TypeVar("T")
B = TypeVar("B", bound=Bet)

QUIT_INPUTS = ("q", "quit", "exit")
HELP_INPUTS = ("?", "help")
ALL, BACK = "all", "back"

HelpLines = Sequence[Sequence[StyledText]]


def match_choice(text: str, choices: Mapping[str, Sequence[str]]) -> str:
    """Return the key of `choices` that `text` matches, by name or by an alias."""
    for choice, aliases in choices.items():
        if text.lower() in (choice, *aliases):
            return choice
    problem = "a choice is required"
    if text:
        problem = f"{quote_value(text)} is not a valid choice"
    raise InputError(f"{problem}; type {join_alternatives([*choices, 'q to quit'])}")


def split_first_word(text: str) -> tuple[str, str]:
    """Return the leading letters of `text` in lowercase, and the remainder."""
    word, remainder = re.split("(?![A-Za-z])", text, maxsplit=1)
    return word.lower(), remainder.strip()


def format_invalid_input(error: InputError) -> StyledText:
    return f"Sorry, {error}.", "yellow"


def build_help(*lines: str) -> HelpLines:
    return [[(line, "")] for line in lines]


class BetForm:
    """The prompt, help and parser for the amount that answers `request`."""

    def __init__(self, request: BetRequest, account: Account) -> None:
        self.request = request
        self.default_cents = min(account.last_bet, request.maximum)
        self.default = format_dollars(self.default_cents)

    def build_prompt(self, title: str, shortcuts: Mapping[str, str]) -> Prompt:
        line = f"Your bet, or q to quit [{self.default}]:"
        return Prompt(line, title, {"a": ALL, **shortcuts}, True, self.default)

    def build_help(self, shorthand: str) -> HelpLines:
        return build_help(
            f"Type an amount from {format_dollars(self.request.minimum)} to "
            f"{format_dollars(self.request.maximum)}. Enter bets {self.default}.",
            shorthand,
        )

    def parse_bet(self, text: str, create_bet: Callable[[int], B]) -> B:
        """Return a legal bet, or raise `InputError`. Empty `text` repeats the last."""
        if text.lower() == ALL:
            bet = create_bet(self.request.funds or self.request.maximum)
        else:
            bet = create_bet(parse_money(text) if text else self.default_cents)
        if problem := self.request.find_answer_error(bet):
            raise InputError(problem)
        return bet


class Prompter:
    """Reads the input of the person in `seat`, and records whether they quit."""

    def __init__(self, view: View, seat: int) -> None:
        self.view, self.seat = view, seat
        self.has_quit = False

    async def read_value(
        self,
        prompt: Prompt,
        parse_input: Callable[[str], T],
        get_help: Callable[[], HelpLines],
    ) -> Optional[T]:
        """Prompt until `parse_input` raises no `InputError`, and return its result.

        Returns None once the user has quit or the input has ended.
        """
        while not self.has_quit:
            text = await self.view.read_input(self.seat, prompt)
            if text is None or text.lower() in QUIT_INPUTS:
                self.has_quit = True
            elif text.lower() in HELP_INPUTS:
                self.view.show_help(get_help())
            else:
                try:
                    if text.lower() == BACK and BACK not in prompt.shortcuts.values():
                        raise InputError("there is no earlier question to go back to")
                    return parse_input(text)
                except InputError as error:
                    self.view.show_notice(*format_invalid_input(error))
        return None
