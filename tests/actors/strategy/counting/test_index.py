import pytest
from published import PUBLISHED_COUNT_FILE

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.counting.count_file import (
    format_count_file,
    load_counting_system,
)
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import InputError

RULES = blackjack.rules("casino", surrender="late")
TAGS_TOML = format_count_file(load_counting_system("hi-lo"))
INDICES_TOML = """
[surrender]
"17 v A" = { below = 2 }
"15 v A" = { below = -1, or-from = 2 }
"8,8 v 10" = 1
"14 v 10" = 0
"7,7 v 10" = 2

[double]
"soft 19 v 6" = { from = -1, below = 2 }
"""


@pytest.mark.parametrize(
    "cards, expected_moves",
    [
        ("T 7 A", "surrender surrender surrender surrender stand"),
        ("T 5 A", "surrender hit hit hit surrender"),
        ("8 8 T", "split split split surrender surrender"),
        ("T 4 T", "hit hit surrender surrender surrender"),
        ("7 7 T", "hit hit hit hit surrender"),
        ("A 8 6", "stand double double double stand"),
    ],
)
def test_index_selects_move_at_counts_from_minus_2_to_2(write, cards, expected_moves):
    path = write("count.toml", TAGS_TOML + INDICES_TOML)
    charts = blackjack.strategy(RULES, count=path).charts
    *hand_cards, upcard = parse_cards(cards)
    hand = Hand.of(*hand_cards)
    legal_moves = RULES.get_legal_moves(hand, upcard)
    moves = [charts[n].select_move(hand, upcard, legal_moves) for n in range(-2, 3)]
    assert moves == expected_moves.split()


def test_engines_agree_on_ranges_and_pair_surrender(write):
    counter = blackjack.strategy(RULES, count=write("c.toml", TAGS_TOML + INDICES_TOML))
    actors, compiled = (
        simulate(RULES, counter, hands=5000, seed=1, crew=Crew(engine)).net_cents
        for engine in ("actors", "compiled")
    )
    assert actors == compiled


@pytest.mark.parametrize(
    "text",
    [
        TAGS_TOML.replace("Hi-Lo", r"é \"quoted\" \\ \n \u007f") + INDICES_TOML,
        PUBLISHED_COUNT_FILE.read_text(),
    ],
    ids=["extended", "published"],
)
def test_formatted_count_file_parses_to_equal_system(write, text):
    system = load_counting_system(write("first.toml", text))
    assert load_counting_system(write("copy.toml", format_count_file(system))) == system


@pytest.mark.parametrize(
    "value, expected_error",
    [
        ("{}", "must be an integer, or a table"),
        ("{ above = 2 }", "must be an integer, or a table"),
        ("{ or-from = 2 }", "must be an integer, or a table"),
        ("{ from = 2, below = 2 }", "from must be less than below"),
        ("{ below = 3, or-from = 2 }", "below must be less than or-from"),
        ("{ below = 1.5 }", "must be an integer from -50 to 50"),
    ],
)
def test_invalid_index_error_names_cell_and_cause(write, value, expected_error):
    path = write("count.toml", f'{TAGS_TOML}[stand]\n"16 v 10" = {value}')
    with pytest.raises(InputError, match=f"16 v 10.*{expected_error}"):
        load_counting_system(path)
