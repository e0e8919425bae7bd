"""Side bets on the actors: their categories, placement, files and intervals."""

import json
from pathlib import Path

import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, sessions, simulate
from upcard.actors.records.tools import check_trace
from upcard.actors.strategy.side_bets import resolve_side_bets
from upcard.actors.testing import rehearse, scripted, stacked
from upcard.actors.user_code.loader import load_class
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.messages import BetRequest
from upcard.protocol.side_bets import parse_side_payout

CASINO, EZ = blackjack.rules("casino"), bac.rules("ez")
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
TAGS = "[tags]\nA=0\n2=0\n3=0\n4=-1\n5=-1\n6=-1\n7=-1\n8=2\n9=2\n10=0\n"


def play_round(rules, cards, side_bets, player=None, **options):
    terms = stacked(rules, cards, **options)
    terms = terms.replace(side_bets=resolve_side_bets(rules, side_bets))
    return rehearse(terms, player)


@pytest.mark.parametrize(
    "name, cards, category, won",
    [
        ("21+3", "7H 7H 7H", "suited-trips", 10000),
        ("21+3", "QS AS KS", "straight-flush", 4000),
        ("21+3", "7H 7D 7H", "trips", 3000),
        ("21+3", "AS 2D 3S", "straight", 1000),
        ("21+3", "KS 2S AS", "flush", 500),
        ("21+3", "KS 2D AS", "loss", -100),
        ("perfect-pairs", "8H 6S 8H", "perfect", 2500),  # which is then split
        ("perfect-pairs", "8H 6S 8D TS 8C 8S", "coloured", 1200),
        ("perfect-pairs", "8H 6S 8D TS TC 8C", "coloured", 1200),  # 8D is resplit
        ("perfect-pairs", "8H 6S 8C", "mixed", 600),
        ("perfect-pairs", "KH 6S QH", "loss", -100),
        ("lucky-ladies", "QH AS QH KD", "queens-with-natural", 100000),
        ("lucky-ladies", "QH AS QH 9D", "queens", 12500),
        ("lucky-ladies", "JC 5S JC", "matched", 1900),
        ("lucky-ladies", "AC 5S 9C", "suited", 900),
        ("lucky-ladies", "TC 5S KD", "any", 400),
        ("royal-match", "QC 5S KC", "royal", 2500),
        ("royal-match", "2C 5S KC", "suited", 250),
        ("buster", "AS 6S KD TC 9D", "3", 200),  # against a natural
        ("buster", "TS 2S KD 2C 2D 2H 2S 2D 2H 2C TD", "8", 25000),
        ("buster", "TS 7S KD TC", "loss", -100),
    ],
)
def test_blackjack_categories(name, cards, category, won):
    (score,) = play_round(CASINO, cards, [name]).scores
    assert [(s.category, s.won) for s in score.side_bets] == [(category, won)]
    assert score.net == score.won + won


@pytest.mark.parametrize(
    "name, cards, category, won",
    [
        ("player-pair", "KS 4D KH 5D", "win", 1100),
        ("banker-pair", "KS 4D QH 5D", "loss", -100),
        ("dragon-7", "6S 2D KH KD 5C", "win", 4000),
        ("dragon-7", "6S 7D KH KD", "loss", -100),
        ("panda-8", "3S 7D KH KD 5C", "win", 2500),
        ("lucky-6", "3S 6D KH KD AC", "two-cards", 1200),
        ("dragon-bonus-player", "8S 8D KH KD", "natural-tie", 0),
        ("dragon-bonus-player", "9S KC KH KD", "natural", 100),
        ("dragon-bonus-banker", "KS KC KH KD TC 9C", "by-9", 3000),
        ("tie", "8S 8D KH KD", "win", 800),
    ],
)
def test_bac_categories(name, cards, category, won):
    (score,) = play_round(EZ, cards, [name]).scores
    assert [(s.category, s.won) for s in score.side_bets] == [(category, won)]


@pytest.mark.parametrize(
    "preset, cards, outcome, won",
    [
        ("ez", "6S 2D KH KD 5C", "push", 0),
        ("ez", "6S 7D KH KD", "win", 100),
        ("super-6", "3S 6D KH KD AC", "win", 50),
        ("super-6", "6S 2D KH KD 5C", "win", 100),
    ],
)
def test_commission_free_banker_bet(preset, cards, outcome, won):
    (score,) = play_round(bac.rules(preset), cards, [], scripted("banker")).scores
    assert (score.outcome, score.won) == (outcome, won)


def test_funds_limit_the_side_bets_and_then_the_double():
    side_bets = ["21+3=5", "buster=1", "royal-match"]
    run = play_round(CASINO, "6S 5D 5H TC TD TH", side_bets, bankroll=250)
    (score,) = run.scores
    assert [each.name for each in score.side_bets] == ["buster"]
    assert score.won == 100  # 11 against 5 would be doubled


def test_player_chooses_among_the_offers():
    class Choosy(blackjack.GAME.default_player):
        names = ["buster"]

        def choose_side_bets(self, request):
            return self.names

    run = play_round(CASINO, "TS 7S KD TC", ["21+3", "buster=2"], Choosy)
    assert run.messages(BetRequest)[0].side_bets == (("21+3", 100), ("buster", 200))
    assert [each.name for each in run.scores[0].side_bets] == ["buster"]
    for Choosy.names in (["buster"] * 2, ["royal-match"], "buster", [1]):
        with pytest.raises(RunError, match="side bet"):
            play_round(CASINO, "TS 7S KD TC", ["21+3", "buster"], Choosy)


def test_counted_bet_is_offered_from_its_trigger():
    rules, cards = bac.rules("ez", decks=1), "8S 9D KH KD"
    # The running count is then 4, with 48 cards unseen: a true count of 4.33.
    for trigger, offer_counts in [(4, [0, 1]), (5, [0, 0]), (0, [1, 1])]:
        Path("bet.toml").write_text(f'bet = "dragon-7"\ntrigger = {trigger}\n{TAGS}')
        requests = play_round(rules, cards, ["bet.toml"], rounds=2).messages(BetRequest)
        assert [len(each.side_bets) for each in requests] == offer_counts


@pytest.mark.parametrize(
    "text, problem",
    [
        ("", "names no side bet"),
        ('bet = "dragon7"', "dragon-7"),
        ('bet = "21+3"', "not a side bet of bac"),
        ('bet = "tie"\nstake = 5', "unknown key"),
        ('bet = "tie"\n[pays]\nwins = 9', "unknown key"),
        ('bet = "tie"\n[pays]\nwin = -9', "must be a ratio"),
        ('bet = "tie"\n[pays]\nwin = 100000', "from 0 to 99,999, not 100000"),
        ('bet = "tie"\npays = 9', "must be a table"),
        ('bet = "tie"\ntrigger = 4', "both a trigger and"),
        (f'bet = "tie"\n{TAGS}', "both a trigger and"),
        (f'bet = "tie"\n{TAGS}trigger = 4', "both a trigger and"),
        (f'bet = "tie"\ntrigger = 99\n{TAGS}', "trigger"),
    ],
)
def test_bad_file_is_refused_with_its_name(text, problem):
    Path("bet.toml").write_text(text)
    with pytest.raises(InputError, match=f"bet.toml.*{problem}"):
        resolve_side_bets(EZ, ["bet.toml"])


@pytest.mark.parametrize(
    "sources",
    ["tie", None, {"tie": 500}, [("tie", 5)]]
    + [["tie", "tie=2"], ["tie=0"], ["tie=x"], ["tie"] * 9],
)
def test_bad_list_is_refused(sources):
    with pytest.raises(InputError) as caught:
        resolve_side_bets(EZ, sources)
    assert caught.value.parameter == "side_bets"


def test_side_bets_that_read_no_final_hand_leave_the_main_bet_alone():
    options = dict(hands=2000, seed=3)
    plain = simulate(CASINO, **options)
    result = simulate(CASINO, side_bets=["21+3"], trace="trace", **options)
    assert result.tally == plain.tally and result.side_bets[0].bet_count == 2000
    assert check_trace("trace").ok
    text = Path("trace").read_text().replace('"won":500}', '"won":600}', 1)
    Path("trace").write_text(text)
    assert not check_trace("trace").ok


@pytest.mark.parametrize("preset", ["classroom", "casino"])
def test_custom_dealer_gives_the_same_results(preset):
    dealer = load_class(f"{EXAMPLES}/dealer.py:Dealer", blackjack.BaseDealer, "dealer")
    options = dict(side_bets=["buster", "perfect-pairs"], hands=1500, seed=1)
    results = [
        simulate(blackjack.rules(preset), dealer=d, **options) for d in (dealer, None)
    ]
    assert results[0].side_bets == results[1].side_bets


def test_own_bet_reaches_a_worker_process():
    @bac.side_bet("test-big", {"win": "1:2"})
    def count_cards(player_card_count, banker_card_count):
        return "win" if player_card_count + banker_card_count > 4 else None

    options = dict(side_bets=["test-big"], hands=3000, seed=1)
    crews = Crew(engine="actors", workers=1), Crew(engine="actors", workers=2)
    first, second = (simulate(EZ, crew=crew, **options).side_bets[0] for crew in crews)
    assert first.categories == second.categories
    assert 0.55 < first.categories["win"] / 3000 < 0.7


def test_sessions_pay_side_bets_from_the_bankroll():
    options = dict(count=20, rounds=30, bet=100, seed=1, crew=Crew(engine="actors"))
    plain = sessions(EZ, **options)
    result = sessions(EZ, side_bets=["player-pair=12"], **options)
    difference = round(20 * (result.money.mean - plain.money.mean))
    assert (difference + 600 * 1200) % (12 * 1200) == 0 and difference


def test_interval_is_withheld_until_the_top_payout_is_small(upcard):
    line = "simulate blackjack --rules casino --hands 9000 --seed 1"
    line += " --side-bet royal-match --side-bet lucky-ladies"
    common, rare = json.loads(upcard(f"{line} --json").out)["side_bets"]
    assert common["interval"][0] < common["mean"] < common["interval"][1]
    assert (rare["bets"], rare["interval"], rare["std_error"]) == (9000, None, None)
    assert "too little data" in upcard(line).out


@pytest.mark.parametrize("value", ["bet.toml", "bet.toml=5"])
def test_output_cannot_replace_a_side_bet_file(upcard, value):
    Path("bet.toml").write_text('bet = "tie"')
    result = upcard(
        f"simulate bac --hands 1 --side-bet {value} --log bet.toml --overwrite"
    )
    assert (result.status, Path("bet.toml").read_text()) == (2, 'bet = "tie"')


def test_sessions_json_names_the_side_bets(upcard):
    result = upcard("sessions bac --side-bet tie=10 --sessions 5 --json").json
    assert result["side_bets"] == [{"name": "tie", "bet_cents": 1000}]


@pytest.mark.parametrize(
    "expected, values",
    [
        ("1000:1", [1000, 1000.0, "1,000", "1000 to 1", "1,000 : 1", "1000/1"]),
        ("99999:1", [99_999, "99999:1"]),
        ("0:1", [0, 0.0, "0:1", "Push"]),
        ("5:2", [2.5, "5:2", "2.5 to 1"]),
        ("2:11", ["2:11"]),
    ],
)
def test_side_payout_accepts_each_notation(expected, values):
    assert {parse_side_payout(value) for value in values} == {expected}


@pytest.mark.parametrize(
    "name, pays, function, problem",
    [
        ("Lucky 7", {"win": 1}, lambda first: None, "'Lucky 7' cannot.*a-z"),
        ("invalid", {3: 1}, lambda first: None, "3 cannot.*a string"),
        ("invalid", ["win"], lambda first: None, "pays: must map 1 to 30"),
        ("invalid", {}, lambda first: None, "pays: must map 1 to 30"),
        ("invalid", {"win": 1}, lambda *, first: None, "first as one positional"),
    ],
)
def test_invalid_definition_is_refused(name, pays, function, problem):
    with pytest.raises(InputError, match=problem):
        blackjack.side_bet(name, pays)(function)


def test_sessions_that_could_overflow_a_compiled_bankroll_use_the_actors():
    Path("bet.toml").write_text('bet = "tie"\npays = { win = 99999 }')
    options = dict(count=1, rounds=10**6, side_bets=["bet.toml=1000000"])
    with pytest.raises(InputError, match="engine: .*winnings in 64 bits"):
        sessions(EZ, crew=Crew("compiled"), **options)


def test_default_run_with_a_side_bet_is_compiled():
    result = simulate(bac.rules("ez"), side_bets=["dragon-7"], seed=1)
    assert (result.engine, result.hands) == ("compiled", 1_000_000)


@pytest.mark.parametrize("game, name", [(blackjack, "buster"), (bac, "tie")])
def test_built_in_side_bet_cannot_be_redefined(game, name):
    with pytest.raises(InputError, match=f"name: {name} is a built-in side bet"):
        game.side_bet(name, {"win": 1})(lambda: "win")


def test_own_side_bet_can_be_redefined_with_a_name_of_another_game():
    for payout in 1, 3:
        bac.side_bet("buster", {"win": payout})(lambda player: "win")
    result = simulate(EZ, side_bets=["buster"], hands=10, seed=1)
    assert result.side_bets[0].net_cents == 10 * 300


def test_file_does_not_shadow_a_side_bet_of_the_same_name():
    Path("tie").write_text('bet = "dragon-7"')
    result = simulate(EZ, side_bets=["tie", "./tie"], hands=10, seed=1)
    assert [each.name for each in result.side_bets] == ["tie", "dragon-7"]
