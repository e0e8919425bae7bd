"""Follows the cards in a conversation, without trusting the Deck or the Dealer."""

from collections import Counter
from typing import Optional

from upcard.actors.game.dealer_support import (
    Discrepancy,
    RuleError,
    RuleViolation,
    find_unused_cards,
)
from upcard.actors.game.definition import HiddenCard
from upcard.actors.game.registry import get_game
from upcard.actors.runtime.driver import Driver, Envelope
from upcard.protocol.cards import Card
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    BetRequest,
    Deal,
    Dealt,
    Drawn,
    Message,
    OpenRound,
    Question,
    Settled,
    Shuffled,
    list_cards,
)
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: A Dealer that takes this many unneeded cards is stopped before it settles.
MAX_UNUSED_CARDS = 20

#: What reading a message raises if its fields have the wrong types or lengths.
FIELD_TYPE_ERRORS = (AttributeError, LookupError, TypeError, ValueError)


class CardTracker:
    """Raises `ProtocolError` for a card dealt too often, or revealed too early."""

    def __init__(self, rules: Rules, hidden_card: Optional[HiddenCard]) -> None:
        self.rules, self.hidden_card = rules, hidden_card
        self.dealt_counts: dict[Card, int] = {}
        self.cards_on_table: list[Card] = []
        self.face_down_card: Optional[Card] = None

    def check_deck_message(self, message: Message) -> None:
        if isinstance(message, Drawn):
            self._count_cards((message.card,))
        elif isinstance(message, Dealt):
            self._count_cards(message.cards)
            if self.hidden_card:
                self.face_down_card = self.hidden_card.get_card(self.rules, message)
        elif isinstance(message, Shuffled):
            self.dealt_counts = {}
        else:  # Refilled: the discards are back in the shoe
            self.dealt_counts = Counter(self.cards_on_table)

    def check_message_to_player(self, receiver: str, message: Message) -> None:
        if isinstance(message, Settled):
            self.cards_on_table, self.face_down_card = [], None
        elif self.hidden_card and (card := self.face_down_card):
            visible_count = self.hidden_card.count_visible_copies(card, message)
            if visible_count and visible_count >= self.cards_on_table.count(card):
                raise ProtocolError(f"the hole card, {card}, reaches {receiver} early")

    def _count_cards(self, cards: tuple[Card, ...]) -> None:
        rules, dealt_counts = self.rules, self.dealt_counts
        self.cards_on_table += cards
        for card in cards:
            dealt_counts[card] = count = dealt_counts.get(card, 0) + 1
            # With more than a whole shoe on the table, a new deck has been opened.
            if count > rules.decks and len(self.cards_on_table) <= rules.shoe_size:
                raise ProtocolError(
                    f"{card} is dealt {count} times from a shoe that holds "
                    f"{rules.decks}"
                )


class CardBuffer:
    """Holds the cards that a custom Dealer takes, until the reference one asks.

    It also holds the round's lines, from which the game explains a wrong one.
    """

    def __init__(self, terms: Terms) -> None:
        self.rules = terms.rules
        self.support = support = get_game(terms.rules.game).dealer_support
        #: The reference Dealer's class, if that follows the custom one's choices.
        self.reference_class = support.select_reference(terms) if support else None
        self.history: list[Line] = []
        self.cards: list[Card] = []
        #: The reference Dealer's unanswered `Deal` or `Draw`.
        self.request: Optional[Message] = None

    def prepare_line(self, line: Line, driver: Driver) -> Optional[Envelope]:
        """Record `line`. If it is a step of play, return the reference Dealer's."""
        if isinstance(line.message, OpenRound):
            self.history = []
        self.history.append(line)
        if not _is_play(line.sender, line.message):
            return None
        if self.reference_class and not _find_play(driver, line.receiver):
            try:
                driver.session.actors[DEALER].observe(self.cards, line.message)
            except FIELD_TYPE_ERRORS as error:
                problem = f"{line.sender} sent a malformed message: {error}"
                raise ProtocolError(problem) from None
        return _find_play(driver, line.receiver)

    def explain_line(
        self, line: Line, expected: Optional[Envelope], driver: Driver
    ) -> Optional[RuleError]:
        """Return an error for the rule that `line` breaks, if the game names one."""
        reference = driver.session.actors[DEALER]
        is_unanswered = not expected and reference.list_open_questions()
        if is_unanswered or not (self.support and _is_play(line.sender, line.message)):
            return None
        if not expected and (driver.pending or not self.history[1:]):
            return None  # another actor's line is missing
        expected_line = expected and create_line(line.table, expected)
        discrepancy = Discrepancy(
            line, expected_line, reference, self.history[:-1], self.cards
        )
        try:
            violation = self.support.find_violation(discrepancy)
        except FIELD_TYPE_ERRORS:  # which the comparison of fields describes
            return None
        return _create_rule_error(violation) if violation else None

    def deliver_line(self, line: Line, driver: Driver) -> None:
        """Deliver `line` to the reference actors, with cards in their own batches."""
        message = line.message
        if isinstance(message, Deal) and not 0 < message.count <= self.rules.shoe_size:
            raise ProtocolError(f"dealer requested {message.count} cards")
        if isinstance(message, Settled) and line.receiver == TABLE:
            self._reject_unused_cards()
        if isinstance(message, (Dealt, Drawn)):
            self.cards += list_cards(message)
        elif line.receiver in (TABLE, DECK, DEALER):
            driver.deliver_message(line.sender, line.receiver, message)
        while request := self.request or self._take_request(driver):
            count = request.count if isinstance(request, Deal) else 1
            if len(self.cards) < count:
                return
            cards = tuple(self.cards[:count])
            self.request, self.cards = None, self.cards[count:]
            reply = Dealt(cards) if isinstance(request, Deal) else Drawn(cards[0])
            driver.deliver_message(DECK, DEALER, reply)
        if len(self.cards) > MAX_UNUSED_CARDS:
            self._reject_unused_cards()

    def _take_request(self, driver: Driver) -> Optional[Message]:
        envelope = driver.take_envelope((DEALER, DECK))
        self.request = envelope[2] if envelope else None
        return self.request

    def _reject_unused_cards(self) -> None:
        if violation := find_unused_cards(self.cards):
            raise _create_rule_error(violation)


def create_line(table_number: int, envelope: Envelope) -> Line:
    sender, receiver, message, shoe, round = envelope
    return Line(table_number, shoe, round, sender, receiver, message)


def _is_play(sender: str, message: Message) -> bool:
    """Return whether `message` is a Dealer's result, or its question after the bets."""
    is_step = isinstance(message, (Question, Settled))
    return is_step and sender == DEALER and not isinstance(message, BetRequest)


def _find_play(driver: Driver, receiver: str) -> Optional[Envelope]:
    """Return a pending step of play, preferably one for `receiver`."""
    steps = [each for each in driver.pending if _is_play(each[0], each[2])]
    steps.sort(key=lambda each: each[1] != receiver)
    return steps[0] if steps else None


def _create_rule_error(violation: RuleViolation) -> RuleError:
    error = RuleError(violation.problem)
    error.violation = violation
    return error
