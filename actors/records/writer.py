"""Writes traces."""

import gzip
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, Optional

import msgspec

from upcard.actors.files.input import FilePath
from upcard.actors.files.output import OutputFile
from upcard.actors.runtime.config import RunConfig
from upcard.protocol import __version__, trace
from upcard.protocol.errors import RunError, quote_value
from upcard.protocol.trace import End, Header

#: Keeps the last line of a failed run far below `MAX_LINE_BYTES`.
MAX_ERROR_LENGTH = 4000


def _convert_user_value(value: object) -> str:
    """Return text for a value in an answer that JSON cannot hold, such as numpy's."""
    return "".join(value) if isinstance(value, str) else f"<{quote_value(value)}>"


encode_json = msgspec.json.Encoder(enc_hook=_convert_user_value).encode


def is_gzip_path(path: FilePath) -> bool:
    return str(path).lower().endswith(".gz")


def join_lines(encoded_lines: Iterable[bytes], compress: bool) -> bytes:
    """Return JSON Lines, as one gzip member if `compress` is set.

    Gzip members can be concatenated, so workers compress their own lines, and the
    file is valid after every write.
    """
    data = b"\n".join([*encoded_lines, b""])
    if not (compress and data):
        return data
    return gzip.compress(data, compresslevel=1, mtime=0)


def escape_surrogates(value: Any) -> Any:
    """Escape the lone surrogates that represent non-UTF-8 bytes in a file name."""
    if isinstance(value, dict):
        return {key: escape_surrogates(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [escape_surrogates(item) for item in value]
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return value


class TraceWriter:
    """`hands` and `player` are the header's fields that `config` does not determine."""

    def __init__(
        self,
        output: OutputFile,
        config: RunConfig,
        hands: Optional[int],
        player: dict[str, object],
    ) -> None:
        self._output, self._compress = output, is_gzip_path(output.path)
        #: Appends data that `join_lines` returned.
        self.write_encoded = output.write
        seats = [each.to_json() for each in config.listed_players]
        descriptions = escape_surrogates([player, config.classes.get_labels(), seats])
        header = Header(
            trace.FORMAT, trace.VERSION, __version__, config.terms, hands, *descriptions
        )
        self.continue_trace(iter([encode_json(header)]))

    def continue_trace(self, raw_lines: Iterator[bytes]) -> None:
        """Start the trace with `raw_lines`, of which the first is the header."""
        batches = iter(lambda: list(islice(raw_lines, 10_000)), [])
        self._output.header = (join_lines(each, self._compress) for each in batches)

    def write_lines(self, lines: Iterable[object]) -> None:
        self.write_encoded(join_lines(map(encode_json, lines), self._compress))

    def write_end(
        self, hands: int, net_cents: int, seat_net_cents: Sequence[int]
    ) -> None:
        """Mark the trace as complete."""
        self.write_lines([End(True, hands, net_cents, tuple(seat_net_cents))])

    def write_failure(self, error: RunError) -> None:
        """End the trace with `error`, unless nothing has been written yet."""
        if self._output.is_open:
            text = str(RunError(error.redacted_problem, error.location))
            text = escape_surrogates(text)[:MAX_ERROR_LENGTH]
            self.write_lines([End(False, 0, 0, error=text)])
