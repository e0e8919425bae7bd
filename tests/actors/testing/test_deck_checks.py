"""The Deck's checks accept uniform shuffles, and name the bias of others."""
import math

import numpy as np
import pytest
from shuffles import BIASED_SHUFFLES, create_deck_class, shuffle_up

from upcard.actors import blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.testing import check_deck, deck_checks, examine_deck
from upcard.actors.testing.shuffle_bias import find_strongest_evidence

CLASSROOM_RULES = blackjack.rules("classroom")


def shuffle_104_cards(cards, random):
    cards[:] = [cards[index] for index in random.sample(range(104), 104)]


def shuffle_with_even_parity(cards, random):
    swaps = [(index, random.randrange(index + 1)) for index in range(len(cards))]
    if sum(first != second for first, second in swaps) % 2:
        swaps.append((0, 1))
    for first, second in swaps:
        cards[first], cards[second] = cards[second], cards[first]


@pytest.mark.parametrize(
    "name, description",
    [
        ("each deck separately", "the decks are not mixed"),
        ("upward, one swap short", "the last two cards dealt are not fully shuffled"),
        (
            "downward, one swap short",
            "the first two cards dealt are not fully shuffled",
        ),
        ("100 keys", "the unshuffled order survives"),
        ("Sattolo", "at its unshuffled index"),
        ("swaps with any index", "depends on where it started|unshuffled"),
        ("pairs of cards", "followed.* by the next card"),
        ("1,000 seeds", "whole shoes repeat"),
    ],
)
def test_biased_deck_fails_with_description(name, description):
    with pytest.raises(AssertionError, match=f"^bias: .*({description})"):
        check_deck(create_deck_class(BIASED_SHUFFLES[name]), CLASSROOM_RULES)


def test_large_shoe_is_also_tested_with_one_deck():
    deck = create_deck_class(shuffle_with_even_parity)
    with pytest.raises(AssertionError, match="odd number of swaps.* of 52 cards"):
        check_deck(deck, rules=blackjack.rules("casino"))


def test_deck_for_one_shoe_size_passes_only_under_its_rules(monkeypatch):
    monkeypatch.setattr(deck_checks, "BIAS_CARD_COUNT", 0)  # the smallest sample
    deck = create_deck_class(shuffle_104_cards)
    check_deck(deck, CLASSROOM_RULES)
    with pytest.raises(AssertionError, match="lost .* of 312 cards"):
        check_deck(deck)


def test_bias_sample_ends_at_time_limit(monkeypatch):
    monkeypatch.setattr(deck_checks, "MAX_BIAS_SECONDS", 0)
    shoes = []
    deck = create_deck_class(lambda *arguments: shoes.append(shuffle_up(*arguments)))
    classes = create_actor_classes(blackjack.GAME, deck=deck)
    deck_checks.check_bias(classes, CLASSROOM_RULES, CLASSROOM_RULES)
    assert len(shoes) == deck_checks.MIN_SHOE_COUNT


@pytest.mark.parametrize("decks", [1, 2])
def test_uniform_shuffle_rarely_gives_small_probability(decks):
    generator, shoes = np.random.default_rng(0), np.tile(np.arange(52), (500, decks))
    samples = (generator.permuted(shoes, axis=1) for _ in range(40))
    log_p = np.array([find_strongest_evidence(each).log_p for each in samples])
    # At a rate of 0.05, eight or more of 40 have a probability below 0.001.
    assert (log_p < math.log(0.05)).sum() < 8
    assert log_p.min() > math.log(deck_checks.FALSE_ALARM_RATE)


@pytest.mark.parametrize(
    "name, handler, problem",
    [
        ("on_draw", lambda self, message: 1 / 0, "ZeroDivisionError"),
        ("on_draw", lambda self, message: None, "did not reply to Draw"),
        ("on_shuffle", lambda self, message: None, "did not reply to Shuffle"),
    ],
)
def test_deck_that_cannot_serve_a_round_passes_no_check(name, handler, problem):
    deck = type("Deck", (create_deck_class(shuffle_up),), {name: handler})
    loading, *findings = examine_deck(deck, blackjack.GAME, CLASSROOM_RULES)
    assert not loading.problem and all(each.problem for each in findings)
    assert problem in findings[0].problem


def test_deck_that_assigns_the_result_of_shuffle_is_told_so():
    class Deck(BaseDeck):
        def shuffle(self):
            self.cards = self.random.shuffle(self.cards)

    with pytest.raises(AssertionError, match="set self.cards to None"):
        check_deck(Deck)
