"""A person's game at a shared table, which goes on whether or not they answer."""

import math
import time
from contextlib import suppress
from typing import Any, Optional

import trio

from upcard.actors.network.client import (
    MAX_BACKLOG,
    Client,
    ClientResult,
    Disconnected,
    report_invalid_messages,
)
from upcard.actors.player import SeatAssignment
from upcard.actors.runtime.tasks import open_nursery
from upcard.cli.human.game import get_interface, list_introduction, run_game
from upcard.cli.human.prompts import HELP_INPUTS, QUIT_INPUTS, Prompt, build_help
from upcard.cli.human.training import Training
from upcard.cli.human.view import format_net
from upcard.cli.signals import install_signal_handler
from upcard.cli.terminal import print_output, print_status
from upcard.cli.views.printing import print_table
from upcard.cli.views.standings import build_client_table, format_client_ending
from upcard.protocol import wire
from upcard.protocol.messages import (
    DEALER,
    Bet,
    Close,
    Ending,
    Left,
    Message,
    OpenRound,
    Question,
    Reshuffled,
    Settled,
    Timeout,
    get_player_role,
    get_player_roles,
)
from upcard.protocol.terms import resolve_seed
from upcard.protocol.trace import Line

#: After a timeout, input is taken as a late answer for this long.
LATE_INPUT_SECONDS = 1.0
#: The longest wait for the standings after `Quit`.
QUIT_SECONDS = 2.0
#: Cards are animated only within these limits, since the table does not wait: a turn
#: must last as long as dealing `MIN_TURN_CARDS`.
MIN_TURN_CARDS, MAX_ANIMATED_BACKLOG = 40, 40

IDLE_PROMPT = Prompt("", "", {})
RESUME_PROMPT = Prompt("", "", {"Enter": "play"})
IDLE_HELP = build_help(
    "You are prompted when it is your turn. If the time runs out, you stand, decline",
    "or sit the round out. q leaves the table, after any open bet is settled.",
)


class SharedGame:
    """One task reads the connection, one shows its messages, and one reads input."""

    def __init__(
        self, client: Client, is_plain: bool, training: Training, pace: Optional[float]
    ) -> None:
        self.client, welcome = client, client.welcome
        self.seat, self._role = welcome.seat, get_player_role(welcome.seat)
        terms = client.terms.replace(seed=resolve_seed(None))
        interface = get_interface(terms.rules.game)
        view_class = interface.load_view_class(is_plain)
        self.view = view_class(terms, [self.seat], _get_names(welcome), training, pace)
        self.account = self.view.accounts[self.seat]
        self.account.history = [welcome.funds]
        self._earlier_round_count = welcome.rounds  # before a seat was reclaimed
        self.player = interface.player_class(self.view)
        self.player.take_seat(
            SeatAssignment(terms, welcome.table, self.seat, self._send_answer)
        )
        self.result: Optional[ClientResult] = None
        self._outbox, self._inbox = trio.open_memory_channel[Any](MAX_BACKLOG)
        self._question: Optional[Question] = None
        self._game_scope, self._input_scope = trio.CancelScope(), trio.CancelScope()
        self._has_open_bet = self._has_answered = self._has_sent_quit = False
        #: No prompt opens before this time, on trio's clock.
        self._next_prompt_time = -math.inf

    async def run(self) -> Ending:
        token = trio.lowlevel.current_trio_token()
        with self._game_scope, install_signal_handler(
            ["SIGINT"], lambda _: token.run_sync_soon(self._handle_interrupt)
        ):
            async with open_nursery() as nursery:
                nursery.start_soon(self._read_connection)
                nursery.start_soon(self._read_input)
                await self._show_messages()
                nursery.cancel_scope.cancel()
        if not self.result or self.view.quit_seats:
            return "quit"
        self.account.ending_reason = format_client_ending(self.result)
        return self.result.ending

    def list_extra_lines(self, seat: int) -> list[str]:
        note = "Your last bet still stands, and is not in these totals."
        return self.player.list_scores() + [note] * self._has_open_bet

    # Messages

    async def _read_connection(self) -> None:
        with self._outbox:
            self.result = await self.client.receive_messages(
                lambda message: self._outbox.send_nowait((message, time.monotonic()))
            )

    async def _show_messages(self) -> None:
        async for delivery in self._inbox:
            # Without a checkpoint for each message, the reader cannot get far ahead.
            with suppress(trio.WouldBlock, trio.EndOfChannel):
                while True:
                    await self._handle_message(*delivery)
                    delivery = self._inbox.receive_nowait()
            self.view.seating.has_received_messages = True
            self.view.show_activity()

    async def _handle_message(self, message: Message, arrival_time: float) -> None:
        if isinstance(message, wire.Event):
            await self._handle_event(message, arrival_time)
        elif isinstance(message, wire.Welcome):
            self._handle_reconnection(message)
        elif isinstance(message, Disconnected):
            self.view.seating.is_connected = False
            self._expire_question()
            if self.view.quit_seats:
                self._leave_table()
        elif isinstance(message, Question):
            self._set_question(message)
        elif isinstance(message, Close):
            self._set_question(None)
        elif isinstance(message, Reshuffled) and not message.mid_round:
            pass  # one also follows `Welcome` and `Resume`, so `OpenRound` decides
        elif not isinstance(message, Settled):  # which is also an event
            await self._show_own_message(message)

    async def _handle_event(self, event: wire.Event, arrival_time: float) -> None:
        line, message, seating = event.line, event.line.message, self.view.seating
        was_dealt_out = seating.is_dealt_out
        if isinstance(message, Question):
            seat = get_player_roles(self.view.rules.seats).index(line.receiver) + 1
            seating.deadlines[seat] = arrival_time + (event.seconds or 0)
        elif isinstance(message, OpenRound) and message.new_shoe:
            await self._show_own_message(Reshuffled(False))
        elif isinstance(message, (Settled, Left)):
            self._has_open_bet = False
        elif line.sender == self._role and isinstance(message, Bet):
            self._has_open_bet, self.player.bet_cents = True, message.amount
        elif line.sender == self._role and isinstance(message, Timeout):
            self._expire_question()
        await self._show_line(line)
        if seating.is_dealt_out != was_dealt_out and not self._question:
            self._set_question(None)  # selects the other idle prompt
        self._leave_if_finished()

    async def _show_own_message(self, message: Message) -> None:
        await self._show_line(Line(0, 0, 0, DEALER, self._role, message))

    async def _show_line(self, line: Line) -> None:
        self.view.is_animated = (
            self.client.welcome.turn_timeout >= MIN_TURN_CARDS * self.view.pace
            and self._inbox.statistics().current_buffer_used < MAX_ANIMATED_BACKLOG
        )
        self.view.observe_line(line)
        await self.view.show_pending_lines()

    def _handle_reconnection(self, welcome: wire.Welcome) -> None:
        """The server now repeats the events of the open round."""
        text = "Reconnected."
        won = welcome.funds - self.account.bankroll
        if won or welcome.rounds > self._earlier_round_count + self.account.round_count:
            self.account.record_result(won, welcome.last_side_bets)
            text += f" Your last bet was settled: {format_net(won)}."
        self._has_open_bet = False
        self.view.reset_table(_get_names(welcome))
        self.view.show_notice(text, "cyan")
        self._set_question(None)

    # Input

    def _set_question(self, question: Optional[Question]) -> None:
        """End the open prompt, but not the coach's review of an answer."""
        self._question = question
        if not self._has_answered:
            self._input_scope.cancel()

    def _expire_question(self) -> None:
        if self._question:
            seconds = min(LATE_INPUT_SECONDS, self.client.welcome.turn_timeout / 4)
            self._next_prompt_time = trio.current_time() + seconds
            self.view.discard_input()
        self._set_question(None)

    def _send_answer(self, answer: Message) -> None:
        self._question, self._has_answered = None, True
        self._has_open_bet |= isinstance(answer, Bet)
        self.client.send_message(answer)

    async def _read_input(self) -> None:
        while True:
            question, self._has_answered = self._question, False
            with trio.CancelScope() as self._input_scope:
                if question and trio.current_time() >= self._next_prompt_time:
                    await self.player.handle_question(question)
                else:
                    if question:
                        self._input_scope.deadline = self._next_prompt_time
                    await self._read_idle_input()
            self._leave_if_finished()
            await trio.lowlevel.checkpoint()

    async def _read_idle_input(self) -> None:
        view, is_dealt_out = self.view, self.view.seating.is_dealt_out
        if view.quit_seats and self._has_open_bet and not self._has_sent_quit:
            notice = "You leave when this round is settled. q again leaves now."
            view.show_notice(notice, "cyan")
        prompt = RESUME_PROMPT if is_dealt_out else IDLE_PROMPT
        view.page = None
        text = await view.read_input(self.seat, prompt)
        if text is None:
            view.quit_seats.add(self.seat)
            self._leave_if_finished()
            await trio.sleep_forever()
        elif text.lower() in QUIT_INPUTS:
            if view.quit_seats:
                self._leave_table()
            view.quit_seats.add(self.seat)
        elif text.lower() in HELP_INPUTS:
            view.show_help(IDLE_HELP)
        elif is_dealt_out:
            self.client.send_message(wire.Resume())
            view.show_notice("You play from the next round.", "cyan")
        else:
            view.show_notice("No question is open, so that is ignored.", "yellow")

    # Leaving

    def _handle_interrupt(self) -> None:
        self.view.is_interrupted = True
        self._leave_table()

    def _leave_if_finished(self) -> None:
        view = self.view
        awaits_result = self._has_open_bet and view.seating.is_connected
        if view.is_interrupted or (view.quit_seats and not awaits_result):
            self._leave_table()

    def _leave_table(self) -> None:
        if not self._has_sent_quit:
            self._has_sent_quit = True
            self.client.send_message(wire.Quit())
            seconds = QUIT_SECONDS if self.view.seating.is_connected else 0
            self._game_scope.deadline = trio.current_time() + seconds


def _get_names(welcome: wire.Welcome) -> dict[int, str]:
    return {seat: name for seat, name in enumerate(welcome.names, 1) if name}


def play_shared_game(
    invitation: str, name: str, is_plain: bool, coach: bool, pace: Optional[float]
) -> None:
    """Play as a person until the game ends, and print the summary and the standings."""
    client = Client(wire.Invitation.parse(invitation), name)
    try:
        trio.run(client.connect)
        with report_invalid_messages():
            _run_connected_game(client, is_plain, coach, pace)
    finally:
        trio.run(client.close)


def _run_connected_game(
    client: Client, is_plain: bool, coach: bool, pace: Optional[float]
) -> None:
    welcome, terms = client.welcome, client.terms
    introduction = [(f"Welcome to table {welcome.table}, {welcome.name}.", "bold")]
    introduction += list_introduction(terms.replace(bankroll=welcome.funds), None)
    if coach and terms.rules.game != "blackjack":
        introduction.append(("--coach has no effect in this game.", "yellow"))
    if pace is not None and not get_interface(terms.rules.game).screen_class_name:
        introduction.append(("--pace has no effect in this game.", "yellow"))
    game = SharedGame(client, is_plain, Training(coach), pace)
    print_status(f"To reclaim your seat after a crash: upcard join {client.invitation}")
    try:
        run_game(
            lambda: trio.run(game.run),
            game.view,
            introduction,
            game.list_extra_lines,
            None,
        )
    finally:
        if game.result:
            print_output()
            print_table(build_client_table(game.result))
