import gzip
import json
import zlib
from pathlib import Path

import pytest
from generators import bac_rules, blackjack_rules, charts, seeds
from hypothesis import given, settings

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.records.reader import open_trace
from upcard.actors.records.tools import check_trace, first_difference, trace_stats
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.protocol.errors import InputError

CASINO_RULES = blackjack.rules("casino")


@pytest.fixture(scope="module")
def trace_text(tmp_path_factory):
    path = tmp_path_factory.mktemp("traces") / "valid.jsonl"
    simulate(CASINO_RULES, hands=120, seed=1, cards="TS 7H 6D 9C 2S 4S", trace=path)
    return path.read_text()


def test_trace_has_header_messages_and_footer(trace_text):
    header, first_message, *_, footer = map(json.loads, trace_text.splitlines())
    assert (header["format"], header["version"]) == ("upcard-trace", 1)
    assert (header["terms"]["seed"], header["hands"]) == (1, 120)
    assert header["player"]["chart"]["hard 12"] == "H H S S S H H H H H".split()
    assert first_message.pop("time") > 0 and first_message.pop("worker") >= 0
    assert first_message == {
        **{"table": 1, "shoe": 1, "round": 1, "from": "table", "to": "deck"},
        "message": {"type": "Shuffle", "shoe": 1},
    }
    assert footer["complete"] and footer["hands"] == 120


@given(blackjack_rules(), charts, seeds)
@settings(max_examples=30)
def test_check_trace_accepts_any_blackjack_run(rules, chart, seed):
    assert_trace_passes_audit(rules, blackjack.Strategy("", chart=chart), seed)


@given(bac_rules, seeds)
@settings(max_examples=15)
def test_check_trace_accepts_any_bac_run(rules, seed):
    assert_trace_passes_audit(rules, "tie", seed)


def assert_trace_passes_audit(rules, player, seed):
    result = simulate(
        rules, player, hands=101, seed=seed, trace="run.gz", overwrite=True
    )
    verdict = check_trace("run.gz")
    assert verdict.ok, verdict.problem
    assert (verdict.hands, verdict.net_cents) == (101, result.net_cents)


def find_message_index(lines, message_type, occurrence=0):
    return [
        index
        for index, line in enumerate(lines)
        if line.get("message", {}).get("type") == message_type
    ][occurrence]


# A mutation edits the parsed lines of a trace in place, and returns the 1-based
# number of the line that check_trace must report.


def set_fields(message_type, occurrence=0, **fields):
    """Return a mutation that sets `fields`, whose names are paths joined by `__`."""

    def mutate(lines):
        index = find_message_index(lines, message_type, occurrence)
        for path, value in fields.items():
            keys = [int(key) if key.isdigit() else key for key in path.split("__")]
            container = lines[index]
            for key in keys[:-1]:
                container = container[key]
            container[keys[-1]] = value
        return index + 1

    return mutate


def delete_message(message_type):
    def mutate(lines):
        index = find_message_index(lines, message_type)
        del lines[index]
        return index + 1

    return mutate


def duplicate_message(message_type):
    def mutate(lines):
        index = find_message_index(lines, message_type)
        lines.insert(index, lines[index])
        return index + 2

    return mutate


def swap_with_next_message(message_type):
    def mutate(lines):
        index = find_message_index(lines, message_type)
        lines[index : index + 2] = lines[index + 1], lines[index]
        return index + 1

    return mutate


def replace_hit_with_stand(lines):
    # The Draw and Drawn that follow are still valid, as the dealer's own draw.
    return set_fields("Decision", message__move="stand")(lines) + 3


def delete_second_shoe(lines):
    index = next(i for i, line in enumerate(lines) if line.get("shoe") == 2)
    lines[:] = [line for line in lines if line.get("shoe") != 2]
    return index + 1


def change_seed(lines):
    lines[0]["terms"] |= {"seed": 2, "cards": []}
    return find_message_index(lines, "Dealt") + 1


def change_net_total(lines):
    lines[-1]["net_cents"] += 100
    return len(lines)


def keep_only_first_shoe(lines):
    lines[1:-1] = [line for line in lines[1:-1] if line["shoe"] == 1]
    return len(lines)


MUTATIONS = {
    "wrong dealt card": (set_fields("Dealt", message__cards__0="AS"), "has cards"),
    "wrong drawn card": (
        set_fields("Drawn", message__card="5S"),
        'card "5S"; expected "2S"',
    ),
    "too many copies of a card": (
        set_fields("Dealt", message__cards=["AS"] * 7),
        "AS is dealt 7 times from a shoe that holds 6",
    ),
    "wrong payout": (set_fields("Settled", message__scores__0__won=5000), "has scores"),
    "wrong payout sent to table": (
        set_fields("Settled", 1, message__scores__0__won=5),
        "has scores",
    ),
    "wrong hand total": (set_fields("Turn", message__hand__total=17), "has hand"),
    "wrong legal moves": (set_fields("Turn", message__moves=["hit"]), "has moves"),
    "hole card in seen": (
        set_fields("Turn", message__seen=["TS", "7H", "6D", "9C"]),
        "the hole card, 9C, reaches player1 early",
    ),
    "hole card in extra field": (set_fields("Turn", message__extra="9C"), "its fields"),
    "Dealt sent to player": (set_fields("Dealt", to="player1"), "no conversation"),
    "wrong sender": (set_fields("Decision", **{"from": "deck"}), "out of turn"),
    "wrong round": (set_fields("Turn", round=2), "has round 2; expected 1"),
    "unknown message type": (
        set_fields("Turn", message__type="Unknown"),
        "is not a valid message",
    ),
    "missing message": (delete_message("Drawn"), "expected"),
    "duplicate message": (duplicate_message("Decision"), "out of turn"),
    "swapped messages": (swap_with_next_message("Draw"), "out of turn"),
    "changed decision": (replace_hit_with_stand, "expected Settled"),
    "missing shoe": (delete_second_shoe, "has shoe 3; expected 2"),
    "wrong seed": (change_seed, "has cards"),
    "wrong net total": (change_net_total, "net_cents"),
    "too few hands": (keep_only_first_shoe, "hands of 120 were played"),
}


@pytest.mark.parametrize("mutate, expected_error", MUTATIONS.values(), ids=MUTATIONS)
def test_check_trace_reports_mutated_line(trace_text, write, mutate, expected_error):
    lines = list(map(json.loads, trace_text.splitlines()))
    line_number = mutate(lines)
    mutated_text = "".join(json.dumps(line) + "\n" for line in lines)
    verdict = check_trace(write("run.jsonl", mutated_text))
    assert not verdict.ok
    assert f"line {line_number}" in verdict.problem
    assert expected_error in verdict.problem


def test_check_trace_detects_faulty_shuffler_also_used_by_replay(monkeypatch):
    monkeypatch.setattr(
        Shuffler, "build_shoe", lambda self, _: [self.ordered_cards[4]] * 104
    )
    simulate(hands=5, trace="run.jsonl")
    verdict = check_trace("run.jsonl")
    assert "5C is dealt 3 times from a shoe that holds 2" in verdict.problem


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        lambda text: text.rstrip(),
        lambda text: gzip.compress(text.encode()),
        lambda text: "".join(
            json.dumps(json.loads(line), sort_keys=True) + "\n"
            for line in text.splitlines()
        ),
    ],
    ids=["BOM, CRLF and blank lines", "no final newline", "gzip", "sorted keys"],
)
def test_check_trace_accepts_reformatted_trace(trace_text, write, reformat):
    verdict = check_trace(write("reformatted", reformat(trace_text)))
    assert verdict == check_trace(write("original", trace_text))
    assert verdict.ok


@pytest.mark.parametrize("encode", [bytes, gzip.compress])
@pytest.mark.parametrize("fraction", [0.12, 0.3, 0.61, 0.9])
def test_check_trace_reads_all_complete_lines_of_truncated_trace(
    trace_text, write, encode, fraction
):
    data = encode(trace_text.encode())
    truncated = data[: int(fraction * len(data))]
    verdict = check_trace(write("run.jsonl", truncated))
    assert (verdict.complete, verdict.problem) == (False, None)
    if encode is gzip.compress:
        truncated = zlib.decompressobj(31).decompress(truncated)
    _, *lines, last_line = truncated.split(b"\n")
    is_last_line_whole = 0 < last_line.count(b"{") == last_line.count(b"}")
    assert verdict.messages == len(lines) + is_last_line_whole
    assert not trace_stats("run.jsonl").complete


@pytest.mark.parametrize(
    "corrupt, error_pattern",
    [
        (lambda text: "", "is not an Upcard trace"),
        (lambda text: "round,money\n1,2\n", "is not an Upcard trace"),
        (lambda text: text.replace('"version":1', '"version":2'), "trace format 2"),
        (lambda text: text.replace('"decks":6', '"decks":9999'), "invalid header"),
        (lambda text: text.replace("\n", "\n" + "x" * 2**19, 1), "over the limit"),
        (lambda text: "[" * 100_000, "is not an Upcard trace"),
        (lambda text: text.replace("\n{", '\n{"a":' + "[" * 10**5, 1), "too deeply"),
    ],
)
def test_check_trace_rejects_malformed_file(trace_text, write, corrupt, error_pattern):
    with pytest.raises(InputError, match=f"^run.jsonl: .*{error_pattern}"):
        check_trace(write("run.jsonl", corrupt(trace_text)))


def diff_trace_files(left_path, right_path):
    with open_trace(left_path) as left, open_trace(right_path) as right:
        return first_difference(left, right)


def test_first_difference_ignores_tables_workers_and_compression():
    simulate(hands=6000, seed=2, trace="serial", crew=Crew(workers=1))
    simulate(hands=6000, seed=2, trace="parallel.gz", crew=Crew(workers=2, tables=3))
    assert gzip.decompress(Path("parallel.gz").read_bytes()).count(b'{"table":3,')
    assert diff_trace_files("serial", "parallel.gz") is None
    assert check_trace("parallel.gz").ok


def test_first_difference_between_strategies_is_a_decision():
    for name in ("basic", "mimic"):
        simulate(player=name, hands=9, seed=3, cards="T 6 3 T", trace=name)
    lines = diff_trace_files("basic", "mimic").lines
    assert [line.message.move for line in lines] == ["stand", "hit"]


def test_trace_stats_counts_every_message(trace_text, write):
    stats = trace_stats(write("run.jsonl", trace_text))
    assert stats.sent.total() == trace_text.count("\n") - 2
    assert stats.sent["deck", "dealer", "Drawn"] == trace_text.count('"Drawn"')
    assert (stats.rounds, stats.shoes) == (120, 3)
