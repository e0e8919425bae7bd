"""`upcard replay`: deals one shoe of a simulation again and prints its messages."""

import sys
import traceback
from typing import Optional

from upcard.cli import terminal
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS
from upcard.cli.options.declaration import (
    Keywords,
    declare_flag,
    declare_integer,
    declare_keywords,
    declare_option,
    reject_options,
)
from upcard.cli.options.output import MERMAID_OPTION, OVERWRITE_OPTION
from upcard.cli.options.players import BET_OPTIONS, PLAYER_OPTIONS
from upcard.cli.options.rules import SIDE_BET_OPTIONS
from upcard.cli.options.shuffling import CARDS_OPTION, RNG_OPTION
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.views.transcript import (
    render_mermaid,
    render_text_diagram,
    render_transcript,
)
from upcard.protocol.errors import RunError, UpcardError
from upcard.protocol.terms import MAX_SEED
from upcard.protocol.trace import Line

app = create_command_group(
    "replay", "upcard replay blackjack --seed 7 --shoe 41000 --round 3"
)

RUN_OPTIONS = declare_keywords(
    "Options",
    seed=declare_integer(..., "--seed", "Seed of the original run.", 0, MAX_SEED),
    rng=RNG_OPTION,
    cards=CARDS_OPTION,
)


@register_game_command(
    app,
    blackjack="--seed 7 --shoe 41000 --round 3",
    bac="--seed 7 --shoe 2 --round 1",
    plugin="--seed 7 --shoe 2",
)
def replay_shoe(
    keywords: Keywords = RUN_OPTIONS | BET_OPTIONS | SIDE_BET_OPTIONS,
    shoe: int = declare_integer(..., "--shoe", "Shoe number, from 1."),
    round: Optional[int] = declare_integer(
        None, "--round", "Round number within the shoe, from 1."
    ),
    diagram: bool = declare_flag("--diagram", "Print a sequence diagram."),
    mermaid: bool = MERMAID_OPTION,
    report_path: Optional[str] = declare_option(
        None, "--report", "FILE.html", "Also write the page that trace view writes."
    ),
    overwrite: bool = OVERWRITE_OPTION,
    actors: Keywords = ACTOR_CLASS_OPTIONS | PLAYER_OPTIONS,
) -> None:
    """Replay one shoe. Use the rules and player of the original run."""
    from upcard.actors.floor.shoe_replay import stream_shoe
    from upcard.actors.runtime.config import create_run_config
    from upcard.actors.strategy.side_bets import add_side_bets

    reject_options("mermaid", "diagram")
    with terminal.redirect_user_output():
        side_bets = keywords.pop("side_bets", ())
        config = add_side_bets(create_run_config(**keywords, **actors), side_bets)
    shoe_lines: list[Line] = []

    def show_result(error: Optional[str]) -> None:
        lines = [line for line in shoe_lines if round in (None, line.round)]
        if report_path is not None:
            from upcard.actors.records.excerpt import create_excerpt
            from upcard.cli.viewer.page import write_page

            # A run that fails before the round has no line in it, so the shoe is shown.
            shown_round = round if lines else None
            roles = config.classes.get_labels()
            excerpt = create_excerpt(
                config.terms, roles, shoe_lines, shown_round, error
            )
            write_page(report_path, excerpt, f"Replay of shoe {shoe}")
        seat_count = config.terms.rules.seats
        if mermaid:
            text = render_mermaid(lines, seat_count)
        elif diagram:
            text = render_text_diagram(lines, seat_count)
        else:
            text = render_transcript(lines, terminal.is_color_enabled())
        terminal.print_lines(text)

    try:
        with terminal.redirect_user_output():
            stream_shoe(config, shoe, round, shoe_lines.append)
    except RunError as error:
        show_result(str(error))
        if error.__cause__ and not isinstance(error.__cause__, UpcardError):
            # User code raised the exception, and its author needs the traceback.
            sys.stdout.flush()
            traceback.print_exception(error.__cause__, chain=False)
        raise
    show_result(None)
