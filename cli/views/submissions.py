"""Converts the findings of `upcard check` to JSON, with a command for each failure."""

from collections.abc import Iterable
from typing import Any, Union

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.testing import Finding
from upcard.actors.testing.dealer_checks import Case
from upcard.actors.testing.grading import LOADING_CHECK, GradingFinding
from upcard.cli.command_line import join_arguments
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR


def describe_submission(
    game: Game[Any],
    role: str,
    source: Union[str, Bot],
    findings: Iterable[Finding],
    rules: Any = None,
) -> dict[str, Any]:
    """Return the JSON for `source`. `rules` are those that its checks were given."""
    reference = source.name if isinstance(source, Bot) else source
    # `Bot.name` omits arguments that may be secrets, and is then not runnable.
    is_runnable = not isinstance(source, Bot) or reference == source.command
    command = ["upcard", "check", game.name, f"--{role}", reference]
    checks = []
    try:
        for finding in findings:
            passed = not (finding.problem or finding.skipped)
            check = {
                "name": finding.scene,
                "passed": passed,
                "problem": finding.problem,
            }
            if isinstance(finding, GradingFinding) and (case := finding.case):
                check["cards"] = format_cards(case.cards)
                check["answers"] = " ".join(case.answers)
                flags = _list_rule_flags(game, case.rules) + _list_case_flags(case)
            else:
                flags = _list_rule_flags(game, rules)
            if finding.problem and is_runnable:
                check["command"] = join_arguments(command + flags)
            checks.append(check)
    except InputError as error:
        if error.parameter != role:
            raise
        checks.append(
            {"name": LOADING_CHECK, "passed": False, "problem": error.problem}
        )
    passed = all(check["passed"] for check in checks)
    return {"submission": reference, "role": role, "passed": passed, "checks": checks}


def _list_case_flags(case: Case) -> list[str]:
    flags = ["--cards", format_cards(case.cards) or "AS"]
    flags += ["--answers", " ".join(case.answers)]
    flags += ["--bet", f"{case.bet / DOLLAR:.2f}", "--rounds", str(case.rounds)]
    if case.bankroll is not None:
        flags += ["--bankroll", f"{case.bankroll / DOLLAR:.2f}"]
    return flags


def _list_rule_flags(game: Game[Any], rules: Any) -> list[str]:
    """Return the flags that select `rules`, starting from the nearest preset."""
    if rules is None:
        return []
    candidates = []
    for preset in game.rulebook.presets:
        flags = ["--rules", preset]
        defaults = game.rulebook.get_settings(game.rules(preset))
        for name, value in game.rulebook.get_settings(rules).items():
            if value != defaults[name] and isinstance(value, bool):
                flags.append(f"--{name}" if value else f"--no-{name}")
            elif value != defaults[name]:
                flags.append(f"--{name}={value}")
        candidates.append(flags)
    return min(candidates, key=len)
