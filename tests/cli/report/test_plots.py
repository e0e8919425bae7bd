"""What the plots show, and that their labels are legible for any range of results."""
import base64
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import combinations
from math import comb

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from upcard.actors import bac, blackjack
from upcard.actors.floor import Contender, Crew, Sessions, compare, find_ramp
from upcard.actors.floor.engines.session_job import BankrollSample, SessionBatch
from upcard.actors.results.intervals import Estimate
from upcard.cli.report.figures import plot_bars, plot_convergence
from upcard.cli.report.page import render_page
from upcard.cli.report.plots import create_plots, render_result
from upcard.protocol.terms import Terms

CASINO = blackjack.rules("casino")


def assert_labels_are_legible(plot):
    """No label overlaps another or leaves the image, or has an exponent or offset."""
    plot.export_data_uri()
    axes = plot.axes
    renderer = FigureCanvasAgg(axes.figure).get_renderer()
    axes.figure.draw(renderer)
    labels = [*axes.texts, *(axes.get_legend().texts if axes.get_legend() else [])]
    for axis in axes.xaxis, axes.yaxis:
        low, high = sorted(axis.get_view_interval())
        ticks = axis.get_major_ticks() + axis.get_minor_ticks()
        tick_labels = [t.label1 for t in ticks if low <= t.get_loc() <= high]
        texts = [label.get_text() for label in tick_labels if label.get_text()]
        assert len(set(texts)) == len(texts) >= 2 * bool(axis.label.get_text())
        assert (
            not re.search(r"\de|\^", "".join(texts)) and not axis.offsetText.get_text()
        )
        labels += [axis.label, *tick_labels]
    boxes = [(t, t.get_window_extent(renderer)) for t in labels if t.get_text()]
    for (first, first_box), (second, second_box) in combinations(boxes, 2):
        assert not first_box.overlaps(second_box), (first, second)
    for label, box in boxes:
        assert all(
            axes.figure.bbox.contains(*corner) for corner in box.corners()
        ), label


def create_sessions(final_cents, bankroll, bet, broke_count=0, target_count=0):
    endings = Counter(broke=broke_count, target=target_count)
    endings["rounds"] = sum(final_cents.values()) - endings.total()
    samples = [
        BankrollSample.from_history(np.array([bankroll, bankroll, cents]))
        for cents in (min(final_cents), max(final_cents))
    ]
    totals = SessionBatch(endings, Counter(), Counter(final_cents), 0, samples)
    limits = dict(min_bet=bet, max_bet=bet, bankroll=bankroll, stop_at=2 * bankroll)
    terms = Terms(bac.rules(), 1, **limits)
    return Sessions(terms, bac.strategy(terms.rules), terms.rules, totals=totals)


def get_bars(plot):
    """Return the heights of each series of bars, by its label."""
    return {bars.get_label(): list(bars.datavalues) for bars in plot.axes.containers}


@pytest.mark.parametrize("seed", range(6))
def test_labels_are_legible_at_random_scales(seed):
    generator = random.Random(seed)
    bankroll = round(10 ** generator.uniform(4, 11))
    bet = round(bankroll / 10 ** generator.uniform(1.5, seed + 2)) + 1
    final_cents = {bankroll + step * bet: 1 for step in range(-30, 30)}
    plots = create_plots(create_sessions(final_cents, bankroll, bet))
    first_hands, ratio = 10 ** generator.uniform(2, 9), 10 ** generator.uniform(0.02, 3)
    std_error = 10 ** generator.uniform(-7, -1)
    history = [
        Estimate(round(hands), -0.005, std_error)
        for hands in np.geomspace(first_hands, first_hands * ratio, 5)
    ]
    plots += plot_convergence("Return", "Return", history)
    counts = range(generator.randint(-60, -1), generator.randint(1, 60))
    plots.append(plot_bars("Edge", "Count", "Edge", {n: n / 200 for n in counts}))
    for plot in plots:
        assert_labels_are_legible(plot)


@pytest.mark.parametrize("payout, hands", [(1000, 200), (950, 200), (1000, 3000)])
def test_histogram_of_flat_bets_has_one_peak(payout, hands):
    """The bankrolls are binomial, and up to two pushes smear them into clusters."""
    final_cents = Counter()
    for decided in [hands] if payout == 1000 else range(hands - 2, hands + 1):
        for wins in range(decided // 3, decided * 2 // 3):
            cents = 10**7 + wins * payout - (decided - wins) * 1000
            final_cents[cents] += 10**6 * comb(decided, wins) // 2**decided
    plot = create_plots(create_sessions(+final_cents, 10**7, 1000))[1]
    (heights,) = get_bars(plot).values()
    peak_index = np.argmax(heights)
    assert len(heights) >= 15 and sum(heights) == pytest.approx(1)
    assert heights[:peak_index] == sorted(heights[:peak_index])
    assert heights[peak_index:] == sorted(heights[peak_index:], reverse=True)


def test_histogram_has_one_bar_for_each_early_ending():
    final_cents = {0: 20, 500: 20, 1000: 10, 9000: 20, 20_000: 25, 20_500: 5}
    plot = create_plots(create_sessions(final_cents, 10_000, 1000, 40, 30))[1]
    bars = get_bars(plot)
    assert (bars["Broke"], bars["Reached target"]) == ([0.4], [0.3])
    assert sum(bars["Played to the end"]) == pytest.approx(0.3)
    spans = sorted((bar.get_x(), bar.get_width()) for bar in plot.axes.patches)
    assert all(x + w <= next_x + 1e-9 for (x, w), (next_x, _) in zip(spans, spans[1:]))


@pytest.fixture(scope="module")
def comparison():
    """Five flat-betting counters, who all lose at 1:1 for a natural."""
    rules = blackjack.rules("casino", blackjack_pays="1:1")
    counter = blackjack.strategy(rules, count="hi-lo", indices="none")
    names = ["Правила Сочи", "澳门", "$a$ <b>", "atlantic-city", "long-name-" * 20]
    contenders = [
        Contender(counter, labels={"rules": name, "penetration": penetration})
        for name, penetration in zip(names, ["85%", "1/2", "0.75", "51%", "65%"])
    ]
    return compare(rules, contenders, hands=10**5, seed=1, crew=Crew("compiled", 1))


@pytest.mark.filterwarnings("ignore:Glyph")
def test_comparison_plots_are_legible_and_show_losses(comparison):
    sweep, ranking = create_plots(comparison)
    assert_labels_are_legible(sweep)
    assert_labels_are_legible(ranking)
    assert max(ranking.axes.containers[0].lines[0].get_xdata()) < 0


@pytest.mark.filterwarnings("error")
def test_ranking_plot_names_contenders_in_any_script(comparison):
    encoded_svg = re.findall('base64,([^"]+)', render_page(comparison))[-1]
    svg = base64.b64decode(encoded_svg).decode()
    for name in "Правила Сочи", "澳门", "$a$ &lt;b&gt;", "atlantic-city":
        assert name in svg


def test_sweep_is_in_numeric_order(comparison):
    contenders = [
        Contender(labels={"penetration": each.labels["penetration"]})
        for each in comparison.contenders
    ]
    results = [
        replace(result, config=replace(result.config, name="counter"))
        for result in comparison.results
    ]
    sweep = create_plots(replace(comparison, contenders=contenders, results=results))[0]
    (line,) = sweep.axes.containers
    assert list(line.lines[0].get_xdata()) == [0.5, 0.51, 0.65, 0.75, 0.85]


def test_ramp_plots_have_counts_and_bets_of_table():
    counter = blackjack.strategy(CASINO, count="hi-lo", indices="none")
    advice = find_ramp(CASINO, counter, bankroll=2 * 10**6, hands=5 * 10**6, seed=1)
    rows = render_result(advice).tables[0].rows
    bets, edges = (plot.axes.containers[-1].datavalues for plot in create_plots(advice))
    assert [f"${bet:.2f}" for bet in bets] == [row[3] for row in rows]
    assert [f"{edge:+.2%}" for edge in edges] == [row[2].split()[0] for row in rows]
