"""Registers command groups and commands with typer.

The registry of games is imported only where a game is needed, because it imports trio.
"""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Optional, cast

import click
import typer
from typer.core import TyperCommand, TyperGroup

from upcard.actors import GAME_ALIASES
from upcard.actors.runtime.garbage_collection import defer_garbage_collection
from upcard.cli.commands import COMMAND_SUMMARIES
from upcard.cli.errors import format_input_error
from upcard.cli.help import HELP_FLAGS, HelpFormatter, build_option_sections
from upcard.cli.options.declaration import OptionGroup
from upcard.cli.terminal import escape_text, redirect_user_output
from upcard.protocol.errors import (
    InputError,
    join_alternatives,
    quote_value,
    suggest_choice,
)

if TYPE_CHECKING:
    from upcard.actors.game.definition import Game

CommandFunction = Callable[..., None]

#: The function and the example options of each command that takes installed games.
_plugin_commands: dict[Optional[str], tuple[CommandFunction, str]] = {}


def create_command_group(name: str, example: str, help: str = "") -> typer.Typer:
    """Return the command `name`, such as `simulate`, without any subcommands.

    The default `help` is the command's summary.
    """
    return typer.Typer(
        name=name,
        help=help or COMMAND_SUMMARIES[name],
        epilog=example,
        cls=_CommandGroup,
        add_completion=False,
        no_args_is_help=True,
        context_settings={"help_option_names": HELP_FLAGS},
    )


@cache
def load_command(name: str) -> click.Command:
    """Import the module of the command `name`, and return its command."""
    with defer_garbage_collection():
        module = import_module(f"upcard.cli.commands.{name}")
        group = cast(click.Group, typer.main.get_group(module.app))
    # A command without subcommands is registered under its own name.
    return group.commands.get(name, group)


def register_command(
    app: typer.Typer, name: str, example: str
) -> Callable[[CommandFunction], None]:
    """Return a decorator that adds a function to `app` as the subcommand `name`.

    The function's parameters are options, arguments or option groups. Its docstring
    is the help text, which ends with the command lines in `example`.
    """
    return partial(_add_command, app, name, example)


def register_game_command(
    app: typer.Typer, plugin: Optional[str] = None, **examples: str
) -> Callable[[CommandFunction], None]:
    """Return a decorator that adds a function to `app` once for each game.

    `examples` maps each built-in game that has the command to its examples' options,
    one example to a line. With the example options `plugin`, each installed game has it
    too, and is imported only when it is invoked. The game's name replaces `{game}` in
    the docstring.
    """
    from upcard.actors.game.registry import get_game

    def register_function(function: CommandFunction) -> None:
        for name, options in examples.items():
            _add_game_command(app, get_game(name), function, options)
        if plugin is not None:
            _plugin_commands[app.info.name] = function, plugin

    return register_function


def _add_game_command(
    app: typer.Typer, game: "Game[Any]", function: CommandFunction, options: str
) -> None:
    prefix = f"upcard {app.info.name} {game.name}"
    example = "\n".join(f"{prefix} {line}" for line in options.split("\n"))
    _add_command(app, game.name, example, function, game)


def _add_command(
    app: typer.Typer,
    name: str,
    example: str,
    function: CommandFunction,
    game: Optional["Game[Any]"] = None,
) -> None:
    group = OptionGroup.from_signature(function, "Options")
    if game:
        group = group.bind_game(game)
        _reject_duplicate_flags(group, game.name)
    options = {option.name: option for option in group.iterate_options()}

    class Command(_Subcommand):
        group_name = str(app.info.name)
        headings = {name: str(option.heading) for name, option in options.items()}

    def run_command(**values: Any) -> None:
        try:
            group.evaluate(values)
        except InputError as error:
            context = click.get_current_context()
            raise InputError(format_input_error(error, context)) from None

    # typer discovers a command's options from these two attributes.
    parameters = [option.create_parameter() for option in options.values()]
    setattr(run_command, "__signature__", inspect.Signature(parameters))
    run_command.__annotations__ = {p.name: p.annotation for p in parameters}
    help = inspect.cleandoc(function.__doc__ or "").replace("{game}", name)
    app.command(name, cls=Command, help=help, epilog=example)(run_command)


def _reject_duplicate_flags(group: OptionGroup, game_name: str) -> None:
    """Raise `InputError` if a rule of the game has the flag of another option."""
    flags = set(HELP_FLAGS)
    for option in dict.fromkeys(group.iterate_options()):
        for flag in option.list_flags():
            if flag in flags:
                raise InputError(
                    f"cannot load the game {quote_value(game_name)}: its rule "
                    f"{flag.lstrip('-')} has the name of a command's option"
                )
            flags.add(flag)


class _Context(click.Context):
    formatter_class = HelpFormatter


class _CommandGroup(TyperGroup):
    """Lists its commands in registration order, and suggests command names."""

    context_class = _Context

    def list_installed_games(self) -> list[str]:
        if self.name not in _plugin_commands:
            return []
        from upcard.actors.game.registry import list_plugin_names

        return list_plugin_names()

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if ctx.parent is None:
                raise
            names = join_alternatives([*self.commands, *self.list_installed_games()])
            ctx.fail(f"give {names} before the option {error.option_name}")

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        command_name = GAME_ALIASES[name][0] if name in GAME_ALIASES else name
        if command := self.commands.get(command_name):
            return command
        plugin_names = self.list_installed_games()
        if name not in plugin_names:
            suggestion = suggest_choice(name, [*self.commands, *plugin_names])
            ctx.fail(f"unknown command {quote_value(name)}; {suggestion}")
        from upcard.actors.game.registry import load_plugin

        with redirect_user_output():
            game = load_plugin(name)
        app = typer.Typer(name=self.name, add_completion=False)
        _add_game_command(app, game, *_plugin_commands[self.name])
        return typer.main.get_command(app)

    def format_options(self, ctx: click.Context, formatter: Any) -> None:
        rows = [
            (name, str(command.help).partition("\n\n")[0])
            for name, command in self.commands.items()
        ]
        rows += [
            (escape_text(name), "An installed game.")
            for name in self.list_installed_games()
        ]
        formatter.write_rows("Commands", rows)
        rows = [("COMMAND --help", "Show a command's most useful options.")]
        rows += [("COMMAND --help-all", "Show all of its options.")]
        rows += filter(None, (each.get_help_record(ctx) for each in self.params))
        formatter.write_rows("Help", rows)

    def format_epilog(self, ctx: click.Context, formatter: Any) -> None:
        formatter.write_examples(self.epilog)


class _Subcommand(TyperCommand):
    """Rejects repeated options, and has a short and a full help."""

    context_class = _Context
    group_name: str
    #: The heading for each parameter name.
    headings: dict[str, str]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click does not record which of an option's flags was given.
        ctx.meta["arguments"] = [argument.partition("=")[0] for argument in args]
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(occurrences).items():
            if count > 1 and not (parameter.multiple or parameter.is_eager):
                flags = " or ".join(parameter.opts + parameter.secondary_opts)
                ctx.fail(f"{flags} can be given only once, not {count} times")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: Any) -> None:
        sections = build_option_sections(ctx, self.group_name, self.headings)
        for heading, rows in sections.items():
            formatter.write_rows(heading, rows)

    def format_epilog(self, ctx: click.Context, formatter: Any) -> None:
        formatter.write_examples(self.epilog)
