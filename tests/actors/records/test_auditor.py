"""The auditor reports any altered line of any game, and accepts any failed run."""
import inspect
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from generators import bac_rules, blackjack_rules, seeds
from hypothesis import given, settings
from hypothesis import strategies as st

from upcard.actors import bac, blackjack
from upcard.actors.floor import compare, sessions, simulate
from upcard.actors.game.definition import DEFINED_GAMES
from upcard.actors.play import play
from upcard.actors.records.tools import check_trace
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.terms import Terms

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
ExampleDealer = runpy.run_path(str(EXAMPLES / "dealer.py"))["Dealer"]
ExampleDeck = runpy.run_path(str(EXAMPLES / "deck.py"))["Deck"]


class RandomPlayer(blackjack.Player):
    def bet(self, request):
        return request.minimum

    def accept(self, offer):
        return self.random.random() < 0.5

    def decide(self, turn):
        return self.random.choice(turn.moves)

    def on_turn(self, turn):
        if turn.number % 5 == 0 and not hasattr(self, "was_refused"):
            self.was_refused = True
            return self.send_answer(turn.answer_types[0](turn.number, "fold"))
        super().on_turn(turn)


def generate_alterations(lines):
    """Yield each altered copy of `lines`, and the number of its first changed line."""
    for index, line in enumerate(lines):
        if 0 < index < len(lines) - 1:
            yield lines[:index] + lines[index + 1 :], index + 1
            if line != lines[index + 1]:
                swapped = [lines[index + 1], line]
                yield lines[:index] + swapped + lines[index + 2 :], index + 1
        yield lines[: index + 1] + lines[index:], index + 2


def assert_alterations_are_reported(is_legal_order=lambda lines: False):
    assert check_trace("trace").ok
    lines = Path("trace").read_text().splitlines(keepends=True)
    for altered_lines, line_number in generate_alterations(lines):
        Path("altered").write_text("".join(altered_lines))
        result = check_trace("altered")
        is_duplicate = len(altered_lines) > len(lines)
        if not is_duplicate and is_legal_order(lines[line_number - 1 :]):
            # A swap is then legal, and a deletion is evident only at a later line.
            assert result.violation or len(altered_lines) == len(lines)
            continue
        assert result.violation, (line_number, len(altered_lines) - len(lines))
        assert result.violation.line_number == line_number, result.problem
        assert "expected" in result.problem


def record_run(rules, player, seed, has_bankroll, **options):
    options |= {"trace": "trace", "overwrite": True}
    if has_bankroll:
        play(Terms(rules, seed, bankroll=1000, rounds=2), player, **options)
    else:
        simulate(rules, player, hands=rules.seats + 1, seed=seed, **options)


@given(blackjack_rules(st.integers(1, 3)), seeds, st.booleans())
@settings(max_examples=8)
def test_any_altered_line_of_blackjack_is_reported(rules, seed, has_bankroll):
    record_run(rules, RandomPlayer, seed, has_bankroll)
    assert_alterations_are_reported()


@given(bac_rules, seeds, st.booleans())
@settings(max_examples=6)
def test_any_altered_line_of_bac_is_reported(rules, seed, has_bankroll):
    record_run(rules, "tie", seed, has_bankroll, deck=ExampleDeck)
    assert_alterations_are_reported()


@pytest.mark.parametrize("has_bankroll", [False, True])
def test_any_altered_line_of_a_plugin_is_reported(has_bankroll):
    DEFINED_GAMES.pop("red-dog", None)  # other tests define it too
    game = runpy.run_path(str(EXAMPLES / "red-dog/src/red_dog.py"))["GAME"]
    try:
        record_run(game.rules(), "basic", 1, has_bankroll)
        assert_alterations_are_reported()
    finally:
        del DEFINED_GAMES[game.name]


def test_any_altered_line_of_a_custom_dealer_is_reported():
    def is_legal_order(lines):
        """Such a Dealer may address different actors in any order."""
        first, second = map(json.loads, lines[:2])
        return first.get("from") == second.get("from") == "dealer"

    rules = blackjack.rules("casino", seats=2)
    record_run(rules, RandomPlayer, 1, True, dealer=ExampleDealer)
    assert_alterations_are_reported(is_legal_order)


@pytest.mark.parametrize("alter", [lambda lines: lines[1:], lambda lines: lines[1::-1]])
def test_missing_header_is_reported(write, alter):
    simulate(hands=1, trace="trace")
    lines = Path("trace").read_text().splitlines(keepends=True)
    with pytest.raises(InputError, match="its first line is not a JSON header"):
        check_trace(write("altered", "".join(alter(lines))))


@pytest.mark.parametrize("method", ["decide", "bet", "accept"])
@pytest.mark.parametrize(
    "value", [None, 100.0, float("nan"), ("hit",), np.int64(100), object()], ids=type
)
def test_trace_of_mistyped_answers_is_valid(upcard, method, value):
    player = type("Mistyped", (RandomPlayer,), {method: lambda *_: value})
    with pytest.raises(RunError, match="was refused 3 times") as error:
        simulate(blackjack.rules("casino"), player, cards="9 A 2 7", trace="trace")
    result = check_trace("trace")
    assert (result.problem, result.failure.description) == (None, str(error.value))
    assert upcard("trace show trace").status == 0
    assert "was refused 3 times" in upcard("trace view trace --output page").err


@pytest.mark.parametrize("penetration", ["0", "75%"])
def test_crash_in_on_settled_is_in_that_round(penetration):
    class Crashing(RandomPlayer):
        result_count = 0

        def on_settled(self, result):
            self.result_count += 1
            assert self.result_count < 3

    terms = Terms(blackjack.rules(penetration=penetration), 1, bankroll=10_000)
    for _ in range(8):  # the Player's task and the Table's run in either order
        with pytest.raises(RunError) as error:
            play(terms, Crashing)
        location = error.value.location
        assert (location.shoe, location.round) == (3 if penetration == "0" else 1, 3)


def test_crash_in_on_settled_of_a_simulation_is_in_that_round():
    class Crashing(RandomPlayer):
        def on_settled(self, result):
            self.result_count = vars(self).get("result_count", 0) + 1
            assert self.result_count < 3

    for _ in range(8):
        with pytest.raises(RunError, match="shoe 1, round 3"):
            simulate(player=Crashing, hands=500)


def test_crash_in_constructor_leaves_a_trace(upcard):
    class Crashing(blackjack.Player):
        def __init__(self):
            raise KeyError("setting")

    with pytest.raises(RunError):
        simulate(player=Crashing, trace="trace")
    assert "KeyError: 'setting'" in check_trace("trace").failure.description
    assert "KeyError: 'setting'" in upcard("trace view trace --output page").err


class GenerousDealer(ExampleDealer):
    def pay_seat(self, seat):
        super().pay_seat(seat)
        if seat.outcome == "natural":
            seat.won = 2 * seat.bet


@pytest.mark.parametrize(
    "run",
    [
        lambda **options: simulate(hands=500, **options),
        lambda **options: sessions(blackjack.rules(), count=10, bet=100, **options),
        lambda **options: compare(
            blackjack.rules(), ["basic", "mimic"], hands=500, **options
        ),
    ],
    ids=["simulate", "sessions", "compare"],
)
def test_run_refuses_a_dealer_that_deviates(run):
    problem = "a gain of .2.00; these rules give a gain of .1.50.*shoe .*, round "
    with pytest.raises(RunError, match=problem) as error:
        run(dealer=GenerousDealer, seed=1)
    assert "give audit=False" in str(error.value) and "--" not in str(error.value)
    run(dealer=GenerousDealer, seed=1, audit=False)
    run(dealer=ExampleDealer, seed=1)


@pytest.mark.parametrize(
    "command",
    [
        "simulate blackjack --hands 500 --trace trace",
        "sessions blackjack --sessions 10 --bet 1",
        "compare blackjack --strategy basic --strategy mimic --hands 500",
    ],
)
def test_failed_audit_names_only_the_flag_on_the_command_line(upcard, write, command):
    source = (EXAMPLES / "dealer.py").read_text()
    source += f"\nExampleDealer = Dealer\n{inspect.getsource(GenerousDealer)}"
    write("generous.py", source)
    result = upcard(f"{command} --seed 1 --dealer generous.py:GenerousDealer")
    assert result.status == 1 and "give --no-audit (shoe" in result.err
    assert "audit=" not in result.err
    if "--trace" in command:
        last_line = Path("trace").read_text().splitlines()[-1]
        assert "deviates from the rules" in last_line and "audit" not in last_line


def test_no_audit_requires_a_dealer(upcard):
    assert "--no-audit requires --dealer" in upcard("simulate bac --no-audit").err
    with pytest.raises(InputError, match="audit: requires `dealer`"):
        simulate(bac.rules(), audit=False)
