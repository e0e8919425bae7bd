"""Reference charts and exact returns from external sources.

The casino returns are from Eric Farmer's calculator
(github.com/possibly-wrong/blackjack).
"""
from pathlib import Path

from upcard.actors.strategy.charts.chart import CELL_BY_CODE, UPCARDS, Chart, Row

#: Hi-Lo with the Illustrious 18 and the Fab 4.
PUBLISHED_COUNT_FILE = (
    Path(__file__).parent.parent / "docs/examples/illustrious-18.toml"
)

#: Six decks, the dealer stands on soft 17, double after split.
SIX_DECKS = {
    **{f"hard {total}": "H H H H H H H H H H" for total in range(4, 9)},
    "hard 9": "H Dh Dh Dh Dh H H H H H",
    "hard 10": "Dh Dh Dh Dh Dh Dh Dh Dh H H",
    "hard 11": "Dh Dh Dh Dh Dh Dh Dh Dh Dh H",
    "hard 12": "H H S S S H H H H H",
    **{f"hard {total}": "S S S S S H H H H H" for total in range(13, 17)},
    **{f"hard {total}": "S S S S S S S S S S" for total in range(17, 22)},
    "soft 12": "H H H H H H H H H H",
    "soft 13": "H H H Dh Dh H H H H H",
    "soft 14": "H H H Dh Dh H H H H H",
    "soft 15": "H H Dh Dh Dh H H H H H",
    "soft 16": "H H Dh Dh Dh H H H H H",
    "soft 17": "H Dh Dh Dh Dh H H H H H",
    "soft 18": "S Ds Ds Ds Ds S S H H H",
    **{f"soft {total}": "S S S S S S S S S S" for total in range(19, 22)},
    "pair 2": "P P P P P P H H H H",
    "pair 3": "P P P P P P H H H H",
    "pair 4": "H H H P P H H H H H",
    "pair 5": "Dh Dh Dh Dh Dh Dh Dh Dh H H",
    "pair 6": "P P P P P H H H H H",
    "pair 7": "P P P P P P H H H H",
    "pair 8": "P P P P P P P P P P",
    "pair 9": "P P P P P S P P S S",
    "pair 10": "S S S S S S S S S S",
    "pair 1": "P P P P P P P P P P",
}
HIT_17 = SIX_DECKS | {
    "hard 11": "Dh Dh Dh Dh Dh Dh Dh Dh Dh Dh",
    "soft 18": "Ds Ds Ds Ds Ds S S H H H",
    "soft 19": "S S S S Ds S S S S S",
}
SURRENDER = SIX_DECKS | {
    "hard 15": "S S S S S H H H Rh H",
    "hard 16": "S S S S S H H Rh Rh Rh",
}
TWO_DECKS = SIX_DECKS | {
    "hard 9": "Dh Dh Dh Dh Dh H H H H H",
    "hard 11": "Dh Dh Dh Dh Dh Dh Dh Dh Dh Dh",
    "pair 6": "P P P P P P H H H H",
    "pair 7": "P P P P P P P H H H",
}
ONE_DECK_HIT_17 = TWO_DECKS | {
    "hard 8": "H H H Dh Dh H H H H H",
    "soft 13": "H H Dh Dh Dh H H H H H",
    "soft 14": "H H Dh Dh Dh H H H H H",
    "soft 17": "Dh Dh Dh Dh Dh H H H H H",
    "soft 19": "S S S S Ds S S S S S",
    "pair 3": "P P P P P P P H H H",
    "pair 4": "H H P P P H H H H H",
    "pair 7": "P P P P P P P H S H",
    "pair 9": "P P P P P S P P S P",
}

#: (changes to `casino`, composition-dependent return, chart, the chart's return).
#: Returns are percentages.
CASINO_RETURNS = [
    ({}, -0.4028702361, SIX_DECKS, -0.4059224177),
    ({"split_hands": 1}, -0.9714135752, SIX_DECKS, -0.9745764572),
    ({"split_hands": 2}, -0.4568862973, SIX_DECKS, -0.4599355936),
    ({"blackjack_pays": "6:5"}, -1.7625598676, SIX_DECKS, -1.7656120492),
    ({"soft_17": "hit"}, -0.6153891229, HIT_17, -0.6181488084),
    ({"surrender": "late"}, -0.3302680373, SURRENDER, -0.3332155595),
    ({"double_after_split": False}, -0.5445651609, None, None),
    ({"decks": 8}, -0.4305806290, None, None),
    ({"decks": 2}, -0.1788599055, TWO_DECKS, -0.1928205295),
    ({"decks": 2, "split_hands": 1}, -0.7299399034, TWO_DECKS, -0.7447035406),
    ({"decks": 1}, +0.1819343061, None, None),
    ({"decks": 1, "soft_17": "hit"}, -0.0087347329, ONE_DECK_HIT_17, -0.0439772230),
]
CLASSROOM_FRESH_SHOE_RETURN = -0.0182361924


def create_chart(rows):
    return Chart(
        {
            (Row(label.split()[0], int(label.split()[1])), upcard): CELL_BY_CODE[code]
            for label, codes in rows.items()
            for upcard, code in zip(UPCARDS, codes.split())
        }
    )


#: By Eric Farmer's calculator: counts of A, 2 to 9 and T, and the `casino` return of
#: composition-dependent strategy with `split-hands` 2 and 4.
PART_DEALT_RETURNS = [
    ((14, 9, 10, 9, 8, 10, 12, 12, 13, 59), 0.0450692348602, 0.0487783561225),
    ((20, 19, 21, 20, 0, 18, 20, 21, 19, 80), 0.0327761534575, 0.0340923817017),
    ((0, 8, 9, 8, 7, 8, 9, 8, 8, 39), -0.0090517699278, -0.0084056937431),
    ((5, 3, 4, 2, 5, 3, 4, 6, 3, 17), 0.0225989594538, 0.0233387909221),
]

#: Likewise, the effects of removal from the full `casino` shoe, in percent.
CASINO_REMOVAL_EFFECTS = {
    "A": -0.09453158,
    "2": 0.06361301,
    "3": 0.07338806,
    "4": 0.09910365,
    "5": 0.12633991,
    "6": 0.07275136,
    "7": 0.04462960,
    "8": -0.00569600,
    "9": -0.03382270,
    "T": -0.08306261,
}
