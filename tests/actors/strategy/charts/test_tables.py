import shutil
from functools import cache
from itertools import permutations, zip_longest
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from upcard.actors import blackjack
from upcard.actors.strategy.charts.reader import read_chart
from upcard.actors.strategy.counting.count_file import load_counting_system
from upcard.actors.strategy.solver import solver
from upcard.protocol.errors import InputError

SAMPLES = Path(__file__).with_name("samples")
CASINO = blackjack.rules("casino")
CARD_TEXT = (SAMPLES / "card/reference.csv").read_text()
GRID_TEXT = (SAMPLES / "grid/reference.csv").read_text()
HEADER, *CARD_ROWS = [line.split(",") for line in CARD_TEXT.splitlines()]
GRID_ROWS = [line.split(",") for line in GRID_TEXT.splitlines()[1:]]
#: The kind, the number and the codes of each row of GRID_TEXT.
KIND_ROWS = [[*["hard", *label.split()][-2:], *codes] for label, *codes in GRID_ROWS]
LIST_ROWS = [
    [kind, number, upcard, code]
    for kind, number, *codes in KIND_ROWS
    for upcard, code in zip(HEADER[1:], codes)
]
EXPECTED_RETURNS = {"grid": -0.0100191203, "card": -0.0067913743}


def join_rows(rows, delimiter=","):
    return "".join(delimiter.join(row) + "\n" for row in rows)


def read_files(*paths):
    return read_chart(paths, True)


def create_table(kind, corner="Hand"):
    return [[corner, *HEADER[1:]], *(row[1:] for row in KIND_ROWS if row[0] == kind)]


def join_tables(*tables):
    return [
        [text for row in rows for text in [*row, ""]]
        for rows in zip_longest(*tables, fillvalue=[""] * 11)
    ]


def create_workbook(rows):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    return workbook


def read_workbook(workbook):
    workbook.save("chart.xlsx")
    return read_files("chart.xlsx")


CARD_CHART = read_files(SAMPLES / "card/reference.csv")
GRID_CHART = read_files(SAMPLES / "grid/reference.csv")


@pytest.mark.parametrize(
    "path",
    sorted(path for path in SAMPLES.glob("*/*") if "refuse_" not in path.name),
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_sample_has_return_of_its_reference(path):
    chart = read_files(*(sorted(path.iterdir()) if path.is_dir() else [path]))
    assert solver(CASINO).compute_mean(chart) == pytest.approx(
        EXPECTED_RETURNS[path.parent.name], abs=1e-10
    )


@pytest.mark.parametrize(
    "name, expected_error",
    [
        ("card/refuse_dates.xlsx", "row 2: '2022-05-08' is a date.*format the cells"),
        ("card/refuse_excel_error.csv", r"row 11: '#NAME\?' is an Excel error"),
        ("card/refuse_row_1002.xlsx", "row 1002: .* limit of 1,000 rows"),
        ("card/refuse_unknown_code.txt", "row 11: .*'SPL' is not a code"),
        ("grid/refuse_digit_row.csv", "row 2: .*'3' is not a code"),
    ],
)
def test_invalid_sample_error_names_row_and_cause(name, expected_error):
    with pytest.raises(InputError, match=expected_error):
        read_files(SAMPLES / name)


@pytest.mark.parametrize("order", list(permutations(range(4)))[::5])
@pytest.mark.parametrize("delimiter", ", ")
def test_list_table_accepts_any_column_order(write, order, delimiter):
    rows = [["hand_type", "playerTotal", "dealer_card", "Action"], *LIST_ROWS]
    text = join_rows(([row[index] for index in order] for row in rows), delimiter)
    assert read_files(write("c.csv", text)) == GRID_CHART


def test_list_table_accepts_boolean_kind_columns(write):
    rows = [["total", "is_soft", "is_pair", "dealer", "move", "notes"]] + [
        [number, str(kind == "soft"), str(int(kind == "pair")), upcard, code, "text"]
        for kind, number, upcard, code in LIST_ROWS
    ]
    assert read_files(write("c.csv", join_rows(rows))) == GRID_CHART


def test_list_table_accepts_separate_column_for_pairs(write):
    rows = [["group", "total", "pair_rank", "upcard", "play", "EV_hit"]] + [
        [kind, *(["NA", number] if kind == "pair" else [number, ""]), *rest, "0.1"]
        for kind, number, *rest in LIST_ROWS
    ]
    assert read_files(write("c.csv", join_rows(rows))) == GRID_CHART


@pytest.mark.parametrize("text", ["x", "see below", "unreadable"])
@pytest.mark.parametrize("delimiter", ", ")
def test_row_with_invalid_label_and_invalid_codes_is_rejected(write, text, delimiter):
    rows = [HEADER, *CARD_ROWS[:9], [*[text] * 10, "P"], *CARD_ROWS[10:]]
    with pytest.raises(InputError, match="row 11: "):
        read_files(write("c.csv", join_rows(rows, delimiter)))


@pytest.mark.parametrize("has_titles", [True, False])
def test_adjacent_tables_have_separate_headings(write, has_titles):
    tables = [
        [[kind] + [""] * 10, *create_table(kind)]
        if has_titles
        else create_table(kind, kind)
        for kind in ("soft", "hard", "pair")
    ]
    assert read_files(write("c.csv", join_rows(join_tables(*tables)))) == GRID_CHART


def test_file_name_supplies_missing_heading(write):
    names = {"hard": "bs_hard.csv", "soft": "SoftTotals.csv", "pair": "splitting.csv"}
    paths = [write(name, join_rows(create_table(kind))) for kind, name in names.items()]
    assert read_files(*paths) == GRID_CHART


@pytest.mark.parametrize("name", ["soft.csv", "late_surrender.csv", "pairs.csv"])
def test_file_name_is_ignored_for_complete_chart(name):
    shutil.copy(SAMPLES / "card/reference.csv", name)
    assert read_files(name) == read_files(name, name) == CARD_CHART


@pytest.mark.parametrize("is_first", [True, False])
def test_surrender_table_keeps_other_play_as_fallback(write, is_first):
    table = join_rows([["Late surrender"], HEADER])
    table += "16,,,,,,,,,SUR,Y\n17,N,N,N,N,N,N,N,N,N,Y\n8-8,-,-,-,-,-,-,-,-,-,R\n"
    text = table + CARD_TEXT if is_first else CARD_TEXT + table
    codes = read_files(write("c.csv", text)).get_codes_by_row()
    assert codes["hard 16"][-3:] == ["H", "Rh", "Rh"]
    assert codes["hard 17"][-2:] == ["S", "Rs"]
    assert codes["pair 8"][-2:] == ["P", "Rp"]


@pytest.mark.parametrize("delimiter", ", ")
def test_surrender_table_may_omit_low_upcards(write, delimiter):
    table = [["Surrender", "9", "10", "A"], ["15", "N", "Y", "N"]]
    text = join_rows([HEADER, *CARD_ROWS, *table], delimiter)
    codes = read_files(write("c.csv", text)).get_codes_by_row()
    assert codes["hard 15"] == [*"SSSSSHHH", "Rh", "H"]


def test_u_codes_surrender(write):
    text = CARD_TEXT.replace("8-8,P,P,P", "8-8,Uh,Us,Usp")
    codes = read_files(write("c.csv", text)).get_codes_by_row()
    assert codes["pair 8"][:3] == ["Rh", "Rs", "Rp"]


def test_instruction_supplies_missing_rows(write):
    rows = [row for row in CARD_ROWS if row[0] not in ("8-8", "A-A")]
    text = join_rows([HEADER, *rows, ["Always split aces and 8s"]])
    assert read_files(write("c.csv", text)) == CARD_CHART


def test_bare_d_is_reported_where_ds_is_assumed():
    assert CARD_CHART.get_codes_by_row()["soft 18"][1] == "Ds"
    [warning] = CARD_CHART.list_warnings(CASINO)
    assert "D on soft 18 is read as Ds" in warning


def test_bare_d_is_dh_in_chart_that_uses_ds(write):
    chart = read_files(write("c.csv", CARD_TEXT.replace("A7,S,D", "A7,S,Ds")))
    assert chart.get_codes_by_row()["soft 18"][:3] == ["S", "Ds", "Dh"]
    assert chart.list_warnings(CASINO) == []


def test_workbook_merged_cells_apply_to_whole_range():
    workbook = create_workbook([["Hard"], HEADER, *CARD_ROWS])
    for cell_range in ("A1:K1", "B3:K3", "G6:K7", "B12:K12"):
        workbook.active.merge_cells(cell_range)
    assert read_workbook(workbook) == CARD_CHART


@pytest.mark.parametrize(
    "reference, value, expected_error",
    [
        ("B2", "=B5", "row 2: .* formula with no stored value; open the file"),
        ("A11", "=A1", "row 11: .* formula with no stored value"),
        ("CW3", "H", "row 3: column 101 .* 100 columns"),
        ("A1048576", "H", "row 1048576: .* 1,000 rows"),
    ],
)
def test_workbook_error_names_row_and_cause(reference, value, expected_error):
    workbook = create_workbook([HEADER, *CARD_ROWS])
    workbook.active[reference] = value
    with pytest.raises(InputError, match=expected_error):
        read_workbook(workbook)


def test_workbook_over_sheet_limit_is_rejected():
    workbook = create_workbook([HEADER, *CARD_ROWS])
    for _ in range(20):
        workbook.create_sheet()
    with pytest.raises(InputError, match="more than 20 visible sheets"):
        read_workbook(workbook)


def test_chart_as_counting_system_gets_format_hint():
    with pytest.raises(InputError, match="counting system is a TOML file, not a CSV"):
        load_counting_system(SAMPLES / "card/reference.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_rule_file_is_decoded(write, encoding):
    text = '# Règles – café\npreset = "casino"\ndecks = 2\n'
    assert blackjack.rules(write("r.toml", text.encode(encoding))).decks == 2


CORRUPTIBLE_LAYOUTS = [
    ([HEADER, *CARD_ROWS], ","),
    ([HEADER, *CARD_ROWS], " "),
    ([HEADER, *GRID_ROWS], " "),
    ([HEADER, *CARD_ROWS[:9], ["8-8", "Always split"], *CARD_ROWS[10:]], " "),
    ([HEADER, *CARD_ROWS[:9], ["8-8", "Always split"], *CARD_ROWS[10:]], ","),
    ([["kind", *HEADER], *KIND_ROWS], ";"),
    ([["kind", "hand", "upcard", "play"], *LIST_ROWS], ","),
    (join_tables([HEADER, *CARD_ROWS[:9]], [HEADER, *CARD_ROWS[9:]]), "\t"),
    (join_tables([HEADER, *CARD_ROWS[:9]], [[""] * 11, *CARD_ROWS[9:]]), ","),
]
#: Text that is neither a label nor a code: a valid one would define another chart.
invalid_text = st.sampled_from(
    ["", "?", "-", "#", '"', "0", "✓", "SPL", "#NAME?", "#REF!", "=A1", "08-May"]
    + ["44689", "see below", "unreadable"]
) | st.text("bcfgilmvwxz!?#*%", min_size=1, max_size=8)


@cache
def read_chart_text(text):
    Path("original.txt").write_bytes(text.encode())
    return read_files("original.txt")


@given(st.sampled_from(CORRUPTIBLE_LAYOUTS), st.data())
@settings(max_examples=150)
def test_corrupted_label_or_play_never_changes_chart_silently(write, layout, data):
    rows, delimiter = layout
    expected_chart = read_chart_text(join_rows(rows, delimiter))
    index = data.draw(st.integers(1, len(rows) - 1))
    row = list(rows[index])
    columns = [column for column, text in enumerate(row) if text]
    # One field, or a series of fields such as all the plays of a hand.
    start = data.draw(st.integers(0, len(columns) - 1))
    field_count = data.draw(st.sampled_from([1, 10]))
    text = data.draw(invalid_text)
    if len(row) == 2 or not text.strip('-"'):
        field_count = 1  # otherwise the row would be deleted, not corrupted
    for column in columns[start : start + field_count]:
        row[column] = text
    corrupted_text = join_rows([*rows[:index], row, *rows[index + 1 :]], delimiter)
    try:
        chart = read_files(write("c.txt", corrupted_text.encode()))
    except InputError:
        return
    assert chart == expected_chart


@pytest.mark.parametrize("delimiter", ", ")
@pytest.mark.parametrize(
    "template", ["[{}]", "({})", "=== {} ===", "-- {} --", "*{}*", "<{}>:", "// {}"]
)
def test_heading_is_recognized_in_any_punctuation(write, template, delimiter):
    rows = [HEADER]
    for kind in ("soft", "pair", "hard"):
        rows += [[template.format(kind)], *create_table(kind)[1:]]
    rows += [[template.format("SURRENDER")], ["AA", *"NNNNNNNNYN"]]
    chart = read_files(write("c.txt", join_rows(rows, delimiter)))
    assert chart.get_codes_by_row() == {
        **GRID_CHART.get_codes_by_row(),
        "pair A": [*"PPPPPPPP", "Rp", "H"],
    }


@pytest.mark.parametrize("delimiter", ", ")
def test_list_table_heading_is_recognized_in_punctuation(write, delimiter):
    rows = [["hand", "play", "upcard"]]
    for kind, number, upcard, code in LIST_ROWS:
        rows += [[f"=== {kind} ==="], [number, code, upcard]]
    assert read_files(write("c.txt", join_rows(rows, delimiter))) == GRID_CHART


@pytest.mark.parametrize("label", ["1", "hard 1", "1-3"])
def test_row_for_hard_1_is_accepted(write, label):
    text = CARD_TEXT + label + ",H" * 10
    assert read_files(write("c.csv", text)) == CARD_CHART


@pytest.mark.parametrize("label", ["2,2–4,4", '"4,4 - 2,2"', "22-44", "2-2 to 4-4"])
def test_pair_range_covers_each_pair(write, label):
    other_pairs = [[f"p{rank}", *"N" * 10] for rank in "5678"]
    text = join_rows([HEADER, *GRID_ROWS, *other_pairs, [label, *"PPPHHHHHHP"]])
    assert read_files(write("c.csv", text.encode())).get_codes_by_row() == {
        **GRID_CHART.get_codes_by_row(),
        **{f"pair {pips}": [*"PPPHHHHHHP"] for pips in (2, 3, 4)},
    }


def test_pair_range_with_aces_is_rejected(write):
    with pytest.raises(InputError, match="'AA-88' is not a hand"):
        read_files(write("c.csv", CARD_TEXT + "AA-88" + ",P" * 10))


@pytest.mark.parametrize(
    "legend", [["Split"], ["Hit"], ["P", "Split"], ["", "Stand"], ["Key:", "Split"]]
)
def test_workbook_merged_legend_cell_is_not_a_play(legend):
    workbook = create_workbook([HEADER, *CARD_ROWS, legend])
    row = workbook.active.max_row
    workbook.active.merge_cells(None, row, len(legend), row, 11)
    assert read_workbook(workbook) == CARD_CHART


def add_sheet(workbook, name, rows):
    sheet = workbook.create_sheet(name)
    for row in rows:
        sheet.append(row)


@pytest.mark.parametrize(
    "rows",
    [
        [["Stand", *HEADER[1:]], [16, *[-0.54] * 10], [20, *[0.64] * 10]],
        [["Session", "Won"], [1, 5, 5, 10, 10, 5, 5, "=SUM(B2:G2)"]],
        [[number, "Hit", 25] for number in range(1100)],
    ],
    ids=["expected values", "formulas", "over the row limit"],
)
def test_workbook_working_sheet_is_skipped(rows):
    workbook = create_workbook([HEADER, *CARD_ROWS])
    add_sheet(workbook, "Split", rows)
    assert read_workbook(workbook) == CARD_CHART


@pytest.mark.parametrize(
    "rows",
    [[HEADER, ["22", *["SPL"] * 10]], [HEADER, ["22", *[1] * 10]], [["22", *"P" * 10]]],
    ids=["unknown codes", "numeric codes", "no header"],
)
def test_workbook_sheet_with_invalid_plays_is_rejected(rows):
    workbook = create_workbook([HEADER, *CARD_ROWS])
    add_sheet(workbook, "More", rows)
    with pytest.raises(InputError, match="sheet 'More', row .*chart.xlsx:SHEET"):
        read_workbook(workbook)


def test_sheet_name_selects_one_chart_of_workbook(upcard):
    workbook = create_workbook([HEADER, *CARD_ROWS])
    add_sheet(workbook, "S17+DAS", [HEADER, *GRID_ROWS])
    with pytest.raises(InputError, match="conflicts with .*chart.xlsx:SHEET"):
        read_workbook(workbook)
    assert blackjack.strategy(CASINO, "chart.xlsx:s17+das").chart == GRID_CHART
    assert read_files("chart.xlsx:Sheet") == CARD_CHART
    with pytest.raises(InputError, match="chart.xlsx: has no sheet 'Shet'.*Sheet"):
        read_files("chart.xlsx:Shet")
    command = "simulate blackjack --hands 1 --seat chart.xlsx:Sheet --overwrite --trace"
    assert upcard(f"{command} t").status == 0
    assert "is an input file" in upcard(f"{command} chart.xlsx").err
