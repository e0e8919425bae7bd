"""Translates the Python parameter names in an `InputError` into command-line flags."""

import re
from typing import Optional

import click

from upcard.protocol.errors import InputError

#: The parameters whose flag is not simply the parameter's name with hyphens.
FLAG_OVERRIDES = {
    "min_bet": "--bet",
    "rounds": "--hands",
    "chart": "--strategy",
    "players": "--strategy",
    "side": "--bet-on",
    "timeout": "--bot-timeout",
    "command": "--bot",
    "audit": "--no-audit",
}

#: Further overrides that apply to one command group only.
FLAG_OVERRIDES_BY_GROUP = {
    "ramp": {"min_bet": "--min-bet"},
    "check": {"rounds": "--rounds"},
    "trace": {"actors": "--actor", "types": "--type"},
}

#: A problem with one of these prefixes follows its flag without a colon.
NO_COLON_PREFIXES = ("requires ", "cannot be used with ")


def format_input_error(error: InputError, context: click.Context) -> str:
    """Return the message of `error` in terms of the flags of `context.command`.

    `error.parameter` and each name in backticks in `error.problem` are translated.
    A name that matches no option of the command is left unchanged.
    """
    problem = re.sub(
        r"`([\w-]+)`",
        lambda match: _find_flag(match[1], context) or match[0],
        error.problem,
    )
    if not error.parameter:
        return problem
    subject = _find_flag(error.parameter, context) or error.parameter
    separator = " " if problem.startswith(NO_COLON_PREFIXES) else ": "
    return subject + separator + problem


def _find_flag(parameter: str, context: click.Context) -> Optional[str]:
    """Return the command's flag for `parameter`, or None if it has no such option."""
    group_name = str(context.parent.info_name) if context.parent else ""
    overrides = FLAG_OVERRIDES | FLAG_OVERRIDES_BY_GROUP.get(group_name, {})
    flag = overrides.get(parameter, "--" + parameter.replace("_", "-"))
    is_option = any(flag in option.opts for option in context.command.params)
    return flag if is_option else None
