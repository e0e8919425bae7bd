"""Translates the Python parameter names in an error into command-line flags."""

import re
from typing import Optional

import click

from upcard.protocol.errors import AUDIT_HINT, InputError

#: The flag of a parameter, in a command that has no flag of the parameter's name.
ALTERNATIVE_FLAGS = {
    "min_bet": "--bet",
    "rounds": "--hands",
    "chart": "--strategy",
    "players": "--strategy",
    "side": "--bet-on",
    "side_bets": "--side-bet",
    "strategy": "--bet-on",
    "timeout": "--bot-timeout",
    "command": "--bot",
    "audit": "--no-audit",
    "actors": "--actor",
    "types": "--type",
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


def format_failure(error: Exception) -> str:
    """Return the message of `error`, with the flag in place of `audit=False`."""
    hint = AUDIT_HINT.replace("audit=False", ALTERNATIVE_FLAGS["audit"])
    return str(error).replace(AUDIT_HINT, hint)


def _find_flag(parameter: str, context: click.Context) -> Optional[str]:
    """Return the command's flag for `parameter`, or None if it has no such option.

    Of an option's two flags, the result is the one that was given, or else the first.
    """
    arguments = context.meta.get("arguments", ())
    flags = {
        flag: next((each for each in option.opts if each in arguments), option.opts[0])
        for option in context.command.params
        for flag in option.opts
    }
    candidates = "--" + parameter.replace("_", "-"), ALTERNATIVE_FLAGS.get(parameter)
    return next((flags[flag] for flag in candidates if flag in flags), None)
