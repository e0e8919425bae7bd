"""A third game needs no change to the library. In Red, a red card wins."""
import csv
from dataclasses import replace
from pathlib import Path

import pytest

from upcard.actors import authoring
from upcard.actors.authoring import SHOE_SETTINGS, BaseDealer, Game, Player, Rulebook
from upcard.actors.floor import Crew, replay, sessions, simulate
from upcard.actors.floor.crew import MIN_PARALLEL_HANDS
from upcard.actors.game.definition import DEFINED_GAMES
from upcard.actors.game.registry import get_game
from upcard.actors.records.tools import check_trace
from upcard.actors.testing import check_player, rehearse, stacked
from upcard.protocol import messages
from upcard.protocol.errors import InputError, RunError


class Rules(authoring.Rules, tag="red"):
    pass


class Dealer(BaseDealer):
    def play_round(self, funds):
        bet = yield self.send_question(0, self.create_bet_request(0, funds[0]))
        [card] = (yield self.deck(messages.Deal(1))).cards
        outcome, sign = ("win", 1) if card.suit in "DH" else ("loss", -1)
        score = messages.Score(outcome, bet.amount, sign * bet.amount)
        result = messages.Settled((score,), 1)
        self.broadcast(result)
        self.table(result)


PRESETS = {"classroom": {"decks": 1, "reshuffle-below": 1}}
RULEBOOK = Rulebook(Rules, SHOE_SETTINGS, PRESETS)


@pytest.fixture(autouse=True)
def red():
    yield Game(rulebook=RULEBOOK, dealer_class=Dealer, outcomes=("win", "loss"))
    DEFINED_GAMES.pop("red", None)


def test_new_game_settles_each_stacked_card_by_its_colour(red):
    terms = stacked(red.rules(), "AH 2S 3C KD", bet=500, rounds=4)
    assert [score.won for score in rehearse(terms).scores] == [500, -500, -500, 500]


def test_new_game_log_matches_its_replayed_cards(red):
    result = simulate(red.rules(), hands=52 * 40, seed=1, log="log.csv")
    assert result.outcomes == {"win": 26 * 40, "loss": 26 * 40}
    rows = csv.DictReader(Path("log.csv").read_text().splitlines())
    lines = replay(red.rules(), seed=1, shoe=7)
    deals = [line.message for line in lines if isinstance(line.message, messages.Dealt)]
    expected = ["win" if deal.cards[0].suit in "DH" else "loss" for deal in deals]
    assert [row["outcome"] for row in rows if row["shoe"] == "7"] == expected


def test_auditor_detects_a_forged_payout_in_a_new_game(red):
    simulate(red.rules(), hands=5, cards="AH", trace="trace")
    assert check_trace("trace").ok
    trace = Path("trace")
    trace.write_text(trace.read_text().replace('"won":100', '"won":200', 1))
    assert "Settled from dealer to player1 has scores" in check_trace(trace).problem


def test_new_game_sessions_break_even_over_a_whole_deck(red):
    result = sessions(red.rules(), count=20, bankroll=10_000, bet=100, rounds=52)
    assert (result.money.minimum, result.money.maximum) == (10_000, 10_000)


def test_conformance_suite_checks_a_new_games_player(red):
    class OverbettingPlayer(Player):
        def bet(self, request):
            return request.maximum + 1

    check_player(Player)
    with pytest.raises(AssertionError, match="player1 was refused"):
        check_player(OverbettingPlayer)


def test_compiled_engine_rejects_a_game_without_a_kernel(red):
    with pytest.raises(InputError, match="the compiled engine cannot play red"):
        simulate(red.rules(), crew=Crew("compiled"))


def create_rulebook(tag, module=__name__):
    rules_type = type(Rules)("Rules", (Rules,), {"__module__": module}, tag=tag)
    return replace(RULEBOOK, rules_type=rules_type)


class Offer(authoring.Question):
    answer_types = (authoring.Answer,)


@pytest.mark.parametrize(
    "arguments, expected",
    [
        ({"name": "other"}, "name: must be 'red', the tag"),
        ({"rulebook": create_rulebook("bac")}, "name of a built-in game"),
        ({"rulebook": create_rulebook("baccarat")}, "name of a built-in game"),
        ({"rulebook": create_rulebook("red", "other")}, "'red' is already defined in"),
        ({"rulebook": create_rulebook("Red Game")}, "lowercase letters"),
        ({"rulebook": replace(RULEBOOK, presets={})}, "must include classroom"),
        (
            {"rulebook": replace(RULEBOOK, presets={"classroom": {"penetration": 0}})},
            "classroom must set decks",
        ),
        (
            {"rulebook": replace(RULEBOOK, presets=PRESETS | {"big": {"decks": 9}})},
            "big is invalid: decks",
        ),
        ({"rulebook": replace(RULEBOOK, settings={})}, "must include SHOE_SETTINGS"),
        ({"dealer_class": Player}, "dealer_class: .* not a subclass of BaseDealer"),
        ({"messages": [Offer]}, "must have a method on_offer"),
        ({"messages": [authoring.Question]}, "must set answer_types"),
        ({"log_columns": ("card",)}, "must be given with `get_log_values`"),
    ],
)
def test_game_rejects_invalid_definition(red, arguments, expected):
    with pytest.raises(InputError, match=expected):
        Game(**{"rulebook": RULEBOOK, "dealer_class": Dealer} | arguments)
    assert get_game("red") is red


def test_simulate_rejects_rules_of_a_replaced_definition(red):
    Game(rulebook=create_rulebook("red"), dealer_class=Dealer)
    with pytest.raises(InputError, match="another definition of red"):
        simulate(red.rules(), hands=1)


def test_game_in_a_script_runs_in_one_process_by_default(red):
    class RecordingDealer(Dealer):
        def play_round(self, funds):
            rounds.append(funds)
            return super().play_round(funds)

    rounds = []
    game = Game(rulebook=RULEBOOK, dealer_class=RecordingDealer)
    simulate(game.rules(), hands=MIN_PARALLEL_HANDS)
    assert len(rounds) == MIN_PARALLEL_HANDS


def test_strategy_of_another_new_game_is_refused(red):
    class OtherPlayer(Player):
        pass

    other = Game(rulebook=RULEBOOK, dealer_class=Dealer, player_class=OtherPlayer)
    with pytest.raises(InputError, match="Player does not play red"):
        simulate(other.rules(), red.create_strategy(red.rules()), hands=1)


def test_get_game_accepts_baccarat():
    assert get_game("baccarat") == get_game("bac")


class OwnHandlersPlayer(Player):
    def on_bet_request(self, request):
        self.send_answer(authoring.Bet(request.number, request.minimum))

    def on_settled(self, result):
        pass


class FixedBetPlayer(Player):
    def bet(self, request):
        return 100


def test_progression_is_used_or_refused_whatever_a_player_overrides():
    strategies = {"plain": Player, "own": OwnHandlersPlayer, "fixed": FixedBetPlayer}
    game = Game(rulebook=RULEBOOK, dealer_class=Dealer, strategies=strategies)

    def run_sessions(name, stakes="martingale"):
        options = {"count": 20, "bet": 100, "stakes": stakes, "seed": 1}
        return sessions(game.rules(), name, **options).get_tables()["final_cents"]

    assert run_sessions("own") == run_sessions("plain") != run_sessions("own", "flat")
    with pytest.raises(RunError, match=r"bet \$1.00 where martingale bets \$2.00"):
        run_sessions("fixed")
