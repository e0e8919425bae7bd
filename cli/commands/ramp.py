"""`upcard ramp`: finds a card counter's best bets for a bankroll and a target risk."""

from functools import partial
from typing import TYPE_CHECKING, Any, Optional

from upcard.actors import blackjack
from upcard.cli.options.counting import COUNTING_OPTIONS, CountingOptions
from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.hourly import HANDS_PER_HOUR_OPTION
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.players import COUNT_HELP, STRATEGY_OPTION
from upcard.cli.options.rules import BLACKJACK_RULE_OPTIONS
from upcard.cli.options.shuffling import SEED_OPTION
from upcard.cli.options.values import parse_integer_option, parse_money_option
from upcard.cli.progress import run_with_progress
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.results import write_result
from upcard.protocol.parsing import parameter_context, parse_fraction

if TYPE_CHECKING:
    from upcard.actors.floor import Crew, RampAdvice

EXAMPLE = "upcard ramp blackjack --rules casino --bankroll 20000 --min-bet 25"

app = create_command_group("ramp", EXAMPLE)


def _parse_bet_keywords(
    bankroll: str = declare_option(..., "--bankroll", "DOLLARS", "Money at risk."),
    risk: str = declare_option("5%", "--risk", "FRACTION", "Target risk of ruin."),
    min_bet: str = declare_option("10", "--min-bet", "DOLLARS", "Minimum per hand."),
    max_bet: Optional[str] = declare_option(
        None, "--max-bet", "DOLLARS", "Maximum per hand.  [default: 12 minimum bets]"
    ),
    chip: Optional[str] = declare_option(
        None, "--chip", "DOLLARS", "Bets are multiples of this.  [default: --min-bet]"
    ),
    hands_per_hour: int = HANDS_PER_HOUR_OPTION,
) -> dict[str, Any]:
    amounts = dict(bankroll=bankroll, min_bet=min_bet, max_bet=max_bet, chip=chip)
    with parameter_context("risk"):
        target_risk = float(parse_fraction(risk))
    return {"risk": target_risk, "hands_per_hour": hands_per_hour} | {
        parameter: parse_money_option(parameter, text)
        for parameter, text in amounts.items()
        if text is not None
    }


def _get_counting_system(
    count: str = declare_option("hi-lo", "--count", "NAME|FILE", COUNT_HELP)
) -> str:
    return count


@register_command(app, "blackjack", EXAMPLE)
def find_blackjack_ramp(
    bet_keywords: dict[str, Any] = declare_group(_parse_bet_keywords, "Bets"),
    count: str = declare_group(_get_counting_system, "Player"),
    charts: list[str] = STRATEGY_OPTION,
    counting: CountingOptions = COUNTING_OPTIONS,
    hands: Optional[str] = declare_option(
        None,
        "--hands",
        "N",
        "Rounds to fit, and as many to measure.  [default: 250M for a lone hand]",
    ),
    seed: int = SEED_OPTION,
    output: OutputOptions = OUTPUT_OPTIONS,
    crew: "Crew" = EXECUTION_OPTIONS,
    rules: Any = BLACKJACK_RULE_OPTIONS,
) -> None:
    """Find the bets with the highest win whose risk of ruin is at most --risk."""
    from upcard.actors.floor import find_ramp
    from upcard.cli.views.ramp import render_ramp_advice

    def show_advice(advice: "RampAdvice") -> None:
        document, repeat_options = render_ramp_advice(advice), {"--seed": advice.seed}
        write_result(output, advice, document, advice.as_dict(), repeat_options)

    hand_count = None if hands is None else parse_integer_option("hands", hands)
    counter = blackjack.strategy(
        rules, charts or "basic", count, **counting.as_keywords()
    )
    run_job = partial(
        find_ramp,
        rules,
        counter,
        hands=hand_count,
        seed=seed,
        crew=crew,
        **bet_keywords,
    )
    run_with_progress(run_job, _describe_progress, show_advice)


def _describe_progress(advice: "RampAdvice") -> tuple[float, str]:
    fraction = advice.progress / (2 * advice.sample.planned_hands)
    return fraction, f"Measuring {advice.ramp}" if advice.ramp else "Fitting"
