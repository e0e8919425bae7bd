"""Renders the result of `upcard explore`."""

from typing import Optional

from upcard.actors.testing import Exploration
from upcard.cli.terminal import print_lines, print_output
from upcard.cli.views.formatting import format_count
from upcard.cli.views.transcript import render_text_diagram


def print_exploration(result: Exploration, command: Optional[str]) -> None:
    """`command` repeats the counterexample."""
    terms, found = result.terms, result.counterexample
    schedules = format_count(result.schedules, "schedule")
    bounds = (
        f"{format_count(terms.rules.seats, 'seat')}, "
        f"{format_count(terms.rounds or 1, 'round')} from seed {terms.seed}, "
        f"up to {format_count(result.max_faults, 'fault')}"
    )
    if not found:
        print_output(("ok   ", "green"), f"{schedules} passed: {bounds}.")
        verdict = "Exhaustive: every other schedule is equivalent to one of these."
        return print_output(verdict if result.exhaustive else "Not exhaustive.")
    print_lines(render_text_diagram(found.lines, terms.rules.seats))
    print_output()
    for text in (found.traceback or "").splitlines():
        print_output(text)
    print_output(("FAIL ", "bold red"), found.problem)
    print_output(f"  faults: {'; '.join(found.faults) or 'none'}")
    print_output(f"  explored: {schedules}; {bounds}")
    print_output(f"  repeat: {command}")
