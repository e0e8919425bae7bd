"""Hypothesis strategies for arbitrary rules, charts and counters."""
import random
from dataclasses import dataclass, replace
from fractions import Fraction

from hypothesis import strategies as st

from upcard.actors import bac, blackjack
from upcard.actors.strategy.charts.chart import (
    CELL_BY_CODE,
    Chart,
    iterate_cell_keys,
    list_rows,
)
from upcard.actors.strategy.counting.counter import CardCounter
from upcard.actors.strategy.counting.ramp import Ramp
from upcard.actors.strategy.counting.system import (
    DECK_UNITS,
    ROUNDINGS,
    TRUE_COUNTS,
    CountingSystem,
    CountMethod,
)
from upcard.actors.strategy.side_bets import resolve_side_bets
from upcard.protocol.cards import FULL_DECK
from upcard.protocol.side_bets import KINDS, SideBet
from upcard.protocol.terms import MAX_SEATS, MAX_SEED

seeds = st.integers(0, MAX_SEED)
payout_ratios = st.sampled_from(["3:2", "6:5", "1:1", "19:20", "7:3"])
shoe_settings = {
    "decks": st.sampled_from([1, 1, 2, 3, 6, 8]),
    "penetration": st.sampled_from(["0", "30%", "75%", "95%", "100%"]),
}


def create_blackjack_rules(takes_original, **settings):
    is_original = takes_original and settings["natural_beats_21"]
    if settings["charlie"] and settings["split_hands"] > 1:
        is_original = is_original and settings["hole_card"] == "peek"
    return blackjack.rules(
        natural_takes="original" if is_original else "all", **settings
    )


def blackjack_rules(seats=st.integers(1, 7)):
    return st.builds(
        create_blackjack_rules,
        takes_original=st.booleans(),
        **shoe_settings,
        seats=seats,
        soft_17=st.sampled_from(["stand", "hit"]),
        blackjack_pays=payout_ratios,
        hole_card=st.sampled_from(["peek", "peek-ace", "no-peek", "none"]),
        natural_beats_21=st.booleans(),
        double=st.sampled_from(["any", "none", "9-11", "10-11"]),
        double_after_split=st.booleans(),
        split_hands=st.sampled_from([4, 3, 2, 1]),
        resplit_aces=st.booleans(),
        hit_split_aces=st.booleans(),
        surrender=st.sampled_from(["none", "late", "early", "early-ten"]),
        insurance=st.booleans(),
        charlie=st.sampled_from([None, None, 5, 6, 7]),
    )


def create_bac_rules(banker_exception, third_cards, **settings):
    third_cards |= banker_exception == "ez"
    return bac.rules(
        banker_exception=banker_exception, third_cards=third_cards, **settings
    )


bac_rules = st.builds(
    create_bac_rules,
    banker_exception=st.sampled_from(["none", "ez", "super-6"]),
    **shoe_settings,
    third_cards=st.booleans(),
    player_pays=payout_ratios,
    banker_pays=payout_ratios,
    tie_pays=payout_ratios,
    on_tie=st.sampled_from(["lose", "push"]),
)


#: The built-in side bets, by game. Tests define others.
SIDE_BET_NAMES = {game: list(kinds) for game, kinds in KINDS.items()}


@st.composite
def side_bets(draw, rules):
    """Generate one to four side bets of `rules`, some with a count and a trigger."""
    names = st.sampled_from(SIDE_BET_NAMES[rules.game])
    half_tags = st.tuples(*[st.integers(-4, 4)] * 10)
    counts = st.just((None, ())) | st.tuples(st.integers(-2, 2), half_tags)
    bets = []
    for name in draw(st.lists(names, min_size=1, max_size=4, unique=True)):
        (bet,) = resolve_side_bets(rules, [name])
        stake = draw(st.sampled_from([100, 135, 500]))
        bets.append(SideBet(rules.game, name, stake, bet.pays, *draw(counts)))
    return bets


def create_random_chart(seed):
    rng, total_codes = random.Random(seed), "H H H S S Dh Ds Rh Rs".split()
    pair_codes = total_codes + ["P"] * 12 + ["Rp", "N"]
    return Chart(
        {
            cell_key: CELL_BY_CODE[
                rng.choice(pair_codes if cell_key[0].kind == "pair" else total_codes)
            ]
            for cell_key in iterate_cell_keys()
        }
    )


charts = st.builds(create_random_chart, st.integers(0, 10**9))


def add_card_count_rows(chart, rules, seed):
    """Return `chart` with random cells in half the card-count rows of `rules`."""
    rng = random.Random(seed)
    rows = [row for row in list_rows(rules) if row.card_count and rng.random() < 0.5]
    cells = {key: CELL_BY_CODE[rng.choice("HHS")] for key in iterate_cell_keys(rows)}
    return Chart(chart.cells | cells)


@dataclass(frozen=True)
class RandomSystem(CountingSystem):
    """Has a tag for each of the 52 cards, and changes chart at every count."""

    card_tags: tuple = ()

    def get_tag(self, card):
        return self.card_tags[FULL_DECK.index(card)]

    def build_charts(self, base_chart):
        cycle = [base_chart, create_random_chart(1), create_random_chart(2)]
        return {count: cycle[count % 3] for count in TRUE_COUNTS}


def create_random_system(seed, is_balanced, tag_unit, insurance, method):
    rng = random.Random(seed)
    tags = [tag_unit * rng.randint(-2, 2) for _ in range(26)]
    tags += rng.sample([-tag for tag in tags], 26)
    tags[0] += 0 if is_balanced else 2
    tags_by_pips = dict.fromkeys(range(1, 10), 0) | {10: -1}  # for the ace side count
    return RandomSystem(
        "random", tags_by_pips, {}, insurance, method, card_tags=tuple(tags)
    )


counting_systems = st.builds(
    create_random_system,
    seed=st.integers(0, 10**9),
    is_balanced=st.booleans(),
    tag_unit=st.sampled_from([Fraction(1), Fraction(1, 2), Fraction(100, 99)]),
    insurance=st.sampled_from([-2, 1, None]),
    method=st.builds(
        CountMethod,
        rounding=st.sampled_from(ROUNDINGS),
        deck_estimate=st.sampled_from(list(DECK_UNITS)),
        initial_count=st.sampled_from([0, -3, 2]),
        counts_aces=st.booleans(),
    ),
)
single_hand_ramps = ["0:1,1:2,4:12", "-1:0,2:3", "0:$2.55,2:$7.77"]
multi_hand_ramps = ["0:1,1:2x2,3:3x5", "-2:0,-1:4x$2,2:2x$3.33"]


@st.composite
def counters(draw, rules, spots):
    """Generate a counter that can play `rules` at a unit of up to $2."""
    spot_count = draw(spots)
    ramps = single_hand_ramps + multi_hand_ramps * (spot_count == 1)
    ramp = Ramp.parse(draw(st.sampled_from(ramps)))
    chart = add_card_count_rows(draw(charts), rules, draw(seeds))
    counter = blackjack.Strategy(
        "", chart=chart, system=draw(counting_systems), decks=rules.decks
    )
    first_count = CardCounter(counter.plan.tables).get_betting_count()
    can_wong_in = rules.reshuffle_below < rules.shoe_size
    free_seat_count = MAX_SEATS - max(spot_count, ramp.max_hand_count)
    return replace(
        counter,
        ramp=ramp,
        spots=spot_count,
        wong_in=draw(st.sampled_from([None, first_count + can_wong_in])),
        wong_out=draw(st.sampled_from([None, first_count - 3])),
        other_players=draw(st.integers(0, free_seat_count)),
    )
