"""Registers command groups and commands with typer, and formats their help."""

import inspect
from collections import Counter
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any, Optional, cast

import click
import typer
from typer.core import TyperCommand, TyperGroup

from upcard.actors import GAME_ALIASES
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game, list_plugin_names, load_plugin
from upcard.actors.runtime.garbage_collection import defer_garbage_collection
from upcard.cli.commands import COMMAND_SUMMARIES
from upcard.cli.errors import format_input_error
from upcard.cli.options.declaration import OptionGroup
from upcard.cli.terminal import escape_text, redirect_user_output
from upcard.protocol.errors import InputError, quote_value, suggest_choice

CommandFunction = Callable[..., None]

#: The function and the example options of each command that takes installed games.
_plugin_commands: dict[Optional[str], tuple[CommandFunction, str]] = {}


def create_command_group(name: str, example: str) -> typer.Typer:
    """Return the command `name`, such as `simulate`, without any subcommands."""
    return create_typer_group(name, COMMAND_SUMMARIES[name], example)


def create_typer_group(name: str, help: str, example: str) -> typer.Typer:
    return typer.Typer(
        name=name,
        help=help,
        epilog=example,
        cls=_CommandGroup,
        add_completion=False,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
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
    is the help text, which ends with the command line `example`.
    """

    return lambda function: _add_command(app, name, example, function)


def register_game_command(
    app: typer.Typer, plugin: Optional[str] = None, **examples: str
) -> Callable[[CommandFunction], None]:
    """Return a decorator that adds a function to `app` once for each game.

    `examples` maps each built-in game that has the command to its example's options.
    With the example options `plugin`, each installed game has it too, and is imported
    only when it is invoked. The game's name replaces `{game}` in the docstring.
    """

    def register_function(function: CommandFunction) -> None:
        for name, options in examples.items():
            example = f"upcard {app.info.name} {name} {options}"
            _add_command(app, name, example, function, get_game(name))
        if plugin is not None:
            _plugin_commands[app.info.name] = function, plugin

    return register_function


def _add_command(
    app: typer.Typer,
    name: str,
    example: str,
    function: CommandFunction,
    game: Optional[Game[Any]] = None,
) -> None:
    group = OptionGroup.from_signature(function, "Options")
    if game:
        group = group.bind_game(game)
        _reject_duplicate_flags(group, game)
    options = {option.name: option for option in group.iterate_options()}

    class Command(_Subcommand):
        headings = {name: option.heading for name, option in options.items()}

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


def _reject_duplicate_flags(group: OptionGroup, game: Game[Any]) -> None:
    """Raise `InputError` if a rule of `game` has the flag of another option."""
    flags = {"--help"}
    for option in dict.fromkeys(group.iterate_options()):
        for flag in option.flag.split("/"):
            if flag in flags:
                raise InputError(
                    f"cannot load the game {quote_value(game.name)}: its rule "
                    f"{flag.lstrip('-')} has the name of a command's option"
                )
            flags.add(flag)


def _write_example(command: click.Command, formatter: click.HelpFormatter) -> None:
    with formatter.section("Example"):
        formatter.write(f"  {command.epilog}\n")


class _CommandGroup(TyperGroup):
    """Lists its commands in registration order, and suggests command names."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def list_installed_games(self) -> list[str]:
        return list_plugin_names() if self.name in _plugin_commands else []

    def get_command(self, ctx: click.Context, name: str) -> click.Command:
        command_name = GAME_ALIASES[name][0] if name in GAME_ALIASES else name
        if command := self.commands.get(command_name):
            return command
        plugin_names = self.list_installed_games()
        if name not in plugin_names:
            suggestion = suggest_choice(name, [*self.commands, *plugin_names])
            ctx.fail(f"unknown command {quote_value(name)}; {suggestion}")
        with redirect_user_output():
            game = load_plugin(name)
        app = typer.Typer(add_completion=False)
        function, options = _plugin_commands[self.name]
        _add_command(app, name, f"upcard {self.name} {name} {options}", function, game)
        return typer.main.get_command(app)

    def format_commands(
        self, ctx: click.Context, formatter: click.HelpFormatter
    ) -> None:
        super().format_commands(ctx, formatter)
        if names := self.list_installed_games():
            with formatter.section("Installed games"):
                formatter.write_text(escape_text(", ".join(names)))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_example(self, formatter)


class _Subcommand(TyperCommand):
    """Rejects repeated options, and lists options in the help by option group."""

    #: The heading for each parameter name.
    headings: dict[str, str]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(occurrences).items():
            if count > 1 and not (parameter.multiple or parameter.is_eager):
                flags = " or ".join(parameter.opts + parameter.secondary_opts)
                ctx.fail(f"{flags} can be given only once, not {count} times")
        return super().parse_args(ctx, args)

    def format_options(
        self, ctx: click.Context, formatter: click.HelpFormatter
    ) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                heading = self.headings.get(str(parameter.name), "Help")
                sections.setdefault(heading, []).append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=26)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        _write_example(self, formatter)
