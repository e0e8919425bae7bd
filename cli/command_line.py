"""Rebuilds the current command line, so that a user can repeat or replay a run."""

import re
import shlex
import sys
from collections.abc import Collection, Iterable, Mapping
from typing import cast

import click

from upcard.actors.bot import Bot
from upcard.cli.options.declaration import is_option_given
from upcard.cli.options.players import BOT_PREFIX
from upcard.cli.registration import load_command

#: Flags that select output files or workers, and so never change a result.
RESULT_NEUTRAL_FLAGS = (
    "--json",
    "--report",
    "--log",
    "--trace",
    "--save",
    "--overwrite",
    "--workers",
    "--tables",
    "--cluster",
)


def format_command_line(
    group_name: str,
    excluded_flags: Collection[str],
    overrides: Mapping[str, object],
    is_shared: bool = False,
) -> str:
    """Return the current subcommand and its options as `upcard GROUP_NAME ...`.

    `excluded_flags` are omitted, as are the options that that command lacks. Each flag
    in `overrides` is set to its value. A command line that `is_shared` omits a bot's
    arguments, which may be secrets.
    """
    context = click.get_current_context()
    arguments = ["upcard", group_name, str(context.info_name)]
    group = cast(click.Group, load_command(group_name))
    target = cast(click.Command, group.get_command(context, str(context.info_name)))
    accepted_names = {parameter.name for parameter in target.params}
    for parameter in context.command.params:
        name, flag = str(parameter.name), parameter.opts[0]
        is_kept = name in accepted_names and flag not in [*excluded_flags, *overrides]
        if not (is_kept and is_option_given(name)):
            continue
        value = context.params[name]
        if isinstance(value, bool):
            arguments.append(flag if value else parameter.secondary_opts[0])
        else:
            for item in value if parameter.multiple else [value]:
                text = _omit_bot_arguments(flag, str(item)) if is_shared else str(item)
                arguments += [flag, text]
    for flag, value in overrides.items():
        arguments += [flag, str(value)]
    return join_arguments(arguments)


def join_arguments(arguments: Iterable[str], platform: str = sys.platform) -> str:
    """Quote `arguments` for cmd.exe if `platform` is Windows, or for a POSIX shell."""
    if platform == "win32":
        return " ".join(map(_quote_for_cmd, arguments))
    return shlex.join(arguments)


def _quote_for_cmd(argument: str) -> str:
    """Quote `argument` for both cmd.exe and the C runtime's argument parser.

    `subprocess.list2cmdline` handles only the latter, and leaves `&` and `|` unquoted.
    """
    if argument.count("%") > 1:  # cmd.exe expands %NAME% even between quotes
        return "^%".join(part and _quote_for_cmd(part) for part in argument.split("%"))
    if re.fullmatch(r"[\w%+,./:=@\\-]+", argument):
        return argument
    # Backslashes are escape characters only before a quote, including the closing one.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", argument).replace('"', '""')
    return f'"{escaped}"'


def _omit_bot_arguments(flag: str, value: str) -> str:
    if flag == "--seat" and value.startswith(BOT_PREFIX):
        return BOT_PREFIX + Bot(value.removeprefix(BOT_PREFIX)).name
    return Bot(value).name if flag == "--bot" else value
