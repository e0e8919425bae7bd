"""Prints the audit and the statistics of a trace, and where two traces differ."""

from upcard.actors.records import tools
from upcard.cli import terminal
from upcard.cli.terminal import print_lines, print_output
from upcard.cli.views.document import TextTable
from upcard.cli.views.formatting import format_count
from upcard.cli.views.printing import print_table
from upcard.cli.views.summaries import format_message_label
from upcard.cli.views.transcript import render_numbered_transcript
from upcard.protocol.money import format_dollars


def print_verdict(verdict: tools.AuditResult, path: str) -> None:
    messages = format_count(verdict.messages, "message")
    totals = f"{messages} and {format_count(verdict.hands, 'hand')}"
    if verdict.problem:
        print_output(("Invalid: ", "bold red"), verdict.problem)
        _print_failing_round(verdict)
    elif not verdict.complete:
        print_output(format_truncation_warning(path), f" Its {totals} are valid.")
        if verdict.failure:
            print_output(("The run failed: ", "bold red"), verdict.failure.description)
    else:
        net = format_dollars(verdict.net_cents, signed=True)
        net += " on the main bets" * verdict.has_side_bets
        summary = f"all {totals} are valid, for a net of {net}."
        print_output(("OK: ", "bold green"), summary)


def _print_failing_round(verdict: tools.AuditResult) -> None:
    assert verdict.violation
    number, lines = verdict.violation.line_number, verdict.failing_round
    print_lines(render_numbered_transcript(lines, terminal.is_color_enabled(), number))
    if number not in dict(lines):
        print_lines([f"> {number:4} (not a message)"])


def print_trace_statistics(stats: tools.Stats) -> None:
    headline = (
        f"{format_count(stats.sent.total(), 'message')} in "
        f"{format_count(stats.rounds, 'round')} of "
        f"{format_count(stats.shoes, 'shoe')}."
    )
    rows = [
        (
            f"{sender} → {receiver}",
            message_type,
            f"{count:,}",
            f"{count / (stats.rounds or 1):.3f}",
        )
        for (sender, receiver, message_type), count in sorted(stats.sent.items())
    ]
    print_output((headline, "bold"))
    print_table(TextTable(("Route", "Type", "Messages", "Per round"), rows))


def print_difference(difference: tools.TraceDifference, paths: tuple[str, str]) -> None:
    first_line = next(line for line in difference.lines if line)
    location = f"shoe {first_line.shoe}, round {first_line.round}"
    print_output((f"They first differ in {location}.", "bold"))
    for path, line_number, line in zip(paths, difference.numbers, difference.lines):
        if line:
            route = f"{line.sender} → {line.receiver}"
            label = format_message_label(line.message)
            print_output(f"{path}, line {line_number}: {route} {label}")
        else:
            print_output(f"{path} has no more messages")


def format_truncation_warning(path: object) -> str:
    return f"{path} is incomplete: the end-of-run marker is missing."
