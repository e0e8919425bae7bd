import re
from pathlib import Path

import pytest
from published import PUBLISHED_COUNT_FILE

from upcard.actors import blackjack
from upcard.actors.strategy.charts.chart import ROWS, UPCARDS
from upcard.actors.strategy.indices import generate_indices
from upcard.cli.views.indices import render_indices

INDICES = "indices blackjack --rules casino"
SIMULATE = "simulate blackjack --rules casino --hands 3000 --seed 1 --json"


def count_indices(system):
    return sum(map(len, system.indices.values())) + (system.insurance is not None)


def test_json_lists_plays_by_descending_gain(upcard):
    data = upcard(f"{INDICES} --json").json
    best_play, gains = data["indices"][0], [play["gain"] for play in data["indices"]]
    assert [best_play[key] for key in ("move", "cell", "index")] == [
        "stand",
        "16 v 10",
        0,
    ]
    assert gains == sorted(gains, reverse=True) and gains[-1] > 0
    assert data["insurance"] == 3
    assert data["betting_correlation"] == pytest.approx(0.97, abs=0.01)
    assert data["insurance_correlation"] == pytest.approx(0.76, abs=0.005)


def test_saved_file_and_report_have_the_default_indices(upcard):
    result = upcard(f"{INDICES} --indices 25 --save saved.toml --report report.html")
    assert re.search(r"^stand 16 v 10 +\+0 or more", result.out, re.M)
    assert '"stand"><span>S0/</span><span>H<' in Path("report.html").read_text("utf-8")
    rules = blackjack.rules("casino")
    assert (
        blackjack.strategy(rules, count="saved.toml").system
        == blackjack.strategy(rules, count="hi-lo").system
    )


@pytest.mark.parametrize(
    "count, indices, expected",
    [
        ("hi-lo", None, 25),
        ("hi-lo", 3, 3),
        ("zen", "none", 0),
        (PUBLISHED_COUNT_FILE, None, 22),
        (PUBLISHED_COUNT_FILE, "30", 30),
    ],
    ids=range(5),
)
def test_strategy_has_requested_number_of_indices(count, indices, expected):
    counter = blackjack.strategy(
        blackjack.rules("casino"), count=count, indices=indices
    )
    assert count_indices(counter.system) == expected


def test_counter_without_indices_plays_basic_strategy(upcard):
    basic, without_indices, default = (
        upcard(f"{SIMULATE} {options}").json["net_cents"]
        for options in ("", "--count hi-lo --indices none", "--count hi-lo")
    )
    assert basic == without_indices != default


@pytest.mark.parametrize(
    "command, expected_error",
    [
        (f"{SIMULATE} --indices 5", "--indices requires --count"),
        (f"{SIMULATE} --count zen --indices -1", "--indices: must be all, none or an"),
        (f"{INDICES} --indices some", "--indices: must be all, none or an integer"),
        (f"{INDICES} --count omega", "did you mean omega-2"),
        (f"{INDICES} --count zero.toml", "--count: cannot generate indices"),
        (f"{INDICES} --save zero.toml", "zero.toml exists"),
        (f"{INDICES} --count zero.toml --save zero.toml --overwrite", "is an input"),
    ],
)
def test_invalid_option_is_rejected(upcard, write, command, expected_error):
    write("zero.toml", "[tags]\n" + "".join(f"{rank} = 0\n" for rank in "23456789TA"))
    result = upcard(command)
    assert result.status == 2 and expected_error in result.err


def read_cell(text, count):
    """Return the letters in a chart cell's `text` whose conditions `count` meets."""
    steps = re.findall(r"([RPDSH])(<?)(-?\d*)", text)
    return [
        letter
        for letter, below, index in steps
        if not index or (count < int(index)) == bool(below)
    ]


@pytest.mark.parametrize(
    "preset, count", [("casino", "hi-lo"), ("atlantic-city", "ko")]
)
def test_index_chart_gives_counters_move_at_every_count(preset, count):
    rules = blackjack.rules(preset)
    table = render_indices(generate_indices(rules, count)).tables[-1]
    charts = blackjack.strategy(rules, count=count, indices="all").charts
    letters = dict(surrender="R", split="P", double="D", stand="S", hit="H")
    cells = {
        (row, upcard): cell.code
        for row, (_, *cells) in zip([r for r in ROWS if r.number < 21], table.rows)
        for upcard, cell in zip(UPCARDS, cells)
        if re.search(r"\d", cell.code) and "~" not in cell.code
    }
    assert len(cells) > 40
    for (row, upcard), text in cells.items():
        for true_count, chart in charts.items():
            moves = chart.cells[row, upcard] + chart.cells[row.total_row, upcard]
            assert read_cell(text, true_count)[0] == letters[moves[0]], (row, upcard)


def test_index_chart_note_has_insurance_and_every_code():
    rules = blackjack.rules("casino")
    table = render_indices(generate_indices(rules, "hi-lo", 3)).tables[-1]
    assert table.note.startswith("Insure at a true count of +3 or more.")
    codes = {cell.code for _, *cells in table.rows for cell in cells}
    for code in re.findall("[A-Za-z]+", " ".join(codes)):
        assert re.search(f"[:;] {code} [a-z]", table.note), code
    table = render_indices(generate_indices(rules, "hi-lo", "none")).tables[-1]
    assert table.note.startswith("Never insure.")
