"""The interactive blackjack player."""

from collections.abc import Callable
from functools import partial
from typing import Optional

from upcard.actors.blackjack import Player
from upcard.actors.player import SeatAssignment
from upcard.cli.human.account import Account
from upcard.cli.human.coaching import SeatCoach, Training
from upcard.cli.human.prompts import (
    BetForm,
    HelpLines,
    Prompter,
    build_help,
    match_choice,
    split_first_word,
)
from upcard.cli.human.view import BlackjackView, DecisionRequest, Prompt
from upcard.cli.signals import cancel_on_interrupt
from upcard.protocol.blackjack.messages import (
    Bet,
    Decision,
    Offer,
    Reply,
    Settled,
    Turn,
)
from upcard.protocol.blackjack.rules import STAND, halve_bet
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError, join_alternatives
from upcard.protocol.messages import BetRequest, Leave, Message, Reshuffled
from upcard.protocol.money import format_dollars
from upcard.protocol.terms import Terms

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
NEXT_ROUND_PROMPT = Prompt(
    "Enter deals again, q quits:", "Deal again?", {"Enter": "deal"}
)


class HumanBlackjackPlayer(Player):
    """Takes each bet and move from `view`, and shows cards, count and coaching in it.

    `people` lists everyone who shares the keyboard, in seat order. The first of them
    handles the messages that every seat receives.
    """

    def __init__(
        self,
        terms: Terms,
        view: BlackjackView,
        training: Training,
        people: list["HumanBlackjackPlayer"],
    ) -> None:
        self.terms, self.view, self.people = terms, view, people
        self.training, self.count = training, training.count
        self.account = Account(terms)
        self.bet_cents = terms.min_bet

    def take_seat(self, assignment: SeatAssignment) -> None:
        super().take_seat(assignment)
        self.view.accounts[self.seat] = self.account
        self.prompter = Prompter(self.view, self.seat)
        self.coach = SeatCoach(self.training, self.rules, self.view, self.seat)

    def restore(self, message: Message) -> None:
        """Apply a message of a saved game, with no output."""
        if isinstance(message, Bet):
            self.bet_cents = message.amount
        elif isinstance(message, Settled):
            self.account.record_score(message.scores[self.seat - 1])
        if self.count and self is self.people[0]:
            self.count.apply_message(message)

    # Message handlers

    def on_reshuffled(self, message: Reshuffled) -> None:
        if self is not self.people[0]:
            return
        if self.count:
            self.count.apply_message(message)
        if message.mid_round:
            notice = "The shoe ran out, so the discards are shuffled."
            self.view.show_notice(notice, "dim")
        elif self.account.round_count:
            self.view.show_notice("The dealer shuffles a fresh shoe.", "dim")

    async def on_bet_request(self, request: BetRequest) -> None:
        # The first person with money opens the round for everyone.
        solvent = [p for p in self.people if p.account.bankroll >= self.terms.min_bet]
        if self is solvent[0] and not self._has_anyone_quit():
            self._show_count(())
            if self.count and self.count.is_question_due(self.random):
                person = min(solvent, key=lambda each: each.coach.quiz.question_count)
                await person.coach.quiz.ask_count(person.prompter, self.count)
        if self._has_anyone_quit():
            return self.send_answer(Leave(request.number))
        bet: Optional[Bet] = None
        if self not in solvent:
            bet = Bet(request.number, 0)
        elif self.terms.min_bet < self.terms.max_bet:
            bet = await self._read_bet(request)
        elif (
            self is not solvent[0]
            or not self.account.round_count
            or await self._confirm_next_round()
        ):
            bet = Bet(request.number, request.minimum)
        if bet:
            self.bet_cents = bet.amount
            if self is solvent[-1]:
                self.view.start_round()
        self.send_answer(bet or Leave(request.number))

    async def on_offer(self, offer: Offer) -> None:
        if not self.bet_cents:
            return self.send_answer(Reply(offer.number, False))
        choices = {"yes": ["y"], "no": ["n"]}
        half_bet = format_dollars(halve_bet(self.bet_cents))
        title = f"Insurance for {half_bet}?"
        if offer.offer == "surrender":
            title = f"Surrender now, and keep {half_bet}?"
            choices["yes"] += ["r", "surrender"]
        prompt = Prompt(f"{title} (y/n)", title, {"y": "yes", "n": "no"})
        choice = await self._read_choice(
            offer, prompt, partial(match_choice, choices=choices)
        )
        self.send_answer(Reply(offer.number, choice == "yes"))

    async def on_turn(self, turn: Turn) -> None:
        if not self.bet_cents:
            return self.send_answer(Decision(turn.number, STAND))
        position = f"Hand {turn.position} of {turn.hands}: " if turn.hands > 1 else ""
        prompt = Prompt(
            f"{join_alternatives(map(_mark_shortcut, turn.moves))}?",
            f"{position}Your move on {turn.hand.total_text}?",
            {MOVE_ALIASES[move][0]: move for move in turn.moves},
        )
        move = await self._read_choice(turn, prompt, partial(_parse_move, turn))
        self.send_answer(Decision(turn.number, move or STAND))

    async def on_settled(self, result: Settled) -> None:
        if self is not self.people[0]:
            return
        if self.count:
            self.count.apply_message(result)
        for person in self.people:
            person.account.record_score(result.scores[person.seat - 1])
        await self.view.show_result(result)

    # Input

    def _has_anyone_quit(self) -> bool:
        return any(person.prompter.has_quit for person in self.people)

    async def _read_bet(self, request: BetRequest) -> Optional[Bet]:
        form = BetForm(request, self.account)

        def parse_input(text: str) -> Bet:
            word, amount = split_first_word(text)
            text = amount if amount and word in ("b", "bet") else text
            return form.parse_bet(text, partial(Bet, request.number))

        bet = await self.prompter.read_value(
            form.build_prompt("Your bet:", {}),
            parse_input,
            partial(form.build_help, "'all' bets your bankroll."),
        )
        if bet:
            self.coach.review_bet(request, bet.amount)
        return bet

    async def _confirm_next_round(self) -> bool:
        amount = format_dollars(self.terms.min_bet)
        choice = await self.prompter.read_value(
            NEXT_ROUND_PROMPT,
            partial(match_choice, choices={"Enter": ("", "y", "yes", "deal")}),
            partial(build_help, f"Each round is played for {amount}."),
        )
        return choice is not None

    async def _read_choice(
        self,
        request: DecisionRequest,
        prompt: Prompt,
        parse_input: Callable[[str], str],
    ) -> Optional[str]:
        if self.view.show_request(self.seat, request):
            self._show_count(request.seen)
        has_funds = self.account.bankroll >= 2 * self.bet_cents
        choice = None
        # The bet stands, so Ctrl-C first settles the round as quitting does.
        with cancel_on_interrupt() as scope:
            if not self.view.is_interrupted:
                choice = await self.prompter.read_value(
                    prompt, parse_input, partial(self._build_help, request, has_funds)
                )
        if scope.cancel_called:
            self.view.is_interrupted = self.prompter.has_quit = True
        if choice and self.training.reviews_moves:
            self.coach.review_choice(request, has_funds, choice, self.bet_cents)
        return choice

    # Output

    def _show_count(self, seen_cards: tuple[Card, ...]) -> None:
        if self.count and not self.count.is_hidden:
            self.view.show_count(self.count.format_counts(seen_cards))

    def _build_help(self, request: DecisionRequest, has_funds: bool) -> HelpLines:
        source = "the unseen cards" if self.count else "a fresh shoe"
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
