"""Run seeded schedules and faults against the runtime.

    python tests/benchmarks/faults.py [RUN_COUNT]

Each run draws its rules, seats, Dealer, Deck, schedule and fault from its number. With
no fault or a delay, it must give the messages of an undisturbed run. With a dropped or
duplicated message or a crash, it must raise a `RunError`.
"""
import random
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from tables import print_header, print_row

from upcard.actors import bac, blackjack
from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.user_code.loader import load_class
from upcard.actors.testing import Crash, Delay, Drop, Duplicate, rehearse
from upcard.protocol.errors import RunError
from upcard.protocol.messages import Message
from upcard.protocol.terms import Terms

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
RULES = [
    blackjack.rules(),
    blackjack.rules("casino", seats=2, surrender="early"),
    blackjack.rules("european", seats=3, surrender="early-ten"),
    blackjack.rules("casino", seats=7, decks=1, penetration=1),
    bac.rules("punto-banco"),
]


class RandomPlayer(blackjack.Player):
    def decide(self, turn):
        return self.random.choice(turn.moves)

    def accept(self, offer):
        return self.random.random() < 0.3

    def bet(self, request):
        return self.random.randint(request.minimum, request.maximum)


@cache
def load_example(reference, base_class):
    return load_class(f"{EXAMPLES}/{reference}", base_class, "example")


@cache
def list_players(rules):
    if rules.game == "bac":
        return [bac.strategy(rules, side) for side in ("player", "banker", "tie")]
    return [
        RandomPlayer,
        load_example("careful.py:Careful", blackjack.Player),
        blackjack.strategy(rules),
        blackjack.strategy(rules, count="hi-lo", ramp="0:1,2:3", indices="none"),
    ]


def run_case(number):
    """Return the fault's name and the outcome, or raise `AssertionError`."""
    rng = random.Random(number)
    rules = rng.choice(RULES)
    terms = Terms(rules, number, max_bet=300, rounds=3)
    if rng.random() < 0.5:
        terms = terms.replace(bankroll=400, lead_seats=(rng.randint(1, rules.seats),))
    dealer_file = "bac_dealer.py" if rules.game == "bac" else "dealer.py"
    options = {
        "seats": rng.choices(list_players(rules), k=rules.seats),
        "dealer": rng.choice([None, load_example(f"{dealer_file}:Dealer", BaseDealer)]),
        "deck": rng.choice([None, load_example("deck.py:Deck", BaseDeck)]),
        "shoes": rng.randint(1, 2),
    }
    expected_lines = rehearse(terms, **options).lines
    fault_type = rng.choice([None, Delay, Drop, Duplicate, Crash])
    nth = rng.randint(1, len(expected_lines))
    faults = [fault_type(Message, nth)] if fault_type else []
    name = fault_type.__name__ if fault_type else "None"
    try:
        lines = rehearse(terms, schedule=number, faults=faults, **options).lines
    except RunError as error:
        assert fault_type in (Drop, Duplicate, Crash), (number, error)
        return name, "error"
    assert fault_type in (None, Delay) and lines == expected_lines, number
    return name, "result"


if __name__ == "__main__":
    run_count = int(sys.argv[1]) if sys.argv[1:] else 10_000
    counts = Counter(map(run_case, range(run_count)))
    print_header("Fault", "Right result", "Clear error")
    for name in sorted({name for name, _ in counts}):
        print_row(name, f"{counts[name, 'result']:,}", f"{counts[name, 'error']:,}")
