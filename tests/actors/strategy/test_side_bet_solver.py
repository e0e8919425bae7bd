"""Exact side bets, against reference figures and against dealing every order."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, permutations
from math import sqrt

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.bac.solver import _create_fact_model as create_bac_model
from upcard.actors.strategy.side_bet_solver import CardShoe, solve_side_bets
from upcard.actors.strategy.solver import solve
from upcard.actors.strategy.solver.side_bet_facts import create_fact_model
from upcard.protocol.bac import side_bets as bac_side_bets
from upcard.protocol.bac.hand import Hand as BacHand
from upcard.protocol.bac.messages import Settled
from upcard.protocol.blackjack import side_bets as blackjack_side_bets
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import FULL_DECK, parse_cards
from upcard.protocol.errors import InputError
from upcard.protocol.side_bets import KINDS

#: The house edge in percent with 2, 6 and 8 decks, by independent enumeration.
BLACKJACK_EDGES = [
    ("21+3", "stand", (11.167245, 4.620970, 3.703913)),
    ("flat.toml", "stand", (7.261784, 3.238572, 2.736028)),
    ("perfect-pairs", "stand", (22.330097, 6.109325, 4.096386)),
    ("lucky-ladies", "stand", (30.045392, 24.708906, 24.046003)),
    ("royal-match", "stand", (8.327110, 6.665842, 6.459685)),
    ("buster", "stand", (8.476548, 8.246232, 8.215372)),
    ("buster", "hit", (6.509664, 6.214255, 6.174871)),
]
BAC_EDGES = {
    "player-pair": (18.446602, 11.254019, 10.361446),
    "banker-pair": (18.446602, 11.254019, 10.361446),
    "dragon-7": (7.577337, 7.606190, 7.611334),
    "panda-8": (10.367013, 10.207383, 10.187632),
    "lucky-6": (16.986401, 16.716333, 16.683572),
    "dragon-bonus-player": (2.801992, 2.667513, 2.651675),
    "dragon-bonus-banker": (9.522178, 9.388930, 9.373074),
}


def solve_bets(rules, names, composition=None, removed=None, effects=False):
    """Solve side bets alone, since the main bet of blackjack needs a larger shoe."""
    create_model = create_bac_model if rules.game == "bac" else create_fact_model
    shoe = CardShoe(rules.decks, composition, removed)
    return solve_side_bets(rules, names, create_model, shoe, effects)


def list_other_cards(cards, decks):
    return list((Counter(FULL_DECK * decks) - Counter(cards)).elements())


def check_solutions(solutions, weighted_facts):
    """Compare `solutions` with an exhaustive list of facts and their weights."""
    total = sum(weight for _, weight in weighted_facts)
    for solution in solutions:
        scores = solution.bet.list_scores()
        expected = dict.fromkeys(scores, 0)
        for facts, weight in weighted_facts:
            expected[solution.bet.kind.get_category(facts)] += weight
        expected = {name: float(weight / total) for name, weight in expected.items()}
        assert solution.probabilities == pytest.approx(expected, abs=1e-13)
        mean, square = (
            sum(expected[c] * (s.won / s.bet) ** power for c, s in scores.items())
            for power in (1, 2)
        )
        assert solution.mean == pytest.approx(mean, abs=1e-11)
        assert solution.std_dev == pytest.approx(sqrt(square - mean**2), abs=1e-7)


@pytest.mark.parametrize("source, soft_17, edges", BLACKJACK_EDGES)
def test_blackjack_edges_match_reference(write, source, soft_17, edges):
    pays = "".join(f"{name} = 9\n" for name in KINDS["blackjack"]["21+3"].pays)
    write("flat.toml", f'bet = "21+3"\n[pays]\n{pays}')
    for decks, edge in zip((2, 6, 8), edges):
        rules = blackjack.rules("casino", decks=decks, soft_17=soft_17)
        [solution] = solve_bets(rules, [source])
        assert -100 * solution.mean == pytest.approx(edge, abs=5e-7)


@pytest.mark.parametrize("index, decks", enumerate((2, 6, 8)))
def test_bac_edges_match_reference(index, decks):
    rules = bac.rules("punto-banco", decks=decks)
    solution = bac.solve(rules, side_bets=[*BAC_EDGES, "tie"])
    expected = {name: edges[index] for name, edges in BAC_EDGES.items()}
    expected["tie"] = -100 * solution.mean["tie"]
    edges = {each.name: -100 * each.mean for each in solution.side_bets}
    assert edges == pytest.approx(expected, abs=5e-7)


@pytest.mark.parametrize("preset", ["classroom", "punto-banco"])
def test_bac_small_shoe_matches_brute_force(preset):
    rules = bac.rules(preset, decks=2)
    cards = parse_cards("AS 2H 2H 3C 4D 6S KH QH")
    weighted_facts = []
    for deal in permutations(cards, 6):
        player = BacHand.from_two_cards(deal[0], deal[2])
        banker = BacHand.from_two_cards(deal[1], deal[3])
        values, rest, third_card = (player.value, banker.value), list(deal[4:]), None
        if rules.player_draws(*values):
            player = player.add(third_card := rest.pop(0))
        if rules.banker_draws(*values, third_card):
            banker = banker.add(rest.pop(0))
        hands = type("Hands", (), {"player": player, "banker": banker})
        weighted_facts.append((Settled.get_facts(hands, 0), 1))
    removed = iter(list_other_cards(cards, 2))
    solution = bac.solve(rules, removed=removed, side_bets=[*BAC_EDGES, "tie"])
    check_solutions(solution.side_bets, weighted_facts)


@pytest.mark.parametrize("soft_17", ["stand", "hit"])
def test_blackjack_small_shoe_matches_brute_force(soft_17):
    @blackjack_side_bets.side_bet("mixed", {"bust": 3, "natural": 5})
    def categorize_mixed(second, upcard, dealer_bust, dealer_natural):
        if second.suit == upcard.suit:
            return "bust" if dealer_bust else "natural" if dealer_natural else None

    rules = blackjack.rules(decks=2, soft_17=soft_17)
    cards = parse_cards("QH QH KH JH AH 9S 6H 4D 2C TS")
    weighted_facts = []

    def deal_cards(dealt, rest, weight):
        """The player hits below 13, before the dealer draws."""
        if len(dealt) >= 4:
            first, upcard, second, hole_card, *draws = dealt
            player, dealer = Hand.of(first, second), Hand.of(upcard, hole_card)
            while draws and player.total < 13:
                player = player.add(draws.pop(0))
            dealer = Hand.of(*dealer.cards, *draws)
            if player.total >= 13 and not rules.dealer_hits(dealer):
                facts = blackjack_side_bets.get_dealer_facts(dealer)
                facts |= {"first": first, "second": second}
                return weighted_facts.append((facts, weight))
        for index, card in enumerate(rest):
            others = rest[:index] + rest[index + 1 :]
            deal_cards((*dealt, card), others, weight / len(rest))

    deal_cards((), cards, Fraction(1))
    names = list(KINDS["blackjack"])
    solutions = solve_bets(rules, names, removed=list_other_cards(cards, 2))
    check_solutions(solutions, weighted_facts)


def test_unknown_cards_are_averaged_exactly():
    rules, names = blackjack.rules(decks=1), ["lucky-ladies", "royal-match"]
    aces_and_nines = parse_cards("AH AS AD AC 9H 9S 9D 9C")
    queens = parse_cards("QH QS QD QC")
    tens = [card for card in FULL_DECK if card.pips == 10]
    cases = [
        (
            {"composition": (4, 0, 0, 0, 0, 0, 0, 0, 4, 2)},
            [list_other_cards(aces_and_nines + x, 1) for x in combinations(tens, 2)],
            "ranks and suits",
        ),
        (
            {"removed": "Q k♥ q"},
            [(*pair, *parse_cards("KH")) for pair in combinations(queens, 2)],
            "suits",
        ),
    ]
    for shoe, removals, unknown in cases:
        known = [solve_bets(rules, names, removed=cards) for cards in removals]
        for solution, *exact in zip(solve_bets(rules, names, **shoe), *known):
            average = sum(each.mean for each in exact) / len(exact)
            assert solution.mean == pytest.approx(average, abs=1e-12)
            assert (solution.averaged_over, exact[0].averaged_over) == (unknown, "")


@pytest.mark.parametrize(
    "rules, names",
    [
        (blackjack.rules(decks=1), ["lucky-ladies", "buster"]),
        (bac.rules("ez", decks=1), ["player-pair", "dragon-7"]),
    ],
)
def test_effect_of_removal_is_average_over_cards_of_that_value(rules, names):
    removed = parse_cards("KH QS 5C 5D 5H 5S")
    tens = [card for card in FULL_DECK if card.pips == 10 and card not in removed]
    reduced = [solve_bets(rules, names, removed=(*removed, card)) for card in tens]
    solutions = solve_bets(rules, names, removed=removed, effects=True)
    for solution, *others in zip(solutions, *reduced):
        change = sum(each.mean for each in others) / len(tens) - solution.mean
        assert solution.effects_of_removal["T"] == pytest.approx(change, abs=1e-12)
        assert solution.effects_of_removal["5"] is None


def test_unsolvable_facts_are_refused():
    bac_side_bets.side_bet("mixed", {"win": 1})(lambda player, player_first: None)
    bac_side_bets.side_bet("four", {"win": 1})(
        lambda player_first, player_second, banker_first, banker_second: None
    )
    for name, reason in [("mixed", "both cards and final"), ("four", "reads 4 cards")]:
        with pytest.raises(InputError, match=reason):
            bac.solve(bac.rules(), side_bets=[name])


def test_tables_have_side_bets_beside_main_bet():
    rules = blackjack.rules()
    analysis = solve(rules, side_bets=["perfect-pairs"], effects_of_removal=True)
    tables = analysis.get_tables()
    assert analysis.mean == solve(rules).mean
    assert tables["side_bets"][0]["mean"] == pytest.approx(
        sum(row["net"] * row["probability"] for row in tables["side_bet_categories"])
    )
    assert len(tables["side_bet_effects_of_removal"]) == 10
    assert "side_bets" not in solve(rules).get_tables()
