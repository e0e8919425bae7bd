"""Renders the results of `upcard check`: as JSON, as lines and as a table."""

import re
from collections.abc import Iterable, Sequence
from statistics import mean
from typing import Any, Union

from upcard.actors.bot import Bot
from upcard.actors.game.definition import Game
from upcard.actors.testing import Finding
from upcard.actors.testing.checks import create_finding
from upcard.actors.testing.dealer_checks import Case
from upcard.actors.testing.grading import LOADING_CHECK, OWN_WORK_CHECK
from upcard.cli.command_line import join_arguments
from upcard.cli.terminal import escape_text, get_console, print_lines, print_output
from upcard.cli.views.formatting import format_count
from upcard.cli.views.transcript import render_transcript
from upcard.protocol.cards import format_cards
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR

#: The text and style of a check's cell.
PASSED_CELL = "ok", "green"
FAILED_CELL = "X", "bold red"
SKIPPED_CELL = "-", "dim"


def print_grades(rows: Sequence[dict[str, Any]]) -> None:
    """Print each failure and given deal, then a table per role. `rows` are JSON."""
    for row in rows:
        shown_causes: dict[str, str] = {}
        checks = [c for c in row["checks"] if c["problem"] or c.get("messages")]
        for check in checks:
            status = ("FAIL ", "bold red") if check["problem"] else ("ok   ", "green")
            print_output(status, f"{row['submission']}: {check['name']}")
            if check["problem"]:
                print_output(f"  problem: {check['problem']}")
            _print_details(check, shown_causes)
            print_output()
    for index, role in enumerate(dict.fromkeys(row["role"] for row in rows)):
        if index:
            print_output()
        _print_role_table(role, [row for row in rows if row["role"] == role])


def _print_details(check: dict[str, Any], shown_causes: dict[str, str]) -> None:
    """Print the details of `check`, unless they repeat those of an earlier check.

    `shown_causes` has the name of the first check with each call stack or problem.
    """
    frames = re.findall("^  File .*", check.get("traceback", ""), re.M)
    cause, name = "".join(frames) or check["problem"], check["name"]
    lines = list_detail_lines(check)
    if lines and shown_causes.setdefault(cause, name) != name:
        lines = [f"(same cause as the check {shown_causes[cause]!r})"]
    print_lines(f"  {escape_text(line)}".rstrip() for line in lines)


def list_detail_lines(check: dict[str, Any]) -> list[str]:
    """Return the deal, the messages, the traceback and the command of `check`."""
    lines = [f"{key}: {check[key]}" for key in ("cards", "answers") if check.get(key)]
    lines += check.get("messages", [])
    lines += check["traceback"].split("\n") if "traceback" in check else []
    return lines + ([f"command: {check['command']}"] if "command" in check else [])


def list_check_names(rows: Sequence[dict[str, Any]]) -> list[str]:
    return list({check["name"]: None for row in rows for check in row["checks"]})


def _print_role_table(role: str, rows: Sequence[dict[str, Any]]) -> None:
    """Print a column per check, numbered if the names exceed the console's width."""
    names = [name for name in list_check_names(rows) if name != LOADING_CHECK]
    label_width = max(len(role), *(len(row["submission"]) for row in rows))
    header = [role.title().ljust(label_width), "Result"]
    is_numbered = len("  ".join([*header, *names])) > get_console().width
    numbers = [f"{number:<2}" for number in range(1, len(names) + 1)]
    header += numbers if is_numbered else names
    print_output(("  ".join(header).rstrip(), "dim"))
    for row in rows:
        result = PASSED_CELL if row["passed"] else ("FAIL", "bold red")
        cells = [(row["submission"], ""), result]
        cells += [_get_check_cell(row, name) for name in names]
        for (text, style), heading in zip(cells[:-1], header):
            print_output((text.ljust(len(heading) + 2), style), end="")
        print_output(cells[-1])
    if is_numbered:
        for number, name in zip(numbers, names):
            print_output((f"  {number} {name}", "dim"))


def _get_check_cell(row: dict[str, Any], name: str) -> tuple[str, str]:
    check = next((check for check in row["checks"] if check["name"] == name), None)
    if check and check["passed"]:
        return PASSED_CELL
    return FAILED_CELL if check and check["problem"] else SKIPPED_CELL


def print_findings(findings: Iterable[Finding]) -> bool:
    """Print a line per finding and a summary. Returns whether no check failed."""
    check_count = failure_count = skipped_count = 0
    shown_causes: dict[str, str] = {}
    for finding in findings:
        check_count += 1
        if finding.skipped:
            skipped_count += 1
            print_output(("skip ", "dim"), finding.scene)
        elif finding.problem:
            failure_count += 1
            print_output(("FAIL ", "bold red"), f"{finding.scene}: {finding.problem}")
            _print_details(_build_check_json(finding), shown_causes)
        else:
            print_output(("ok   ", "green"), finding.scene)
    summary = f"{failure_count} of {format_count(check_count, 'check')} failed"
    summary += f", and {skipped_count} skipped." if skipped_count else "."
    print_output((summary, "bold"))
    return not failure_count


def build_submission_json(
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
            check = _build_check_json(finding)
            if case := finding.case:
                flags = _list_rule_flags(game, case.rules) + _list_case_flags(case)
            else:
                flags = _list_rule_flags(game, rules)
            if finding.problem and is_runnable:
                check["command"] = join_arguments(command + flags)
            checks.append(check)
    except InputError as error:
        if error.parameter != role:
            raise
        checks.append(_build_check_json(create_finding(error, LOADING_CHECK)))
    return {
        "submission": reference,
        "role": role,
        "passed": all(check["passed"] for check in checks),
        "score": _compute_score(checks),
        "checks": checks,
    }


def _compute_score(checks: Sequence[dict[str, Any]]) -> float:
    """Return the fraction that passed. Preconditions earn nothing, and must pass."""
    results = {check["name"]: check["passed"] for check in checks}
    if not all(results.pop(name, True) for name in (LOADING_CHECK, OWN_WORK_CHECK)):
        return 0.0
    return round(mean(map(float, results.values())), 4)


def _build_check_json(finding: Finding) -> dict[str, Any]:
    check: dict[str, Any] = {
        "name": finding.scene,
        "passed": not (finding.problem or finding.skipped),
        "problem": finding.problem,
    }
    if case := finding.case:
        check["cards"] = format_cards(case.cards)
        check["answers"] = " ".join(case.answers)
    if finding.lines:
        check["messages"] = list(render_transcript(finding.lines, use_color=False))
    if finding.traceback:
        check["traceback"] = finding.traceback
    return check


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
