import pytest

from upcard.actors.strategy.charts.chart import CODE_BY_CELL, Row
from upcard.actors.strategy.charts.grammar import parse_code, parse_label


@pytest.mark.parametrize(
    "labels, expected_row",
    [
        ("16|H16|hard 16|Hard16", "hard 16"),
        ("11", "hard 11"),
        ("A7|A,7|a-7|S18|soft 18|7A", "soft 18"),
        ("88|8,8|8-8|p8|pair of 8s", "pair 8"),
        ("TT|1010|10,10|KK|tens", "pair 10"),
        ("AA|1111|A,A|aces", "pair A"),
        ("22", "pair 2"),
    ],
)
def test_parse_label_accepts_each_spelling(labels, expected_row):
    for label in labels.split("|"):
        assert list(map(str, parse_label(label))) == [expected_row]


@pytest.mark.parametrize(
    "text, row, double_after_split, expected_code",
    [
        ("D", Row("soft", 17), True, "Dh"),
        ("D", Row("soft", 18), True, "Ds"),
        ("R", Row("hard", 16), True, "Rh"),
        ("Sr", Row("hard", 17), True, "Rs"),
        ("Y", Row("pair", 8), False, "P"),
        ("N", Row("pair", 5), True, "N"),
        ("Y/N", Row("pair", 4), True, "P"),
        ("Y/N", Row("pair", 4), False, "N"),
    ],
)
def test_parse_code_resolves_abbreviations_by_row_and_rules(
    text, row, double_after_split, expected_code
):
    assert CODE_BY_CELL[parse_code(text, row, double_after_split)] == expected_code
