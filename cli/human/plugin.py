"""The interactive player of a plug-in game, which reads each answer's fields."""

import inspect
from collections.abc import Mapping
from enum import EnumMeta
from functools import partial
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    Optional,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import msgspec

from upcard.actors.game.defaults import find_message_type
from upcard.actors.game.registry import get_game
from upcard.cli.human.player import HumanPlayer
from upcard.cli.human.prompts import (
    YES_OR_NO,
    Prompt,
    build_help,
    match_choice,
    render_invalid_input,
)
from upcard.cli.human.view import View
from upcard.protocol.cards import Card, parse_cards
from upcard.protocol.conversation import list_message_types
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.messages import Answer, Bet, BetRequest, Question
from upcard.protocol.trace import DECODE_ERRORS

A = TypeVar("A", bound=Answer)

#: How a prompt names a field's type. Any other type is entered as JSON.
TYPE_NAMES: dict[Any, str] = {
    bool: "y/n",
    int: "an integer",
    float: "a number",
    str: "text",
    Card: "a card",
    tuple[Card, ...]: "cards",
}


class HumanPluginPlayer(HumanPlayer[View]):
    """After the person quits, each remaining question gets its default answer."""

    async def choose_bet(self, request: BetRequest) -> Optional[Bet]:
        message_types = list_message_types(get_game(self.rules.game).conversations)
        bet_type: type[Bet] = find_message_type(message_types, Bet, Bet)
        has_fixed_bet = self.view.terms.min_bet == self.view.terms.max_bet
        while (amount := await self.read_amount(request)) is not None:
            if bet := await self._read_answer(request, bet_type, amount):
                self.view.start_round()
                return bet
            if self.view.quit_seats or has_fixed_bet and not _has_fields(bet_type, Bet):
                break
        return None

    async def answer_question(self, question: Question) -> None:
        types = {each.__name__.lower(): each for each in question.answer_types}
        choice_type = Literal[tuple(types)]  # type: ignore
        while not self.view.quit_seats:
            names = [*types]
            if len(types) > 1 or not _has_fields(types[names[0]], Answer):
                names = await self._read_field(question, "answer", choice_type)
            if names and (answer := await self._read_answer(question, types[names[0]])):
                return self.send_answer(answer)
        await super().answer_question(question)

    async def _read_answer(
        self, question: Question, answer_type: type[A], *known_values: object
    ) -> Optional[A]:
        """Return a legal answer, or None if the person quits or must try again."""
        values = [question.number, *known_values]
        hints = get_type_hints(answer_type)
        for name in answer_type.__struct_fields__[len(values) :]:
            if not (value := await self._read_field(question, name, hints[name])):
                return None
            values += value
        answer = answer_type(*values)
        if problem := question.find_answer_error(answer):
            self.view.show_notice(*render_invalid_input(InputError(problem)))
            return None
        return answer

    async def _read_field(self, question: Question, name: str, hint: Any) -> list[Any]:
        """Return a list of the value, which may be None, or no values on quitting."""
        label, expected = name.replace("_", " ").capitalize(), format_type(hint)
        text = f"{label} ({expected})?"
        help_lines = inspect.cleandoc(type(question).__doc__ or "").splitlines()
        values = await self.read_value(
            Prompt(text, text, {}),
            lambda text: [parse_field(text, hint)],
            partial(build_help, *help_lines, f"{label}: {expected}. q quits."),
        )
        return values or []


def _has_fields(answer_type: type[Answer], base: type[Answer]) -> bool:
    return answer_type.__struct_fields__ != base.__struct_fields__


def _get_optional_type(hint: Any) -> Any:
    """Return `T` if `hint` is `Optional[T]`, or else None."""
    members = [each for each in get_args(hint) if each is not NoneType]
    is_union = get_origin(hint) in (Union, UnionType)
    return members[0] if is_union and len(members) == 1 else None


def _get_choices(hint: Any) -> dict[str, Any]:
    """Return the values of a `Literal` or an enumeration, by lowercase name."""
    if isinstance(hint, EnumMeta) and hint is not Card:
        members: Mapping[str, Any] = hint.__members__
        return {name.lower(): value for name, value in members.items()}
    values = get_args(hint) if get_origin(hint) is Literal else ()
    return {str(value).lower(): value for value in values}


def format_type(hint: Any) -> str:
    if inner := _get_optional_type(hint):
        return f"{format_type(inner)}, or Enter for none"
    if choices := _get_choices(hint):
        return join_alternatives(choices)
    return TYPE_NAMES.get(hint, "JSON")


def parse_field(text: str, hint: Any) -> Any:
    """Return `text` as a value of the type `hint`, or raise `InputError`."""
    if inner := _get_optional_type(hint):
        return parse_field(text, inner) if text else None
    if choices := _get_choices(hint):
        return choices[match_choice(text, dict.fromkeys(choices, ()))]
    if hint is bool:
        return match_choice(text, YES_OR_NO) == "yes"
    if hint is str:
        return text
    if hint == tuple[Card, ...]:
        return parse_cards(text) if text else ()
    if hint is Card:
        if len(cards := parse_cards(text)) != 1:
            raise InputError(f"{quote_value(text)} is not one card")
        return cards[0]
    try:
        return msgspec.json.decode(text.encode(), type=hint)
    except DECODE_ERRORS:
        raise InputError(f"{quote_value(text)} is not {format_type(hint)}") from None
