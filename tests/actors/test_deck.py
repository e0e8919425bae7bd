import time
from collections import Counter
from itertools import count

import pytest

from upcard.actors import blackjack
from upcard.actors.shuffling import splitmix
from upcard.actors.shuffling.ran2 import UniformDeviate
from upcard.actors.shuffling.shuffler import Shuffler
from upcard.actors.testing import Sent, Solo, rehearse, stacked
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.cards import FULL_DECK, parse_cards
from upcard.protocol.messages import Deal, Dealt, Draw, Refilled, Shuffle, Shuffled
from upcard.protocol.terms import Terms

ONE_DECK = blackjack.rules(decks=1)


def build_shoe(seed, shoe_number, rng="splitmix"):
    return Shuffler(Terms(ONE_DECK, seed, rng)).build_shoe(shoe_number)


def test_deck_is_ordered_until_shuffled():
    deck = Solo("deck", stacked(blackjack.rules()))
    assert deck.tell(Deal(104)) == [Sent("dealer", Dealt(FULL_DECK * 2))]
    assert deck.tell(Shuffle(1)) == [Sent("table", Shuffled(104))]
    cards = deck.tell(Deal(104))[0].message.cards
    assert cards != FULL_DECK * 2 and Counter(cards) == Counter(FULL_DECK * 2)


def test_stacked_cards_apply_to_first_shoe_only():
    shuffler = Shuffler(stacked(ONE_DECK, "AS KH 2C"))
    first = shuffler.build_shoe(1)
    assert tuple(first[:3]) == parse_cards("AS KH 2C")
    assert Counter(first) == Counter(FULL_DECK)
    assert shuffler.build_shoe(2) == build_shoe(0, 2)


def test_empty_shoe_refills_from_discards_then_new_deck():
    deck = Solo("deck", stacked(ONE_DECK))
    discards = deck.tell(Deal(10))[0].message.cards
    deck.tell(Deal(42))
    sent = [each.message for _ in range(62) for each in deck.tell(Draw())]
    assert sent[0] == sent[11] == Refilled()
    assert Counter(message.card for message in sent[1:11]) == Counter(discards)
    assert Counter(message.card for message in sent[12:]) == Counter(FULL_DECK)


def test_refill_excludes_cards_on_the_table():
    rules = blackjack.rules("casino", decks=1, seats=7, penetration=1)
    rehearsal = rehearse(stacked(rules, rounds=None), shoes=40)
    assert len(rehearsal.messages(Refilled)) > 20
    for result in rehearsal.messages(Settled, "table"):
        assert len(set(result.cards)) == len(result.cards)


def test_generate_bits_matches_splitmix64_reference():
    # The first outputs of Sebastiano Vigna's splitmix64.c from a state of zero.
    expected = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]
    assert [splitmix.generate_bits(n) % 2**64 for n in (1, 2, 3)] == expected


@pytest.mark.parametrize("rng", ["splitmix", "ran2"])
@pytest.mark.parametrize("seed", [0, 7, 2**53 - 1])
def test_batched_prefixes_match_full_shoes(seed, rng):
    terms = Terms(blackjack.rules(decks=1, penetration=0.5), seed, rng)
    shoe_numbers, shuffler = [*range(2, 99), 10**15], Shuffler(terms)
    shuffler.prefetch_shoes(shoe_numbers)
    for shoe_number in shoe_numbers:
        prefix = shuffler.build_shoe_prefix(shoe_number)
        assert (
            26 < len(prefix) < 52
            and prefix == build_shoe(seed, shoe_number, rng)[: len(prefix)]
        )


def test_deck_deals_past_the_shuffled_prefix():
    deck = Solo("deck", stacked(blackjack.rules(decks=1, penetration=0)))
    deck.tell(Shuffle(2))
    drawn = [sent.message.card for _ in FULL_DECK for sent in deck.tell(Draw())]
    assert drawn == build_shoe(0, 2)


@pytest.mark.parametrize("rng", ["splitmix", "ran2"])
@pytest.mark.parametrize("varied", ["seeds", "shoes"])
def test_shuffle_is_uniform_and_uncorrelated(rng, varied):
    orders = [
        build_shoe(n, 1, rng) if varied == "seeds" else build_shoe(1, n, rng)
        for n in range(1, 52 * 60 + 1)
    ]
    counts = Counter(
        indexed_card for order in orders for indexed_card in enumerate(order)
    )
    chi_square = sum((n - 60) ** 2 / 60 for n in counts.values()) * 51 / 52
    assert len(counts) == 52 * 52
    assert abs(chi_square - 51**2) < 4 * (2 * 51**2) ** 0.5

    # Consecutive shoes match at one index on average, with a variance of one.
    match_count = sum(a is b for x, y in zip(orders, orders[1:]) for a, b in zip(x, y))
    assert abs(match_count - len(orders)) < 4 * len(orders) ** 0.5


@pytest.mark.parametrize(
    "seed, first, ten_thousandth",
    [  # from GSL 2.7.1
        (1, [612850790, 544082547, 200722134, 1306737071, 1940080159], 1701364455),
        (42, [1211447580, 1970255770, 250417104, 945924964, 2031724979], 422862781),
    ],
)
def test_ran2_matches_reference_outputs(seed, first, ten_thousandth):
    generator = UniformDeviate(seed)
    integers = [round(generator.draw() * 2147483563) for _ in range(10_000)]
    assert (integers[:5], integers[-1]) == (first, ten_thousandth)


@pytest.mark.parametrize("seed, equivalent_seed", [(0, 1), (-42, 42), (2147483399, 1)])
def test_ran2_normalizes_seeds_and_has_per_instance_state(seed, equivalent_seed):
    generator, equivalent = UniformDeviate(seed), UniformDeviate(equivalent_seed)
    assert all(generator.draw() == equivalent.draw() for _ in range(100))


def test_ran2_seed_defaults_to_time_in_milliseconds(monkeypatch):
    monkeypatch.setattr(time, "time_ns", count(42_000_000).__next__)
    assert UniformDeviate().draw() == UniformDeviate(42).draw()
