"""A disk cache of generated indices. A failure causes regeneration, never an error."""

import hashlib
import json
import os
import zlib
from contextlib import closing, suppress
from dataclasses import astuple
from functools import cache
from pathlib import Path

from upcard.actors import strategy
from upcard.actors.files.output import OutputFile
from upcard.actors.strategy.charts.chart import Row
from upcard.actors.strategy.counting.index import Index, IndexPlay
from upcard.actors.strategy.counting.system import CountMethod, Tags
from upcard.protocol import blackjack
from upcard.protocol.blackjack.rules import Rules
from upcard.protocol.errors import RunError

CACHE_DIRECTORY_VARIABLE = "UPCARD_CACHE_DIR"


def load_plays(rules: Rules, tags: Tags, method: CountMethod) -> list[IndexPlay]:
    """Return the result of `generate_plays`, from the cache if it has a valid entry."""
    key = repr((rules, tags, method, _compute_source_digest()))
    path = _get_cache_directory() / hashlib.sha256(key.encode()).hexdigest()
    with suppress(OSError, zlib.error, ValueError, TypeError):
        return _decode_plays(path.read_bytes())
    # Imported lazily, because numpy is slow to import.
    from upcard.actors.strategy.indices.generator import generate_plays

    plays = generate_plays(rules, tags, method)
    with suppress(OSError, RunError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(OutputFile(path)) as output:
            # The zlib format has a checksum, which detects a corrupt entry.
            output.write(zlib.compress(json.dumps([*map(astuple, plays)]).encode()))
    return plays


def _get_cache_directory() -> Path:
    from platformdirs import user_cache_dir  # only runs with a count need it

    directory = os.environ.get(CACHE_DIRECTORY_VARIABLE) or user_cache_dir("upcard")
    return Path(directory, "indices")


@cache
def _compute_source_digest() -> str:
    """Return a digest of the packages that determine the indices."""
    digest = hashlib.sha256()
    for package in (strategy, blackjack):
        for path in sorted(Path(package.__path__[0]).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _decode_plays(data: bytes) -> list[IndexPlay]:
    entries = json.loads(zlib.decompress(data))
    return [
        IndexPlay(
            move,
            key and (Row(*key[0]), key[1]),
            Index(tuple(boundaries), applies_below),
            gain,
            tuple(crossings),
        )
        for move, key, (boundaries, applies_below), gain, crossings in entries
    ]
