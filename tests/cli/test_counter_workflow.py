"""A counter's steps, from the indices to a trip, must agree with each other."""
import shlex

import pytest

from upcard.actors import blackjack
from upcard.actors.floor import find_ramp, sessions, simulate
from upcard.actors.strategy.indices import generate_indices
from upcard.cli.views.indices import render_indices

CASINO = blackjack.rules("casino")
TAGS = "[tags]\n2=1\n3=1\n4=1\n5=1\n6=1\n7=0\n8=0\n9=0\n10=-1\nA=-1\n"
COUNTER = "blackjack --rules casino --count hi-lo"


@pytest.mark.parametrize("index_count", [25, 40])
def test_index_chart_keeps_surrender_and_shares_a_total_with_its_pair(index_count):
    rules = blackjack.rules("casino", surrender="late")
    table = render_indices(generate_indices(rules, indices=index_count)).tables[-1]
    rows = {tuple(name.split()): [c.code for c in cells] for name, *cells in table.rows}
    assert all(cell.startswith("R") for cell in rows["hard", "16"][-3:])
    assert rows["hard", "16"][-2].endswith("/S0/H")
    assert rows["pair", "5"][-2:] == rows["hard", "10"][-2:] != ["H", "H"]


def test_compare_fits_a_ramp_for_two_hands(upcard):
    result = upcard(f"compare {COUNTER} --vary spots=1,2 --hands 200k --seed 1")
    assert result.status == 0 and "2x12" in result.out


def test_printed_options_reproduce_the_measurement(upcard):
    run = f"{COUNTER} --hands 2M --seed 1"
    command = f"ramp {run} --bankroll 50000 --wong-in 1 --wong-out=-2 --spots 2"
    out = upcard(command).out
    assert "fresh shoe is assumed to take no time" in out
    options = out.partition("To simulate it at this table: ")[2].partition("\n")[0]
    assert len(shlex.split(options)) > 2
    expected = upcard(f"{command} --json").json["hourly_win_cents"]
    assert upcard(f"simulate {run} {options} --json").json[
        "hourly_win_cents"
    ] == pytest.approx(expected)


def test_ramp_from_find_ramp_implies_the_base_bet():
    counter = blackjack.strategy(CASINO, count="hi-lo", wong_in=1)
    options = {"bankroll": 10**7, "seed": 1}
    ramp = find_ramp(CASINO, counter, min_bet=1500, hands=2 * 10**6, **options).ramp
    counter = blackjack.strategy(CASINO, count="hi-lo", ramp=ramp)
    assert sessions(CASINO, counter, count=2, **options).terms.min_bet == 1500
    assert simulate(CASINO, counter, hands=1).config.unit == 1500


def test_play_defaults_to_the_smallest_bet_of_a_dollar_ramp(upcard):
    out = upcard(f"play {COUNTER} --ramp 0:$15,2:$40 --seed 1", "q").out
    assert "[$15.00]" in out


def test_count_file_without_indices_is_pointed_out(upcard, write):
    line = f"simulate blackjack --count {write('mine.toml', TAGS)} --hands 10"
    assert "mine has no indices" in upcard(line).out
    assert "no indices" not in upcard(f"{line} --indices none").out


def test_setting_below_a_table_header_is_explained(upcard, write):
    path = write("mine.toml", TAGS + "insurance = 3")
    result = upcard(f"simulate blackjack --count {path}")
    assert result.status == 2 and "insurance is under [tags]; move it" in result.err


@pytest.mark.parametrize(
    "arguments, expected_engine",
    [
        (f"simulate {COUNTER} --hands 300k", "compiled"),
        (f"simulate {COUNTER} --hands 1k", "actors"),
    ],
)
def test_auto_compiles_a_counter_sooner(upcard, arguments, expected_engine):
    assert upcard(f"{arguments} --json").json["engine"] == expected_engine
