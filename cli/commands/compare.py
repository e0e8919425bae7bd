"""`upcard compare`: plays several strategies, counters or rules on the same shoes."""

from functools import partial
from typing import Any, Optional

from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS
from upcard.cli.options.contenders import CONTENDER_OPTIONS
from upcard.cli.options.declaration import Keywords, declare_help, declare_integer
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.shuffling import SHUFFLE_OPTIONS
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import run_with_progress, write_result

app = create_command_group(
    "compare", "upcard compare blackjack --strategy basic --strategy mimic"
)

HANDS_HELP = declare_help(
    "Approximate hands per contender.  [default: 1M]",
    blackjack="Approximate hands per contender.  [default: 1M; 100M with --count]",
)


@register_game_command(
    app,
    blackjack="--strategy basic --strategy mimic\n"
    "--rules casino --count zen --vary decks=2,6",
    bac="--rules punto-banco --bet-on player --bet-on banker",
    plugin="--vary decks=1,6",
)
def compare_contenders(
    hands: Optional[int] = declare_integer(None, "--hands", HANDS_HELP),
    output: OutputOptions = OUTPUT_OPTIONS,
    contenders: list[Any] = CONTENDER_OPTIONS,
    keywords: Keywords = ACTOR_CLASS_OPTIONS | SHUFFLE_OPTIONS | EXECUTION_OPTIONS,
) -> None:
    """Rank {game} players or rules, by dealing the same shoes to each.

    Repeat an option to add contenders. Every combination plays.
    """
    from upcard.actors.floor import Comparison, compare
    from upcard.cli.views.comparison import render_comparison

    def compute_progress(result: Comparison) -> tuple[float, str]:
        counts = [min(each.hands, result.target_hands) for each in result.results]
        verdict = result.compute_difference(*result.ranking[:2]).verdict
        return sum(counts) / (len(counts) * result.target_hands), verdict

    def show_result(result: Comparison) -> None:
        is_complete = result.results[0].complete
        repeat_hands = result.target_hands if is_complete else result.progress
        repeat_options = {"--seed": keywords["seed"], "--hands": repeat_hands}
        document = render_comparison(result)
        write_result(output, result, document, result.as_dict(), repeat_options)

    run_job = partial(compare, contenders[0].rules, contenders, hands=hands, **keywords)
    run_with_progress(run_job, compute_progress, show_result)
