"""Tabulates a Player or a policy function by asking it every kind of question."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from random import Random
from typing import Any, NamedTuple, Union, cast

from upcard.actors.game.player_specs import Strategy
from upcard.actors.game.registry import get_game
from upcard.actors.player import (
    BasePlayer,
    PlayerFactory,
    SeatAssignment,
    create_seated_player,
    validate_player_factory,
)
from upcard.actors.runtime.driver import Driver, make_synchronous, reject_coroutine
from upcard.actors.runtime.session import Session
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.strategy.policies.observation import (
    ACTIONS,
    PlayQuestion,
    Policy,
    observe_question,
    parse_action,
)
from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import SPLIT, SURRENDER, Rules
from upcard.protocol.cards import (
    CARD_BY_PIPS,
    FULL_DECK,
    RANKS,
    SUITS,
    Card,
    format_cards,
)
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import Message, Reshuffled, Send
from upcard.protocol.money import MAX_BET, format_dollars
from upcard.protocol.terms import Terms

#: The number of hands that a Player plays, to expose any dependence on its state.
PLAYED_HAND_COUNT = 5_000

#: A move, or whether an offer is accepted.
Response = Union[str, bool]

#: The legal moves of a `Turn`, or the name of an `Offer`.
Choice = Union[tuple[str, ...], str]


class QuestionKey(NamedTuple):
    """All that the solver can distinguish about a question.

    `pips` is sorted for a two-card hand, and empty for a longer one. `card_count` is 0
    unless the rules have a Charlie.
    """

    total: int
    soft: bool
    pips: tuple[int, ...]
    upcard: int
    choice: Choice
    card_count: int


def create_question_key(
    rules: Rules, hand: Hand, upcard: Card, choice: Choice
) -> QuestionKey:
    pips = sorted(card.pips for card in hand.cards) if len(hand.cards) == 2 else []
    card_count = len(hand.cards) if rules.charlie else 0
    return QuestionKey(
        hand.total, hand.soft, tuple(pips), upcard.pips, choice, card_count
    )


def format_question(question: PlayQuestion) -> str:
    text = f"{question.hand} against {question.upcard}"
    if isinstance(question, Offer):
        return f"an offer of {question.offer} on {text}"
    if question.hands > 1:
        text += f" as split hand {question.position} of {question.hands}"
    if len(question.seen) > len(question.hand.cards) + 1:
        text += f", having seen {format_cards(question.seen)}"
    return text


class AnswerTable:
    """Each question key's response, and the first question that got that response."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        self.responses: dict[QuestionKey, Response] = {}
        self.questions: dict[QuestionKey, PlayQuestion] = {}

    def record_response(
        self, question: PlayQuestion, response: Response, context: str = ""
    ) -> None:
        """Raise `InputError` if an equivalent question got a different response."""
        choice = question.moves if isinstance(question, Turn) else question.offer
        key = create_question_key(self.rules, question.hand, question.upcard, choice)
        self.questions.setdefault(key, question)
        if self.responses.setdefault(key, response) != response:
            raise self._create_conflict_error(
                key,
                f"{response!r} to {format_question(question)}{context}",
                "A move may depend only on the upcard, the legal moves, and the pips "
                "of two cards or the total of more"
                + (", with their number" if self.rules.charlie else ""),
            )

    def validate_resplits(self) -> None:
        """Raise `InputError` if a pair is split, but not resplit when it may be."""
        splits = {
            (key.pips, key.upcard): key
            for key, question in self.questions.items()
            if self.responses[key] == SPLIT and getattr(question, "hands") == 1
        }
        for key, question in self.questions.items():
            split = splits.get((key.pips, key.upcard))
            response = self.responses[key]
            if split and SPLIT in key.choice and response != SPLIT:
                raise self._create_conflict_error(
                    split,
                    f"{response!r} to {format_question(question)}",
                    "A pair that is split must be resplit whenever that is legal",
                )

    def _create_conflict_error(
        self, key: QuestionKey, other_answer: str, requirement: str
    ) -> InputError:
        return InputError(
            f"cannot be solved exactly: it answered {self.responses[key]!r} to "
            f"{format_question(self.questions[key])}, but {other_answer}. "
            f"{requirement}; simulate it instead"
        )


def tabulate_policy(
    rules: Rules, policy: Union[PlayerFactory, Policy], bet: int
) -> AnswerTable:
    """Return the answers of `policy`, or raise `InputError` if they are inconsistent,
    illegal or missing. `bet` is in cents.
    """
    table, target = AnswerTable(rules), getattr(policy, "func", policy)
    if isinstance(target, (type, Strategy, BasePlayer)):
        player_class = get_game(rules.game).player_class
        try:
            validate_player_factory(policy, player_class, rules.game)
        except InputError as error:
            raise InputError(error.problem) from None
        try:
            _probe_player(table, cast(PlayerFactory, policy), bet)
        except RunError as error:
            raise InputError(str(error)) from error
    elif callable(policy):
        _ask_questions(table, partial(_ask_function, rules, policy))
    else:
        raise InputError(
            "must be a chart, a Player class or a policy function, "
            f"not {quote_value(policy)}"
        )
    table.validate_resplits()
    return table


def _ask_questions(table: AnswerTable, ask: Callable[[PlayQuestion], Response]) -> None:
    for question in iterate_questions(table.rules):
        try:
            response = ask(question)
        except (Exception, SystemExit) as error:
            if isinstance(error, (InputError, RunError)):
                problem = error.problem
            else:
                problem = format_crash(None, error)
            raise InputError(f"on {format_question(question)}: {problem}") from error
        table.record_response(question, response)


def _ask_function(rules: Rules, policy: Policy, question: PlayQuestion) -> Response:
    if isinstance(question, Offer) and question.offer == "insurance":
        return False
    observation = observe_question(rules, question)
    action = parse_action(policy(observation))
    if action not in observation.legal_actions:
        legal_moves = (ACTIONS[number] for number in observation.legal_actions)
        raise InputError(
            f"you may {join_alternatives(legal_moves)} now, not {ACTIONS[action]!r}"
        )
    move = ACTIONS[action]
    return move if isinstance(question, Turn) else move == SURRENDER


def _get_response(answer: Union[Decision, Reply]) -> Response:
    return answer.move if isinstance(answer, Decision) else answer.accept


def _probe_player(table: AnswerTable, factory: PlayerFactory, bet: int) -> None:
    """Question one instance directly, and then deal whole shoes to others."""
    answers: list[Any] = []
    terms = Terms(table.rules, 0, min_bet=bet, max_bet=bet)
    assignment = SeatAssignment(terms, 1, 1, answers.append)
    try:
        instance = create_seated_player(factory, assignment)
        player = make_synchronous(instance)
        reject_coroutine(player.on_reshuffled(Reshuffled(False)))
    except RunError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(format_crash(None, error)) from error

    def ask_player(question: PlayQuestion) -> Response:
        reject_coroutine(getattr(player, question.handler_name)(question))
        if len(answers) != 1:
            raise InputError(f"sent {len(answers)} answers instead of 1")
        if problem := question.find_answer_error(answers[0]):
            raise InputError(problem)
        return _get_response(answers.pop())

    _ask_questions(table, ask_player)
    _play_shoes(table, Terms(table.rules, 0, min_bet=bet, max_bet=MAX_BET), factory)
    # A rare random choice can pass every comparison. `random` is a cached property.
    if "random" in vars(instance):
        raise InputError(
            "cannot be solved exactly: it uses self.random; simulate it instead"
        )


def _play_shoes(table: AnswerTable, terms: Terms, factory: PlayerFactory) -> None:
    """Add the answers that `factory`'s Players give in real play to `table`."""
    exchanges: list[tuple[Any, int, int]] = []

    def intercept(session: Session, sender: str, receiver: str, send: Send) -> Send:
        def record_and_send(message: Message) -> None:
            if isinstance(message, (Turn, Offer, Decision, Reply, Bet)):
                exchanges.append((message, session.first_shoe, session.table.round))
            send(message)

        return record_and_send

    shuffler, shoe, hand_count = Shuffler(terms), 0, 0
    while hand_count < PLAYED_HAND_COUNT:
        shoe += 1
        players = [factory] * terms.rules.seats
        session = Session(terms, shoe, players, interceptor=intercept)
        driver = Driver(session, shuffler)
        session.table.start()
        driver.run()
        if not session.table.ending:
            raise session.create_deadlock_error()
        hand_count += len(session.table.scores)

    for message, shoe, round_number in exchanges:
        context = f" in round {round_number} of shoe {shoe}"
        if isinstance(message, (Turn, Offer)):
            question = message
        elif not isinstance(message, Bet):
            table.record_response(question, _get_response(message), context)
        elif message.amount != terms.min_bet:
            raise InputError(
                f"cannot be solved exactly: it bet {quote_value(message.amount)} cents"
                f"{context}, not a flat {format_dollars(terms.min_bet)}; "
                "simulate it instead"
            )


_CARDS_BY_PIPS = {
    pips: [card for card in FULL_DECK if card.pips == pips] for pips in CARD_BY_PIPS
}


def iterate_questions(rules: Rules) -> Iterator[PlayQuestion]:
    """Yield every two ranks, suited and unsuited, and every longer multiset of pips,
    against every upcard. Other details are pseudorandom, and the same in every call.
    """
    random = Random(0)
    split_positions = [
        (position, hand_count)
        for hand_count in range(2, rules.split_hands + 1)
        for position in range(1, hand_count + 1)
    ]

    def iterate_turns(
        hand: Hand, upcard: Card, positions: list[tuple[int, int]]
    ) -> Iterator[Turn]:
        first, *others = hand.cards
        for position, hand_count in [(1, 1), *positions]:
            # Splitting must have been legal when the seat had one hand fewer.
            pair = Hand.of(first, first)
            if hand_count > 1 and (
                SPLIT not in rules.get_legal_moves(pair, upcard, hand_count - 1)
                or not rules.get_legal_moves(Hand.of(first, others[0]), upcard, 2)
            ):
                continue
            if moves := rules.get_legal_moves(hand, upcard, hand_count):
                pair_cards = random.choices(
                    _CARDS_BY_PIPS[first.pips], k=hand_count - 1
                )
                seen = (first, upcard, *pair_cards, *others)
                yield Turn(1, hand, upcard, moves, seen, position, hand_count)

    for first_rank, second_rank, upcard_rank in product(RANKS, repeat=3):
        suit, other_suit = random.sample(list(SUITS), 2)
        for second_suit in (suit, other_suit):
            first, second = Card[first_rank + suit], Card[second_rank + second_suit]
            if first is second and rules.decks == 1:
                continue
            upcard = Card[upcard_rank + random.choice(list(SUITS))]
            hand, seen = Hand.of(first, second), (first, upcard, second)
            if rules.offers_early_surrender(upcard) and not hand.natural:
                yield Offer(1, "surrender", hand, upcard, seen)
            if rules.offers_insurance(upcard):
                yield Offer(1, "insurance", hand, upcard, seen)
            yield from iterate_turns(hand, upcard, split_positions)

    # With a Charlie, the solver has states that only many aces reach.
    for multiset in _iterate_multisets((), max(4 * rules.decks, rules.charlie or 0)):
        for upcards in _CARDS_BY_PIPS.values():
            cards = [random.choice(_CARDS_BY_PIPS[pips]) for pips in multiset]
            random.shuffle(cards)
            if _passes_through_21(cards):
                cards.sort(key=lambda card: -card.pips)
            positions = random.sample(split_positions, bool(split_positions))
            yield from iterate_turns(Hand.of(*cards), random.choice(upcards), positions)


def _passes_through_21(cards: list[Card]) -> bool:
    hand = Hand()
    return any((hand := hand.add(card)).total == 21 for card in cards)


def _iterate_multisets(
    prefix: tuple[int, ...], max_copies: int
) -> Iterator[tuple[int, ...]]:
    """Yield the extensions of `prefix` to 3 or more pips that sum to at most 20."""
    if len(prefix) > 2:
        yield prefix
    for pips in range(min(prefix[-1] if prefix else 10, 20 - sum(prefix)), 0, -1):
        if prefix.count(pips) < max_copies:
            yield from _iterate_multisets((*prefix, pips), max_copies)
