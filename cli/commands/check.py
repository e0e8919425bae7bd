"""`upcard check`: runs the conformance suite on custom actors."""

from typing import Any, List, Optional

import typer

from upcard.actors import bac, blackjack
from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.cli.options.declaration import declare_option, is_option_given
from upcard.cli.options.output import JSON_OPTION
from upcard.cli.options.players import BOT_TIMEOUT_OPTION
from upcard.cli.options.rules import declare_rule_options
from upcard.cli.options.values import parse_integer_option, parse_money_option
from upcard.cli.registration import create_command_group, register_command
from upcard.cli.views.printing import print_json
from upcard.protocol.errors import InputError
from upcard.protocol.terms import parse_stacked_cards, validate_bet

EXAMPLE = "upcard check blackjack --player careful:Careful"

app = create_command_group("check", EXAMPLE)


DEFAULT_TIMEOUT_SECONDS = 20.0

TIMEOUT_OPTION = declare_option(
    None,
    "--check-timeout",
    "SECONDS",
    f"Time limit for each check of a class.  [default: {DEFAULT_TIMEOUT_SECONDS:g}]",
)


def register_check_command(app: typer.Typer, game: Game[Any]) -> None:
    """Add the subcommand `upcard check <game>`."""

    def declare_classes(role: str) -> Any:
        help = f"A {role.title()} class to grade; repeat for several."
        return declare_option([], f"--{role}", "file.py:Class", help)

    example = f"upcard check {game.name} --dealer dealer.py:Dealer"

    @register_command(app, game.name, example)
    def check_game(
        dealer: List[str] = declare_classes("dealer"),
        deck: List[str] = declare_classes("deck"),
        player: List[str] = declare_classes("player"),
        bot: List[str] = declare_option(
            [], "--bot", "COMMAND", "A bot to grade; repeat for several."
        ),
        bot_timeout: float = BOT_TIMEOUT_OPTION,
        check_timeout: Optional[float] = TIMEOUT_OPTION,
        json: bool = JSON_OPTION,
        rules: Any = declare_rule_options(game),
        cards: Optional[str] = declare_option(
            None, "--cards", "CARDS", "Check a Dealer on this deal only."
        ),
        answers: str = declare_option("", "--answers", "WORDS", "The deal's answers."),
        bet: str = declare_option("1", "--bet", "DOLLARS", "The deal's first bet."),
        bankroll: Optional[str] = declare_option(
            None, "--bankroll", "DOLLARS", "The first seat's funds in the deal."
        ),
        rounds: str = declare_option("1", "--rounds", "N", "Maximum rounds."),
    ) -> None:
        """Grade Dealers, Decks, Players and bots. Exits 1 on failure."""
        from upcard.actors.testing import examine, examine_dealer, examine_deck
        from upcard.actors.testing.dealer_checks import Case
        from upcard.cli.views.grades import (
            build_submission_json,
            print_findings,
            print_grades,
        )

        has_rules = any(map(is_option_given, ["preset", *game.rulebook.settings]))
        for name in ("answers", "bet", "bankroll", "rounds"):
            if is_option_given(name) and cards is None:
                raise InputError("requires `cards`", name)
        if cards is not None and not dealer:
            raise InputError("requires `dealer`", "cards")
        if has_rules and not (dealer or deck):
            raise InputError("rule options require `dealer` or `deck`")
        if not (dealer or deck or player or bot):
            raise InputError(
                "either `player` or `bot` is required, or `dealer` or `deck`"
            )
        if check_timeout is not None and not (dealer or deck or player):
            raise InputError("cannot be used with `bot` alone", "check_timeout")
        timeout = DEFAULT_TIMEOUT_SECONDS if check_timeout is None else check_timeout
        bots = [Bot(command, bot_timeout) for command in bot]
        for each_bot in bots:
            each_bot.parse_arguments()  # fail before any submission is graded
        if not (dealer or deck or json) and len(player) + len(bots) == 1:
            if bots:
                passed = print_findings(examine(bots[0], game))
            else:
                passed = print_findings(examine(player[0], game, timeout=timeout))
            raise typer.Exit(0 if passed else 1)

        case = None
        if cards is not None:
            case = Case(
                rules,
                parse_stacked_cards(cards, rules),
                tuple(answers.split()),
                validate_bet(parse_money_option("bet", bet)),
                None if bankroll is None else parse_money_option("bankroll", bankroll),
                parse_integer_option("rounds", rounds),
            )
        rules = rules if has_rules else None
        rows = []
        for source in dealer:
            findings = examine_dealer(source, game, rules, case=case, timeout=timeout)
            rows.append(build_submission_json(game, "dealer", source, findings, rules))
        for source in deck:
            findings = examine_deck(source, game, rules, timeout=timeout)
            rows.append(build_submission_json(game, "deck", source, findings, rules))
        for source in player:
            results = examine(source, game, timeout=timeout, discard_output=True)
            rows.append(build_submission_json(game, "player", source, results))
        for each in bots:
            rows.append(build_submission_json(game, "bot", each, examine(each, game)))
        passed = all(row["passed"] for row in rows)
        if json:
            print_json({"game": game.name, "passed": passed, "submissions": rows})
        else:
            print_grades(rows)
        if not passed:
            raise typer.Exit(1)


register_check_command(app, blackjack.GAME)
register_check_command(app, bac.GAME)
