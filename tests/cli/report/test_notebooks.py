"""Results as a notebook uses them: reprs, reports, rows and blocking calls."""
import asyncio
import re
import subprocess
import sys
from dataclasses import is_dataclass
from html.parser import HTMLParser
from math import isnan
from pathlib import Path

import matplotlib
import pytest

from upcard.actors import bac, blackjack
from upcard.actors.floor import Crew, compare, find_ramp, sessions, simulate
from upcard.actors.play import play
from upcard.actors.records.tools import check_trace, trace_stats
from upcard.actors.strategy.indices import generate_indices
from upcard.actors.strategy.solver import solve
from upcard.actors.testing import rehearse
from upcard.protocol.errors import InputError
from upcard.protocol.terms import Terms

CASINO = blackjack.rules("casino")


def create_counter():
    return blackjack.strategy(CASINO, count="hi-lo")


#: The Python call for each command line.
CALLS = {
    "simulate blackjack --rules casino --count hi-lo --hands 3000 --seed 1": lambda: (
        simulate(CASINO, create_counter(), hands=3000, seed=1)
    ),
    "compare blackjack --rules casino --strategy basic --strategy mimic --hands 2000 "
    "--seed 1": lambda: compare(CASINO, ["basic", "mimic"], hands=2000, seed=1),
    "sessions bac --sessions 40 --hours 0.5 --seed 1": lambda: sessions(
        bac.rules(), count=40, hours=0.5, seed=1
    ),
    "ramp blackjack --rules casino --bankroll 10000 --hands 2000 --seed 1": lambda: (
        find_ramp(CASINO, create_counter(), bankroll=10**6, hands=2000, seed=1)
    ),
    "solve blackjack --strategy mimic --bet 5": lambda: solve(
        blackjack.rules(), "mimic", 500
    ),
    "solve bac": lambda: bac.solve(bac.rules()),
    "indices blackjack --rules casino --indices 5": lambda: generate_indices(
        CASINO, indices=5
    ),
}


@pytest.fixture(scope="module", params=CALLS, ids=lambda line: line.split(" --")[0])
def command_line(request):
    return request.param


@pytest.fixture(scope="module")
def result(command_line):
    return CALLS[command_line]()


def list_elements(html):
    elements, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: elements.append((tag, dict(pairs)))
    parser.feed(html)
    return elements


def remove_run_details(html):
    """Remove the timing, and the command line, which a Python call does not have."""
    return re.sub(r"<dt>Speed.*\n|<h2>To repeat.*\n<pre>[^<]*</pre>\n", "", html)


def test_saved_report_equals_report_of_command(result, command_line, upcard):
    assert upcard(f"{command_line} --report command.html").status == 0
    result.save_report("python.html")
    actual = Path("python.html").read_text("utf-8")
    expected = Path("command.html").read_text("utf-8")
    assert remove_run_details(actual) == remove_run_details(expected)


def test_repr_is_one_short_line(result):
    assert re.fullmatch(rf"<{type(result).__name__}: .{{1,140}}>", repr(result))


def test_tables_have_flat_rows_with_equal_columns(result):
    for rows in result.get_tables().values():
        assert len({tuple(row) for row in rows}) == 1
        value_types = {type(value) for row in rows for value in row.values()}
        assert value_types <= {int, float, str}


def test_html_repr_is_one_iframe_with_saved_report():
    result = simulate(hands=100, seed=1)
    result.save_report("report.html")
    [(tag, attributes)] = list_elements(result._repr_html_())
    assert (tag, attributes["sandbox"]) == ("iframe", "allow-same-origin")
    assert attributes["srcdoc"] == Path("report.html").read_text("utf-8")
    assert not re.search("https?:", attributes["srcdoc"])


def test_html_repr_escapes_player_name():
    name = '"><script>x</script>'
    player = type(name, (blackjack.Player,), {"decide": lambda self, turn: "stand"})
    [(_, attributes)] = list_elements(simulate(None, player, hands=10)._repr_html_())
    assert "&lt;script&gt;x" in attributes["srcdoc"]
    assert "script" not in dict(list_elements(attributes["srcdoc"]))


def test_html_repr_ignores_and_preserves_matplotlib_style():
    result = simulate(hands=100, seed=1)
    expected = result._repr_html_()
    with matplotlib.rc_context({"axes.facecolor": "black"}):
        assert result._repr_html_() == expected
        assert matplotlib.rcParams["axes.facecolor"] == "black"


def test_html_repr_keeps_backend_and_opens_no_figure():
    script = """import matplotlib.pyplot as plt
from upcard.actors.floor import simulate
plt.switch_backend("pdf")
simulate(hands=100)._repr_html_()
print(plt.get_backend(), plt.get_fignums())"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [
        b"pdf",
        b"[]",
    ]


def test_save_report_replaces_file_only_with_overwrite(write):
    result, path = simulate(hands=10), Path(write("report.html", "old"))
    with pytest.raises(InputError, match="exists"):
        result.save_report(path)
    assert path.read_text() == "old"
    result.save_report(path, overwrite=True)
    assert path.read_text("utf-8").startswith("<!doctype html>")


def test_save_report_rejects_missing_directory():
    with pytest.raises(InputError, match="cannot write"):
        simulate(hands=10).save_report("missing/report.html")


def test_repr_and_rows_give_estimate_with_interval():
    result = simulate(hands=2000, seed=1)
    low, high = result.interval
    assert f"{result.mean:+.3%} (95%: {low:+.3%} to {high:+.3%})" in repr(result)
    tables = result.get_tables()
    [row] = tables["summary"]
    assert (row["mean_low"], row["mean"], row["mean_high"]) == (low, result.mean, high)
    assert sum(row["count"] for row in tables["outcomes"]) == 2000


def test_repr_and_rows_withhold_estimate_without_interval():
    result = simulate(CASINO, create_counter(), hands=10, seed=1)
    comparison = compare(CASINO, ["basic", "mimic"], hands=10, seed=1)
    advantage = result.advantage
    for value in result, advantage, advantage.by_true_count()[0], comparison:
        assert "withheld" in repr(value) and "%" not in repr(value)
    [row] = result.get_tables()["summary"]
    assert all(isnan(row[name]) for name in ("mean", "mean_low", "score", "n0"))


def test_bac_rows_have_number_of_tied_deals():
    rows = bac.solve(bac.rules()).get_tables()["sides"]
    assert {row["side"]: row["ways"] for row in rows}["tie"] == 643_192


def test_documented_lists_hold_dataclasses_which_pandas_accepts():
    advantage = simulate(CASINO, create_counter(), hands=10).advantage
    differences = compare(CASINO, ["basic", "mimic"], hands=10).differences
    mistakes = solve(blackjack.rules(), "mimic").mistakes
    for rows in advantage.by_true_count(), differences, mistakes:
        assert isinstance(rows, list) and is_dataclass(rows[0])


def test_other_objects_have_short_repr():
    counter, terms = create_counter(), Terms(CASINO, 1, bankroll=2000, rounds=5)
    result = simulate(CASINO, counter, hands=200, trace="trace.jsonl")
    values = [counter, counter.chart, counter.system, result.tally, rehearse(terms)]
    values += [trace_stats("trace.jsonl"), check_trace("trace.jsonl")]
    values.append(play(terms, "basic"))
    assert [repr(value) for value in values if len(repr(value)) > 140] == []


def test_simulate_runs_local_player_on_workers_inside_asyncio_loop():
    class Standing(blackjack.Player):
        def decide(self, turn):
            return "stand"

    async def run_cell():
        return simulate(None, Standing, hands=500, seed=1, crew=Crew(workers=2))

    expected = simulate(None, Standing, hands=500, seed=1)
    assert asyncio.run(run_cell()).tally == expected.tally
