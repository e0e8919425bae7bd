"""`upcard explore`."""

import json
import shutil
from pathlib import Path

import pytest

RACY_DEALER = Path(__file__).parents[3] / "docs" / "examples" / "racy_dealer.py"
LINE = "explore blackjack --dealer racy_dealer.py:Dealer"


@pytest.fixture
def racy_dealer(upcard):
    shutil.copy(RACY_DEALER, ".")


def test_a_passing_search_states_its_bounds(upcard):
    output = upcard("explore bac --seats 2 --max-faults 1").out
    assert "2 seats, 1 round from seed 0, up to 1 fault" in output
    assert "Exhaustive" in output
    assert "Not exhaustive" in upcard("explore bac --max-schedules 9").out


def test_a_simulation_passes_the_racy_dealer(upcard, racy_dealer):
    line = "simulate blackjack --dealer racy_dealer.py:Dealer --hands 300 --json"
    assert json.loads(upcard(line).out)["hands"] == 300


def test_a_counterexample_has_a_diagram_a_page_and_a_command(upcard, racy_dealer):
    result = upcard(f"{LINE} --report race.html")
    assert result.status == 1
    assert "◀" in result.out and "but dealer settled a bet of" in result.out
    assert "but dealer settled a bet of" in Path("race.html").read_text("utf-8")

    found = json.loads(upcard(f"{LINE} --json").out)
    assert (found["passed"], found["exhaustive"]) == (False, False)
    command = found["counterexample"]["command"].removeprefix("upcard ")
    repeated = json.loads(upcard(f"{command} --json").out)
    assert repeated["schedules"] == 1
    assert repeated["counterexample"] == found["counterexample"]
