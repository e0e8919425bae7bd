"""Prompts, and the parsers of the user's choices and bets."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.messages import Bet, BetRequest
from upcard.protocol.money import format_dollars, parse_money

B = TypeVar("B", bound=Bet)

QUIT_INPUTS = ("q", "quit", "exit")
HELP_INPUTS = ("?", "help")
ALL, BACK = "all", "back"

#: A string and its rich style.
StyledText = tuple[str, str]
HelpLines = Sequence[Sequence[StyledText]]


@dataclass(frozen=True)
class Prompt:
    """A request for input. `line` is its plain form, and `title` its full-screen form.

    `shortcuts` maps a key to the input that it stands for. With `accepts_number`, the
    full screen also has a text field, whose empty value means `default`. A prompt with
    no `line` reads input while no question is open.
    """

    line: str
    title: str
    shortcuts: Mapping[str, str]
    accepts_number: bool = False
    default: str = ""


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


def render_invalid_input(error: InputError) -> StyledText:
    return f"Sorry, {error}.", "yellow"


def build_help(*lines: str) -> HelpLines:
    return [[(line, "")] for line in lines]


class BetForm:
    """The prompt, help and parser for the amount that answers `request`."""

    def __init__(self, request: BetRequest, last_bet: int) -> None:
        self.request = request
        self.default_cents = min(last_bet or request.minimum, request.maximum)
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
