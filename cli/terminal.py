"""Terminal input and output. User text is never treated as markup or control codes."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, redirect_stdout
from functools import cache
from typing import TYPE_CHECKING, Any, Optional, Union

from upcard.protocol.cards import SUIT_SYMBOLS, Card
from upcard.protocol.errors import InputError, truncate_text

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

MAX_ERROR_LENGTH = 10_000
MAX_INPUT_LENGTH = 4096
MAX_CONSOLE_WIDTH = 100

#: The columns and rows that the full-screen table needs.
MIN_SCREEN_SIZE = (80, 24)

#: Windows console constants. The mode is the default one, with escape sequences.
STD_OUTPUT_HANDLE, VIRTUAL_TERMINAL_MODE = -11, 0b111

FACE_DOWN_STYLE = "bright_white on blue"

#: Control codes, line separators, bidirectional overrides and surrogates.
CONTROL_CHARACTERS = re.compile(
    "[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)

#: Replacements for the symbols that an output encoding such as cp1252 may lack.
ASCII_FALLBACKS = str.maketrans(
    {symbol: suit for suit, symbol in SUIT_SYMBOLS.items()}
    | dict(zip("─┄│├┤▶◀░×", "-.|++><#x"))
    | dict(zip("╭╮╰╯·▁▂▃▄▅▆▇█", "++++.___===##"))
    | {"→": "->", "≤": "<=", "≥": ">=", "±": "+/-", "…": "..."}
)


def configure_standard_streams() -> None:
    """Make standard input, output and error accept any text without an exception."""
    codecs.register_error("ascii_fallback", _replace_unencodable)
    if sys.platform == "win32":
        import ctypes

        # cmd.exe starts a program with escape sequences disabled.
        kernel32 = ctypes.windll.kernel32
        handle = kernel32.GetStdHandle(STD_OUTPUT_HANDLE)
        kernel32.SetConsoleMode(handle, VIRTUAL_TERMINAL_MODE)
    if sys.stderr is None:  # closed by the parent process
        sys.stderr = open(os.devnull, "w", encoding="utf-8")
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ascii_fallback")


def _replace_unencodable(error: UnicodeError) -> tuple[str, int]:
    """A codec error handler: use `ASCII_FALLBACKS`, or else an escape sequence."""
    assert isinstance(error, UnicodeEncodeError)
    text = error.object[error.start : error.end].translate(ASCII_FALLBACKS)
    return text.encode("ascii", "backslashreplace").decode(), error.end


def escape_text(text: str) -> str:
    """Return `text` with each control character replaced by its escape sequence."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def get_console(stderr: bool = False) -> "Console":
    """Return the rich console for standard output, or for standard error."""
    return _get_line_console(sys.stderr if stderr else sys.stdout)


def create_console(stream: Any) -> "Console":
    from rich.console import Console

    # rich's own handling of NO_COLOR would still emit bold and dim.
    color_system: Any = None if os.environ.get("NO_COLOR") else "auto"
    return Console(
        file=stream,
        markup=False,
        highlight=False,
        emoji=False,
        color_system=color_system,
    )


@cache
def _get_line_console(stream: Any) -> "Console":
    console = create_console(stream)
    console.soft_wrap = not console.is_terminal
    available_width = console.width if console.is_terminal else MAX_CONSOLE_WIDTH
    console.width = min(available_width, MAX_CONSOLE_WIDTH)
    return console


def supports_full_screen() -> bool:
    """Return whether input and output are a terminal of at least `MIN_SCREEN_SIZE`."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    console = get_console()
    if console.is_dumb_terminal or console.legacy_windows:
        return False
    width, height = os.get_terminal_size(sys.stdout.fileno())
    return width >= MIN_SCREEN_SIZE[0] and height >= MIN_SCREEN_SIZE[1]


def is_color_enabled() -> bool:
    return get_console().color_system is not None


def print_output(*parts: Union[str, "Text", tuple[str, str]], end: str = "\n") -> None:
    """Print strings, rich texts and (string, style) pairs as one line of output."""
    from rich.text import Text

    line = Text()
    for part in parts:
        if isinstance(part, tuple):
            text, style = part
            line.append(escape_text(text), style)
        else:
            line.append(escape_text(part) if isinstance(part, str) else part)
    get_console().print(line, end=end)


def print_lines(lines: Iterable[str]) -> None:
    """Print already escaped `lines`, bypassing rich, which is slow for long output."""
    sys.stdout.writelines(f"{line}\n" for line in lines)


def print_status(message: str) -> None:
    """Print `message` to standard error."""
    print(escape_text(message), file=sys.stderr, flush=True)


def print_error(message: str) -> None:
    """Print `message` to standard error, prefixed with the program name."""
    print_status(f"upcard: {truncate_text(message, MAX_ERROR_LENGTH)}")


def redirect_user_output() -> AbstractContextManager[object]:
    """Return a context that sends what user code prints to standard error."""
    return redirect_stdout(sys.stderr)


def get_card_style(card: Card) -> str:
    return f"{'red3' if card.suit in 'DH' else 'grey0'} on bright_white"


def render_cards(cards: Iterable[Optional[Card]]) -> "Text":
    """Return `cards` as a styled row, in which None is a face-down card."""
    from rich.text import Text

    row = Text()
    left, right = (" ", " ") if is_color_enabled() else ("[", "]")
    for card in cards:
        if card is None:
            row.append(f"{left}░░{right}", FACE_DOWN_STYLE)
        else:
            label = card.rank.replace("T", "10") + SUIT_SYMBOLS[card.suit]
            row.append(f"{left}{label}{right}", get_card_style(card))
        row.append(" ")
    return row


def print_prompt(prompt: str) -> None:
    print_output((prompt, "bold"), " ", end="")


def read_line() -> str:
    """Return the next line of standard input, or an empty string at end of file."""
    return sys.stdin.readline(MAX_INPUT_LENGTH) if sys.stdin else ""


def normalize_and_echo_input(line: str) -> Optional[str]:
    """Return the stripped text of a line from `read_line`, or None at end of file.

    Piped input is echoed, so that the output reads like an interactive game.
    """
    if len(line) == MAX_INPUT_LENGTH:
        raise InputError(f"input exceeds the limit of {MAX_INPUT_LENGTH} characters")
    text = line.strip()
    if not (line and sys.stdin.isatty()):
        print_output(text)
    return text if line else None
