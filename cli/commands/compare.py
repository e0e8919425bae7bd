"""`upcard compare`: plays several strategies, counters or rules on the same shoes."""

from functools import partial
from typing import Any, Optional

from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS, ActorClassOptions
from upcard.cli.options.contenders import CONTENDER_OPTIONS, ContenderOptions
from upcard.cli.options.declaration import declare_option
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.shuffling import SHUFFLE_OPTIONS, ShuffleOptions
from upcard.cli.options.values import parse_integer_option
from upcard.cli.progress import run_with_progress
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.results import write_result

app = create_command_group(
    "compare", "upcard compare blackjack --strategy basic --strategy mimic"
)


@register_command(
    app,
    "blackjack",
    "upcard compare blackjack --rules casino --count zen --vary decks=2,6",
)
def compare_blackjack(
    hands: Optional[str] = declare_option(
        None,
        "--hands",
        "N",
        "Approximate hands per contender.  [default: 1M; 100M with --count]",
    ),
    options: ContenderOptions = CONTENDER_OPTIONS,
    classes: ActorClassOptions = ACTOR_CLASS_OPTIONS,
    shuffle: ShuffleOptions = SHUFFLE_OPTIONS,
    output: OutputOptions = OUTPUT_OPTIONS,
    crew: Any = EXECUTION_OPTIONS,
) -> None:
    """Deal the same shoes to every contender, and rank them by return or SCORE."""
    from upcard.actors.floor import Comparison, compare
    from upcard.cli.views.comparison import render_comparison

    hand_count = None if hands is None else parse_integer_option("hands", hands)
    contenders = options.build_contenders()

    def describe_progress(result: Comparison) -> tuple[float, str]:
        counts = [min(each.hands, result.target_hands) for each in result.results]
        verdict = result.compute_difference(*result.ranking[:2]).verdict
        return sum(counts) / (len(counts) * result.target_hands), verdict

    def show_result(result: Comparison) -> None:
        is_complete = result.results[0].complete
        repeat_hands = result.target_hands if is_complete else result.progress
        repeat_options = {"--seed": shuffle.seed, "--hands": repeat_hands}
        document = render_comparison(result)
        write_result(output, result, document, result.as_dict(), repeat_options)

    run_job = partial(
        compare,
        contenders[0].rules,
        contenders,
        hands=hand_count,
        seed=shuffle.seed,
        rng=shuffle.rng,
        dealer=classes.dealer,
        deck=classes.deck,
        crew=crew,
    )
    run_with_progress(run_job, describe_progress, show_result)
