"""`upcard check`: runs the conformance suite on custom actors."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Optional

import typer

from upcard.actors.bot import Bot
from upcard.actors.files.output import write_text
from upcard.actors.game.definition import Game
from upcard.cli.options.declaration import (
    GAME,
    declare_flag,
    declare_integer,
    declare_money,
    declare_option,
    is_option_given,
    reject_options,
    require_option,
)
from upcard.cli.options.output import HEADING, JSON_OPTION, OVERWRITE_OPTION
from upcard.cli.options.players import BOT_TIMEOUT_OPTION
from upcard.cli.options.rules import declare_rules
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import run_with_progress
from upcard.cli.terminal import redirect_user_output
from upcard.cli.views.formatting import format_count
from upcard.cli.views.printing import print_json
from upcard.protocol.errors import InputError
from upcard.protocol.terms import parse_stacked_cards, validate_bet

app = create_command_group("check", "upcard check blackjack --player careful:Careful")

EXAMPLE = "--dealer dealer.py:Dealer"


def _declare_classes(role: str) -> Any:
    help = f"A {role.title()} class to grade; repeat for several."
    return declare_option([], f"--{role}", "FILE.py:Class", help)


@register_game_command(app, blackjack=EXAMPLE, bac=EXAMPLE, plugin=EXAMPLE)
def check_actors(
    game: Game[Any] = GAME,
    dealer: list[str] = _declare_classes("dealer"),
    deck: list[str] = _declare_classes("deck"),
    player: list[str] = _declare_classes("player"),
    bot: list[str] = declare_option(
        [], "--bot", "COMMAND", "A bot to grade; repeat for several."
    ),
    all_rules: bool = declare_flag(
        "--all-rules", "Also grade a Dealer under every preset and rare rules."
    ),
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    timeout: float = declare_option(
        20.0, "--check-timeout", "SECONDS", "Time limit for each check of a class."
    ),
    json: bool = JSON_OPTION,
    junit: Optional[str] = declare_option(
        None,
        "--junit",
        "FILE",
        "Also write JUnit XML: a test case per check.",
        heading=HEADING,
    ),
    csv: Optional[str] = declare_option(
        None,
        "--csv",
        "FILE",
        "Also write a gradebook: a row per submission.",
        heading=HEADING,
    ),
    overwrite: bool = OVERWRITE_OPTION,
    rules: Any = declare_rules("every preset, but for a Dealer "),
    cards: Optional[str] = declare_option(
        None,
        "--cards",
        "CARDS",
        "Check a Dealer on this deal only, and show its messages.",
    ),
    answers: str = declare_option("", "--answers", "WORDS", "The deal's answers."),
    bet: int = declare_money("1", "--bet", "The deal's first bet."),
    bankroll: Optional[int] = declare_money(
        None, "--bankroll", "The first seat's funds in the deal."
    ),
    rounds: int = declare_integer("1", "--rounds --hands", "Maximum rounds."),
) -> None:
    """Grade Dealers, Decks, Players and bots. Exits 1 on failure."""
    from upcard.actors.testing import examine, examine_dealer, examine_deck
    from upcard.actors.testing.dealer_checks import Case
    from upcard.cli.views.gradebook import render_csv, render_junit
    from upcard.cli.views.grades import (
        build_submission_json,
        print_findings,
        print_grades,
    )

    has_rules = any(map(is_option_given, ["rules", *game.rulebook.settings]))
    require_option("dealer", "all_rules")
    reject_options("cards", "all_rules")
    require_option("cards", "answers", "bet", "bankroll", "rounds")
    require_option("dealer", "cards")
    if not (dealer or deck or player or bot):
        raise InputError("either `player` or `bot` is required, or `dealer` or `deck`")
    if is_option_given("check_timeout") and not (dealer or deck or player):
        raise InputError("cannot be used with `bot` alone", "check_timeout")
    bots = [Bot(command, bot_timeout) for command in bot]
    for each_bot in bots:
        each_bot.parse_arguments()  # fail before any submission is graded
    given_rules = rules if has_rules else None
    if not (dealer or deck or json or junit or csv) and len(player) + len(bots) == 1:
        if bots:
            findings = examine(bots[0], game, given_rules)
        else:
            findings = examine(player[0], game, given_rules, timeout=timeout)
        raise typer.Exit(0 if print_findings(findings) else 1)

    case = None
    if cards is not None:
        deal = parse_stacked_cards(cards, rules), tuple(answers.split())
        case = Case(rules, *deal, validate_bet(bet), bankroll, rounds)
    dealer_options = {"all_rules": all_rules, "case": case, "timeout": timeout}
    player_options = {"timeout": timeout, "discard_output": True}
    groups: list[tuple[str, Sequence[Any], Callable[..., Any], Any]] = [
        ("dealer", dealer, partial(examine_dealer, **dealer_options), rules),
        ("deck", deck, partial(examine_deck, timeout=timeout), given_rules),
        ("player", player, partial(examine, **player_options), given_rules),
        ("bot", bots, examine, given_rules),
    ]
    submission_count = sum(len(sources) for _, sources, *_ in groups)
    rows: list[Any] = []

    def grade_submissions(on_progress: Callable[[Any], object]) -> list[Any]:
        for role, sources, examine_source, role_rules in groups:
            for source in sources:
                on_progress(rows)
                findings = examine_source(source, game, role_rules)
                rows.append(
                    build_submission_json(game, role, source, findings, role_rules)
                )
        for path, render in [(junit, render_junit), (csv, render_csv)]:
            if path is not None:
                write_text(path, render(rows))
        return rows

    def compute_progress(rows: list[Any]) -> tuple[float, str]:
        total = format_count(submission_count, "submission")
        return len(rows) / submission_count, f"{len(rows)} of {total} graded"

    def has_passed() -> bool:
        return sum(row["passed"] for row in rows) == submission_count

    def show_grades(rows: list[Any]) -> None:
        if json:
            print_json({"game": game.name, "passed": has_passed(), "submissions": rows})
        else:
            print_grades(rows)

    if case:  # a progress bar would overwrite the Dealer's prints and its debugger
        with redirect_user_output():
            grade_submissions(lambda rows: None)
        show_grades(rows)
    else:
        run_with_progress(grade_submissions, compute_progress, show_grades)
    if not has_passed():
        raise typer.Exit(1)
