"""The parameters of a session. With the Players' answers, they determine it fully."""

import secrets
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, Optional, get_args

from msgspec import Struct

from upcard.protocol.cards import Card, format_cards, parse_cards
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.money import DOLLAR, MAX_BET, MAX_MONEY, format_dollars
from upcard.protocol.parsing import parameter_context, parse_choice, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.side_bets import SideBet, validate_side_bets
from upcard.protocol.structs import replace_fields

#: The largest integer that jq and JavaScript represent exactly.
MAX_SEED = 2**53 - 1
MAX_SEATS = 7
MAX_HANDS = 10**15
MAX_HANDS_PER_HOUR = 10**6
MAX_SHARED_ROUNDS, MAX_SHARED_TABLES = 10**9, 1000

SHARED_BANKROLL = 1000 * DOLLAR

Rng = Literal["splitmix", "ran2"]


class Seat(Struct, frozen=True):
    """Who sits in one seat, and on what terms. Amounts are in cents."""

    min_bet: int
    max_bet: int
    #: The initial funds, or None if they are unlimited.
    bankroll: Optional[int] = None
    #: Whether its hands count toward the run's hands and net.
    is_scored: bool = True
    #: The session ends when all such seats are broke, or one reaches the target.
    ends_session: bool = False
    #: Whether it may play several hands at once, and leave for a new shoe.
    has_own_table: bool = False
    #: Whether the Dealer may take its bet without asking.
    has_fixed_bet: bool = False
    #: A `PlayerSpec`. `Terms` does not record it.
    player: Any = None

    def replace(self, **changes: object) -> "Seat":
        return replace_fields(Seat, self, **changes)


class Terms(Struct, frozen=True):
    """The parameters of a session. Amounts are in cents.

    `bankroll` is the first seat's initial balance. With a bankroll, the session
    continues across shoes until the balance is below `min_bet`, reaches `stop_at`, or
    `rounds` rounds have been played. Without one, it lasts one shoe. `cards` are placed
    on top of shoe 1.

    The four fields after `rounds` are the stored form of `seats`. Only that property
    reads them, and only `replace_seats` writes them.
    """

    rules: Rules
    seed: int
    rng: Rng = "splitmix"
    cards: tuple[Card, ...] = ()
    min_bet: int = DOLLAR
    max_bet: int = DOLLAR
    bankroll: Optional[int] = None
    stop_at: Optional[int] = None
    rounds: Optional[int] = None
    #: Each seat's own minimum and maximum bet, if they differ between seats.
    seat_bet_limits: tuple[tuple[int, int], ...] = ()
    #: If any are listed, every seat has its own `bankroll`. The session then ends when
    #: all these seats, counted from 1, are broke, or one of them reaches `stop_at`.
    lead_seats: tuple[int, ...] = ()
    #: If set, only the last seat has a bankroll and a result. It may also play several
    #: hands at once, and leave for a new shoe.
    scores_last_seat_only: bool = False
    #: Each seat's own bankroll, if those of `lead_seats` differ.
    seat_bankrolls: tuple[int, ...] = ()
    #: Whether the seats start empty, bet at once, and outlive their Players.
    is_shared: bool = False
    #: On offer to every seat that is scored or has a bankroll.
    side_bets: tuple[SideBet, ...] = ()

    @property
    def seats(self) -> tuple[Seat, ...]:
        return _decode_seats(
            tuple(self.seat_bet_limits)
            or ((self.min_bet, self.max_bet),) * self.rules.seats,
            self.seat_bankrolls or (self.bankroll,) * self.rules.seats,
            tuple(self.lead_seats),
            self.scores_last_seat_only,
            bool(self.side_bets),
        )

    @property
    def scored_seats(self) -> list[int]:
        """The indices of the seats that are scored."""
        return [index for index, seat in enumerate(self.seats) if seat.is_scored]

    def replace(self, **changes: object) -> "Terms":
        """Return a copy with `changes` to its fields."""
        return replace_fields(Terms, self, **changes)

    def replace_seats(self, seats: Sequence[Seat]) -> "Terms":
        """Return a copy that has `seats`.

        Either one seat has a bankroll, which is the first unless it `has_own_table`,
        or all or none do.
        """
        limits = tuple((seat.min_bet, seat.max_bet) for seat in seats)
        bankrolls = tuple(seat.bankroll for seat in seats if seat.bankroll is not None)
        lead_seats = (n for n, seat in enumerate(seats, 1) if seat.ends_session)
        return self.replace(
            rules=replace_fields(type(self.rules), self.rules, seats=len(seats)),
            bankroll=bankrolls[0] if bankrolls else None,
            seat_bet_limits=limits
            if {*limits} - {(self.min_bet, self.max_bet)}
            else (),
            lead_seats=tuple(lead_seats) if len(bankrolls) > 1 else (),
            scores_last_seat_only=seats[-1].has_own_table,
            seat_bankrolls=bankrolls if len(set(bankrolls)) > 1 else (),
        )

    def validate(self) -> None:
        """Raise `InputError`, naming the field, if any field is invalid."""
        with parameter_context("seed"):
            parse_integer(self.seed, 0, MAX_SEED)
        with parameter_context("rng"):
            parse_choice(self.rng, *get_args(Rng))
        if self.cards:
            with parameter_context("cards"):
                parse_cards(format_cards(self.cards), self.rules.decks)
        if self.rounds is not None:
            with parameter_context("rounds"):
                parse_integer(self.rounds, 1, MAX_HANDS)
        validate_amount("min_bet", self.min_bet, 0, MAX_BET)
        validate_amount("max_bet", self.max_bet, max(self.min_bet, DOLLAR), MAX_MONEY)
        validate_side_bets(self.side_bets, self.rules.game)
        for side_bet in self.side_bets:
            validate_amount("side_bets", side_bet.stake, DOLLAR, MAX_BET)
        if len(self.seat_bet_limits) not in (0, self.rules.seats):
            raise InputError("must have one entry per seat", "seat_bet_limits")
        for minimum, maximum in self.seat_bet_limits:
            validate_amount("seat_bet_limits", minimum, 0, MAX_BET)
            validate_amount("seat_bet_limits", maximum, minimum, MAX_MONEY)
        with parameter_context("lead_seats"):
            for seat in self.lead_seats:
                parse_integer(seat, 1, self.rules.seats)
        if self.lead_seats and self.bankroll is None:
            raise InputError("requires `bankroll`", "lead_seats")
        if self.is_shared and self.bankroll is None:
            raise InputError("requires `bankroll`", "is_shared")
        if self.seat_bankrolls:
            if not self.lead_seats or len(self.seat_bankrolls) != self.rules.seats:
                raise InputError("must have one entry per seat", "seat_bankrolls")
            for bankroll in self.seat_bankrolls:
                validate_amount("seat_bankrolls", bankroll, 0, 2 * MAX_MONEY)
        elif self.bankroll is not None:
            validate_amount("bankroll", self.bankroll, DOLLAR, MAX_MONEY)
            if self.min_bet > self.bankroll:
                raise InputError(
                    f"{format_dollars(self.min_bet)} is more than the bankroll of "
                    f"{format_dollars(self.bankroll)}",
                    "min_bet",
                )
            if self.stop_at is not None:
                validate_amount(
                    "stop_at", self.stop_at, self.bankroll + 1, 2 * MAX_MONEY
                )


@lru_cache
def _decode_seats(
    limits: tuple[tuple[int, int], ...],
    bankrolls: tuple[Optional[int], ...],
    lead_seats: tuple[int, ...],
    scores_last_seat_only: bool,
    has_side_bets: bool,
) -> tuple[Seat, ...]:
    main_number = len(limits) if scores_last_seat_only else 1
    seats = []
    for number, ((minimum, maximum), bankroll) in enumerate(zip(limits, bankrolls), 1):
        is_main = number == main_number
        # Every seat is asked in a game with a bankroll, except those before a counter.
        is_asked = bankroll is not None or has_side_bets
        is_asked = is_asked and (is_main or not scores_last_seat_only)
        seats.append(
            Seat(
                minimum,
                maximum,
                bankroll if is_main or lead_seats else None,
                is_scored=is_main or (bankroll is None and not scores_last_seat_only),
                ends_session=bankroll is not None
                and number in (lead_seats or [main_number]),
                has_own_table=is_main and scores_last_seat_only,
                has_fixed_bet=minimum == maximum and not is_asked,
            )
        )
    return tuple(seats)


def validate_amount(parameter: str, cents: int, minimum: int, maximum: int) -> int:
    """Return `cents` if it is in range, or raise `InputError` for `parameter`."""
    if not isinstance(cents, int):
        raise InputError(
            f"must be an integer number of cents, not {quote_value(cents)}", parameter
        )
    if not minimum <= cents <= maximum:
        raise InputError(
            f"must be from {format_dollars(minimum)} to {format_dollars(maximum)}, "
            f"not {format_dollars(cents)}",
            parameter,
        )
    return cents


def validate_bet(cents: int) -> int:
    """Return `cents` if it is a valid bet, or raise `InputError` for `bet`."""
    return validate_amount("bet", cents, DOLLAR, MAX_BET)


def parse_rng(rng: object) -> Any:
    """Return the generator's name as `Rng` spells it."""
    with parameter_context("rng"):
        return parse_choice(rng, *get_args(Rng))


def resolve_seed(seed: Optional[int]) -> int:
    """Return `seed` after validation, or a random seed if it is None.

    This is a run's only source of randomness. A generated seed has at most nine digits,
    so that it is easy to retype.
    """
    with parameter_context("seed"):
        return (
            secrets.randbelow(10**9)
            if seed is None
            else parse_integer(seed, 0, MAX_SEED)
        )


def parse_stacked_cards(text: Optional[str], rules: Rules) -> tuple[Card, ...]:
    """Parse the cards to place on top of shoe 1. None means no cards."""
    with parameter_context("cards"):
        return () if text is None else parse_cards(text, rules.decks)


def resolve_shared_seats(
    rules: Rules, seats: Optional[int], default: int, maximum: int
) -> Rules:
    """Return `rules` with `seats`, or else with its own several seats, or `default`."""
    if seats is None:
        seats = rules.seats if rules.seats > 1 else min(default, maximum)
    with parameter_context("seats"):
        seats = parse_integer(seats, 1, maximum)
    return replace_fields(type(rules), rules, seats=seats)


def create_shared_terms(
    rules: Rules,
    seed: int,
    cards: Optional[str],
    rounds: Optional[int],
    bankroll: int = SHARED_BANKROLL,
    min_bet: int = DOLLAR,
    max_bet: Optional[int] = None,
    house_count: int = 0,
) -> Terms:
    """Return validated terms for a shared table. `max_bet` defaults to 100 minimums.

    The table pauses while only its first `house_count` seats are occupied.
    """
    validate_amount("min_bet", min_bet, DOLLAR, MAX_BET)
    terms = Terms(
        rules,
        resolve_seed(seed),
        cards=parse_stacked_cards(cards, rules),
        min_bet=min_bet,
        max_bet=100 * min_bet if max_bet is None else max_bet,
        bankroll=bankroll,
        rounds=rounds,
        is_shared=True,
    )
    terms.validate()
    return terms.replace_seats(
        [
            seat.replace(bankroll=bankroll, ends_session=index >= house_count)
            for index, seat in enumerate(terms.seats)
        ]
    )


def get_first_table_shoe(table_number: int) -> int:
    """Return the first of the shoes that are reserved for a shared table."""
    return (table_number - 1) * MAX_SHARED_ROUNDS + 1
