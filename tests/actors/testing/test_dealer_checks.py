"""Grading finds a Dealer's rare mistakes, and charges each to its own rule."""
import json
import runpy
import shlex
from functools import lru_cache
from itertools import product
from pathlib import Path
from random import Random

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import simulate
from upcard.actors.runtime.actor_classes import create_actor_classes
from upcard.actors.testing import check_dealer, examine_dealer
from upcard.actors.testing.dealer_checks import Case, build_case, run_case
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import RunError
from upcard.protocol.messages import OpenRound

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
FILE_NAMES = {"blackjack": "dealer.py", "bac": "bac_dealer.py"}
BAC_PAYOUT = "bet.amount * int(numerator) // int(denominator)"


def mutate_source(game, old, new):
    source = (EXAMPLES / FILE_NAMES[game.name]).read_text()
    assert old in source
    return source.replace(old, new)


def load_mutant(game, old="", new=""):
    Path("mutant.py").write_text(mutate_source(game, old, new))
    return runpy.run_path("mutant.py")["Dealer"]


def add_return(before, condition, value):
    """Return a mutation that returns `value` before the statement `before`."""
    return before, f"if {condition}: return {value}\n        {before}"


@lru_cache
def generate_rounds(game_module, preset):
    rules = game_module.rules(preset)
    return game_module.GAME.dealer_support.generate_rounds(rules, lambda _: None)


@pytest.mark.parametrize(
    "preset, mutation, rounds_name, rule, problem",
    [
        (
            "classroom",
            (
                "yield from self.make_offers(seats)",
                "yield from self.draw(face_down=True)",
            ),
            "player's turn",
            "dealing",
            "which the round does not use",
        ),
        (
            "classroom",
            add_return(
                "if hand.bust:",
                "[c.pips for c in hand.cards] == [7] * 3",
                "'win', stake * 3 // 2",
            ),
            "hand totals",
            "payouts",
            "these rules give a gain of",
        ),
        (
            "classroom",
            add_return(
                "if hand.bust:",
                "len(hand.cards) == 7 and not hand.bust",
                "'win', stake",
            ),
            "player's turn",
            "payouts",
            "these rules give a loss of",
        ),
        (
            "classroom",
            add_return("if hand.total >= 21 or", "len(hand.cards) == 8", "[]"),
            "player's turn",
            "player's turn",
            "player1 got no turn with",
        ),
        (
            "classroom",
            add_return(
                "if self.hand.total == 17",
                "len(self.hand.cards) == 5 and self.hand.total_text == 'soft 17'",
                "True",
            ),
            "dealer draws",
            "dealer draws",
            "the dealer drew on soft 17 (",
        ),
        (
            "classroom",
            ("total < 17", "total < 16"),
            "dealer draws",
            "dealer draws",
            "stood on hard 16",
        ),
        (
            "classroom",
            ("total >= 21", "total > 21"),
            "naturals",
            "naturals",
            "a natural takes no turn",
        ),
        (
            "classroom",
            ("face_down=hidden", "face_down=0"),
            "dealing",
            "dealing",
            "hide only a hole card",
        ),
        (
            "classroom",
            ("self.upcard", "self.deck"),
            "dealing",
            "protocol",
            "already in use",
        ),
        (
            "classroom",
            ("self.settle(seats, self.hand)", "pass"),
            "dealing",
            "protocol",
            "settle() 0 times",
        ),
        (
            "classroom",
            ("// int(den", "/ int(den"),
            "naturals",
            "protocol",
            "an int of cents",
        ),
        (
            "classroom",
            ("yield from self.play_seat", "self.play_seat"),
            "dealing",
            "protocol",
            "without `yield from`",
        ),
        (
            "casino",
            (
                "in seat.finished_hands\n        )",
                "in seat.finished_hands[:3]\n        )",
            ),
            "splitting",
            "dealer draws",
            "these rules draw",
        ),
        (
            "casino",
            ("bets=2", "bets=1"),
            "doubling",
            "doubling",
            "its moves give it doubled",
        ),
        (
            "casino",
            ("cents >= seat.bet", "cents > seat.bet"),
            "doubling",
            "doubling",
            "not allowed to double",
        ),
        (
            "casino",
            ("count < rules.split", "count <= rules.split"),
            "splitting",
            "splitting",
            "was allowed to split",
        ),
        ("casino", ("2 * cost", "cost"), "insurance", "insurance", "with insurance"),
        (
            "atlantic-city",
            ("stake // 2 - stake", "-(stake // 2)"),
            "surrender",
            "surrender",
            "on surrendered",
        ),
    ],
)
def test_blackjack_mistake_is_reached_and_named(
    preset, mutation, rounds_name, rule, problem
):
    game, random = blackjack.GAME, Random(0)
    classes = create_actor_classes(game, load_mutant(game, *mutation))
    rules, rounds = game.rules(preset), generate_rounds(blackjack, preset)[rounds_name]
    cases = filter(None, (build_case(rules, each, random) for each in rounds))
    failures = (each for case in cases for each in run_case(classes, case).failures)
    violation = next(failures).violation
    assert violation.rule == rule
    assert problem in violation.problem


def get_first_finding(dealer):
    case = Case(blackjack.rules(), parse_cards("2S 3S 4S 5S 6S"), ("hit",))
    return [*examine_dealer(dealer, blackjack.GAME, case=case)][-1]


@pytest.mark.parametrize(
    "statement, name",
    [
        ("first, second = self.deal(2)", "deal"),
        ("cards = [card for card in self.deal(2)]", "deal"),
        ("cards = list(self.draw())", "draw"),
        ("first, second = self.deal_pair()", "deal_pair"),
        ("[move] = self.ask_move(*seats, hand, cards[1], MOVES)", "ask_move"),
    ],
)
def test_iterating_over_a_method_is_reported_as_missing_yield_from(statement, name):
    Path("mine.py").write_text(
        "from upcard.actors.blackjack import BaseDealer, Hand\n"
        "MOVES = 'hit', 'stand'\n"
        "class Dealer(BaseDealer):\n"
        "    def deal_pair(self):\n"
        "        return (yield from self.deal(2))\n"
        "    def play(self, seats):\n"
        "        cards = yield from self.deal(3)\n"
        "        hand = Hand.of(cards[0], cards[2])\n"
        f"        {statement}\n"
    )
    finding = get_first_finding(runpy.run_path("mine.py")["Dealer"])
    assert f"called {name}() without `yield from`" in finding.problem
    assert "line 9, in " in finding.traceback


@pytest.mark.parametrize(
    "definition, name",
    [
        ("def deal(self): pass", "deal"),
        ("def draw(self, hand): pass", "draw"),
        ("deal = 4", "deal"),
    ],
)
def test_crash_names_a_definition_that_hides_a_method(definition, name):
    method = "def peeks(self):"
    dealer = load_mutant(blackjack.GAME, method, f"{definition}\n    {method}")
    assert f"the class defines `{name}`" in get_first_finding(dealer).problem


def test_crash_does_not_blame_a_deliberate_override():
    class Dealer(blackjack.BaseDealer):
        def draw(self, face_down=False):
            return super().draw(face_down)

        def play(self, table_seats):
            (yield from self.draw()).points

    assert get_first_finding(Dealer).problem.endswith("no attribute 'points'")


def test_helper_named_play_rounds_is_refused():
    with pytest.raises(TypeError, match=r"play_rounds\(\) is already in use"):
        load_mutant(blackjack.GAME, "play_seat", "play_rounds")


def test_traceback_of_a_broken_rule_omits_internal_exceptions():
    dealer = load_mutant(
        blackjack.GAME, "0, hand.add((yield from self.draw()))", "0, hand"
    )
    traceback = get_first_finding(dealer).traceback
    assert traceback.startswith("Traceback") and "During handling" not in traceback


def test_rounds_reach_every_cell_of_the_tableau():
    rules, classes = bac.rules("punto-banco"), create_actor_classes(bac.GAME)
    random, cells = Random(0), set()
    for scripted in generate_rounds(bac, "punto-banco")["banker draws"]:
        lines = run_case(classes, build_case(rules, scripted, random)).lines
        result = next(ln.message for ln in lines if hasattr(ln.message, "banker"))
        banker_value = sum(card.pips for card in result.banker.cards[:2]) % 10
        cells.add((banker_value, result.player.cards[2].pips))
    assert cells == set(product(range(8), range(1, 11)))


@pytest.mark.parametrize(
    "preset, old, new, rule, problem",
    [
        ("punto-banco", "!= 8", "!= 9", "banker draws", "the Banker "),
        (
            "punto-banco",
            BAC_PAYOUT,
            f"{BAC_PAYOUT} + (bet.amount == 125 and winner == 'banker')",
            "payouts",
            "$1.25 on banker was settled as a gain of $1.19; "
            "these rules give a gain of $1.18",
        ),
        ("classroom", "deal(4)", "deal(6)", "dealing", "which the round does not use"),
        (
            "classroom",
            "banker.value > player",
            "banker.value >= player",
            "ties",
            "was banker; it is tie",
        ),
    ],
)
def test_bac_mistake_fails_one_check_with_a_repeatable_case(
    preset, old, new, rule, problem
):
    dealer = load_mutant(bac.GAME, old, new)
    findings = examine_dealer(dealer, bac.GAME, bac.rules(preset))
    [failure] = [each for each in findings if each.problem]
    assert failure.scene == rule
    assert problem in failure.problem
    assert isinstance(failure.lines[-1].message, bac.dealer.Settled)
    classes = create_actor_classes(bac.GAME, dealer)
    assert (
        run_case(classes, failure.case).failures[0].violation.problem == failure.problem
    )


def test_wrong_win_is_not_charged_to_doubling_or_splitting(upcard, write):
    write("a.py", mutate_source(blackjack.GAME, '"win", stake', '"win", 2 * stake'))
    result = upcard("check blackjack --rules casino --dealer a.py:Dealer --json")
    checks = json.loads(result.out)["submissions"][0]["checks"]
    [failure] = [check for check in checks if not check["passed"]]
    assert (result.status, failure["name"]) == (1, "payouts")
    repeated = upcard(shlex.join([*shlex.split(failure["command"])[1:], "--json"]))
    repeated_checks = json.loads(repeated.out)["submissions"][0]["checks"]
    assert repeated_checks[-1]["problem"] == failure["problem"]


def test_crash_has_a_traceback_and_earns_no_credit_for_the_rules():
    dealer = load_mutant(bac.GAME, "cards[3]", "cards[4]")
    findings = {each.scene: each for each in examine_dealer(dealer, bac.GAME)}
    crash = findings.pop("protocol")
    assert "cards[4])\nIndexError" in crash.traceback
    assert any(isinstance(line.message, OpenRound) for line in crash.lines)
    problems = [finding.problem for finding in findings.values()]
    assert problems == [None, None] + [crash.problem] * 5  # but loading and own work


def insert_statement(before, statement):
    """Return a mutation that runs `statement` first, with the same indentation."""
    indentation = before[: len(before) - len(before.lstrip())]
    return before, f"{indentation}{statement}\n{before}"


HIT_LINE = "                unfinished.insert(0, "
SETTLE_LINE = "        self.settle("
RULES_WITH_HITS = ["hand totals", "player's turn", "naturals", "payouts"]


@pytest.mark.parametrize(
    "mutation, expected_failures",
    [
        (insert_statement(HIT_LINE, "1 / 0"), ["protocol", *RULES_WITH_HITS]),
        (insert_statement(HIT_LINE, "yield"), ["protocol", *RULES_WITH_HITS]),
        (
            insert_statement(HIT_LINE, "while True: yield from self.draw()"),
            ["dealing", *RULES_WITH_HITS],
        ),
        (
            insert_statement(SETTLE_LINE, "assert len(self.hand.cards) < 5"),
            ["protocol", "dealer draws"],
        ),
        (
            insert_statement(SETTLE_LINE, "assert seat.outcome != 'natural'"),
            ["protocol", "naturals"],
        ),
        (
            insert_statement(
                SETTLE_LINE, "self.n = self.m if hasattr(self, 'n') else 0"
            ),
            ["protocol", "dealing"],
        ),
    ],
    ids=[
        "crash on every hit",
        "deadlock on every hit",
        "endless drawing on every hit",
        "crash on a long dealer hand",
        "crash on a natural",
        "crash in every second round",
    ],
)
def test_unfinished_rounds_fail_their_rules(mutation, expected_failures):
    findings = examine_dealer(load_mutant(blackjack.GAME, *mutation), blackjack.GAME)
    failures = [each for each in findings if each.problem or each.skipped]
    assert [each.scene for each in failures] == expected_failures
    assert all(each.case for each in failures)


@pytest.mark.parametrize("dealer", [bac.Dealer, type("Copy", (bac.Dealer,), {})])
def test_unchanged_reference_dealer_is_remarked_on(dealer):
    finding = next(each for each in examine_dealer(dealer, bac.GAME) if each.problem)
    assert finding.scene == "own work"
    with pytest.warns(UserWarning, match="reference Dealer with no change"):
        check_dealer(dealer)


def test_check_dealer_defaults_to_classroom_and_takes_a_game_or_rules(
    short_dealer_search,
):
    dealer = load_mutant(bac.GAME, "self.rules.third_cards", "False")
    check_dealer(dealer, bac.GAME)
    with pytest.raises(AssertionError, match="player draws: the Player stood on"):
        check_dealer(dealer, bac.rules("punto-banco"))


@pytest.mark.parametrize("game", [blackjack.GAME, bac.GAME], ids=lambda game: game.name)
def test_example_dealer_passes_under_all_rules(game):
    findings = list(examine_dealer(load_mutant(game), game, all_rules=True))
    assert [each for each in findings if each.problem or each.skipped] == []
    assert {"naturals", "payouts"} <= {each.scene for each in findings}


@pytest.mark.parametrize(
    "old, new, problem",
    [
        ("return self.upcard.pips == 1\n", "return True\n", "got no turn"),
        (" or self.is_charlie(hand):", ":", "a Charlie wins at once"),
        (
            "if self.is_charlie(hand):",
            "if self.is_charlie(hand) and not self.hand.natural:",
            "was settled as",
        ),
    ],
)
def test_mistake_in_peek_ace_or_charlie_is_found(old, new, problem):
    rules = blackjack.rules("classroom", hole_card="peek-ace", charlie=7)
    with pytest.raises(AssertionError, match=problem):
        check_dealer(load_mutant(blackjack.GAME, old, new), rules)


@pytest.mark.parametrize("game", [blackjack.GAME, bac.GAME], ids=["blackjack", "bac"])
@pytest.mark.parametrize("name", ["deal", "table", "players", "rules"])
@pytest.mark.parametrize("location", ["__init__", "play"])
def test_attribute_that_replaces_an_inherited_one_is_named(game, name, location):
    class Dealer(load_mutant(game)):
        def __init__(self):
            if location == "__init__":
                setattr(self, name, ["Ann"])

        def play(self, bets):
            yield from super().play(bets)
            setattr(self, name, ["Ann"])

    with pytest.raises(RunError, match=f"sets self.{name}, which is already in use"):
        simulate(game.rules(), dealer=Dealer, hands=10, seed=1)
