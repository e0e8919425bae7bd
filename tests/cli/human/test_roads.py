import pytest

from upcard.cli.human.roads import build_road, list_derived_colors

WINNERS = {"B": "banker", "P": "player", "T": "tie"}


def test_road_turns_right_below_sixth_row_and_marks_ties():
    road = build_road(["banker"] * 7 + ["player", "tie", "player"])
    banker_cells = [(0, row) for row in range(6)] + [(1, 5)]
    assert list(road) == [*banker_cells, (1, 0), (1, 1)]
    assert [cell for cell, marker in road.items() if marker.has_tie] == [(1, 0)]


@pytest.mark.parametrize(
    "winners, expected",
    [
        (["tie"], {(0, 0): ("tie", False)}),
        (
            ["tie", "tie", "banker", "banker"],
            {(0, 0): ("banker", True), (0, 1): ("banker", False)},
        ),
    ],
)
def test_big_road_keeps_opening_tie(winners, expected):
    assert build_road(winners) == expected


# Each group of colors comes from one column of the big road. For example, the big eye
# boy of BB PPP starts at the second P, which has a B beside it (red). The third P is
# the first without one (blue). The next B compares columns of 3 and 2 (blue).
@pytest.mark.parametrize(
    "shoe, big_eye_boy, small_road, cockroach_pig",
    [
        ("B P", "", "", ""),
        ("B PP", "b", "", ""),
        ("B P B", "r", "", ""),
        ("B P B P B P", "r r r r", "r r r", "r r"),
        ("BB PP BB PP", "r rr rr", "r rr", "r"),
        ("B PPPP", "brr", "", ""),
        ("BB PPP B PP BBBB P", "rb b bb brbr b", "br bbrr b", "r rrrb b"),
        ("TBTB PPTP B", "rb b", "", ""),  # ties are skipped
        ("BBBBBBB PPPPPPPPP", "rrrrrrbr", "", ""),  # a turned tail keeps its length
    ],
)
def test_derived_roads_match_worked_examples(
    shoe, big_eye_boy, small_road, cockroach_pig
):
    winners = [WINNERS[letter] for letter in shoe.replace(" ", "")]
    for offset, expected in enumerate([big_eye_boy, small_road, cockroach_pig], 1):
        actual = "".join(color[0] for color in list_derived_colors(winners, offset))
        assert actual == expected.replace(" ", "")


def test_plain_view_prints_roads_on_request(upcard):
    player_wins, banker_wins = "9 2 K K ", "2 9 K K "
    cards = banker_wins + player_wins * 3
    line = f"play baccarat --name A --bet 1 --cards '{cards}'"
    output = upcard(line, *"bbbb", "roads").out
    big_road, derived_roads = output.split("Big eye boy")
    assert "P:3 B:1 T:0" in big_road
    assert derived_roads.splitlines()[1].split()[:3] == ["b", "r", "·"]
