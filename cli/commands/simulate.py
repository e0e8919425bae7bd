"""`upcard simulate`: estimates the return of a bet by playing many hands."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Optional

from upcard.cli.command_line import RESULT_NEUTRAL_FLAGS, format_command_line
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS, AUDIT_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    declare_help,
    declare_integer,
    declare_keywords,
    declare_option,
    declare_per_game,
)
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.games import get_game_options
from upcard.cli.options.output import OUTPUT_OPTIONS, RECORDING_OPTIONS, OutputOptions
from upcard.cli.options.players import BET_OPTIONS, PLAYER_OPTIONS
from upcard.cli.options.risk import RiskOptions
from upcard.cli.options.rules import SIDE_BET_OPTIONS
from upcard.cli.options.shuffling import CARDS_OPTION, SHUFFLE_OPTIONS
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import run_with_progress, write_result
from upcard.cli.views.formatting import format_estimate
from upcard.protocol.errors import RoundLocation, RunError
from upcard.protocol.parsing import parse_fraction

if TYPE_CHECKING:
    from upcard.actors.floor import Result

app = create_command_group("simulate", "upcard simulate blackjack")

HANDS_HELP = "Number of hands: 1000, 1e6 or 10M."

SIMULATION_OPTIONS = declare_keywords(
    "Run length",
    hands=declare_integer(
        None,
        "--hands",
        declare_help(
            f"{HANDS_HELP}  [default: 1M]",
            blackjack=f"{HANDS_HELP}  [default: 1M; 100M with --count]",
        ),
    ),
    precision=declare_option(
        None,
        "--precision",
        "FRACTION",
        "Run until the 95% interval is within ± this value, such as 0.01%.",
        lambda text: float(parse_fraction(text)),
    ),
    cards=CARDS_OPTION,
)


@register_game_command(
    app,
    blackjack="--rules casino --hands 100M\n"
    "--rules casino --count hi-lo --ramp 0:1,2:4,4:12",
    bac="--rules punto-banco --bet-on tie",
    plugin="--hands 100,000",
)
def simulate_game(
    keywords: Keywords = SIMULATION_OPTIONS
    | BET_OPTIONS
    | SIDE_BET_OPTIONS
    | SHUFFLE_OPTIONS,
    output: OutputOptions = OUTPUT_OPTIONS,
    execution: Keywords = RECORDING_OPTIONS | EXECUTION_OPTIONS,
    risk: Optional[RiskOptions] = declare_per_game(lambda g: get_game_options(g).risk),
    actors: Keywords = ACTOR_CLASS_OPTIONS | AUDIT_OPTIONS | PLAYER_OPTIONS,
) -> None:
    """Simulate many hands of {game}, and report the return of a $1 bet."""
    from upcard.actors.floor import simulation
    from upcard.actors.results.tally import Z_95
    from upcard.cli.views.counting import CountingSettings, build_counting_json
    from upcard.cli.views.simulation import render_simulation

    counting = risk.build_settings(actors["player"]) if risk else CountingSettings()
    precision = keywords.get("precision")

    def compute_progress(result: "Result") -> tuple[float, str]:
        fraction = result.hands / result.planned_hands
        description = f"{result.hands:,} hands"
        if result.std_error is not None:
            description += f"  {format_estimate(result.mean, result.std_error)}"
        if precision and result.std_error:
            # The interval narrows with the square root of the number of hands.
            fraction = (precision / (Z_95 * result.std_error)) ** 2
        return fraction, description

    def show_result(result: "Result") -> None:
        json_data, document = result.as_dict(), render_simulation(result, counting)
        if result.advantage:
            json_data |= build_counting_json(result.advantage, counting)
        if result.hands and (precision or not result.complete):
            repeat_entry = {"Repeat": f"--seed {result.seed} --hands {result.hands}"}
            document = replace(document, metadata=document.metadata | repeat_entry)
        repeat_options = {"--seed": result.seed, "--hands": result.hands}
        write_result(output, result, document, json_data, repeat_options)

    run_job = partial(simulation.simulate, **keywords, **execution, **actors)
    try:
        run_with_progress(run_job, compute_progress, show_result)
    except RunError as error:
        if not error.location:
            raise
        replay_command = _format_replay_command(error.location)
        raise RunError(f"{error}. To reproduce: {replay_command}") from None


def _format_replay_command(location: RoundLocation) -> str:
    overrides = {
        "--seed": location.seed,
        "--shoe": location.shoe,
        "--round": location.round,
    }
    return format_command_line("replay", RESULT_NEUTRAL_FLAGS, overrides)
