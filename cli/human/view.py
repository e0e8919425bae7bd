"""The interface between a human Player and its view: plain lines or the full screen.

A view displays what it is given and returns raw input. It validates nothing.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Optional, Union

from upcard.cli.human.account import Account
from upcard.protocol.bac import messages as bac
from upcard.protocol.blackjack import messages as blackjack
from upcard.protocol.messages import Score
from upcard.protocol.money import format_dollars
from upcard.protocol.trace import Line

DecisionRequest = Union[blackjack.Turn, blackjack.Offer]

#: A string and its rich style.
StyledText = tuple[str, str]

OUTCOME_PREFIXES = {"natural": "Blackjack! ", "push": "Push. "}


@dataclass(frozen=True)
class Prompt:
    """A request for input. `line` is its plain form, and `title` its full-screen form.

    `shortcuts` maps a key to the input that it stands for. With `accepts_number`, the
    full screen also has a text field, whose empty value means `default`.
    """

    line: str
    title: str
    shortcuts: Mapping[str, str]
    accepts_number: bool = False
    default: str = ""


class View(ABC):
    """The operations that both games use. `accounts` has each person's, by seat."""

    def __init__(self) -> None:
        self.accounts: dict[int, Account] = {}
        self.is_interrupted = False

    @property
    def round_count(self) -> int:
        return max((each.round_count for each in self.accounts.values()), default=0)

    def get_prefix(self, seat: int) -> str:
        """Return the text that identifies `seat` if several people play."""
        return f"Seat {seat}: " if len(self.accounts) > 1 else ""

    @abstractmethod
    def open_terminal(
        self, introduction: Sequence[StyledText]
    ) -> AbstractContextManager[object]:
        """Return the context in which the game runs."""

    @abstractmethod
    async def read_input(self, seat: int, prompt: Prompt) -> Optional[str]:
        """Return the input of the person in `seat`, or None at end of file."""

    @abstractmethod
    def show_notice(self, text: str, style: str) -> None:
        """Show an event or an input error."""

    @abstractmethod
    def show_help(self, lines: Sequence[Sequence[StyledText]]) -> None:
        """Show the response to `?`."""

    def observe_line(self, line: Line) -> None:
        """Receive a message between any two actors, as it is sent."""

    def start_round(self) -> None:
        """Mark the start of the next round."""

    def show_ending(self, reason: str) -> None:
        """Keep the last round visible until the user has seen it."""


class BlackjackView(View):
    @abstractmethod
    def show_request(self, seat: int, request: DecisionRequest) -> bool:
        """Show the cards on which `seat` must decide. Returns whether any are new."""

    @abstractmethod
    def show_count(self, text: str) -> None:
        """Show the current count."""

    @abstractmethod
    def show_advice(self, seat: int, text: str, is_correct: bool) -> None:
        """Show the coach's evaluation of a bet, a move or a count."""

    def show_confirmation(self, seat: int, text: str) -> None:
        """Show that a bet or a move was correct, if the view has room for it."""

    @abstractmethod
    async def show_result(self, result: blackjack.Settled) -> None:
        """Show a round that `accounts` already include."""


class BacView(View):
    def __init__(self) -> None:
        super().__init__()
        self.winners: list[str] = []
        #: The index in `winners` of the current shoe's first round.
        self.shoe_start_index = 0

    @abstractmethod
    async def show_result(self, result: bac.Settled) -> None:
        """Show a round that `accounts` and `winners` already include."""


def describe_winnings(score: Score) -> StyledText:
    amount = format_dollars(abs(score.won))
    if score.won > 0:
        return f"You win {amount}.", "bold green"
    if score.won < 0:
        return f"You lose {amount}.", "bold red"
    return "You keep your money.", "bold yellow"


def describe_blackjack_outcome(score: Score) -> str:
    insurance = f"Insurance {score.side_bet}. " if score.side_bet else ""
    return OUTCOME_PREFIXES.get(score.outcome, "") + insurance


def describe_bac_outcome(winner: str) -> str:
    return "It is a tie. " if winner == "tie" else f"{winner.capitalize()} wins. "
