"""Small inputs that would need much memory are refused with their cause."""
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest

from upcard.actors import bac
from upcard.actors.play import play
from upcard.protocol.errors import InputError
from upcard.protocol.terms import Terms

TAGS = "[tags]\n2=1\n3=1\n4=1\n5=1\n6=1\n7=0\n8=0\n9=0\n10=-1\nA=-1\n"
CHART_HEADER = ",2,3,4,5,6,7,8,9,10,A\n"


def assert_refused(result, cause):
    assert result.status == 2 and cause in result.err, result.err


@pytest.mark.parametrize(
    "option, text, cause",
    [
        ("--rules", "decks" + ".a" * 2000 + "=1", "20 dotted parts"),
        ("--rules", "[decks" + '."a b"' * 2000 + "]", "20 dotted parts"),
        ("--rules", "decks=" + "[" * 8000 + "]" * 8000, "too deeply nested"),
        ("--rules", "decks=0x" + "f" * 5000, "too long"),
        ("--count", "insurance=" + "9" * 5000 + "\n" + TAGS, "too long"),
        ("--strategy", CHART_HEADER + ("9" + ",H" * 10 + "\n") * 1001, "10,000 plays"),
    ],
    ids=range(6),
)
def test_extreme_text_file_is_refused(upcard, write, option, text, cause):
    path = write("input.toml" if option != "--strategy" else "input.csv", text)
    assert_refused(upcard(f"simulate blackjack {option} {path}"), cause)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("simulate blackjack --strategy " + "+".join(["a.csv"] * 11), "11 files"),
        ("simulate blackjack" + " --seat basic" * 8, "--seat: gives 8 players"),
        ("simulate blackjack --dealer " + "x" * 50_000 + ".py:D", "cannot load"),
        ("check blackjack --dealer d.py:D --cards T --bet 0", "--bet: must be from $1"),
        ("check blackjack --dealer d.py:D --cards T --rounds 0", "--rounds: must be"),
    ],
    ids=range(5),
)
def test_extreme_option_is_refused_in_a_short_message(upcard, arguments, cause):
    assert_refused(result := upcard(arguments), cause)
    assert len(result.err) < 11_000


def test_workbook_of_empty_cells_is_refused(upcard):
    workbook = openpyxl.Workbook()
    workbook.active["A2"] = "hand"
    workbook.save(buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as source, zipfile.ZipFile("a.xlsx", "w") as output:
        cells = b"<sheetData><row>" + b"<c/>" * 400_000 + b"</row>"
        for name in source.namelist():
            output.writestr(name, source.read(name).replace(b"<sheetData>", cells))
    assert_refused(
        upcard("simulate blackjack --strategy a.xlsx"), "400,000 XML elements"
    )


def test_viewer_refuses_a_trace_of_padded_lines(upcard, write):
    upcard("simulate blackjack --hands 10 --seed 1 --trace a.jsonl")
    header, *lines = Path("a.jsonl").read_text().splitlines(True)
    write("a.jsonl", header + "".join(" " * 100_000 + line for line in lines))
    assert_refused(upcard("trace view a.jsonl --output a.html"), "too long to view")


def test_play_refuses_a_name_that_its_trace_could_not_hold():
    with pytest.raises(InputError, match="name: must be at most 100 characters"):
        play(Terms(bac.rules(), 1, bankroll=100), name="x" * 101)
