import json
import subprocess
import sys
from pathlib import Path

import pytest

from upcard.actors import blackjack
from upcard.actors.bot import Bot
from upcard.actors.floor import Crew, simulate
from upcard.actors.play import play
from upcard.actors.records.excerpt import read_excerpt
from upcard.actors.records.selection import Selection
from upcard.actors.records.tools import check_trace
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import RunError
from upcard.protocol.terms import Terms


def read_json_lines(path):
    return list(map(json.loads, Path(path).read_text().splitlines()))


def write_json_lines(path, lines):
    Path(path).write_text("".join(json.dumps(line) + "\n" for line in lines))


def get_cards(state):
    return {label: format_cards(cards) for label, cards in state.card_groups}


def list_waits(snapshot):
    return {wait[:2] for each in snapshot.conversations for wait in each.waits}


def test_snapshot_hides_hole_card_from_player_until_settlement():
    simulate(hands=1, seed=1, cards="TS 7H 9D TC", trace="t")
    steps = read_excerpt("t").steps
    snapshots = {type(step.line.message).__name__: step.snapshot for step in steps}
    _, deck, dealer, player = snapshots["Turn"].actors
    assert deck.cards_left == 100
    assert get_cards(dealer) == {"received": "TS 7H 9D TC", "face down": "TC"}
    assert get_cards(player) == {"hand": "TS 9D", "upcard": "7H", "seen": "TS 7H 9D"}
    assert list_waits(snapshots["Turn"]) == {("table", "dealer"), ("dealer", "player1")}
    table, _, _, player = snapshots["Settled"].actors
    assert get_cards(player)["dealer"] == "7H TC"
    assert (table.net, player.net, player.bet) == (100, 100, 100)
    assert list_waits(snapshots["Settled"]) == set()


def test_snapshot_funds_match_final_bankrolls_across_shoes():
    terms = Terms(blackjack.rules(), 1, bankroll=10_000, rounds=40)
    finish = play(terms, seats=["basic", "mimic"], trace="t")
    last_step = read_excerpt("t").steps[-1]
    assert last_step.line.shoe > 1
    funds = [state.funds for state in last_step.snapshot.actors[3:]]
    assert funds == [seat.money for seat in finish.seats]


def test_selection_does_not_change_snapshots():
    simulate(hands=60, seed=1, trace="t")
    expected = {step.line_number: step.snapshot for step in read_excerpt("t").steps}
    steps = read_excerpt("t", Selection(rounds=range(5, 6), types=["Turn"])).steps
    assert steps and all(step.snapshot == expected[step.line_number] for step in steps)


@pytest.mark.parametrize(
    "invalid_line, expected_lines",
    [(None, (2, 101)), (101, (2, 101)), (102, (13, 112)), (700, (611, 710))],
)
def test_long_excerpt_holds_start_or_violation(invalid_line, expected_lines):
    simulate(hands=100, seed=1, trace="t")
    lines = read_json_lines("t")
    if invalid_line:
        lines[invalid_line - 1]["extra"] = 1
    write_json_lines("t", lines)
    excerpt = read_excerpt("t", max_messages=100)
    first, *_, last = excerpt.steps
    assert (first.line_number, last.line_number) == expected_lines
    assert (excerpt.omits_earlier, excerpt.omits_later) == (first.line_number > 2, True)


class CrashingPlayer(blackjack.Player):
    def on_turn(self, turn):
        raise ValueError("no move")


def test_failed_game_records_error_in_last_line():
    terms = Terms(blackjack.rules(), 1, bankroll=10_000)
    with pytest.raises(RunError) as failure:
        play(terms, CrashingPlayer, trace="t")
    lines = read_json_lines("t")
    assert (lines[-1]["complete"], lines[-1]["error"]) == (False, str(failure.value))
    verdict = check_trace("t")
    assert (verdict.complete, verdict.problem) == (False, None)
    assert read_excerpt("t", max_messages=3).steps[-1].line_number == len(lines)


def test_recorded_error_omits_bot_arguments(write):
    write("bot.py", "import sys; print('bad option', sys.argv[1], flush=True); input()")
    bot = Bot(subprocess.list2cmdline([sys.executable, "bot.py", "--key=hunter2"]))
    with pytest.raises(RunError, match="hunter2"):
        simulate(player=bot, hands=5, seed=1, trace="t")
    assert "the bot" in read_json_lines("t")[-1]["error"]
    assert "hunter2" not in Path("t").read_text()


def test_simulation_times_show_tables_interleaving():
    simulate(hands=2000, seed=1, trace="t", crew=Crew(workers=1, tables=2))
    lines = read_json_lines("t")[1:-1]
    times_by_shoe = {}
    for line in lines:
        assert ("worker" in line) == (line["shoe"] not in times_by_shoe)
        times_by_shoe.setdefault(line["shoe"], []).append(line["time"])
    assert all(times == sorted(times) for times in times_by_shoe.values())
    first, second = times_by_shoe[1], times_by_shoe[2]  # at different tables
    assert first[0] < second[-1] and second[0] < first[-1]


def test_game_trace_does_not_record_thinking_time():
    play(Terms(blackjack.rules(), 1, bankroll=10_000, rounds=3), trace="t")
    keys = {key for line in read_json_lines("t")[1:-1] for key in line}
    assert keys == {"table", "shoe", "round", "from", "to", "message"}
