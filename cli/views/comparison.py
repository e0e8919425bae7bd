"""Renders the result of `upcard compare`."""

from typing import Union

from upcard.actors.floor import Comparison, Result
from upcard.actors.floor.comparison_result import Difference
from upcard.actors.results.tally import MIN_SHOES
from upcard.cli.views.counting import is_losing
from upcard.cli.views.document import Document, TextTable
from upcard.cli.views.formatting import (
    WITHHELD,
    build_run_metadata,
    format_count,
    format_estimate,
    format_headline,
    format_interval,
    format_percent,
    format_rules,
    format_speed,
    format_units,
)

#: With more contenders than this, each is compared only with the best.
MAX_PAIRWISE_CONTENDERS = 4

DEFAULT_COUNTER_PREFIX = "basic, counting "


def render_comparison(comparison: Comparison) -> Document:
    sentences = [*_format_exact_verdict(comparison), _format_shoes(comparison)]
    if comparison.is_ranked_by_score:
        sentences.append(
            "SCORE is the dollars won per 100 rounds on a $10,000 bankroll, bet at "
            "full Kelly."
        )
        tables = [_build_ranking_table(comparison), _build_betting_table(comparison)]
    elif len(comparison.results) > MAX_PAIRWISE_CONTENDERS:
        tables = [_build_ranking_table(comparison)]
    else:
        tables = _build_pairwise_tables(comparison)
    if comparison.exact_means:
        tables.append(_build_exact_table(comparison))
    warnings = (
        warning
        for result in comparison.results
        for warning in result.config.player.list_warnings(result.rules)
    )
    sentences += dict.fromkeys(warnings)
    rule_warnings = (w for r in comparison.results for w in r.rules.list_warnings())
    headline = _format_top_two(comparison)
    return Document(
        format_headline(headline, comparison.results[0].complete),
        [*dict.fromkeys(rule_warnings), *sentences],
        tables,
        _build_metadata(comparison),
    )


def _rank_exact_means(comparison: Comparison) -> list[tuple[str, float]]:
    """Return the name and exact return of each solved contender, best first."""
    means = sorted(comparison.exact_means.items(), key=lambda item: (-item[1], item[0]))
    return [(comparison.results[i].config.name, mean) for i, mean in means]


def _format_exact_verdict(comparison: Comparison) -> list[str]:
    """Return a sentence that compares the two best exact returns, if there are two."""
    if len(means := _rank_exact_means(comparison)) < 2:
        return []
    first, second = (_bracket_name(name) for name, _ in means[:2])
    margin = f"{means[0][1] - means[1][1]:.4%}"
    if margin == f"{0:.4%}":
        return [f"Off the top, {first} and {second} have the same exact return."]
    return [f"Off the top, {first} is better than {second} by exactly {margin}."]


def _build_exact_table(comparison: Comparison) -> TextTable:
    means = _rank_exact_means(comparison)
    rows = [(name, format_percent(mean, 4)) for name, mean in means]
    note = "Off the top is the first round of a fresh shoe, so the cut has no effect."
    return TextTable(("Off the top", "Exact return"), rows, note=note)


def _bracket_name(name: str) -> str:
    return f"[{name}]" if "," in name else name


def _format_shoes(comparison: Comparison) -> str:
    counts = sorted(result.tally.shoes for result in comparison.results)
    if counts[0] != counts[-1]:
        return (
            f"Each was dealt {counts[0]:,} to {counts[-1]:,} shoes, paired by number."
        )
    if len({result.rules.decks for result in comparison.results}) > 1:
        return f"Each was dealt {format_count(counts[0], 'shoe')}."
    return f"Each was dealt the same {format_count(counts[0], 'shoe')}."


def _build_metadata(comparison: Comparison) -> dict[str, str]:
    results, first = comparison.results, comparison.results[0]
    metadata = build_run_metadata(first.rules, first.seed, first.config.terms.rng)
    if any(result.rules != first.rules for result in results):
        metadata["Rules"] = f"{format_rules(first.rules)}, except as each name says"
    hand_count = sum(result.hands for result in results)
    metadata["Speed"] = format_speed(hand_count, first.seconds, first.engine)
    return metadata


def _build_pairwise_tables(comparison: Comparison) -> list[TextTable]:
    return_rows = [
        (result.config.name, f"{result.hands:,}", _format_return(result))
        for result in comparison.results
    ]
    pair_rows = [
        (f"{each.first} minus {each.second}", _format_return(each), each.verdict)
        for each in comparison.differences
    ]
    note = _format_verdicts(comparison)
    return [
        TextTable(("Strategy", "Hands", "Return (95%)"), return_rows),
        TextTable(("Pair", "Difference (95%)", "Verdict"), pair_rows, note=note),
    ]


def list_ranked_labels(comparison: Comparison) -> list[str]:
    """Return the rank and name of each contender, best first."""
    return [
        f"{rank}. {shorten_name(comparison, comparison.results[index].config.name)}"
        for rank, index in enumerate(comparison.ranking, 1)
    ]


def shorten_name(comparison: Comparison, name: str) -> str:
    """Omit the default chart from `name` if every contender is a counter with it."""
    names = (result.config.name for result in comparison.results)
    is_shared = all(each.startswith(DEFAULT_COUNTER_PREFIX) for each in names)
    return name.removeprefix(DEFAULT_COUNTER_PREFIX) if is_shared else name


def _format_difference(difference: Difference) -> tuple[str, str]:
    """Return the value and the verdict of a contender minus the best."""
    if not difference.interval:
        return "", "too few shoes"
    verdict = "worse" if difference.better else "too close"
    if difference.score is None or not difference.score_interval:
        return _format_return(difference), verdict
    margin = difference.score_interval[1] - difference.score
    return f"{difference.score:+.1f} ± {margin:.1f}", verdict


def _build_ranking_table(comparison: Comparison) -> TextTable:
    ranking, by_score = comparison.ranking, comparison.is_ranked_by_score
    rows = []
    for label, index in zip(list_ranked_labels(comparison), ranking):
        result, cells = comparison.results[index], ("", "")
        if index != ranking[0]:
            cells = _format_difference(comparison.compute_difference(index, ranking[0]))
        value = _format_score(result) if by_score else _format_return(result)
        rows.append((label, value, *cells))
    note = _format_verdicts(comparison)
    if by_score and any(result.net_cents < 0 for result in comparison.results):
        note += " In a difference, a losing contender's SCORE is negative."
    measure = "SCORE (95%)" if by_score else "Return (95%)"
    header = ("Contender", measure, "Minus the best", "Verdict")
    return TextTable(header, rows, note=note.strip())


def _format_score(result: Result) -> str:
    if not (advantage := result.advantage):
        return "no count"
    if not advantage.score_interval:
        return WITHHELD
    if is_losing(advantage):
        return "loses money"
    interval = format_interval(advantage.score_interval, "{:.1f}".format)
    return f"{advantage.score or 0:.1f} ({interval})"


def _build_betting_table(comparison: Comparison) -> TextTable:
    rows = []
    for rank, index in enumerate(comparison.ranking, 1):
        result = comparison.results[index]
        if advantage := result.advantage:
            win_rate = advantage.units_per_100
            std_error = advantage.units_per_100_std_error
        else:  # a bet is one unit, so the return is the win per round
            win_rate = 100 * result.mean
            std_error = result.std_error and 100 * result.std_error
        win = format_units(win_rate, std_error)
        counting = result.config.player.counting
        ramp = counting.ramp if counting and advantage else ""
        rows.append((f"{rank}. {ramp or 'no ramp'}", win, f"{result.hands:,}"))
    has_fit = any(contender.spread for contender in comparison.contenders)
    note = "The ramps were fitted on other shoes." if has_fit else ""
    if any("$" in label for label, _, _ in rows):
        note = f"{note} The unit of a ramp in dollars is $1.".strip()
    return TextTable(("Ramp", "Units per 100 (95%)", "Rounds"), rows, note=note)


def _format_return(estimate: Union[Result, Difference]) -> str:
    if not estimate.interval:
        return WITHHELD
    margin = estimate.interval[1] - estimate.mean
    return format_estimate(estimate.mean, estimate.std_error, margin)


def _format_verdicts(comparison: Comparison) -> str:
    differences, sentences = comparison.differences, []
    if len(differences) > 1:
        sentences.append(
            f"All {len(differences)} intervals and verdicts hold together "
            "with 95% confidence."
        )
        is_long = len(comparison.results) > MAX_PAIRWISE_CONTENDERS
        if is_long or comparison.is_ranked_by_score:
            sentences.append("--json lists every pair.")
    if not all(difference.interval for difference in differences):
        sentences.append(
            f"A verdict needs both returns, and {MIN_SHOES} shoes in which the pair's "
            "results differ."
        )
    return " ".join(sentences)


def _format_top_two(comparison: Comparison) -> str:
    """Return a sentence that compares the two contenders with the highest ranks."""
    difference = comparison.compute_difference(*comparison.ranking[:2])
    names = [shorten_name(comparison, n) for n in (difference.first, difference.second)]
    first, second = map(_bracket_name, names)
    if not (difference.better and difference.interval):
        return f"Between {first} and {second}: {difference.verdict}."
    if difference.score_interval:
        margin = format_interval(difference.score_interval, "{:.1f}".format)
        if comparison.results[comparison.ranking[0]].net_cents <= 0:
            return f"No contender won. {first} loses least for its risk."
        return f"{first} is better than {second}, by {margin} in SCORE."
    low, high = difference.interval
    return (
        f"{first} is better than {second}, "
        f"by ${100 * low:.2f} to ${100 * high:.2f} in every $100 bet."
    )
