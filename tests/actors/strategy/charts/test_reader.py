import re
import zipfile

import openpyxl
import pytest
from generators import charts
from hypothesis import given, settings
from published import SIX_DECKS, SURRENDER, create_chart

from upcard.actors.strategy.charts.reader import read_chart
from upcard.protocol.errors import InputError

CHART = create_chart(SURRENDER)
CSV_TEXT = CHART.format_csv()
HEADER, *DATA_LINES = CSV_TEXT.splitlines()
CSV_ROWS = [line.split(",") for line in CSV_TEXT.splitlines()]
PHRASE_BY_CODE = {
    "H": "Hit",
    "S": "Stand",
    "P": "Split",
    "Dh": "Double if allowed; otherwise hit",
    "Ds": "Double / Stand",
    "Rh": "Surrender",
}


def join_rows(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def select_lines(kind):
    return [line for line in DATA_LINES if line.startswith(kind)]


def convert_to_card_labels(text):
    text = re.sub(r"soft (1[3-9]|20)", lambda match: f"A{int(match[1]) - 11}", text)
    text = re.sub(r"soft \d+.*\n", "", text).replace("hard ", "")
    return re.sub(r"pair (\w+)", r"\1\1", text)


LAYOUTS = {
    "canonical": CSV_TEXT,
    "semicolons": join_rows(CSV_ROWS, ";"),
    "tabs": join_rows(CSV_ROWS, "\t"),
    "spaces": join_rows(CSV_ROWS, "   "),
    "markdown": join_rows([["", *row, ""] for row in CSV_ROWS], " | "),
    "a BOM and CRLF": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "UTF-16": CSV_TEXT.encode("utf-16"),
    "side by side": join_rows(row + row for row in CSV_ROWS),
    "a replaced row in a comment": CSV_TEXT + "# hard 16" + ",S" * 10,
    "a legend row": CSV_TEXT + "H,Hit,S,Stand,D,Double,P,Split,R,Surrender",
    "a legend column": CSV_TEXT.replace("\nhard 5", ",,P,Split\nhard 5"),
    "notes that start with a hand": join_rows(CSV_ROWS, " ")
    + "6 decks\nS17, double after split\nA good card\nT = ten\n"
    + "Always split aces and 8s",
    "a Markdown rule": join_rows([CSV_ROWS[0], [":-:"] * 11, *CSV_ROWS[1:]], "|"),
    "CR": CSV_TEXT.replace("\n", "\r"),
    "a Latin-1 title": "Stratégie\n".encode("latin-1") + CSV_TEXT.encode(),
    "titles and notes": f'My "chart,,\n\n{CSV_TEXT}\n,,,\nH = hit, S = stand\n',
    "repeated headers": "\n".join(
        line
        for kind in ("hard", "soft", "pair")
        for line in [HEADER, *select_lines(kind), ""]
    ),
    "a commented header": "# " + join_rows(CSV_ROWS, " ").removeprefix("hand"),
    "full-width letters, periods and no-break spaces": CSV_TEXT.replace("Dh", "Ｄｈ")
    .replace("Rh", "Sur.")
    .replace(" ", "\xa0"),
    "upper case": CSV_TEXT.upper(),
    "lower case": CSV_TEXT.lower(),
    "the ace first, as 1": join_rows(
        [[row[0], row[10], *row[1:10]] for row in CSV_ROWS]
    ).replace("hand,A", ",1"),
    "the ace as 11": CSV_TEXT.replace("10,A", "10,11", 1),
    "face card columns": join_rows(
        [[*row[:10], *[row[9]] * 3, row[10]] for row in CSV_ROWS]
    ).replace("10,10,10,10,A", "10,J,Q,K,Ace"),
    "reversed rows": join_rows([CSV_ROWS[0], *CSV_ROWS[:0:-1]]),
    "cards as labels": convert_to_card_labels(CSV_TEXT),
    "letters as labels": re.sub(r"(h|s|p)(ard|oft|air) ", r"\1", CSV_TEXT),
    "commas in labels": re.sub(r"pair (\w+)", r'"\1,\1"', CSV_TEXT),
    "unquoted commas in labels": re.sub(r"pair (\w+)", r"\1,\1", CSV_TEXT),
    "ranges": re.sub(r"hard ([5-8]|18|19|2.),.*\n", "", CSV_TEXT)
    .replace("hard 4", "5-8")
    .replace("hard 17", "17+"),
    "headings": "\n".join(
        [HEADER]
        + [
            line.removeprefix(f"{kind} ")
            for kind in ("hard", "soft", "pair")
            for line in [f"{kind.title()} hands", *select_lines(kind)]
        ]
    ),
    "words": join_rows(
        [[PHRASE_BY_CODE.get(cell, cell) for cell in row] for row in CSV_ROWS]
    ),
    "codes without fallbacks": CSV_TEXT.replace("Dh", "D")
    .replace("Ds", "D")
    .replace("Rh", "Su"),
    "lowest and highest totals omitted": re.sub(
        r"hard ([4-7]|18|19|2.),.*\n", "", CSV_TEXT
    ),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_read_chart_parses_each_layout(write, text):
    assert read_chart([write("chart.txt", text)], True) == CHART


def test_read_chart_merges_multiple_files(write):
    kinds = "hard", "soft", "pair"
    paths = [write(kind, "\n".join([HEADER, *select_lines(kind)])) for kind in kinds]
    assert read_chart(paths, True) == CHART


def test_read_chart_merges_workbook_sheets():
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    for kind in ("hard", "soft", "pair"):
        sheet = workbook.create_sheet(kind)
        sheet.append([])
        sheet.append([None, "Hand", *range(2, 11), "A"])
        for line in select_lines(kind):
            label, *codes = line.split(",")
            sheet.append([None, label if "A" in label else int(label[5:]), *codes])
    workbook.save("chart.xlsx")
    assert read_chart(["chart.xlsx"], True) == CHART


@given(charts)
@settings(max_examples=10)
def test_chart_round_trips_through_csv(write, chart):
    assert read_chart([write("saved.csv", chart.format_csv())], True) == chart


def test_chart_without_pair_rows_never_splits(write):
    text = "\n".join([HEADER, *select_lines("hard"), *select_lines("soft")])
    codes = read_chart([write("c.csv", text)], True).get_codes_by_row()
    assert codes["pair 8"] == codes["pair A"] == ["N"] * 10


INVALID_CHARTS = {
    "a gap": (CSV_TEXT.replace(select_lines("hard 14")[0], ""), "no row for hard 14"),
    "conflicting rows": (
        CSV_TEXT + "12" + ",S" * 10,
        "row 40: '12' against 2: S for hard 12 conflicts with H in c.csv, row 10",
    ),
    "an unknown code": (
        CSV_TEXT.replace("hard 12,H,H", "hard 12,H,X"),
        "row 10: 'hard 12' against 3: 'X' is not a code",
    ),
    "an empty cell": (
        CSV_TEXT.replace("hard 12,H,H", "hard 12,H,"),
        "against 3: the cell is empty",
    ),
    "an extra cell": (CSV_TEXT.replace("hard 12,", "hard 12,H,"), "more cells than"),
    "no labels": (join_rows(row[1:] for row in CSV_ROWS[1:]), "row 1: .* no header"),
    "an unknown label": (CSV_TEXT.replace("hard 12", "twelvish"), "row 10: 'twelvish'"),
    "an ambiguous label": (
        CSV_TEXT + "Pairs\n15" + ",P" * 10,
        "'15' is not a hand in a table of pair hands",
    ),
    "a split code for a total": (
        CSV_TEXT.replace("hard 12,H", "hard 12,P"),
        "hard 12 is not a pair",
    ),
    "a missing column": (join_rows(row[:-1] for row in CSV_ROWS), "no column for A"),
    "no soft rows": ("\n".join([HEADER, *select_lines("hard")]), "no rows for soft"),
    "no aces": (CSV_TEXT.replace(select_lines("pair A")[0], ""), "no row for pair A"),
    "a surrender table that contradicts a row": (
        CSV_TEXT + "Surrender\n16" + ",N" * 10,
        "row 41: '16' against 9: 'N' for hard 16 conflicts with Rh",
    ),
    "an odd total among pair totals": (
        CSV_TEXT.replace("pair 8", "pair 16"),
        "'pair 3' is odd",
    ),
    "a legend that redefines a code": (
        CSV_TEXT + "H = hit, S = split",
        "row 40: the legend defines S as split",
    ),
    "a commented-out row": (
        CSV_TEXT.replace("pair 2", "# pair 2"),
        "row 30: .* commented out",
    ),
    "a row with another delimiter": (
        CSV_TEXT.replace(select_lines("pair 2")[0], "2-2" + ";P" * 10),
        "row 30: .* not split into its columns",
    ),
    "a date in CSV": (CSV_TEXT.replace("hard 4", "08-May"), "row 2: .* is a date"),
    "a list with a missing upcard": (
        "hand,upcard,play\n16,2,S",
        "row 2: hard 16 has no play against 3, 4",
    ),
    "a list with an unknown column": (
        "hand,upcard,play,count\n16,10,S,0",
        "row 2: '0' is in the unknown column 'count'",
    ),
    "an empty file": ("", "contains no chart"),
    "binary data": (b"\x81\x8d\xff" * 9, "save it as UTF-8"),
    "too large": (CSV_TEXT + " " * 100_000, "larger than the limit of 100,000 bytes"),
}


@pytest.mark.parametrize(
    "text, expected_error", INVALID_CHARTS.values(), ids=INVALID_CHARTS
)
def test_read_chart_error_names_file_and_cause(write, text, expected_error):
    with pytest.raises(InputError, match=f"^c.csv: .*{expected_error}"):
        read_chart([write("c.csv", text)], True)


def test_read_chart_rejects_invalid_workbook(write):
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_chart([write("c.xlsx", create_chart(SIX_DECKS).format_csv())], True)


def test_read_chart_rejects_workbook_over_decompressed_size_limit():
    with zipfile.ZipFile("big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 6_000_000)
    with pytest.raises(InputError, match="decompresses to more than"):
        read_chart(["big.xlsx"], True)
