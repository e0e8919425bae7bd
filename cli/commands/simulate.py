"""`upcard simulate`: estimates the return of a bet by playing many hands."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Optional

from upcard.cli.command_line import RESULT_NEUTRAL_FLAGS, format_command_line
from upcard.cli.options.actor_classes import AUDIT_OPTION
from upcard.cli.options.declaration import declare_group, declare_option
from upcard.cli.options.execution import EXECUTION_OPTIONS
from upcard.cli.options.output import (
    OUTPUT_OPTIONS,
    RECORDING_OPTIONS,
    OutputOptions,
    RecordingOptions,
)
from upcard.cli.options.players import (
    BAC_SETUP_OPTIONS,
    BET_OPTIONS,
    BLACKJACK_SETUP_OPTIONS,
    BetOptions,
    GameSetup,
)
from upcard.cli.options.risk import RISK_OPTIONS, RiskOptions
from upcard.cli.options.shuffling import CARDS_OPTION, SHUFFLE_OPTIONS, ShuffleOptions
from upcard.cli.options.values import parse_integer_option
from upcard.cli.progress import run_with_progress
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.results import write_result
from upcard.cli.views.formatting import format_estimate
from upcard.protocol.errors import RoundLocation, RunError
from upcard.protocol.parsing import parameter_context, parse_fraction

if TYPE_CHECKING:
    from upcard.actors.floor import Crew, Result
    from upcard.cli.views.counting import CountingSettings

#: The flags of `simulate` that `replay` does not accept.
SIMULATE_ONLY_FLAGS = (
    *RESULT_NEUTRAL_FLAGS,
    "--hands",
    "--precision",
    "--engine",
    "--no-audit",
    "--bankroll",
    "--spread",
    "--hands-per-hour",
)

app = create_command_group("simulate", "upcard simulate blackjack")


@dataclass(frozen=True)
class SimulationOptions:
    hand_count: Optional[int]
    precision: Optional[float]
    bets: BetOptions
    shuffle: ShuffleOptions
    cards: Optional[str]
    output: OutputOptions
    recording: RecordingOptions
    crew: "Crew"
    audit: bool


def _parse_simulation_options(
    hands: Optional[str] = declare_option(
        None,
        "--hands",
        "N",
        "Number of hands: 1000, 1e6 or 10M.  [default: 1M; 100M with --count]",
    ),
    precision: Optional[str] = declare_option(
        None,
        "--precision",
        "FRACTION",
        "Run until the 95% interval is within ± this value, such as 0.01%.",
    ),
    bets: BetOptions = BET_OPTIONS,
    shuffle: ShuffleOptions = SHUFFLE_OPTIONS,
    cards: Optional[str] = CARDS_OPTION,
    output: OutputOptions = OUTPUT_OPTIONS,
    recording: RecordingOptions = RECORDING_OPTIONS,
    crew: "Crew" = EXECUTION_OPTIONS,
    audit: bool = AUDIT_OPTION,
) -> SimulationOptions:
    with parameter_context("precision"):
        half_width = None if precision is None else float(parse_fraction(precision))
    hand_count = None if hands is None else parse_integer_option("hands", hands)
    return SimulationOptions(
        hand_count, half_width, bets, shuffle, cards, output, recording, crew, audit
    )


SIMULATION_OPTIONS = declare_group(_parse_simulation_options, "Run length")


@register_command(
    app, "blackjack", "upcard simulate blackjack --rules casino --hands 100M"
)
def simulate_blackjack(
    options: SimulationOptions = SIMULATION_OPTIONS,
    risk_options: RiskOptions = RISK_OPTIONS,
    setup: GameSetup = BLACKJACK_SETUP_OPTIONS,
) -> None:
    """Simulate many hands of blackjack, and report the return of a $1 bet."""
    run_simulation(setup, options, risk_options.build_settings(setup.player))


@register_command(app, "bac", "upcard simulate bac --rules punto-banco --bet-on tie")
def simulate_bac(
    options: SimulationOptions = SIMULATION_OPTIONS,
    setup: GameSetup = BAC_SETUP_OPTIONS,
) -> None:
    """Simulate many rounds of Bac, and report the return of a $1 bet."""
    run_simulation(setup, options)


def run_simulation(
    setup: GameSetup,
    options: SimulationOptions,
    counting: Optional["CountingSettings"] = None,
) -> None:
    from upcard.actors.floor import simulation
    from upcard.actors.results.tally import Z_95
    from upcard.cli.views.counting import CountingSettings

    def describe_progress(result: "Result") -> tuple[float, str]:
        fraction = result.hands / result.planned_hands
        description = f"{result.hands:,} hands"
        if result.std_error is not None:
            description += f"  {format_estimate(result.mean, result.std_error)}"
        if options.precision and result.std_error:
            # The interval narrows with the square root of the number of hands.
            fraction = (options.precision / (Z_95 * result.std_error)) ** 2
        return fraction, description

    run_job = partial(
        simulation.simulate,
        setup.rules,
        setup.player,
        hands=options.hand_count,
        precision=options.precision,
        bet=options.bets.bet_cents,
        max_bet=options.bets.max_bet_cents,
        seed=options.shuffle.seed,
        rng=options.shuffle.rng,
        cards=options.cards,
        log=options.recording.log_path,
        trace=options.recording.trace_path,
        overwrite=options.recording.overwrite,
        dealer=setup.classes.dealer,
        deck=setup.classes.deck,
        audit=options.audit,
        seats=setup.seats,
        crew=options.crew,
    )
    show_result = partial(
        _show_result, options=options, counting=counting or CountingSettings()
    )
    try:
        run_with_progress(run_job, describe_progress, show_result)
    except RunError as error:
        if not error.location:
            raise
        replay_command = _format_replay_command(error.location)
        raise RunError(f"{error}. To reproduce: {replay_command}") from None


def _show_result(
    result: "Result", options: SimulationOptions, counting: "CountingSettings"
) -> None:
    from upcard.cli.views.counting import build_counting_json
    from upcard.cli.views.simulation import render_simulation

    json_data, document = result.as_dict(), render_simulation(result, counting)
    if result.advantage:
        json_data |= build_counting_json(result.advantage, counting)
    if result.hands and (options.precision or not result.complete):
        repeat_entry = {"Repeat": f"--seed {result.seed} --hands {result.hands}"}
        document = replace(document, metadata=document.metadata | repeat_entry)
    repeat_options = {"--seed": result.seed, "--hands": result.hands}
    write_result(options.output, result, document, json_data, repeat_options)


def _format_replay_command(location: RoundLocation) -> str:
    overrides = {
        "--seed": location.seed,
        "--shoe": location.shoe,
        "--round": location.round,
    }
    return format_command_line("replay", SIMULATE_ONLY_FLAGS, overrides)
