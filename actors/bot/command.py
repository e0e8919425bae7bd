"""The command line that starts a bot."""

import os
import shlex
import shutil
from dataclasses import dataclass
from typing import Optional

from upcard.protocol.errors import InputError, quote_value

MAX_TIMEOUT_SECONDS = 86_400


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
class Bot:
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
        if not 0 < self.timeout <= MAX_TIMEOUT_SECONDS:
            raise InputError(
                f"must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds, "
                f"not {self.timeout}",
                "timeout",
            )
        return [program, *arguments]

    @property
    def name(self) -> str:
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
