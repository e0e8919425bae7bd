"""The writer of every output file.

An existing file is replaced only with `overwrite`, only by the first complete write,
and never if it is an input.
"""

import logging
import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from io import FileIO
from itertools import chain
from pathlib import Path
from typing import Any, Optional, Union

from upcard.actors.files.input import FilePath, is_special_file
from upcard.protocol.errors import InputError, RunError


def is_same_file(first: FilePath, second: FilePath) -> bool:
    with suppress(OSError):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def _is_stream(path: FilePath) -> bool:
    """Devices and pipes are written in place, as is a redirected `/dev/stdout`."""
    return is_special_file(path) or str(path).startswith(("/dev/std", "/dev/fd/"))


def _get_temporary_path(path: FilePath) -> str:
    directory = os.path.dirname(os.path.realpath(path))
    return os.path.join(directory, f".upcard-{secrets.token_hex(8)}.tmp")


def get_file_version(path: Union[FilePath, int]) -> Optional[tuple[int, int]]:
    """Return a value that changes if the file is replaced, extended or truncated."""
    with suppress(FileNotFoundError):
        status = os.stat(path)
        return status.st_ino, status.st_size
    return None


@contextmanager
def lock_file(path: FilePath) -> Iterator[None]:
    """Raise `InputError` if another run holds the lock. It ends with its process."""
    if _is_stream(path):
        yield
        return
    from filelock import FileLock, Timeout

    directory, name = os.path.split(os.path.realpath(path))
    lock = FileLock(os.path.join(directory, f".{name[-200:]}.lock"))
    try:
        while not _acquire_current_lock(lock):
            lock.release()
    except Timeout:
        raise InputError(f"{path} is in use by another game or run") from None
    except OSError as error:
        lock.release()
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    try:
        yield
    finally:
        with suppress(OSError):  # on Windows, `release` removes it
            os.remove(lock.lock_file)
        lock.release()


def _acquire_current_lock(lock: Any) -> bool:
    """Acquire `lock`, and return whether the locked file is still at its path.

    The previous holder can remove that file after it has been opened here, and a lock
    on a removed file excludes nobody.
    """
    with open(lock.lock_file, "ab") as file, suppress(FileNotFoundError):
        lock.acquire(timeout=0)
        return os.path.samestat(os.fstat(file.fileno()), os.stat(lock.lock_file))
    return False


def check_outputs(
    outputs: Mapping[str, Optional[FilePath]],
    overwrite: bool,
    input_paths: Iterable[FilePath] = (),
    continued: Collection[str] = (),
    resumable: Collection[str] = (),
) -> None:
    """Raise `InputError` unless all `outputs`, by parameter, may be written.

    The parameters in `continued` name files that are extended, and need no `overwrite`.
    Those in `resumable` name files that could be saved games.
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
            hint = f"`resume` {path} to continue it, or " * (parameter in resumable)
            problem = f"{path} exists; use {hint}`overwrite` to replace it"
            raise InputError(problem, parameter)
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

    The first one replaces any existing file with the chunks of `header` and its data.
    A later one raises `RunError` if another program has replaced or changed the file.
    """

    def __init__(self, path: FilePath) -> None:
        self.path = path
        self.header: Iterable[bytes] = ()
        self._file: Optional[FileIO] = None
        self._is_stream = _is_stream(path)
        self._version: Optional[tuple[int, int]] = None

    @property
    def is_open(self) -> bool:
        return self._file is not None

    def write(self, data: bytes) -> None:
        with self._translate_errors():
            if self._file:
                self._check_version()
                _append_atomically(self._file, data)
            elif self._is_stream:
                self._file = FileIO(self.path, "ab")
                _append_atomically(self._file, b"".join([*self.header, data]))
            else:
                self._open_file(chain(self.header, [data]))
            assert self._file
            self._version = get_file_version(self._file.fileno())

    def close(self) -> None:
        if self._file:
            with self._translate_errors():
                self._file.close()

    def _has_changed(self) -> bool:
        return not self._is_stream and get_file_version(self.path) != self._version

    def _check_version(self) -> None:
        if self._has_changed():
            raise RunError(f"cannot write {self.path}: another program has changed it")

    def _open_file(self, chunks: Iterable[bytes]) -> None:
        """Replace the file with `chunks` atomically, and open it for appending."""
        temporary_path = _get_temporary_path(self.path)
        try:
            with open(temporary_path, "xb") as file:
                if os.path.exists(self.path):
                    shutil.copymode(self.path, temporary_path)
                file.writelines(chunks)
            os.replace(temporary_path, os.path.realpath(self.path))
        finally:
            with suppress(FileNotFoundError):
                os.remove(temporary_path)
        self._file = FileIO(self.path, "ab")

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise RunError(f"cannot write {self.path}: {error.strerror}") from None


class GameFile(OutputFile):
    """Keeps a private copy, from which it restores a file that another program changes.

    Edited contents are moved to a new file beside it, which `close` reports.
    """

    def __init__(self, path: FilePath) -> None:
        super().__init__(path)
        self._copy = tempfile.TemporaryFile("a+b")
        self._edited_paths: list[Path] = []

    def write(self, data: bytes) -> None:
        was_open = self.is_open
        super().write(data)
        if was_open:
            self._copy.write(data)

    def close(self) -> None:
        with self._copy:
            if self._file:
                with self._translate_errors():
                    self._check_version()
            super().close()
        for path in self._edited_paths:
            logging.getLogger("upcard").warning(
                "Warning: %s was edited during the game. It has every round again, "
                "and the edited version is in %s",
                self.path,
                path,
            )

    def _open_file(self, chunks: Iterable[bytes]) -> None:
        self._copy.truncate(0)
        self._copy.writelines(chunks)
        self._restore_file()

    def _check_version(self) -> None:
        if self._file and self._has_changed():
            self._file.close()
            if os.path.isfile(self.path) and not self._is_prefix_of_copy():
                path = Path(self.path)
                path = path.with_name(f"edited-{secrets.token_hex(3)}-{path.name}")
                self._edited_paths.append(shutil.copy(self.path, path))
            self._restore_file()

    def _restore_file(self) -> None:
        """Make the file equal the copy, by appending if that is enough."""
        if os.path.isfile(self.path) and self._is_prefix_of_copy():
            self._file = FileIO(self.path, "ab")
            _append_atomically(self._file, self._copy.read())
        else:
            self._copy.seek(0)
            super()._open_file(self._copy)

    def _is_prefix_of_copy(self) -> bool:
        """If the result is true, the copy's position is the length of the file."""
        self._copy.seek(0)
        with open(self.path, "rb") as file:
            return all(line == self._copy.read(len(line)) for line in file)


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
