"""A bot as a player: the command line that starts it."""

import logging
import os
import shlex
import shutil
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Optional

from upcard.actors.bot.connection import BotConnection
from upcard.actors.game.player_specs import PlayerSpec
from upcard.actors.player import PlayerFactory
from upcard.actors.runtime.child_process import open_child_process
from upcard.actors.runtime.tasks import open_nursery
from upcard.protocol.errors import InputError, RunError, quote_value
from upcard.protocol.parsing import validate_timeout
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Seat


def split_command(command: str, is_windows: bool = os.name == "nt") -> list[str]:
    """Split `command` as a shell would. On Windows a backslash is not an escape."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if is_windows:
        lexer.escape = ""
    return list(lexer)


def find_program(name: str, is_windows: bool = os.name == "nt") -> Optional[str]:
    """Return the file that a shell would run for `name`, or None.

    On Windows, `Popen` adds only `.exe` to a name, and `shutil.which` adds no extension
    to a name with a directory.
    """
    has_extensions = is_windows and os.path.dirname(name)
    extensions = os.environ.get("PATHEXT", "").split(";") if has_extensions else []
    paths = (shutil.which(name + extension) for extension in [*extensions, ""])
    return next(filter(None, paths), None)


@dataclass(frozen=True)
class Bot(PlayerSpec):
    """`command` starts the bot, and `timeout` is the seconds allowed for an answer."""

    command: str
    timeout: float = 10.0

    def parse_arguments(self) -> list[str]:
        """Return the program's path and its arguments, or raise `InputError`."""
        try:
            name, *arguments = split_command(self.command) or [""]
        except ValueError as error:
            raise InputError(f"cannot be parsed: {error}", "command") from None
        if not (program := find_program(name)):
            problem = f"cannot find a program called {quote_value(name)}"
            raise InputError(problem, "command")
        validate_timeout("timeout", self.timeout)
        return [program, *arguments]

    @property
    def name(self) -> str:  # type: ignore[override]
        """The program and its script. Other arguments may contain secrets."""
        program, *arguments = split_command(self.command)
        if arguments[:1] == ["-m"]:
            return " ".join([program, *arguments[:2]])
        scripts = [argument for argument in arguments if os.path.isfile(argument)]
        return " ".join([program, *scripts[:1]])

    def list_input_paths(self) -> list[str]:
        """Return the existing files that `command` may refer to."""
        program, *arguments = self.parse_arguments()
        candidates = [program, *arguments]
        candidates += [argument.partition("=")[2] for argument in arguments]
        for name in arguments:  # as in `python -m bot`, `node bot` and `java Bot`
            if name.replace(".", "_").isidentifier():
                stem = name.replace(".", "/")
                candidates += [f"{stem}{suffix}" for suffix in (".py", ".js", ".class")]
        return [path for path in candidates if os.path.isfile(path)]

    def create_seat(self, rules: Rules, bet: int, max_bet: Optional[int]) -> Seat:
        self.parse_arguments()
        return super().create_seat(rules, bet, max_bet)

    @asynccontextmanager
    async def open_factory(
        self, rules: Rules, require_clean_exit: bool = False
    ) -> AsyncIterator[PlayerFactory]:
        """Start the bot. After the block, it has `timeout` to exit with status 0.

        If it does not, the results still stand, so this logs a warning; or raises
        `RunError` with `require_clean_exit`.
        """
        async with AsyncExitStack() as stack:
            try:
                process = open_child_process(self.parse_arguments())
                child = await stack.enter_async_context(process)
            except OSError as error:
                problem = f"cannot run {quote_value(self.name)}: {error.strerror}"
                raise InputError(problem, "command") from None
            connection = BotConnection(child, rules, self.timeout)
            async with open_nursery() as nursery:
                nursery.start_soon(connection.run)
                yield connection
                connection.close()
        if connection.problem and require_clean_exit:
            raise RunError(f"the bot {connection.problem}")
        if connection.problem:
            logger = logging.getLogger("upcard")
            logger.warning("Warning: the bot %s", connection.problem)

    def to_json(self) -> dict[str, object]:
        return {"bot": self.name}
