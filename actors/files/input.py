"""Reads users' files, within size limits."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Union

from upcard.protocol.errors import InputError

FilePath = Union[str, Path]

MAX_TOML_BYTES = 16_384
DEEP_KEY_PATTERN = r"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){20}"""
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
QUOTING_HINT = 'Words and ratios need quotes: key = "3:2"'


@contextmanager
def file_context(path: FilePath) -> Iterator[None]:
    """Raise any `InputError` or `OSError` as an `InputError` that names `path`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def is_special_file(path: FilePath) -> bool:
    """Return whether `path` is a pipe or a device, which cannot be read twice."""
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def read_bytes(path: FilePath, max_bytes: int) -> bytes:
    with open(path, "rb") as file:
        data = file.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes:,} bytes")
    return data


def detect_encoding(data: bytes) -> str:
    """Return the member of `ENCODINGS` that decodes `data`."""
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise InputError("is not UTF-8, UTF-16 or Windows-1252 text; save it as UTF-8")
    return match.encoding


def decode_text(data: bytes) -> str:
    """Return `data` as text, with every line ending converted to a line feed."""
    text = data.decode(detect_encoding(data)).removeprefix("\ufeff")
    return "\n".join(text.splitlines())


def read_toml(path: FilePath, syntax_hint: str = QUOTING_HINT) -> dict[str, Any]:
    """Return the TOML file at `path`. A syntax error ends with `syntax_hint`."""
    import tomli

    text = decode_text(read_bytes(path, MAX_TOML_BYTES))
    if re.search(DEEP_KEY_PATTERN, text):  # tomli would need quadratic memory
        raise InputError("has a key of more than 20 dotted parts")
    try:
        data = tomli.loads(text)
        repr(data)  # fails as any error message that quotes a value would
        return data
    except tomli.TOMLDecodeError as error:
        if "\xa0" in text:
            syntax_hint += ". Replace any no-break space (U+00A0) with a space"
        raise InputError(f"is not valid TOML: {error}. {syntax_hint}") from None
    except (ValueError, RecursionError):
        raise InputError("has a value that is too long or too deeply nested") from None
