"""Sessions of Player classes, including those in docs/examples."""

import runpy
from collections import Counter
from functools import partial
from pathlib import Path

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.deck import BaseDeck
from upcard.actors.floor import sessions
from upcard.protocol.cards import parse_cards
from upcard.protocol.errors import RunError
from upcard.protocol.messages import Leave

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
LABOUCHERE = runpy.run_path(str(EXAMPLES / "labouchere.py"))
FollowTheShoe = runpy.run_path(str(EXAMPLES / "follow_the_shoe.py"))["FollowTheShoe"]

#: Bac rounds in the order of dealing, by the initial of the winner: naturals of 9.
BAC_ROUNDS = {"P": "4 K 5 K", "B": "K 4 K 5", "T": "2 3 7 6"}

#: Blackjack rounds that the player wins, loses or ties by standing on 20 or 19.
BLACKJACK_ROUNDS = {"P": "K Q K 9", "B": "J Q 9 J", "T": "T T T T"}


def play_script(rules, player, winners, **options):
    """Return the bankroll in dollars after each round, with a unit of $1."""
    rounds = BAC_ROUNDS if rules.game == "bac" else BLACKJACK_ROUNDS
    cards = parse_cards(" ".join(rounds[winner] for winner in winners))

    class ScriptedDeck(BaseDeck):
        def shuffle(self):
            self.cards = [*cards, *(Counter(self.cards) - Counter(cards)).elements()]

    options = {"bankroll": 10_000, "bet": 100, "rounds": len(winners), **options}
    result = sessions(rules, player, count=1, deck=ScriptedDeck, **options)
    return [cents / 100 for cents in result.totals.bankroll_samples[0].balances[1:]]


@pytest.mark.parametrize(
    "rules, class_name",
    [
        (bac.rules("punto-banco"), "BacLabouchere"),
        (blackjack.rules("casino"), "BlackjackLabouchere"),
    ],
)
def test_labouchere_wins_sum_of_its_list_and_restarts(rules, class_name):
    # 1 2 3 4: lose 5, lose 6, tie, win 7 (2 3 4 5), win 7 (3 4), lose 7 (3 4 7),
    # win 10 (4), win 4. That is 1 + 2 + 3 + 4 ahead, and the next bet is 5.
    balances = play_script(rules, LABOUCHERE[class_name], "BBTPPBPPB")
    assert balances == [95, 89, 89, 96, 103, 96, 106, 110, 105]


def test_labouchere_is_capped_by_table_limit_and_bankroll():
    player, rules = LABOUCHERE["BacLabouchere"], bac.rules("punto-banco")
    balances = play_script(rules, player, "BBBBB", bankroll=2000, max_bet=600)
    assert balances == [15, 9, 3, 0]


def test_follow_the_shoe_bets_on_last_winner():
    # It bets on B B P P P P B, and a winning Banker bet pays 0.95.
    balances = play_script(bac.rules("punto-banco"), FollowTheShoe, "BPPTPBB")
    assert balances == [100.95, 99.95, 100.95, 100.95, 101.95, 100.95, 101.9]


class Martingale:
    multiple = 1

    def bet(self, request):
        return min(self.multiple * request.minimum, request.maximum)

    def on_settled(self, result):
        if won := result.scores[self.seat - 1].won:
            self.multiple = 1 if won > 0 else 2 * self.multiple


class BlackjackMartingale(Martingale, blackjack.BasicPlayer):
    pass


class BacMartingale(Martingale, bac.Player):
    async def choose(self, request):
        return "banker"


@pytest.mark.parametrize(
    "rules, player",
    [(blackjack.rules(seats=3), BlackjackMartingale), (bac.rules(), BacMartingale)],
)
def test_martingale_class_matches_built_in_stakes(rules, player):
    play = partial(sessions, rules, count=40, bet=1000, max_bet=30_000, seed=1)
    assert play(player).totals == play(stakes="martingale").totals


def test_one_instance_sees_bankroll_and_results_of_all_shoes():
    instances = []

    class Accountant(blackjack.BasicPlayer):
        def __init__(self):
            self.balance, self.shoe_count = 100_000, 0
            instances.append(self)

        def bet(self, request):
            assert request.funds == self.balance
            return request.minimum

        def on_settled(self, result):
            self.balance += result.scores[self.seat - 1].net

        def on_reshuffled(self, message):
            self.shoe_count += 1

    rules = blackjack.rules(decks=1, seats=2)
    result = sessions(rules, Accountant, count=10, bet=100, seed=1)
    assert Counter(each.balance for each in instances) == result.totals.final_cents
    assert min(each.shoe_count for each in instances) > 5


@pytest.mark.parametrize("round_count", [0, 3])
def test_player_who_leaves_ends_session_before_that_round(round_count):
    class Leaver(FollowTheShoe):
        def on_bet_request(self, request):
            if request.number > round_count:
                return self.send_answer(Leave(request.number))
            return super().on_bet_request(request)

    result = sessions(bac.rules(), Leaver, count=10, bet=100, seed=1)
    assert result.endings == {"broke": 0, "target": 0, "rounds": 0, "quit": 1}
    assert result.totals.rounds == {round_count: 10}
    assert result.wagered_cents == 10 * round_count * 100


def test_bet_above_bankroll_fails_run():
    class Overdrawn(FollowTheShoe):
        def bet(self, request):
            return request.funds + 1

    with pytest.raises(RunError, match=r"the most you may bet is \$1,000.00"):
        sessions(bac.rules(), Overdrawn, count=3)


def test_mean_interval_allows_for_unobserved_run_of_wins():
    class AllIn(bac.Player):
        def bet(self, request):
            return request.maximum

        def choose(self, request):
            return "player"

    rules = bac.rules("punto-banco", penetration=0)
    result = sessions(rules, AllIn, count=200, rounds=30, stop_at="none", seed=1)
    assert result.money.maximum == 0
    # The Player bet has a house edge of 1.235%.
    assert result.money.mean_interval[1] > 100_000 * (1 - 0.01235) ** 30
