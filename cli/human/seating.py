"""Who is in each seat, who has left it, and whom the table waits for."""

import math
import time
from collections.abc import Collection, Mapping
from typing import Optional

from upcard.actors.game.round import Round
from upcard.protocol.messages import BetRequest, Depart, Join, Message, Timeout
from upcard.protocol.wire import BROKE, DISCONNECTED, LEFT, STOPPED, TIMED_OUT

#: By the reason of a server's `Depart`: its announcement, and the seat's status.
DEPARTURES = {
    LEFT: ("leaves the table", "left"),
    BROKE: ("is out of money", "broke"),
    DISCONNECTED: ("is disconnected", "offline"),
    TIMED_OUT: ("timed out twice, and is dealt out", "dealt out"),
    STOPPED: ("", ""),
}


class Seating:
    """Mappings are by seat number. `own_seats` are those of the people at the view."""

    def __init__(
        self, round: Round, own_seats: Collection[int], names: Mapping[int, str]
    ) -> None:
        self.round, self.own_seats, self.names = round, own_seats, dict(names)
        #: The reason for which each absent seat departed.
        self.departures: dict[int, str] = {}
        #: When each seat's last question times out, on the clock `time.monotonic`.
        self.deadlines: dict[int, float] = {}
        self.is_connected = True
        #: Until the server's first messages, a round may be open without being known.
        self.has_received_messages = False

    @property
    def is_dealt_out(self) -> bool:
        """Whether the person must send `Resume` to play again."""
        return any(self.departures.get(seat) == TIMED_OUT for seat in self.own_seats)

    def get_label(self, seat: int) -> str:
        if list(self.own_seats) == [seat]:
            return "You"
        return self.names.get(seat, f"Seat {seat}")

    def is_reserved(self, seat: int) -> bool:
        """Return whether `seat` of a shared table has a player, who may be absent."""
        return seat in self.names and self.departures.get(seat) not in (LEFT, BROKE)

    def apply_message(self, seat: int, message: Message) -> None:
        """Apply a `message` that `seat` has sent."""
        if isinstance(message, Join):
            self.names[seat] = message.name
            self.departures.pop(seat, None)
        elif isinstance(message, Depart):
            self.departures[seat] = message.reason

    def format_announcement(self, seat: int, message: Message) -> str:
        """Return the text for an applied `Join`, `Depart` or `Timeout`, or else ""."""
        label, is_own = self.get_label(seat), seat in self.own_seats
        if isinstance(message, Timeout) and seat not in self.departures:
            if not is_own:  # it must not replace the notice of the person's own
                is_also_own = self.round.timed_out_seats & {*self.own_seats}
                return "" if is_also_own else f"{label} timed out."
            if self.round.seats[seat].bet is None:
                return "Time is up, so you sit this round out."
            return "Time is up, so you stand or decline."
        if isinstance(message, Join) and not is_own:
            return f"{label} joins the table."
        if isinstance(message, Depart) and not is_own:
            default = f"is out of the game: {message.reason.rstrip('.')}", ""
            text = DEPARTURES.get(message.reason, default)[0]
            return text and f"{label} {text}."
        return ""

    def format_status(self, seat: int) -> str:
        """Return why `seat` has no bet in the round or is absent, or else ""."""
        if seat in self.departures:
            return DEPARTURES.get(self.departures[seat], ("", "absent"))[1]
        if seat not in self.round.occupied_seats:
            return "waiting"
        if self.round.seats[seat].bet is None and seat in self.round.timed_out_seats:
            return "sits out"
        is_betting = isinstance(self.round.open_questions.get(seat), BetRequest)
        return "betting" if is_betting and seat in self.deadlines else ""

    def format_activity(self) -> str:
        """Return what a person with no open question waits for."""
        questions = self.round.open_questions
        if not self.is_connected:
            return "The connection is lost. Reconnecting..."
        if self.is_dealt_out:
            return "You are dealt out after two timeouts. Press Enter to play again."
        if self.has_received_messages and not self.round.occupied_seats:
            return "Waiting for more players to join..."
        if not (seats := [seat for seat in questions if seat not in self.own_seats]):
            return ""
        verb = "bet" if isinstance(questions[seats[0]], BetRequest) else "play"
        subject = f"{len(seats)} players" if seats[1:] else self.get_label(seats[0])
        return f"Waiting for {subject} to {verb}..."

    def get_seconds_left(self) -> Optional[int]:
        """Return the time for the person's open question, or else for the others'."""
        seats = self.round.open_questions.keys() & self.deadlines.keys()
        if not (seats and self.is_connected):
            return None
        deadline = max(self.deadlines[s] for s in seats & {*self.own_seats} or seats)
        return max(0, math.ceil(deadline - time.monotonic()))
