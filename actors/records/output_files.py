"""The writer of every output file.

An existing file is replaced only with `overwrite`, only by the first complete write,
and never if it is an input.
"""

import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from io import FileIO
from typing import Optional

from upcard.actors.input_files import FilePath
from upcard.protocol.errors import InputError, RunError


def is_same_file(first: FilePath, second: FilePath) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _is_stream(path: FilePath) -> bool:
    """Devices and pipes are written in place, as is a redirected `/dev/stdout`."""
    is_special = os.path.exists(path) and not os.path.isfile(path)
    return is_special or str(path).startswith(("/dev/std", "/dev/fd/"))


def _get_temporary_path(path: FilePath) -> str:
    directory = os.path.dirname(os.path.realpath(path))
    return os.path.join(directory, f".upcard-{secrets.token_hex(8)}.tmp")


def check_outputs(
    outputs: Mapping[str, Optional[FilePath]],
    overwrite: bool,
    input_paths: Iterable[FilePath] = (),
    continued: Collection[str] = (),
) -> None:
    """Raise `InputError` unless all `outputs`, by parameter, may be written.

    The parameters in `continued` name files that are extended, and need no `overwrite`.
    """
    claimed = [(path, "is an input file; choose another path") for path in input_paths]
    for parameter, path in outputs.items():
        if path is None:
            continue
        for claimed_path, problem in claimed:
            if is_same_file(path, claimed_path):
                raise InputError(f"{path} {problem}", parameter)
        claimed.append((path, f"is also used for `{parameter}`"))
        if os.path.isfile(path) and not (overwrite or parameter in continued):
            raise InputError(f"{path} exists; use `overwrite` to replace it", parameter)
        try:
            _check_writable(path)
        except OSError as error:
            problem = f"cannot write {path}: {error.strerror}"
            raise InputError(problem, parameter) from None


def _check_writable(path: FilePath) -> None:
    if os.path.isfile(path) or os.path.isdir(path):
        open(path, "ab").close()
    if not _is_stream(path):
        test_path = _get_temporary_path(path) if os.path.exists(path) else path
        open(test_path, "ab").close()
        os.remove(os.path.realpath(test_path))


class OutputFile:
    """Each `write` is unbuffered, and reaches a regular file wholly or not at all.

    The first one replaces any existing file with `header` and its data.
    """

    def __init__(self, path: FilePath, header: bytes = b"") -> None:
        self.path, self._header = path, header
        self._file: Optional[FileIO] = None

    def write(self, data: bytes) -> None:
        with self._translate_errors():
            if self._file:
                _append_atomically(self._file, data)
            elif _is_stream(self.path):
                self._file = FileIO(self.path, "ab")
                _append_atomically(self._file, self._header + data)
            else:
                self._replace_file(self._header + data)
                self._file = FileIO(self.path, "ab")

    def close(self) -> None:
        if self._file:
            with self._translate_errors():
                self._file.close()

    def _replace_file(self, data: bytes) -> None:
        temporary_path = _get_temporary_path(self.path)
        try:
            with open(temporary_path, "xb") as file:
                if os.path.exists(self.path):
                    shutil.copymode(self.path, temporary_path)
                file.write(data)
            os.replace(temporary_path, os.path.realpath(self.path))
        finally:
            with suppress(FileNotFoundError):
                os.remove(temporary_path)

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RunError(f"cannot write {self.path}: {error.strerror}") from None


def _append_atomically(file: FileIO, data: bytes) -> None:
    original_size, remaining = os.fstat(file.fileno()).st_size, memoryview(data)
    try:
        while remaining:
            remaining = remaining[file.write(remaining) :]
    except BaseException:
        with suppress(OSError):  # a pipe cannot be truncated
            file.truncate(original_size)
        raise


def write_text(path: FilePath, text: str) -> None:
    with closing(OutputFile(path)) as output:
        output.write(text.encode("utf-8", "replace"))
