import re
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def trace(upcard):
    upcard("simulate blackjack --hands 30 --seed 1 --trace t")


def test_view_never_replaces_trace_and_needs_overwrite_for_page(upcard, write):
    original = Path("t").read_bytes()
    assert "is an input file" in upcard("trace view t --output t --overwrite").err
    assert "--overwrite" in upcard(f"trace view t --output {write('page', 'old')}").err
    assert (Path("t").read_bytes(), Path("page").read_text()) == (original, "old")
    assert upcard("trace view t --output page --overwrite").status == 0
    page = Path("page").read_text("utf-8")
    assert page.startswith("<!doctype html>")
    assert not re.search(r"https?:|src=|url\(|@import", page)


def test_view_reports_violation_that_filters_exclude(upcard, write):
    write("t", Path("t").read_text().replace('"won":100', '"won":101', 1))
    result = upcard("trace view t --output page --type Deal")
    assert "The filters exclude that line" in result.err


def test_show_selects_and_prints_line_numbers(upcard):
    assert upcard("trace show t --line 2-3").out.splitlines()[1:] == [
        "     2   table → deck     Shuffle    shoe 1",
        "     3    deck → table    Shuffled   104 cards",
    ]


@pytest.mark.parametrize("old_text", ['"OpenRound","round":3', '"won":100'])
def test_check_prints_whole_failing_round_and_marks_line(upcard, write, old_text):
    text = Path("t").read_text()
    number = text[: text.index(old_text)].count("\n") + 1
    write("t", text.replace(old_text, old_text + "0", 1))
    _, heading, *rows = upcard("trace check t").out.splitlines()
    assert [int(row[1:6]) for row in rows if row[0] == ">"] == [number]
    location = re.search(r"shoe (\d+), round (\d+)", heading)
    shown = upcard(f"trace show t --shoe {location[1]} --round {location[2]}").out
    assert [row[1:] for row in rows] == [row[1:] for row in shown.splitlines()[1:]]
