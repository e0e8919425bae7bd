"""Bet reviews, the hidden count, and restoring earlier rounds."""
import re

import pytest

from upcard.actors import blackjack
from upcard.actors.strategy.bet_coach import build_default_ramp
from upcard.actors.strategy.counting.system import BUILT_IN_SYSTEMS
from upcard.cli.human.plain import PlainBlackjackView
from upcard.cli.human.training import TableCount, Training
from upcard.cli.human.tray import DiscardTray
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.blackjack.messages import Settled
from upcard.protocol.blackjack.rules import FinishedHand
from upcard.protocol.cards import parse_cards
from upcard.protocol.messages import Reshuffled, Score
from upcard.protocol.terms import Terms
from upcard.protocol.trace import Line

PLAY_COUNTING = "play blackjack --rules casino --count hi-lo"


def test_ramp_reviews_bets_in_units_of_bet_option(upcard):
    # Five low cards and a 7 leave +5 in 46 cards: a true count of +5.
    line = f"{PLAY_COUNTING} --decks 1 --bet 5 --ramp 0:1,3:4 --cards '2 6 3 5 4 7'"
    result = upcard(line, "5", "s", "5", "q")
    assert "the ramp bets $20.00 at a true count of +5, not $5.00." in result.out
    assert "1 of 2 bets were correct (50%)" in result.out


def test_coach_names_index_only_where_count_decides(upcard, write):
    tags = "A=-1 10=-1 2=1 3=1 4=1 5=1 6=1 7=0 8=0 9=0".replace(" ", "\n")
    write("mine.toml", f'[tags]\n{tags}\n[double]\n"9 v 2" = 1\n')
    game = "play blackjack --rules casino --decks 1 --bet 1 --coach --count mine.toml"
    result = upcard(f"{game} --cards '5 2 4 T 9 T' --trace t.jsonl", "h", "s", "q")
    assert "The index is +1: double at +1 or more, else hit." in result.out
    assert result.out.count("The index") == 1
    assert "hard 9 against 2: double, not hit (index +1)" in result.out
    result = upcard("play blackjack --drill t.jsonl --count mine.toml", "d", "q")
    assert re.search(r"correct to double at a true count of \+[1-5]\.", result.out)


def test_ramp_is_capped_at_bankroll(upcard):
    result = upcard(f"{PLAY_COUNTING} --ramp 0:50 --bankroll 20", "all", "q")
    assert "1 of 1 bets were correct" in result.out


def test_coach_uses_default_ramp_unless_bet_is_fixed(upcard):
    line = f"{PLAY_COUNTING} --coach --cards 'A 5 K 5' --hands 1"
    assert "the ramp bets $1.00 at a true count of +0" in upcard(line, "9").out
    assert "ramp" not in upcard(f"{line} --bet 9").out.lower()


@pytest.mark.parametrize(
    "name, expected",
    [
        ("hi-lo", "1:1,2:2,3:4,4:6,5:8"),
        ("zen", "2:1,3:2,5:4,7:6,8:8"),  # 1.7 times Hi-Lo
        ("ko", "-5:1,-2:2,1:4,4:6,7:8"),  # the pivot, +4, is a true count of +4
    ],
)
def test_default_ramp_is_scaled_to_system(name, expected):
    assert str(build_default_ramp(BUILT_IN_SYSTEMS[name], 6)) == expected


@pytest.mark.parametrize(
    "flags, expected_error",
    [
        ("--ramp 0:1", "--ramp requires --count"),
        ("--hide-count", "--hide-count requires --count"),
        ("--count hi-lo --ramp 0:1,2:2x4", "--ramp: a person plays one hand"),
        ("--count hi-lo --ramp 0:0,2:4", "--ramp: every step must bet at least"),
    ],
)
def test_play_rejects_unusable_training_option(upcard, flags, expected_error):
    result = upcard(f"play blackjack {flags}")
    assert result.status == 2 and expected_error in result.err


@pytest.mark.parametrize(
    "answer, verdict, score", [("-1", ", as you said", "100%"), ("2", ", not +2", "0%")]
)
def test_hidden_count_is_asked_and_scored(upcard, answer, verdict, score):
    # The first round counts -1, and each later one 0. No round needs a move.
    cards = "A 5 K 7 " + "A 5 K 5 " * 6
    line = f"{PLAY_COUNTING} --hide-count --bet 1 --hands 7 --cards '{cards}'"
    result = upcard(line, *[answer, answer, ""] * 7)
    assert "Running count" not in result.out
    assert f"the running count is -1{verdict}." in result.out
    assert f"the true count is -1{verdict}: -1 over " in result.out
    assert f"running counts were correct ({score})" in result.out
    assert f"true counts were correct ({score})" in result.out


@pytest.mark.parametrize(
    "answer, is_correct", [(2, False), (3, True), (3.5, True), (4, True), (5, False)]
)
def test_true_count_may_come_from_exact_decks_or_from_tray(answer, is_correct):
    # +14 over 191 cards is +3.8. The tray shows 2.5 decks, and +14 over 3.5 is +4.
    count = TableCount(BUILT_IN_SYSTEMS["hi-lo"], 6, is_hidden=True)
    count.set_discards(parse_cards("5 " * 14) + parse_cards("8") * 107)
    tray = DiscardTray(blackjack.rules("casino"))
    tray.card_count = len(count.discards)
    assert count.review_count(1, "true count", answer, tray).is_correct == is_correct


def test_tray_fills_and_empties_with_shoe(upcard):
    line = f"play blackjack --decks 1 --reshuffle-below 30 --cards '{'A 5 K 5 ' * 2}'"
    result = upcard(f"{line} --hands 12 --seed 1", *["s", ""] * 12)
    first_shoe, second_shoe = result.out.split("shuffles a fresh shoe.")[:2]
    estimates = re.findall(r"Discard tray: about (.*) of 1 deck", first_shoe)
    assert estimates[:2] == ["0", "0.25"]  # 4 and 8 of 52 cards
    assert "tray" not in second_shoe.split("Round")[0]


def test_restore_applies_bankroll_and_count_without_output(capsys):
    rules = blackjack.rules("classroom")
    terms = Terms(rules, 1, bankroll=10_000)
    count = TableCount(BUILT_IN_SYSTEMS["hi-lo"], rules.decks, is_hidden=False)
    view = PlainBlackjackView(terms, [1], {}, Training(False, count))
    hand, dealer = Hand.of(*parse_cards("T T")), Hand.of(*parse_cards("T 9"))
    result = Settled((Score("win", 500, 500),), 4, ((FinishedHand(hand),),), dealer)
    for message in result, Reshuffled(False), result:
        view.restore_line(Line(1, 1, 1, "dealer", "player1", message))
    assert view.accounts[1].history == [10_000, 10_500, 11_000]
    assert count.counter.get_running_count() == -3
    assert capsys.readouterr().out == ""
