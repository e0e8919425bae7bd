"""Fuzz the parsers and file readers: any input gives a result or a short error."""
import gzip
import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from published import PUBLISHED_COUNT_FILE, SURRENDER, create_chart

from upcard.actors import blackjack
from upcard.actors.floor import simulate
from upcard.actors.strategy.charts.reader import read_chart
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import InputError
from upcard.protocol.money import parse_money
from upcard.protocol.parsing import parse_fraction, parse_integer, parse_ratio

TOKENS = [
    *"""0 1 7 10 21 99 e9 e99 - + . , : ; / $ % " ' = [ ] { } # A T S H P D soft pair
    nan inf true null ² ٣ ſ İ""".split(),
    *" \n\t\r",
    "9" * 5000,
]
fuzzed_text = st.lists(st.sampled_from(TOKENS), max_size=8).map("".join) | st.text()
json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | fuzzed_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(fuzzed_text, inner),
    max_leaves=3,
)


def mutate_bytes(data, content):
    for _ in range(data.draw(st.integers(1, 3))):
        offset = data.draw(st.integers(0, len(content)))
        deleted_count = data.draw(st.integers(0, 12))
        inserted = data.draw(fuzzed_text.map(str.encode) | st.binary(max_size=4))
        content = content[:offset] + inserted + content[offset + deleted_count :]
    return content


def assert_result_or_one_line_error(parse, source):
    try:
        assert parse(source) is not None
    except InputError as error:
        assert "\n" not in str(error) and len(str(error)) < 400


@pytest.mark.parametrize(
    "parse",
    [
        parse_cards,
        parse_money,
        Ramp.parse,
        parse_ratio,
        parse_fraction,
        lambda text: parse_integer(text, 1, 99),
    ],
)
@given(fuzzed_text)
def test_parser_returns_value_or_raises_input_error(parse, text):
    assert_result_or_one_line_error(parse, text)


@pytest.mark.parametrize(
    "read_file, valid_text",
    [
        (lambda path: read_chart([path], True), create_chart(SURRENDER).format_csv()),
        (blackjack.rules, 'preset = "casino"\ndecks = 6\nblackjack-pays = "6:5"\n'),
        (
            load_counting_system,
            PUBLISHED_COUNT_FILE.read_text(),
        ),
    ],
    ids=["chart", "rules", "counting system"],
)
@given(data=st.data())
def test_file_reader_returns_value_or_raises_input_error(
    write, read_file, valid_text, data
):
    path = write("mutated", mutate_bytes(data, valid_text.encode()))
    assert_result_or_one_line_error(read_file, path)


@pytest.fixture(scope="module")
def valid_trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("fuzzing") / "valid"
    rules = blackjack.rules("casino")
    player = blackjack.strategy(rules, "mimic", "hi-lo", spots=2)
    simulate(rules, player, hands=4, seed=1, cards="5 5 A", trace=path)
    return path.read_bytes()


def mutate_json_value(data, content):
    lines = container = list(map(json.loads, content.splitlines()))
    while True:
        keys = list(container) if isinstance(container, dict) else range(len(container))
        key = data.draw(st.sampled_from(keys))
        if not (container[key] and isinstance(container[key], (dict, list))):
            break
        container = container[key]
    container[key] = data.draw(json_values)
    return "".join(json.dumps(line) + "\n" for line in lines).encode()


@given(data=st.data())
@settings(max_examples=60)
def test_trace_commands_exit_cleanly_on_mutated_trace(upcard, write, valid_trace, data):
    mutation = data.draw(st.sampled_from(["bytes", "gzip", "value", "value"]))
    if mutation == "value":
        write("mutated", mutate_json_value(data, valid_trace))
    else:
        content = gzip.compress(valid_trace) if mutation == "gzip" else valid_trace
        write("mutated", mutate_bytes(data, content))
    Path("valid").write_bytes(valid_trace)
    for subcommand in ("check", "show", "stats", "diagram", "diff valid"):
        result = upcard(f"trace {subcommand} mutated")
        assert result.status in (0, 1, 2) and result.err.count("\n") <= 2
