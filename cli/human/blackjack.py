"""The interactive blackjack player."""

from collections.abc import Callable
from functools import partial
from typing import Optional

from upcard.actors.runtime.tasks import run_in_thread
from upcard.cli.human.player import HumanPlayer
from upcard.cli.human.prompts import HelpLines, Prompt, match_choice
from upcard.cli.human.training import DecisionRequest, Review, SeatCoach
from upcard.cli.human.view import BlackjackView
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import STAND, halve_bet
from upcard.protocol.errors import InputError, join_alternatives
from upcard.protocol.messages import BetRequest
from upcard.protocol.money import format_dollars

#: The inputs that select each move, besides its name. The first is its shortcut key.
MOVE_ALIASES = {
    "hit": ("h",),
    "stand": ("s", "stick", "stay"),
    "double": ("d",),
    "split": ("p",),
    "surrender": ("r",),
}
CHOICE_DESCRIPTIONS = {
    "hit": "take a card",
    "stand": "take no more cards",
    "double": "double the bet, for exactly one more card",
    "split": "play the pair as two hands, each for the bet",
    "surrender": "give up, and keep half the bet",
    "yes": "accept the offer",
    "no": "decline the offer",
}


class HumanBlackjackPlayer(HumanPlayer[BlackjackView]):
    def __init__(self, view: BlackjackView) -> None:
        super().__init__(view)
        self.coach = SeatCoach(view.training, view.rules)

    def list_scores(self) -> list[str]:
        return self.coach.list_scores(self.seat)

    async def choose_bet(self, request: BetRequest) -> Optional[Bet]:
        view = self.view
        if not request.maximum:  # a seat that is broke is dealt in for nothing
            return await self.read_side_bets(request, Bet(request.number, 0))
        if not view.list_staked_seats():
            view.show_count(())
            await view.ask_count(self.random)
        amount = None if view.quit_seats else await self.read_amount(request)
        if amount is None:
            return None
        self._show_review(self.coach.review_bet(request, amount))
        bet = await self.read_side_bets(request, Bet(request.number, amount))
        if bet and {self.seat, *view.list_staked_seats()} >= {
            *view.list_solvent_seats()
        }:
            view.start_round()
        return bet

    async def answer_question(self, question: DecisionRequest) -> None:
        has_funds = self._can_cover_second_bet()
        if isinstance(question, Offer):
            choice = await self._read_reply(question) if self.bet_cents else None
            self.send_answer(Reply(question.number, choice == "yes"))
        else:
            choice = await self._read_move(question) if self.bet_cents else None
            self.send_answer(Decision(question.number, choice or STAND))
        if choice and self.view.training.reviews_moves:
            # The first review loads the solver, which must not delay the answer.
            arguments = question, has_funds, choice, self.bet_cents
            self._show_review(await run_in_thread(self.coach.review_choice, *arguments))

    def _can_cover_second_bet(self) -> bool:
        stakes = sum(self.view.round.seats[self.seat].side_stakes.values())
        return self.view.accounts[self.seat].bankroll >= 2 * self.bet_cents + stakes

    async def _read_reply(self, offer: Offer) -> Optional[str]:
        choices = {"yes": ["y"], "no": ["n"]}
        half_bet = format_dollars(halve_bet(self.bet_cents))
        title = f"Insurance for {half_bet}?"
        if offer.offer == "surrender":
            title = f"Surrender now, and keep {half_bet}?"
            choices["yes"] += ["r", "surrender"]
        prompt = Prompt(f"{title} (y/n)", title, {"y": "yes", "n": "no"})
        parse_input = partial(match_choice, choices=choices)
        return await self._read_choice(offer, prompt, parse_input)

    async def _read_move(self, turn: Turn) -> Optional[str]:
        position = f"Hand {turn.position} of {turn.hands}: " if turn.hands > 1 else ""
        prompt = Prompt(
            f"{join_alternatives(map(_mark_shortcut, turn.moves))}?",
            f"{position}Your move on {turn.hand.total_text}?",
            {MOVE_ALIASES[move][0]: move for move in turn.moves},
        )
        return await self._read_choice(turn, prompt, partial(_parse_move, turn))

    async def _read_choice(
        self,
        request: DecisionRequest,
        prompt: Prompt,
        parse_input: Callable[[str], str],
    ) -> Optional[str]:
        if self.view.show_request(self.seat, request):
            self.view.show_count(request.seen)
        get_help = partial(self._build_help, request, self._can_cover_second_bet())
        return await self.read_value(prompt, parse_input, get_help)

    def _show_review(self, review: Optional[Review]) -> None:
        if review:
            self.view.show_review(self.seat, review, is_optional=review.is_correct)

    def _build_help(self, request: DecisionRequest, has_funds: bool) -> HelpLines:
        source = "the unseen cards" if self.coach.count else "a fresh shoe"
        lines = [[(f"Exact value of each choice per $1 bet, from {source}:", "dim")]]
        values = self.coach.compute_values(request, has_funds)
        for choice, value in values.items():
            key = MOVE_ALIASES[choice][0] if choice in MOVE_ALIASES else choice[0]
            description = CHOICE_DESCRIPTIONS[choice], "dim"
            lines.append([(f"{key}  {choice:<10}{value:+.4f}  ", ""), description])
        return [*lines, [(f"q  {'quit':<19}", ""), ("stand, settle and leave", "dim")]]


def _mark_shortcut(move: str) -> str:
    """Return `move` with its shortcut key in brackets, such as `s[p]lit`."""
    key = MOVE_ALIASES[move][0]
    return move.replace(key, f"[{key}]", 1)


def _parse_move(turn: Turn, text: str) -> str:
    """Return the move that `text` names, or raise `InputError` if it is not legal."""
    try:
        move = match_choice(text, MOVE_ALIASES)
    except InputError:  # match again, so that the error lists only the legal moves
        move = match_choice(text, {move: MOVE_ALIASES[move] for move in turn.moves})
    if problem := turn.find_answer_error(Decision(turn.number, move)):
        raise InputError(problem)
    return move
