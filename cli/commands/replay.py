"""`upcard replay`: deals one shoe of a simulation again and prints its messages."""

import sys
import traceback
from dataclasses import dataclass
from typing import TYPE_CHECKING, Optional

from upcard.cli import terminal
from upcard.cli.options.declaration import declare_flag, declare_group, declare_option
from upcard.cli.options.output import MERMAID_OPTION, OVERWRITE_OPTION
from upcard.cli.options.players import (
    BAC_SETUP_OPTIONS,
    BET_OPTIONS,
    BLACKJACK_SETUP_OPTIONS,
    BetOptions,
    GameSetup,
)
from upcard.cli.options.shuffling import CARDS_OPTION, RNG_OPTION, parse_seed
from upcard.cli.options.values import parse_integer_option
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.views.transcript import (
    render_mermaid,
    render_text_diagram,
    render_transcript,
)
from upcard.protocol.errors import InputError, RunError, UpcardError
from upcard.protocol.terms import Rng
from upcard.protocol.trace import Line

if TYPE_CHECKING:
    from upcard.actors.runtime.config import RunConfig

EXAMPLE = "upcard replay blackjack --seed 7 --shoe 41000 --round 3"

app = create_command_group("replay", EXAMPLE)


@dataclass(frozen=True)
class ReplayOptions:
    seed: int
    shoe: int
    round: Optional[int]
    diagram: bool
    mermaid: bool
    rng: Rng
    cards: Optional[str]
    bets: BetOptions
    report_path: Optional[str]


def _parse_replay_options(
    seed: str = declare_option(..., "--seed", "N", "Seed of the original run."),
    shoe: str = declare_option(..., "--shoe", "K", "Shoe number, from 1."),
    round: Optional[str] = declare_option(
        None, "--round", "R", "Round number within the shoe, from 1."
    ),
    diagram: bool = declare_flag("--diagram", "Print a sequence diagram."),
    mermaid: bool = MERMAID_OPTION,
    rng: Rng = RNG_OPTION,
    cards: Optional[str] = CARDS_OPTION,
    bets: BetOptions = BET_OPTIONS,
    report: Optional[str] = declare_option(
        None, "--report", "FILE.html", "Also write the page that trace view writes."
    ),
    overwrite: bool = OVERWRITE_OPTION,
) -> ReplayOptions:
    if diagram and mermaid:
        raise InputError("cannot be used with `mermaid`", "diagram")
    return ReplayOptions(
        seed=parse_seed(seed),
        shoe=parse_integer_option("shoe", shoe),
        round=None if round is None else parse_integer_option("round", round),
        diagram=diagram,
        mermaid=mermaid,
        rng=rng,
        cards=cards,
        bets=bets,
        report_path=report,
    )


REPLAY_OPTIONS = declare_group(_parse_replay_options, "Replay")


@register_command(app, "blackjack", EXAMPLE)
def replay_blackjack(
    options: ReplayOptions = REPLAY_OPTIONS, setup: GameSetup = BLACKJACK_SETUP_OPTIONS
) -> None:
    """Replay one shoe. Use the rules and player of the original run."""
    replay_shoe(setup, options)


@register_command(app, "bac", "upcard replay bac --seed 7 --shoe 2 --round 1")
def replay_bac(
    options: ReplayOptions = REPLAY_OPTIONS, setup: GameSetup = BAC_SETUP_OPTIONS
) -> None:
    """Replay one shoe. Use the rules and side of the original run."""
    replay_shoe(setup, options)


def replay_shoe(setup: GameSetup, options: ReplayOptions) -> None:
    """Print the shoe's messages, up to the failure if the run fails."""
    from upcard.actors.floor.shoe_replay import stream_shoe
    from upcard.actors.runtime.config import create_run_config

    with terminal.redirect_user_output():
        config = create_run_config(
            setup.rules,
            setup.player,
            options.seed,
            options.bets.bet_cents,
            options.bets.max_bet_cents,
            options.rng,
            options.cards,
            seats=setup.seats,
            dealer=setup.classes.dealer,
            deck=setup.classes.deck,
        )
    shoe_lines: list[Line] = []
    try:
        with terminal.redirect_user_output():
            stream_shoe(config, options.shoe, options.round, shoe_lines.append)
    except RunError as error:
        _show_result(config, options, shoe_lines, str(error))
        if error.__cause__ and not isinstance(error.__cause__, UpcardError):
            # User code raised the exception, and its author needs the traceback.
            sys.stdout.flush()
            traceback.print_exception(error.__cause__, chain=False)
        raise
    _show_result(config, options, shoe_lines, None)


def _show_result(
    config: "RunConfig",
    options: ReplayOptions,
    shoe_lines: list[Line],
    error: Optional[str],
) -> None:
    """Print the selected round, and write its report if one is requested.

    The report's audit and actor states also need the earlier `shoe_lines`.
    """
    lines = [line for line in shoe_lines if options.round in (None, line.round)]
    if options.report_path is not None:
        from upcard.actors.records.excerpt import create_excerpt
        from upcard.cli.viewer.page import write_page

        # A run that fails before the round has no line in it, so the shoe is shown.
        round = options.round if lines else None
        custom_roles = config.classes.get_labels()
        excerpt = create_excerpt(config.terms, custom_roles, shoe_lines, round, error)
        write_page(options.report_path, excerpt, f"Replay of shoe {options.shoe}")
        terminal.print_status(f"Wrote {options.report_path}")
    _print_messages(lines, config.terms.rules.seats, options)


def _print_messages(lines: list[Line], seat_count: int, options: ReplayOptions) -> None:
    if options.mermaid:
        rendered = render_mermaid(lines, seat_count)
    elif options.diagram:
        rendered = render_text_diagram(lines, seat_count, terminal.get_console().width)
    else:
        rendered = render_transcript(lines, terminal.is_color_enabled())
    terminal.print_lines(rendered)
