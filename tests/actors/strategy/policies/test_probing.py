from functools import partial

import pytest

from upcard.actors import blackjack
from upcard.actors.blackjack.players import BasicPlayer, ChartPlayer
from upcard.actors.strategy.chart_loader import create_built_in_chart
from upcard.actors.strategy.solver import solve, solver
from upcard.protocol.blackjack.hand import Hand
from upcard.protocol.cards import Card
from upcard.protocol.errors import InputError

CASINO = blackjack.rules("casino")


def create_player_class(decide):
    return type("Custom", (blackjack.Player,), {"decide": decide})


def test_player_is_priced_like_its_chart():
    chart = create_built_in_chart(CASINO, "mimic")
    actual, expected = solve(CASINO, partial(ChartPlayer, chart)), solve(CASINO, chart)
    assert actual.mean == pytest.approx(expected.mean, abs=1e-12)
    assert [mistake.cost for mistake in actual.mistakes] == pytest.approx(
        [mistake.cost for mistake in expected.mistakes]
    )


def test_insurance_is_included_in_mean():
    class Insured(BasicPlayer):
        def accept(self, offer):
            return True

    expected = (96 / 311 - 215 / 311 / 2) / 13
    assert solve(CASINO, Insured).regret == pytest.approx(-expected)


def test_two_card_exception_is_priced_without_chart():
    rules = blackjack.rules()

    class Deviating(BasicPlayer):
        def on_turn(self, turn):
            blackjack.Player.on_turn(self, turn)

        def decide(self, turn):
            pips = sorted(card.pips for card in turn.hand.cards)
            if pips == [9, 10] and turn.upcard.pips == 6:
                return "hit"
            return self.chart.select_move(turn.hand, turn.upcard, turn.moves)

    values = solver(rules).move_values(Hand.of(Card["TS"], Card["9S"]), Card["6S"])
    expected = 2 * 32 * 8 * 8 / (104 * 103 * 102) * (values["stand"] - values["hit"])
    analysis = solve(rules, Deviating)
    (mistake,) = analysis.mistakes
    assert (analysis.chart, mistake.played) == (None, "mixed")
    assert (analysis.regret, mistake.cost) == pytest.approx((expected, expected))


@pytest.mark.parametrize(
    "should_hit",
    [
        lambda player, turn: len(turn.hand.cards) == 5,
        lambda player, turn: turn.upcard.rank == "K",
        lambda player, turn: turn.hand.cards[0].suit == turn.hand.cards[1].suit,
        lambda player, turn: len(turn.seen) > 4,
        lambda player, turn: player.random.random() < 0.5,
        lambda player, turn: player.shoe > 3,
    ],
)
def test_inconsistent_player_is_refused(should_hit):
    player = create_player_class(
        lambda self, turn: "hit" if should_hit(self, turn) else "stand"
    )
    with pytest.raises(InputError, match="answered .* against .*, but .* against"):
        solve(CASINO, player)


@pytest.mark.parametrize(
    "policy, message",
    [
        (lambda observation: 3, "not 'split'"),
        (lambda observation: None, "from 0 to 4"),
        (lambda observation: 1 / 0, "crashed in test_probing.py.*ZeroDivisionError"),
        (create_player_class(lambda self, turn: "fold"), "not 'fold'"),
        (blackjack.Player, "must implement decide"),
        (BasicPlayer(), "not an instance"),
        (7, "must be a chart"),
    ],
)
def test_invalid_policy_is_reported(policy, message):
    with pytest.raises(InputError, match=message):
        solve(CASINO, policy)


def test_policy_that_does_not_resplit_is_refused():
    rules = blackjack.rules("casino", surrender="late")
    with pytest.raises(InputError, match="must be resplit"):
        solve(rules, lambda state: 3 * (state.pair and state.can_surrender))
