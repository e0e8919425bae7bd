"""Runs an interactive game in a view, and prints its summary however it ends."""

from collections.abc import Callable, Sequence
from typing import Optional

from upcard.actors.play import SessionResult
from upcard.cli.human.view import StyledText, View
from upcard.cli.signals import defer_termination
from upcard.cli.terminal import print_output
from upcard.protocol.messages import Ending


def run_game(
    play_game: Callable[..., SessionResult],
    view: View,
    introduction: Sequence[StyledText],
    list_extra_lines: Callable[[int], Sequence[str]],
) -> SessionResult:
    """Call `play_game(on_line=...)` inside `view`, and print each person's summary.

    `list_extra_lines` returns the last lines of a seat's summary. On Ctrl-C, the
    summaries cover the settled rounds, and `KeyboardInterrupt` propagates.
    """
    ending: Optional[Ending] = None

    def print_summaries() -> None:
        for seat, account in sorted(view.accounts.items()):
            reason = account.describe_ending(ending)
            print_output()
            print_output((f"{view.get_prefix(seat)}Game over: {reason}.", "bold"))
            for line in (*account.list_summary_lines(), *list_extra_lines(seat)):
                print_output(line)

    with defer_termination():
        try:
            with view.open_terminal(introduction):
                finish = play_game(on_line=view.observe_line)
                if view.is_interrupted:
                    raise KeyboardInterrupt
                ending = finish.ending
                if ending != "quit":
                    richest = max(view.accounts.values(), key=lambda a: a.bankroll)
                    view.show_ending(richest.describe_ending(ending))
        except KeyboardInterrupt:
            if view.accounts:  # empty until the people are seated
                print_output()
                print_summaries()
            raise
    print_summaries()
    return finish
