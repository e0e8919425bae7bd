"""Tests a Deck through its messages, without assuming any particular card order."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from random import Random

from upcard.actors.deck import find_card_difference
from upcard.actors.runtime.actor_classes import ActorClasses
from upcard.actors.testing.probes import Solo
from upcard.actors.testing.rehearsal import rehearse
from upcard.actors.user_code.crash_reports import format_crash
from upcard.protocol.cards import FULL_DECK, Card, format_cards
from upcard.protocol.errors import RunError
from upcard.protocol.messages import (
    DEALER,
    DECK,
    TABLE,
    Deal,
    Draw,
    Shuffle,
    list_cards,
)
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

#: The probability with which a uniform shuffle may fail the test for bias.
FALSE_ALARM_RATE = 1e-4
#: The probability below which a part of the sample is enough to fail.
EARLY_FALSE_ALARM_RATE = 1e-10

#: The cards dealt in the test for bias, unless that would exceed the processor time.
BIAS_CARD_COUNT, MAX_BIAS_SECONDS = 1_500_000, 6.0
#: The fewest shoes on which the statistics are valid.
MIN_SHOE_COUNT = 500

#: With more decks, the copies of a card hide a mistake in a single swap.
MAX_SENSITIVE_DECKS = 2

CARD_INDICES = {card: index for index, card in enumerate(FULL_DECK)}


def deal_shoes(
    classes: ActorClasses, rules: Rules, seed: int, shoes: Iterable[int]
) -> Iterator[tuple[Card, ...]]:
    """Yield all cards of each of `shoes`, as one instance of the Deck deals them.

    Each shoe takes every request that a round does. Raises `RunError`, with the shoe's
    messages, for a crash, a missing reply or a wrong set of cards.
    """
    deck = Solo(DECK, Terms(rules, seed), deck=classes.deck_class)
    expected = FULL_DECK * rules.decks
    requests = [(DEALER, Deal(rules.shoe_size - 1)), (DEALER, Draw())]
    for index, shoe in enumerate(shoes):
        lines: list[Line] = []
        try:
            for sender, message in [(TABLE, Shuffle(shoe)), *requests]:
                lines.append(Line(1, shoe, 1, sender, DECK, message))
                if not (replies := deck.tell(message)):
                    raise RunError(f"did not reply to {type(message).__name__}")
                lines += [Line(1, shoe, 1, DECK, *sent) for sent in replies]
            cards = sum((tuple(list_cards(line.message)) for line in lines), ())
            # `BaseDeck` compares every shoe, unless its handlers are overridden.
            if index < MIN_SHOE_COUNT or len(cards) != len(expected):
                if problem := find_card_difference(cards, expected):
                    raise RunError(problem)
        except (Exception, SystemExit) as cause:
            problem = format_crash(deck.actor, cause)
            error = RunError(f"{DECK} {problem} (shoe {shoe} of {len(expected)} cards)")
            error.lines = lines
            raise error from cause
        yield cards


def check_cards(classes: ActorClasses, rule_sets: Sequence[Rules]) -> None:
    """Raise `RunError` unless each shoe has the right cards."""
    for rules in rule_sets:
        list(deal_shoes(classes, rules, 0, range(1, 21)))


def check_play(classes: ActorClasses, rule_sets: Sequence[Rules]) -> None:
    """Raise `RunError` unless whole shoes, the first one stacked, pass the audit."""
    for rules in rule_sets:
        terms = Terms(rules, 0, cards=tuple(Random(0).sample(FULL_DECK, 20)))
        rehearse(terms, shoes=max(3, 40 // rules.decks), deck=classes.deck_class)


def check_repeatability(classes: ActorClasses, rules: Rules) -> None:
    """Raise `RunError` unless the seed and the shoe alone determine the order."""
    first, second = deal_shoes(classes, rules, 0, (1, 2))
    for shoe, expected in enumerate((first, second), 1):
        [actual] = deal_shoes(classes, rules, 0, [shoe])
        if actual != expected:
            raise RunError(
                f"shoe {shoe} of seed 0 began {format_cards(expected[:5])} and then "
                f"{format_cards(actual[:5])}; take random numbers from self.random, "
                "and keep no state between shoes"
            )
    if first == second:
        raise RunError("shoes 1 and 2 have the same order; shuffle with self.random")
    if [first] == list(deal_shoes(classes, rules, 1, [1])):
        raise RunError("seeds 0 and 1 give the same order; shuffle with self.random")


def check_bias(classes: ActorClasses, rules: Rules, one_deck: Rules) -> None:
    """Raise `RunError` if the shoe of `rules` has a significant bias.

    A large shoe shares its sample with `one_deck`, if the Deck can deal that.
    """
    rule_sets = [rules]
    if rules.decks > MAX_SENSITIVE_DECKS:
        with suppress(RunError):
            check_cards(classes, [one_deck])
            rule_sets.insert(0, one_deck)
    for each in rule_sets:
        _check_shoe_bias(classes, each, 1 / len(rule_sets))


def _check_shoe_bias(classes: ActorClasses, rules: Rules, share: float) -> None:
    """Use `share` of the cards, of the processor time and of the false-alarm rate."""
    import numpy as np

    from upcard.actors.testing.shuffle_bias import find_strongest_evidence

    size, deadline = rules.shoe_size, time.thread_time() + share * MAX_BIAS_SECONDS
    shoes, indices = deal_shoes(classes, rules, 0, count(1)), bytearray()
    for shoe_count, cards in enumerate(shoes, 1):
        indices += bytes(map(CARD_INDICES.__getitem__, cards))
        is_last = shoe_count >= MIN_SHOE_COUNT and (
            len(indices) >= share * BIAS_CARD_COUNT or time.thread_time() > deadline
        )
        if is_last or shoe_count in (MIN_SHOE_COUNT, 5 * MIN_SHOE_COUNT):
            cards_by_shoe = np.array(indices).reshape(-1, size)
            log_p, description = find_strongest_evidence(cards_by_shoe)
            rate = share * FALSE_ALARM_RATE if is_last else EARLY_FALSE_ALARM_RATE
            if log_p < math.log(rate):
                sample = f"{shoe_count:,} shoes of {size} cards"
                raise RunError(f"the shuffle is biased: {description} ({sample})")
        if is_last:
            break
