"""Prompts, and the parsers of the user's choices and bets."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.messages import Bet, BetRequest
from upcard.protocol.money import format_dollars, parse_money

B = TypeVar("B", bound=Bet)

QUIT_INPUTS = ("q", "quit", "exit")
HELP_INPUTS = ("?", "help")
ALL, BACK = "all", "back"
YES_OR_NO = {"yes": ("y",), "no": ("n",)}

#: A string and its rich style.
StyledText = tuple[str, str]
HelpLines = Sequence[Sequence[StyledText]]


@dataclass(frozen=True)
class Prompt:
    """A request for input. `line` is its plain form, and `title` its full-screen form.

    `shortcuts` maps a key to the input that it stands for. With `accepts_number`, the
    full screen also has a text field, whose empty value means `default`. A prompt with
    no `line` reads input while no question is open. `unlisted_keys` are input too, so
    that the parser can explain why they are invalid.
    """

    line: str
    title: str
    shortcuts: Mapping[str, str]
    accepts_number: bool = False
    default: str = ""
    unlisted_keys: Sequence[str] = ()


class Page(NamedTuple):
    """What `word` or its initial shows at a prompt. `render` takes the width."""

    word: str
    render: Callable[[int], HelpLines]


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


def join_columns(columns: Sequence[HelpLines], width: int) -> HelpLines:
    """Return `columns` side by side. All but the last are padded to `width` cells."""
    lines = []
    for cells in zip_longest(*columns, fillvalue=()):
        line: list[StyledText] = []
        for index, cell in enumerate(cells):
            padding = index * width - sum(len(text) for text, _ in line)
            line += [(" " * padding, ""), *cell] if cell else []
        lines.append(line)
    return lines


class BetForm:
    """The prompt, help and parser for the amount that answers `request`."""

    def __init__(self, request: BetRequest, last_bet: int) -> None:
        self.request = request
        self.default_cents = min(last_bet or request.minimum, request.maximum)
        self.default = format_dollars(self.default_cents)

    def build_prompt(self, title: str, shortcuts: Mapping[str, str]) -> Prompt:
        line = f"Your bet, or q to quit [{self.default}]:"
        return Prompt(line, title, {"a": ALL, **shortcuts}, True, self.default)

    def build_help(self, *lines: str) -> HelpLines:
        return build_help(
            f"Type an amount from {format_dollars(self.request.minimum)} to "
            f"{format_dollars(self.request.maximum)}. Enter bets {self.default}.",
            "'all' bets the most that you may.",
            *lines,
        )

    def parse_bet(self, text: str, create_bet: Callable[[int], B]) -> B:
        """Return a legal bet, or raise `InputError`. Empty `text` repeats the last."""
        if text.lower() == ALL:
            bet = create_bet(self.request.maximum)
        else:
            bet = create_bet(parse_money(text) if text else self.default_cents)
        if problem := self.request.find_answer_error(bet):
            raise InputError(problem)
        return bet
