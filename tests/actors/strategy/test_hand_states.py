"""The tabulated rules are correct only if no rule reads beyond the state key."""
import inspect
from functools import cache
from itertools import product
from random import Random

import pytest

from upcard.actors import blackjack
from upcard.actors.floor import Crew, simulate
from upcard.actors.strategy.hand_states import HandStates
from upcard.actors.strategy.solver import Solver, exact
from upcard.actors.strategy.solver.layout import Layout
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.rulebook import SETTINGS
from upcard.protocol.blackjack.rules import WIN, FinishedHand, Rules
from upcard.protocol.cards import CARD_BY_PIPS, FULL_DECK, RANKS, Card

CASINO = blackjack.rules("casino", surrender="early")

#: How to call each rule, given a hand, an upcard and another hand.
CALLS = {
    "get_available_moves": lambda hand, upcard, other: [(hand, upcard)],
    "get_legal_moves": lambda hand, upcard, other: product([hand], [upcard], [1, 2]),
    "offers_early_surrender": lambda hand, upcard, other: [(upcard,)],
    "offers_insurance": lambda hand, upcard, other: [(upcard,)],
    "is_charlie": lambda hand, upcard, other: [(hand,)],
    "dealer_hits": lambda hand, upcard, other: [(hand,)],
    "limits_loss": lambda hand, upcard, other: [(hand,)],
    "requires_dealer_play": lambda hand, upcard, other: [
        [(FinishedHand(hand),) * hand_count] for hand_count in (1, 2)
    ],
    "determine_outcome": lambda hand, upcard, other: [
        (FinishedHand(hand), False, other),
        (FinishedHand(hand), True, other),
        (FinishedHand(other), False, hand),
        (FinishedHand(other, 1, True), False, hand),
    ],
    "score_round": lambda hand, upcard, other: [
        (100, (FinishedHand(hand, 2),), True, other)
    ],
}


def list_rule_changes():
    """Return each value of each enumerated setting, so that new ones are checked."""
    changes = [{}]
    for name, setting in SETTINGS.items():
        values = setting.values.split("|")
        first, _, last = setting.values.partition("-")
        if first.isdigit() and last.isdigit():
            values = [int(first), int(last)]
        if len(values) > 1:
            changes += [{name.replace("-", "_"): value} for value in values]
    return changes


@cache
def list_deals():
    """Return (hand, upcard, other hand) for short suited hands and random long ones."""
    random = Random(0)

    def deal_hand(min_total, cards=FULL_DECK):
        hand = Hand()
        while hand.total < min_total or len(hand.cards) < 2:
            hand = hand.add(random.choice(cards))
        return hand

    low_cards = [card for card in FULL_DECK if card.pips <= 4]
    hands = [
        Hand.of(*(Card[rank + "S"] for rank in ranks))
        for length in (2, 3)
        for ranks in product(RANKS, repeat=length)
    ]
    for cards in (FULL_DECK, low_cards):
        hands += [deal_hand(random.randint(4, 22), cards) for _ in range(500)]
    return [(hand, random.choice(FULL_DECK), deal_hand(17)) for hand in hands]


def find_rules_outside_key(rules):
    """Return the rules whose result changes when each hand is replaced by its state."""
    states = HandStates(rules)

    def get_state_hand(hand):
        state = 0
        for card in hand.cards:
            state = states.transitions[state][card.pips]
        assert rules.get_state_key(states.hands[state]) == rules.get_state_key(hand)
        return states.hands[state]

    names = set()
    for hand, upcard, other in list_deals():
        state_deal = (
            get_state_hand(hand),
            CARD_BY_PIPS[upcard.pips],
            get_state_hand(other),
        )
        for name, list_calls in CALLS.items():
            rule = getattr(rules, name)
            calls = zip(list_calls(hand, upcard, other), list_calls(*state_deal))
            if any(rule(*actual) != rule(*tabulated) for actual, tabulated in calls):
                names.add(name)
    return names


def add_winning_hand(monkeypatch, is_winner):
    determine_outcome = Rules.determine_outcome

    def determine_new_outcome(rules, finished, is_split, dealer):
        if not finished.hand.bust and is_winner(finished.hand) and not dealer.natural:
            return WIN
        return determine_outcome(rules, finished, is_split, dealer)

    monkeypatch.setattr(Rules, "determine_outcome", determine_new_outcome)


def is_charlie(hand):
    return len(hand.cards) >= 5


def test_every_rule_that_takes_cards_is_checked():
    names = {
        name
        for name, method in inspect.getmembers(Rules, inspect.isfunction)
        for parameter in inspect.signature(method).parameters.values()
        if any(word in str(parameter.annotation) for word in ("Hand", "Card"))
    }
    assert names == {*CALLS, "get_state_key"}


def test_no_rule_reads_outside_state_key():
    for rules in {
        blackjack.rules("casino", **change) for change in list_rule_changes()
    }:
        assert find_rules_outside_key(rules) == set(), rules


@pytest.mark.parametrize(
    "is_winner", [is_charlie, lambda hand: len({c.name[1] for c in hand.cards}) == 1]
)
def test_rule_that_reads_card_count_or_suits_is_detected(monkeypatch, is_winner):
    add_winning_hand(monkeypatch, is_winner)
    assert find_rules_outside_key(CASINO) == {"determine_outcome", "score_round"}


def test_charlie_added_to_state_key_reaches_kernels_and_solver(monkeypatch):
    # No other test has these rules, so none can read a cached result of the patch.
    rules = blackjack.rules("casino", decks=7, penetration=0, blackjack_pays="7:5")
    player = blackjack.strategy(rules, "mimic")
    mean_without_charlie = Solver(rules).compute_mean(player.chart)
    get_state_key = Rules.get_state_key

    def get_charlie_key(rules, hand):
        card_count = 0 if hand.bust else min(len(hand.cards), 5)
        return (*get_state_key(rules, hand), card_count)

    add_winning_hand(monkeypatch, is_charlie)
    monkeypatch.setattr(Rules, "get_state_key", get_charlie_key)
    monkeypatch.setattr(exact, "build_layout", Layout)  # bypasses the cache
    assert find_rules_outside_key(rules) == set()

    def run_engine(engine, hands):
        return simulate(
            rules, player, hands=hands, seed=1, crew=Crew(engine, workers=1)
        )

    assert run_engine("actors", 5000).tally == run_engine("compiled", 5000).tally
    result = run_engine("compiled", 4_000_000)
    mean = Solver(rules).compute_mean(player.chart)
    assert abs(result.mean - mean) < 4 * result.std_error < mean - mean_without_charlie
