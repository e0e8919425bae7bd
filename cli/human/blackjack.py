"""The interactive blackjack player."""

from collections.abc import Callable
from functools import partial
from typing import Optional

from upcard.actors.blackjack.illegal_moves import explain_illegal_move
from upcard.actors.runtime.tasks import run_in_thread
from upcard.actors.strategy.charts.chart import format_pips
from upcard.actors.strategy.policies.observation import PlayQuestion
from upcard.cli.human.player import HumanPlayer
from upcard.cli.human.prompts import YES_OR_NO, Page, Prompt, match_choice
from upcard.cli.human.training import MOVE_ALIASES, Review, SeatCoach
from upcard.cli.human.view import BlackjackView
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import SPLIT, Rules, halve_bet
from upcard.protocol.errors import InputError, join_alternatives
from upcard.protocol.messages import BetRequest
from upcard.protocol.money import format_dollars


class HumanBlackjackPlayer(HumanPlayer[BlackjackView]):
    def __init__(self, view: BlackjackView) -> None:
        super().__init__(view)
        self.coach = SeatCoach(view.training, view.rules)

    def list_scores(self) -> list[str]:
        return self.coach.list_scores(self.seat)

    def get_page(self) -> Page:
        return self.coach.chart_page

    async def choose_bet(self, request: BetRequest) -> Optional[Bet]:
        view = self.view
        if not request.maximum:  # a seat that is broke is dealt in for nothing
            return await self.read_side_bets(request, Bet(request.number, 0))
        if not view.list_staked_seats():
            view.show_tray()
            view.show_count(())
            await view.ask_count(self.random)
        amount = None if view.quit_seats else await self.read_amount(request)
        if amount is None:
            return None
        self._show_review(self.coach.review_bet(request, amount))
        bet = await self.read_side_bets(request, Bet(request.number, amount))
        waiting_seats = {*view.list_solvent_seats()} - {*view.list_staked_seats()}
        if bet and waiting_seats <= {self.seat}:
            view.start_round()
        return bet

    async def answer_question(self, question: PlayQuestion) -> None:
        view, coach, choice = self.view, self.coach, None
        if self.bet_cents:
            coach.set_question(question, self._can_cover_second_bet())
            if view.show_request(self.seat, question):
                view.show_count(question.seen)
            prompt, parse = build_choice_prompt(self.rules, question, self.bet_cents)
            choice = await self.read_value(prompt, parse, coach.build_help)
        if not choice:
            return await super().answer_question(question)
        if isinstance(question, Offer):
            self.send_answer(Reply(question.number, choice == "yes"))
        else:
            self.send_answer(Decision(question.number, choice))
        if view.training.reviews_moves:
            # The first review loads the solver, which must not delay the answer.
            review = await run_in_thread(coach.review_choice, choice, self.bet_cents)
            self._show_review(review)

    def _can_cover_second_bet(self) -> bool:
        stakes = sum(self.view.round.seats[self.seat].side_stakes.values())
        return self.view.accounts[self.seat].bankroll >= 2 * self.bet_cents + stakes

    def _show_review(self, review: Optional[Review]) -> None:
        if review:
            is_optional = review.is_correct and not review.names_index
            self.view.show_review(self.seat, review, is_optional)


def build_choice_prompt(
    rules: Rules, request: PlayQuestion, bet_cents: int
) -> tuple[Prompt, Callable[[str], str]]:
    """Return the prompt for `request`, and the parser of its input.

    If `bet_cents` is 0, as in a drill, an offer has no amount.
    """
    keys = [aliases[0] for aliases in MOVE_ALIASES.values()]
    if isinstance(request, Offer):
        half_bet = format_dollars(halve_bet(bet_cents))
        if not bet_cents:
            title = f"{request.offer.capitalize()}?"
        elif request.offer == "insurance":
            title = f"Insurance for {half_bet}?"
        else:
            title = f"Surrender now, and keep {half_bet}?"
        line, shortcuts = f"{title} (y/n)", {"y": "yes", "n": "no"}
        parse_input = partial(_parse_reply, request)
    else:
        position = f"Hand {request.position} of {request.hands}: " * (request.hands > 1)
        hand_text = request.hand.total_text
        if SPLIT in request.moves:
            hand_text = ",".join(format_pips(card.pips) for card in request.hand.cards)
        title = f"{position}Your move on {hand_text}?"
        line = f"{join_alternatives(map(_mark_shortcut, request.moves))}?"
        shortcuts = {MOVE_ALIASES[move][0]: move for move in request.moves}
        parse_input = partial(_parse_move, rules, request)
    return Prompt(line, title, shortcuts, unlisted_keys=keys), parse_input


def _mark_shortcut(move: str) -> str:
    """Return `move` with its shortcut key in brackets, such as `s[p]lit`."""
    key = MOVE_ALIASES[move][0]
    return move.replace(key, f"[{key}]", 1)


def _find_move(text: str) -> Optional[str]:
    moves = (m for m, aliases in MOVE_ALIASES.items() if text.lower() in (m, *aliases))
    return next(moves, None)


def _parse_reply(offer: Offer, text: str) -> str:
    if (move := _find_move(text)) == offer.offer:
        return "yes"
    if move:
        raise InputError(f"the offer of {offer.offer} comes first; type y or n")
    return match_choice(text, YES_OR_NO)


def _parse_move(rules: Rules, turn: Turn, text: str) -> str:
    """Return the move that `text` names, or raise `InputError` if it is not legal."""
    move = _find_move(text)
    if move and move not in turn.moves:
        raise InputError(explain_illegal_move(rules, turn, move))
    return match_choice(text, {move: MOVE_ALIASES[move] for move in turn.moves})
