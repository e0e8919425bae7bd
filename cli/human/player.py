"""The Player actor of a person, whatever the game."""

from collections.abc import Callable
from functools import partial
from typing import Any, Generic, Optional, TypeVar

from upcard.actors.actor import Inbox
from upcard.actors.game.defaults import Bet as PlainBet
from upcard.actors.player import BasePlayer
from upcard.cli.human.prompts import (
    B,
    BetForm,
    HelpLines,
    Page,
    Prompt,
    build_help,
    match_choice,
    split_first_word,
)
from upcard.cli.human.side_bets import SideBetForm
from upcard.cli.human.view import View
from upcard.cli.signals import cancel_on_interrupt
from upcard.protocol.messages import Bet, BetRequest, Leave, Message, Question, Timeout
from upcard.protocol.money import format_dollars

T = TypeVar("T")
V = TypeVar("V", bound=View)

NEXT_ROUND_PROMPT = Prompt(
    "Enter deals again, q quits:", "Deal again?", {"Enter": "deal"}
)


class HumanPlayer(BasePlayer[Any], Generic[V]):
    """Takes its answers from `view`, which other people's Players may share."""

    def __init__(self, view: V) -> None:
        self.view = view
        #: The amount of the last bet, or 0 before the first.
        self.bet_cents = 0
        #: The side bets that the person placed when each was last on offer.
        self._side_bet_names: set[str] = set()

    async def run(self, inbox: Inbox) -> None:
        async for message in inbox:
            async with self.view.lock:
                await self.view.show_pending_lines()
                if isinstance(message, Question):
                    await self.handle_question(message)

    async def handle_question(self, question: Question) -> None:
        if isinstance(question, BetRequest):
            await self._place_bet(question)
        else:
            await self.answer_question(question)

    async def choose_bet(self, request: BetRequest) -> Optional[Bet]:
        """Return a legal bet, or None if the person quits."""
        raise NotImplementedError

    async def answer_question(self, question: Any) -> None:
        """Send the default answer, because the person has quit or has no bet.

        After quitting it is a `Timeout`, so that a trace does not record a decision. At
        a shared table, only the server may send one.
        """
        if self.seat in self.view.quit_seats and not self.view.terms.is_shared:
            self.send_answer(Timeout(question.number))
        else:
            self.send_answer(question.create_default_answer())

    def list_scores(self) -> list[str]:
        """Return the lines that the Player adds to its summary."""
        return []

    def get_page(self) -> Optional[Page]:
        """Return the page that the person can open at any prompt."""
        return None

    def restore(self, message: Message) -> None:
        """Apply a message of a saved game, in place of receiving or sending it."""
        if isinstance(message, Bet):
            self.bet_cents = message.amount
            self._side_bet_names = {*(message.side_bets or ())}

    async def _place_bet(self, request: BetRequest) -> None:
        bet = None if self.view.quit_seats else await self.choose_bet(request)
        if bet:
            self.bet_cents = bet.amount
        self.send_answer(bet or Leave(request.number))

    async def read_side_bets(self, request: BetRequest, bet: B) -> Optional[B]:
        """Return `bet` with its side bets named, or None if the person quits."""
        if not (side_bets := self.view.terms.side_bets):
            return bet
        form = SideBetForm(side_bets, request, bet, self._side_bet_names)
        if not form.offers:
            return form.parse_bet("")
        chosen = await self.read_value(
            form.build_prompt(), form.parse_bet, form.build_help
        )
        if chosen:
            self._side_bet_names -= {each.name for each in form.offers.values()}
            self._side_bet_names.update(chosen.side_bets or ())
        return chosen

    async def read_value(
        self,
        prompt: Prompt,
        parse_input: Callable[[str], T],
        get_help: Callable[[], HelpLines],
    ) -> Optional[T]:
        """Return the person's parsed input, or None if they have quit."""
        view, value = self.view, None
        arguments = self.seat, prompt, parse_input, get_help, self.get_page()
        if self.seat not in view.list_staked_seats():
            return await view.read_value(*arguments)
        # The bet stands, so Ctrl-C first settles the round as quitting does.
        with cancel_on_interrupt() as scope:
            if not view.is_interrupted:
                value = await view.read_value(*arguments)
        if scope.cancel_called or view.is_interrupted:
            view.is_interrupted = True
            view.quit_seats.add(self.seat)
        return value

    async def read_amount(self, request: BetRequest) -> Optional[int]:
        """Return the cents to bet. A fixed bet is confirmed once for everyone."""
        view = self.view
        if view.terms.min_bet < view.terms.max_bet:
            form = BetForm(request, self.bet_cents)
            return await self.read_value(
                form.build_prompt("Your bet:", {}),
                partial(_parse_amount, form),
                form.build_help,
            )
        spare_cents = (request.funds or 0) - request.minimum
        if any(stake <= spare_cents for _, stake in request.side_bets):
            return request.minimum  # the choice of side bets confirms it
        if view.terms.is_shared or (view.round_count and not view.list_staked_seats()):
            amount = format_dollars(request.minimum)
            if not await self.read_value(
                NEXT_ROUND_PROMPT,
                partial(match_choice, choices={"Enter": ("", "y", "yes", "deal")}),
                partial(build_help, f"Each round is played for {amount}."),
            ):
                return None
        return request.minimum


def _parse_amount(form: BetForm, text: str) -> int:
    word, amount = split_first_word(text)
    text = amount if amount and word in ("b", "bet") else text
    return form.parse_bet(text, partial(PlainBet, form.request.number)).amount
