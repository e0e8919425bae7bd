"""`upcard explore`: runs a shared table under every schedule."""

from typing import Any, Optional

import typer

from upcard.actors.game.definition import Game
from upcard.cli import terminal
from upcard.cli.command_line import format_command_line
from upcard.cli.options.actor_classes import ACTOR_CLASS_OPTIONS, load_actor_class
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_integer,
    declare_keywords,
    declare_option,
    is_option_given,
    reject_options,
)
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.rules import RULE_OPTIONS, declare_shared_seats
from upcard.cli.options.shuffling import CARDS_OPTION
from upcard.cli.registration import create_command_group, register_game_command
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_SEED

app = create_command_group("explore", "upcard explore blackjack --seats 3")

#: Not part of the command that repeats a counterexample.
SEARCH_FLAGS = ("--json", "--report", "--overwrite", "--max-schedules")

BOUND_OPTIONS = declare_keywords(
    "Bounds",
    seats=declare_shared_seats("Players at the table.  [default: 3]"),
    rounds=declare_option("1", "--rounds --hands", "N", "Rounds in each schedule."),
    max_faults=declare_option(
        "2",
        "--max-faults",
        "N",
        "Timeouts, late or repeated answers, and seat changes.",
    ),
    max_schedules=declare_option(
        "200000", "--max-schedules", "N", "Stop after this many."
    ),
    cards=CARDS_OPTION,
    seed=declare_integer("0", "--seed", "Shuffles the shoe.", 0, MAX_SEED),
    schedule=declare_option(
        None, "--schedule", "STEPS", "Run only this schedule, from a counterexample."
    ),
)


@register_game_command(
    app,
    blackjack="--dealer racy_dealer.py:Dealer --report race.html",
    bac="--seats 3 --rounds 2 --max-faults 1",
    plugin="--rounds 2",
)
def explore_schedules(
    game: Game[Any] = GAME,
    keywords: Keywords = BOUND_OPTIONS | ACTOR_CLASS_OPTIONS,
    player: Optional[str] = declare_option(
        None, "--player", "FILE.py:Class", "Use a custom Player class in every seat."
    ),
    output: OutputOptions = OUTPUT_OPTIONS,
    rules: Rules = RULE_OPTIONS,
) -> None:
    """Run a shared {game} table under every order of delivery, and every fault.

    Prints the shortest schedule that fails, if any does, and then exits 1.
    """
    from upcard.actors.testing import explore
    from upcard.cli.views.exploration import print_exploration
    from upcard.cli.views.printing import print_json

    reject_options("schedule", "max_schedules")
    if is_option_given("seats"):
        keywords.setdefault("seats", rules.seats)
    if player is not None:
        keywords["player"] = load_actor_class(player, game.player_class, "player")
    with terminal.redirect_user_output():
        result = explore(rules, **keywords)
    data, command = result.as_dict(), None
    if found := result.counterexample:
        overrides = {"--schedule": found.schedule}
        command = format_command_line("explore", SEARCH_FLAGS, overrides)
        data["counterexample"]["command"] = command
    if output.json:
        print_json(data)
    else:
        print_exploration(result, command)
    if output.report_path is not None:
        from upcard.actors.records.excerpt import create_excerpt
        from upcard.actors.records.tools import Violation
        from upcard.cli.viewer.page import write_page

        roles = [role for role in ("dealer", "deck") if keywords.get(role)]
        problem = found.problem if found else None
        excerpt = create_excerpt(result.terms, roles, result.lines, None, problem)
        if problem and excerpt.violation:  # the same mistake, in the auditor's words
            excerpt.violation = Violation(len(result.lines), problem)
            excerpt.failure, excerpt.steps = None, excerpt.steps[:-1]
        title = "Counterexample" if found else "A schedule that passes"
        write_page(output.report_path, excerpt, title)
    if found:
        raise typer.Exit(1)
