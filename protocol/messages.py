"""The messages common to all games. Their docstrings appear in the manual."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal, Optional

from msgspec import Struct

from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError, quote_value
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import SideScore

DECK, DEALER, TABLE, PLAYER = "deck", "dealer", "table", "player"


def get_player_role(seat: int) -> str:
    """Return the role name of the Player in `seat`, which is 1-based."""
    return f"{PLAYER}{seat}"


@lru_cache
def get_player_roles(seat_count: int) -> tuple[str, ...]:
    return tuple(map(get_player_role, range(1, seat_count + 1)))


def get_role_kind(role: str) -> str:
    """Return `role` without its seat number: `player` for `player3`."""
    return role.rstrip("0123456789")


class Message(Struct, frozen=True, tag=True, gc=False):
    """The base class of messages. The receiver's `on_<message_name>` handles each."""

    handler_name = ""  # an annotation would make this a field

    def __init_subclass__(cls) -> None:
        name = "on" + re.sub("([A-Z])", r"_\1", cls.__name__).lower()
        cls.handler_name = sys.intern(name)  # attribute lookup compares by identity


#: Sends a message to one actor. Actors hold no other reference to each other.
Send = Callable[[Message], None]


class SeatMessage(Message):
    """How a Dealer's inbox holds a `message` from the Player whose role is `sender`."""

    sender: str
    message: Message


# Table and Deck


class Shuffle(Message):
    """Requests a shuffle of all cards into the order for shoe number `shoe`."""

    shoe: int


class Shuffled(Message):
    """The shoe is shuffled and contains `size` cards."""

    size: int


# Dealer and Deck


class Deal(Message):
    """Discards the last round's cards and requests `count` cards for a new round."""

    count: int


class Dealt(Message):
    """The initial cards of a round."""

    cards: tuple[Card, ...]


class Draw(Message):
    """Requests one card."""


class Drawn(Message):
    """The card requested by `Draw`."""

    card: Card


class Refilled(Message):
    """The shoe ran out. The following cards come from the discards or a new deck."""


def list_cards(message: Message) -> tuple[Card, ...]:
    """Return the cards of a `Dealt` or a `Drawn`. Other messages deal none."""
    if isinstance(message, Drawn):
        return (message.card,)
    return message.cards if isinstance(message, Dealt) else ()


# Table and Dealer


class OpenRound(Message, omit_defaults=True):
    """Starts a round. `funds` has each seat's balance, or null if it is unlimited.
    `seats` numbers those that are occupied, if any can be empty.
    """

    round: int
    new_shoe: bool
    funds: tuple[Optional[int], ...]
    seats: Optional[tuple[int, ...]] = None


#: The maximum absolute value of a reported true count.
MAX_TRUE_COUNT = 50


class Score(Struct, frozen=True, gc=False, omit_defaults=True):
    """One seat's result for a round.

    `won` is the net amount in cents, negative for a loss. It includes insurance, which
    `side_bet` gives as `won`, `lost` or None, but not the `side_bets`.
    If the bet reported a
    `true_count`, `per_dollar` is the net result of a $1 bet, which cannot be derived
    from `won` when `bet` is 0. If the seat played `hand_count` hands at once, all three
    amounts are sums over them.
    """

    outcome: str
    bet: int
    won: int
    side_bet: Optional[str] = None
    true_count: Optional[int] = None
    per_dollar: Optional[int] = None
    hand_count: int = 1
    side_bets: tuple[SideScore, ...] = ()

    @property
    def net(self) -> int:
        """The change in the seat's funds: `won`, and the results of `side_bets`."""
        return self.won + sum([each.won for each in self.side_bets])


#: The score of a seat that is empty, or that sat the round out.
ABSENT = Score("absent", 0, 0)

#: Returns a shared Score instance. A run stores one Score per hand, but has few
#: distinct values.
intern_score = lru_cache(maxsize=4096)(Score)


class Settled(Message):
    """The result of a round. Each game's subclass adds the final hands."""

    scores: tuple[Score, ...]
    cards_used: int

    def get_facts(
        self, seat_index: int, seen: Sequence[Card] = ()
    ) -> Mapping[str, object]:
        """Return what a side bet can read, in a game that has any.

        `seen` has the round's face-up cards, in the order of dealing.
        """
        raise NotImplementedError


class Left(Message, omit_defaults=True):
    """A Player left, or asked for a `new_shoe`, so the round was not played."""

    new_shoe: bool = False


Ending = Literal["shoe", "rounds", "broke", "target", "quit"]


class Close(Message):
    """Ends the session. `ending` is `shoe`, `rounds`, `broke`, `target` or `quit`."""

    ending: Ending


# Table and Player


class Join(Message):
    """Takes the seat from the next round on. `funds` is null if it keeps its own."""

    name: str
    funds: Optional[int]


class Depart(Message):
    """Vacates the seat after the current round, for a `reason`."""

    reason: str


# Dealer and Player


class Reshuffled(Message):
    """All cards except those on the table were shuffled. Card counts reset."""

    mid_round: bool


class Answer(Message):
    """A response to the `Question` with the same `number`."""

    number: int


class Question(Message):
    """A request that contains all the state needed to answer it.

    `number` increases throughout a session.
    """

    number: int

    #: The accepted answer types. An annotation would make this a field.
    answer_types = ()  # type: tuple[type[Answer], ...]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.answer_types = tuple(cls.answer_types)  # as `isinstance` requires

    def find_answer_error(self, answer: Answer) -> Optional[str]:
        """Return the reason that `answer` is invalid, or None if it is valid."""
        raise NotImplementedError

    def create_default_answer(self) -> Answer:
        """Return the answer that a `Timeout` stands for, which should risk nothing.

        Unless overridden, it is the first valid one of false, 0 or an offered string.
        """
        fields = [getattr(self, name) for name in self.__struct_fields__]
        offered = [v for each in fields if isinstance(each, tuple) for v in each]
        values = [False, 0, *(value for value in offered if isinstance(value, str))]
        for answer_type in self.answer_types:
            field_count = len(answer_type.__struct_fields__) - 1
            for arguments in product(values, repeat=field_count):
                answer = answer_type(self.number, *arguments)
                if not self.find_answer_error(answer):
                    return answer
        name = type(self).__name__
        raise ProtocolError(f"needs {name} to define create_default_answer()")


class Timeout(Message):
    """Question `number` timed out, or its person quit, so the Dealer takes the
    default answer: it stands, declines, or sits the round out.
    """

    number: int


class Refused(Message):
    """The answer was invalid. `times` counts consecutive refusals. The question is sent
    again, unless `times` is 0: the answer was then too late.
    """

    reason: str
    times: int


class Bet(Answer):
    """A bet of `amount` cents. Each game's subclass adds its own fields."""

    amount: int

    #: A field in a game that has side bets. An annotation would make it one here.
    side_bets = None  # type: Optional[tuple[str, ...]]

    def find_field_error(self) -> Optional[str]:
        """Return the reason that a game-specific field is invalid, or None."""
        raise NotImplementedError


class Leave(Answer, omit_defaults=True):
    """Leaves, if `funds` are limited. A built-in counter may ask for a `new_shoe`."""

    new_shoe: bool = False


class SitOut(Leave):
    """The default answer to a `BetRequest`. It is never sent."""


class BetRequest(Question, omit_defaults=True):
    """Requests a bet of `minimum` to `maximum` cents. `funds` is null if unlimited.
    `side_bets` has the name and the stake of each that is on offer.
    """

    minimum: int
    maximum: int
    funds: Optional[int]
    side_bets: tuple[tuple[str, int], ...] = ()

    answer_types = (Bet, Leave)

    def find_answer_error(self, answer: Answer) -> Optional[str]:
        if isinstance(answer, Bet):
            if type(answer.amount) is not int:
                amount = quote_value(answer.amount)
                return f"a bet is a whole number of cents, not {amount}"
            if answer.amount < self.minimum:
                return f"the least you may bet is {format_dollars(self.minimum)}"
            if answer.amount > self.maximum:
                return f"the most you may bet is {format_dollars(self.maximum)}"
            if answer.side_bets is not None:
                return self._find_side_bet_error(answer) or answer.find_field_error()
            return answer.find_field_error()
        if isinstance(answer, Leave) and (self.funds is not None or answer.new_shoe):
            return None
        return f"a BetRequest needs a Bet, not a {type(answer).__name__}"

    def _find_side_bet_error(self, bet: Bet) -> Optional[str]:
        stakes, names = dict(self.side_bets), bet.side_bets
        if type(names) is not tuple:
            return f"side bets are a tuple of names, not {quote_value(names)}"
        cents = bet.amount
        for name in names:
            if type(name) is not str or name not in stakes:
                return f"a side bet must be on offer, once, not {quote_value(name)}"
            cents += stakes.pop(name)
        if names and not bet.amount:
            return "a side bet needs a main bet"
        if self.funds is not None and cents > self.funds:
            return f"the bets come to {format_dollars(cents)}, more than you have"
        return None

    def create_default_answer(self) -> Answer:
        return SitOut(self.number)
