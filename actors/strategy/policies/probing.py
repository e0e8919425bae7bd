"""Tabulates a Player or a policy function by asking it every kind of question."""

from collections.abc import Callable
from functools import partial
from typing import Any, Union, cast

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
from upcard.actors.strategy.policies.answers import (
    AnswerTable,
    Response,
    describe_question,
)
from upcard.actors.strategy.policies.observation import (
    ACTIONS,
    Policy,
    observe_question,
    parse_action,
)
from upcard.actors.strategy.policies.questions import PlayQuestion, iterate_questions
from upcard.actors.user_code.crash_reports import describe_crash
from upcard.protocol.blackjack.messages import Bet, Decision, Offer, Reply, Turn
from upcard.protocol.blackjack.rules import SURRENDER, Rules
from upcard.protocol.errors import InputError, RunError, join_alternatives, quote_value
from upcard.protocol.messages import Message, Reshuffled, Send
from upcard.protocol.money import MAX_BET, format_dollars
from upcard.protocol.terms import Terms

#: The number of hands that a Player plays, to expose any dependence on its state.
PLAYED_HAND_COUNT = 5_000


def tabulate_policy(
    rules: Rules, policy: Union[PlayerFactory, Policy], bet: int
) -> AnswerTable:
    """Return the answers of `policy`, or raise `InputError` if they are inconsistent,
    illegal or missing. `bet` is in cents.
    """
    table, target = AnswerTable(), getattr(policy, "func", policy)
    if isinstance(target, (type, Strategy, BasePlayer)):
        player_class = get_game(rules.game).player_class
        try:
            validate_player_factory(policy, player_class, rules.game)
        except InputError as error:
            raise InputError(error.problem) from None
        try:
            _probe_player(table, rules, cast(PlayerFactory, policy), bet)
        except RunError as error:
            raise InputError(str(error)) from error
    elif callable(policy):
        _ask_questions(table, rules, partial(_ask_function, rules, policy))
    else:
        raise InputError(
            "must be a chart, a Player class or a policy function, "
            f"not {quote_value(policy)}"
        )
    table.validate_resplits()
    return table


def _ask_questions(
    table: AnswerTable, rules: Rules, ask: Callable[[PlayQuestion], Response]
) -> None:
    for question in iterate_questions(rules):
        try:
            response = ask(question)
        except (Exception, SystemExit) as error:
            if isinstance(error, (InputError, RunError)):
                problem = error.problem
            else:
                problem = describe_crash(None, error)
            raise InputError(f"on {describe_question(question)}: {problem}") from error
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


def _probe_player(
    table: AnswerTable, rules: Rules, factory: PlayerFactory, bet: int
) -> None:
    """Question one instance directly, and then deal whole shoes to others."""
    answers: list[Any] = []
    assignment = SeatAssignment(
        Terms(rules, 0, min_bet=bet, max_bet=bet), 1, 1, answers.append
    )
    try:
        instance = create_seated_player(factory, assignment)
        player = make_synchronous(instance)
        reject_coroutine(player.on_reshuffled(Reshuffled(False)))
    except RunError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(describe_crash(None, error)) from error

    def ask_player(question: PlayQuestion) -> Response:
        reject_coroutine(getattr(player, question.handler_name)(question))
        if len(answers) != 1:
            raise InputError(f"sent {len(answers)} answers instead of 1")
        if problem := question.find_answer_error(answers[0]):
            raise InputError(problem)
        return _get_response(answers.pop())

    _ask_questions(table, rules, ask_player)
    _play_shoes(table, Terms(rules, 0, min_bet=bet, max_bet=MAX_BET), factory)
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
