"""Results state when the game lacks standard moves, or when payouts are rounded."""
import pytest

from upcard.actors import blackjack
from upcard.actors.strategy.charts.chart import Chart

#: The published probabilities of a Banker win and a Player win with eight decks.
BANKER_WINS, PLAYER_WINS = 0.458597423, 0.446246609


@pytest.mark.parametrize(
    "command",
    [
        "solve blackjack",
        "solve blackjack --hand T,6 --upcard 9",
        "simulate blackjack --hands 10",
        "compare blackjack --hands 10 --strategy basic --strategy mimic",
        "sessions blackjack --sessions 2 --bet 1",
        "play blackjack",
    ],
)
def test_result_has_notes_only_for_changed_rules(upcard, command):
    changed_output = upcard(f"{command} --blackjack-pays 7:3").out
    assert "no doubling or splitting" in changed_output
    assert "natural from $2.33333 to $2.33" in changed_output
    default_output = upcard(command).out
    assert "no doubling" not in default_output and "rounding" not in default_output


@pytest.mark.parametrize("bet, payout", [(1, 0.97), (100, 0.975)])
def test_solve_bac_rounds_payout_of_given_bet(upcard, bet, payout):
    command = f"solve bac --rules punto-banco --banker-pays 39:40 --bet {bet}"
    mean = upcard(f"{command} --json").json["mean"]["banker"]
    assert mean == pytest.approx(payout * BANKER_WINS - PLAYER_WINS, abs=1e-8)
    has_note = "Banker payout from $0.975 to $0.97" in upcard(command).out
    assert has_note == (bet == 1)


def test_solve_blackjack_rounds_natural_payout_of_given_bet(upcard):
    dollar_mean, exact_mean = (
        upcard(f"solve blackjack --blackjack-pays 7:3 --bet {bet} --json").json["mean"]
        for bet in (1, 3)
    )
    # Two decks: the player has a natural and the dealer does not.
    probability = 2 * 8 * 32 / (104 * 103) * (1 - 2 * 7 * 31 / (102 * 101))
    assert exact_mean - dollar_mean == pytest.approx(probability * (7 / 3 - 2.33))


def test_solve_blackjack_rounds_surrender_refund_of_given_bet(upcard):
    result = upcard(
        "solve blackjack --rules LS --hand T,6 --upcard 9 --bet 1.01 --json"
    )
    assert result.json["moves"]["surrender"] == pytest.approx(-51 / 101)


def test_odd_bet_rounds_every_half_bet():
    rules = blackjack.rules("atlantic-city")
    rounded_payouts = rules.list_rounded_payouts(101)
    assert [payout.exact_cents for payout in rounded_payouts] == [151.5, 50.5, 50.5]
    assert rules.list_rounded_payouts(102) == []


@pytest.mark.parametrize("option, stream", [("", "out"), ("--json", "err")])
def test_solve_prints_chart_warnings(upcard, monkeypatch, option, stream):
    monkeypatch.setattr(Chart, "list_warnings", lambda chart, rules: ["A warning."])
    result = upcard(f"solve blackjack --strategy mimic {option}")
    assert "A warning." in getattr(result, stream)


@pytest.mark.parametrize(
    "command", ["solve bac", "simulate bac --hands 10", "sessions bac --sessions 2"]
)
@pytest.mark.parametrize(
    "options, has_third_cards, ties_push",
    [
        ("", False, False),
        ("--third-cards --penetration 0", True, False),
        ("--on-tie push", False, True),
        ("--rules punto-banco", True, True),
    ],
)
def test_bac_result_opens_with_differences_from_punto_banco(
    upcard, command, options, has_third_cards, ties_push
):
    opening = " ".join(upcard(f"{command} {options}").out.splitlines()[:3])
    assert opening and ("no third cards" not in opening) == has_third_cards
    assert ("lose on a tie" not in opening) == ties_push
