import pytest

from upcard.protocol.cards import FULL_DECK, Card, format_cards, parse_cards, parse_hand
from upcard.protocol.errors import InputError


def test_full_deck_has_52_distinct_cards():
    assert len(set(FULL_DECK)) == len(FULL_DECK) == 52
    assert sum(card.pips for card in FULL_DECK) == 4 * (45 + 40)


def test_card_full_name_has_rank_and_suit():
    assert [Card[name].full_name for name in ("2S", "QC", "TH", "AD")] == [
        "2 of spades",
        "queen of clubs",
        "10 of hearts",
        "ace of diamonds",
    ]


@pytest.mark.parametrize(
    "text", ["AS 9H TD", "as,9h,10d", " As, 9H  10D ", "A♠ 9♥ 10♦"]
)
def test_parse_cards_accepts_each_notation(text):
    assert format_cards(parse_cards(text)) == "AS 9H TD"


def test_parse_cards_assigns_unused_suits():
    assert len(set(parse_cards("A A AS A", decks=1))) == 4


@pytest.mark.parametrize(
    "text, problem",
    [
        ("A A A A A", "A appears 5 times, but the shoe has 4"),
        ("AS as", "AS appears 2 times, but the shoe has 1"),
        ("1S", "'1S' is not a card"),
        ("", "expected 1 to 52 cards"),
    ],
)
def test_parse_cards_rejects_invalid_cards(text, problem):
    with pytest.raises(InputError, match=problem):
        parse_cards(text, decks=1)


@pytest.mark.parametrize(
    "ranks, texts",
    [
        ("A7", ["A7", "a,7", "A-7", "A + 7", "A/7", "A♠7♥", "As7h", "soft 18", "S18"]),
        ("T6", ["T6", "106", "10-6", "10 6", "10d6c"]),
        ("88", ["88", "8,8", "pair of 8s", "pair 8"]),
        ("AA", ["AA", "pair of aces", "soft 12"]),
        ("A2T", ["A210"]),
    ],
)
def test_parse_hand_accepts_each_notation(ranks, texts):
    for text in texts:
        assert "".join(card.rank for card in parse_hand(text)) == ranks


@pytest.mark.parametrize("text", ["16", "10", "hard 16", "H16", "20", "soft 21"])
def test_parse_hand_rejects_ambiguous_total(text):
    with pytest.raises(InputError, match="is a total.*such as T6"):
        parse_hand(text)
