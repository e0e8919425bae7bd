"""`upcard ramp`: finds a card counter's best bets for a bankroll and a target risk."""

from functools import partial
from typing import TYPE_CHECKING, Any, Optional

from upcard.actors import blackjack
from upcard.cli.options.counting import COUNT_HELP, COUNTING_OPTIONS, declare_spread
from upcard.cli.options.declaration import (
    Keywords,
    declare_integer,
    declare_keywords,
    declare_money,
    declare_option,
    reject_options,
)
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.games import CHART_OPTION, DEFAULT_SPREAD, PLAYER_HEADING
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.risk import HANDS_PER_HOUR_OPTION
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.cli.options.shuffling import SEED_OPTION
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import run_with_progress, write_result
from upcard.protocol.money import MAX_BET
from upcard.protocol.parsing import parse_fraction

if TYPE_CHECKING:
    from upcard.actors.floor import RampAdvice

EXAMPLE = "--rules casino --bankroll 20000 --min-bet 25"

app = create_command_group("ramp", f"upcard ramp blackjack {EXAMPLE}")

RAMP_OPTIONS = declare_keywords(
    "Bets",
    bankroll=declare_money(..., "--bankroll", "Money at risk."),
    risk=declare_option(
        "5%",
        "--risk",
        "FRACTION",
        "Accepted risk of losing the whole bankroll.",
        lambda text: float(parse_fraction(text)),
    ),
    min_bet=declare_money("10", "--min-bet", "Table minimum."),
    max_bet=declare_money(
        None, "--max-bet", "Table limit.  [default: --spread times --min-bet]"
    ),
    spread=declare_spread(DEFAULT_SPREAD),
    chip=declare_money(
        None, "--chip", "Bets are multiples of this.  [default: --min-bet]"
    ),
    hands_per_hour=HANDS_PER_HOUR_OPTION,
)

COUNTER_OPTIONS = declare_keywords(
    PLAYER_HEADING,
    count=declare_option("hi-lo", "--count", "NAME|FILE", COUNT_HELP),
    chart=CHART_OPTION,
)


@register_game_command(app, blackjack=EXAMPLE)
def find_blackjack_ramp(
    keywords: Keywords = RAMP_OPTIONS | EXECUTION_OPTIONS,
    counter_keywords: Keywords = COUNTER_OPTIONS | COUNTING_OPTIONS,
    hands: Optional[int] = declare_integer(
        None,
        "--hands",
        "Rounds to fit, and as many to measure.  [default: 250M for a lone hand]",
    ),
    seed: int = SEED_OPTION,
    output: OutputOptions = OUTPUT_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Find the bets with the highest win whose risk of ruin is at most --risk."""
    from upcard.actors.floor import find_ramp
    from upcard.cli.views.ramp import render_ramp_advice

    def show_advice(advice: "RampAdvice") -> None:
        document, repeat_options = render_ramp_advice(advice), {"--seed": advice.seed}
        write_result(output, advice, document, advice.as_dict(), repeat_options)

    reject_options("max_bet", "spread")
    if spread := keywords.pop("spread", None):
        keywords["max_bet"] = min(spread * keywords["min_bet"], MAX_BET)
    counter = blackjack.strategy(rules, **counter_keywords)
    run_job = partial(find_ramp, rules, counter, hands=hands, seed=seed, **keywords)
    run_with_progress(run_job, _compute_progress, show_advice)


def _compute_progress(advice: "RampAdvice") -> tuple[float, str]:
    fraction = advice.progress / (2 * advice.sample.planned_hands)
    return fraction, f"Measuring {advice.ramp}" if advice.ramp else "Fitting"
