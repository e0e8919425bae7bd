"""Declares options, and groups of options that several commands can include.

A declaration is the default of a function's parameter, and has the static type of the
value that the parameter receives:

    SIZE_OPTIONS = declare_keywords(
        "Size",
        width=declare_integer("80", "--width", "Number of columns."),
        height=declare_integer(None, "--height", "Number of rows."),
    )

    @register_command(app, "draw", "upcard draw --width 40")
    def draw_table(keywords: Keywords = SIZE_OPTIONS | SHUFFLE_OPTIONS) -> None:
        draw(**keywords)

An option's name is its flag as an identifier, such as `max_bet`. A flag such as
`--bet --min-bet` declares two spellings, and the first gives the name.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, List, Optional, TypeVar, cast

import click
import typer
from click.core import ParameterSource

from upcard.protocol.errors import InputError
from upcard.protocol.money import parse_money
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.terms import MAX_HANDS

if TYPE_CHECKING:
    from upcard.actors.game.definition import Game

T = TypeVar("T")

#: Keyword arguments of a library function.
Keywords = dict[str, Any]


@dataclass(frozen=True)
class Option:
    """A command-line option, or a positional argument if `flag` has no hyphens."""

    default: object = field(compare=False)
    flag: str
    #: None for a boolean option.
    metavar: Optional[str]
    help: str
    parse: Optional[Callable[[Any], object]] = field(default=None, compare=False)
    #: The section of the help. None selects that of the enclosing group.
    heading: Optional[str] = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.list_flags()[0].lstrip("-").replace("-", "_")

    def list_flags(self) -> list[str]:
        return re.split("[ /]", self.flag)

    def create_parameter(self) -> inspect.Parameter:
        """Return the parameter from which typer builds the option."""
        annotations = {list: List[str], float: float}
        annotation = annotations.get(type(self.default), str) if self.metavar else bool
        if self.flag.startswith("-"):
            info = typer.Option(self.default, *self.flag.split(), metavar=self.metavar)
        else:
            info = typer.Argument(self.default)
        info.help, info.show_default = self.help, bool(self.metavar)
        kind = inspect.Parameter.KEYWORD_ONLY
        return inspect.Parameter(self.name, kind, default=info, annotation=annotation)

    def evaluate(self, values: Mapping[str, Any]) -> object:
        """Return the option's parsed value. An `InputError` names the option."""
        value = values[self.name]
        with parameter_context(self.name):
            if isinstance(self.default, list):
                return list(map(self.parse or str, value))
            return self.parse(value) if self.parse and value is not None else value


@dataclass(frozen=True)
class OptionGroup:
    """Calls `function` with the values of `members`, by keyword.

    A member is an option, a nested group, a `PerGame` or a constant.
    """

    function: Callable[..., Any]
    members: Mapping[str, object]
    heading: str

    @classmethod
    def from_signature(cls, function: Callable[..., Any], heading: str) -> Any:
        parameters = inspect.signature(function).parameters.values()
        return cls(function, {p.name: p.default for p in parameters}, heading)

    def __or__(self, other: "OptionGroup") -> "OptionGroup":
        """Merge two groups whose values are keyword arguments."""
        members = {"left": self, "right": other}
        return OptionGroup(lambda left, right: left | right, members, self.heading)

    def bind_game(self, game: "Game[Any]") -> "OptionGroup":
        """Return the group with each `PerGame` replaced by its declaration."""

        def bind_member(member: object) -> Any:
            if isinstance(member, PerGame):
                member = member.declare(game)
            if isinstance(member, Option):
                return replace(member, help=bind_member(member.help))
            return member.bind_game(game) if isinstance(member, OptionGroup) else member

        members = {name: bind_member(each) for name, each in self.members.items()}
        return replace(self, members=members)

    def iterate_options(self) -> Iterator[Option]:
        """Yield each option with its heading set, in declaration order."""
        for member in self.members.values():
            if isinstance(member, OptionGroup):
                yield from member.iterate_options()
            elif isinstance(member, Option):
                yield replace(member, heading=member.heading or self.heading)

    def evaluate(self, values: Mapping[str, Any]) -> Any:
        """Return the group's value, given click's `values` by option name."""
        arguments = dict(self.members)
        for name, member in self.members.items():
            if isinstance(member, (Option, OptionGroup)):
                arguments[name] = member.evaluate(values)
        return self.function(**arguments)


@dataclass(frozen=True)
class PerGame:
    """A declaration that depends on the game of the subcommand."""

    declare: Callable[["Game[Any]"], object]


def declare_option(
    default: object,
    flag: str,
    metavar: Optional[str],
    help: str,
    parse: Optional[Callable[[Any], object]] = None,
    heading: Optional[str] = None,
) -> Any:
    """Declare an option. A `default` of `...` makes it required, and `[]` repeatable.

    `parse` converts each value, including a default other than None.
    """
    return Option(default, flag, metavar, help, parse, heading)


def declare_argument(default: object, name: str, help: str) -> Any:
    return Option(default, name, name.upper(), help)


def declare_flag(flag: str, help: str, heading: Optional[str] = None) -> Any:
    """Declare a boolean option that is false by default."""
    return Option(False, flag, None, help, heading=heading)


def declare_integer(
    default: object, flag: str, help: str, minimum: int = 1, maximum: int = MAX_HANDS
) -> Any:
    """Declare an option that takes an integer, such as `1,000` or `10M`."""
    parse = partial(parse_integer, minimum=minimum, maximum=maximum)
    return Option(default, flag, "N", help, parse)


def declare_money(default: object, flag: str, help: str) -> Any:
    """Declare an option that takes dollars, and whose value is in cents."""
    return Option(default, flag, "DOLLARS", help, parse_money)


def declare_target(help: str) -> Any:
    """Declare `--stop-at`, whose value is in cents or is `none`."""

    def parse_target(text: str) -> object:
        return "none" if text.strip().lower() == "none" else parse_money(text)

    return Option(None, "--stop-at", "DOLLARS|none", help, parse_target)


def declare_group(function: Callable[..., T], heading: str) -> T:
    """Declare the result of a function or a dataclass, whose parameters default to
    declarations.
    """
    return cast(T, OptionGroup.from_signature(function, heading))


def declare_keywords(heading: str, /, **members: object) -> Keywords:
    """Declare keyword arguments, without those whose options have no value."""

    def omit_missing(**values: object) -> Keywords:
        return {key: value for key, value in values.items() if value not in (None, [])}

    return cast(Keywords, OptionGroup(omit_missing, members, heading))


def declare_per_game(declare: Callable[["Game[Any]"], T]) -> T:
    """Declare what `declare` returns for the game of the subcommand."""
    return cast(T, PerGame(declare))


def declare_help(help: str, **help_by_game: str) -> str:
    """Declare an option's help: `help`, except for the games in `help_by_game`."""
    return declare_per_game(lambda game: help_by_game.get(game.name, help))


def is_option_given(name: str) -> bool:
    """Return whether the current command line contains the option `name`."""
    source = click.get_current_context().get_parameter_source(name.replace("-", "_"))
    return source == ParameterSource.COMMANDLINE


def require_option(required: str, *names: str) -> None:
    """Raise `InputError` if any of the options `names` is given without `required`."""
    for name in names:
        if is_option_given(name) and not is_option_given(required):
            raise InputError(f"requires `{required}`", name)


def reject_options(excluding: str, *names: str) -> None:
    """Raise `InputError` if any of the options `names` is given with `excluding`."""
    for name in names:
        if is_option_given(name) and is_option_given(excluding):
            raise InputError(f"cannot be used with `{excluding}`", name)


def get_option_values(name: str) -> list[str]:
    """Return the unparsed values of a single or repeatable option, if there is one."""
    value = click.get_current_context().params.get(name) or []
    return [value] if isinstance(value, str) else list(value)


#: The game of the subcommand.
GAME = declare_per_game(lambda game: game)
