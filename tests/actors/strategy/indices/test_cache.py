import pytest

from upcard.actors import blackjack
from upcard.actors.strategy.charts.chart import Row
from upcard.actors.strategy.counting.index import Index
from upcard.actors.strategy.counting.system import CountMethod
from upcard.actors.strategy.indices import IndexPlay, cache, generator

ARGUMENTS = blackjack.rules(), (-1, 1, 1, 1, 1, 1, 0, 0, 0, -1), CountMethod()
PLAYS = [
    IndexPlay("insure", None, Index((3,)), 0.2, (3.01,)),
    IndexPlay("stand", (Row("hard", 16), 10), Index((0, 4), True), 0.1, (0.2, 3.9)),
]


@pytest.fixture
def generator_calls(monkeypatch, tmp_path):
    """Use an empty cache, and record the calls that miss it."""
    calls = []
    monkeypatch.setenv("UPCARD_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(
        generator, "generate_plays", lambda *arguments: calls.append(arguments) or PLAYS
    )
    return calls


def test_second_load_reads_equal_plays_from_cache(generator_calls):
    assert cache.load_plays(*ARGUMENTS) == cache.load_plays(*ARGUMENTS) == PLAYS
    assert len(generator_calls) == 1


def test_cache_key_includes_rules_tags_method_and_source(generator_calls, monkeypatch):
    rules, tags, method = ARGUMENTS
    cache.load_plays(rules, tags, method)
    cache.load_plays(blackjack.rules(decks=3), tags, method)
    cache.load_plays(rules, tags[::-1], method)
    cache.load_plays(rules, tags, CountMethod("round"))
    monkeypatch.setattr(cache, "_compute_source_digest", lambda: "modified")
    cache.load_plays(rules, tags, method)
    assert len(generator_calls) == 5


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda data: b"",
        lambda data: data[:-5],
        lambda data: data[:20] + b"?" + data[21:],
    ],
    ids=["empty", "truncated", "modified"],
)
def test_corrupt_entry_is_regenerated_once(generator_calls, tmp_path, corrupt):
    cache.load_plays(*ARGUMENTS)
    [path] = (tmp_path / "cache/indices").iterdir()
    path.write_bytes(corrupt(path.read_bytes()))
    assert cache.load_plays(*ARGUMENTS) == cache.load_plays(*ARGUMENTS) == PLAYS
    assert len(generator_calls) == 2


def test_unwritable_cache_directory_is_ignored(generator_calls, write):
    write("cache", "a file at the directory's path")
    assert cache.load_plays(*ARGUMENTS) == PLAYS
