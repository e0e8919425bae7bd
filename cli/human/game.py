"""Each game's Player and views, and what is printed before and after any game."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Optional, cast

from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame
from upcard.cli.human.account import format_seed
from upcard.cli.human.bac import HumanBacPlayer
from upcard.cli.human.blackjack import HumanBlackjackPlayer
from upcard.cli.human.plain import PlainBacView, PlainBlackjackView, PlainPluginView
from upcard.cli.human.player import HumanPlayer
from upcard.cli.human.plugin import HumanPluginPlayer
from upcard.cli.human.prompts import StyledText
from upcard.cli.human.view import View
from upcard.cli.signals import defer_termination
from upcard.cli.terminal import print_output, supports_full_screen
from upcard.cli.views.formatting import format_count, format_rules
from upcard.protocol.errors import join_alternatives
from upcard.protocol.messages import Ending
from upcard.protocol.money import DOLLAR, MAX_MONEY, format_dollars
from upcard.protocol.terms import Terms


@dataclass(frozen=True)
class GameInterface:
    """How people play one game. The defaults are those of a plug-in."""

    player_class: type[HumanPlayer[Any]] = HumanPluginPlayer
    plain_view_class: type[View] = PlainPluginView
    #: Named, because importing it also imports rich.
    screen_class_name: Optional[str] = None
    #: The defaults of `--bankroll` and `--hands`.
    bankroll: str = "100"
    hands: Optional[int] = None
    #: The default target, as a multiple of the initial bankroll.
    target_multiple: Optional[int] = None
    #: Whether the game asks for the person's name, and always writes a log.
    keeps_named_log: bool = False

    def load_view_class(self, is_plain: bool) -> Callable[..., View]:
        if self.screen_class_name and not is_plain and supports_full_screen():
            return cast(type[View], resolve_name(self.screen_class_name))
        return self.plain_view_class


BUILT_IN_INTERFACES = {
    "blackjack": GameInterface(
        HumanBlackjackPlayer,
        PlainBlackjackView,
        "upcard.cli.human.screen.blackjack:BlackjackScreen",
    ),
    "bac": GameInterface(
        HumanBacPlayer,
        PlainBacView,
        "upcard.cli.human.screen.bac:BacScreen",
        bankroll="1000",
        hands=50,
        target_multiple=2,
        keeps_named_log=True,
    ),
}
# The assignment's 50 rounds would end a casino's game in the middle of its first shoe.
BUILT_IN_INTERFACES["baccarat"] = replace(
    BUILT_IN_INTERFACES["bac"], hands=None, target_multiple=None
)


def get_interface(game_name: str) -> GameInterface:
    return BUILT_IN_INTERFACES.get(game_name, GameInterface())


def run_game(
    play_game: Callable[[], Ending],
    view: View,
    introduction: Sequence[StyledText],
    list_extra_lines: Callable[[int], Sequence[str]],
    seed: Optional[int],
) -> None:
    """Call `play_game` inside `view`, and print each person's summary.

    `list_extra_lines` returns the last lines of a seat's summary. On Ctrl-C, the
    summaries cover the settled rounds, and `KeyboardInterrupt` propagates.
    """
    ending: Optional[Ending] = None

    def print_summaries() -> None:
        for seat, account in view.accounts.items():
            reason = account.format_ending(ending)
            print_output()
            print_output((f"{view.get_prefix(seat)}Game over: {reason}.", "bold"))
            for line in (*account.list_summary_lines(seed), *list_extra_lines(seat)):
                print_output(line)

    with defer_termination():
        try:
            with view.open_terminal(introduction):
                ending = play_game()
                if view.is_interrupted:
                    ending = None
                    raise KeyboardInterrupt
                richest = max(view.accounts.values(), key=lambda a: a.bankroll)
                if ending != "quit" or richest.ending_reason:
                    view.show_ending(richest.format_ending(ending))
        except KeyboardInterrupt:
            if view.has_started:
                print_output()
                print_summaries()
            raise
    print_summaries()


def list_introduction(
    terms: Terms, seed: Optional[int], saved: Optional[SavedGame] = None
) -> list[StyledText]:
    """Return the rules, the bankroll and the conditions that end the game."""
    bankroll = terms.bankroll or 0
    end_conditions = ["your money is gone"]
    if terms.stop_at:
        suffix = " (double)" if terms.stop_at == 2 * bankroll else ""
        end_conditions.append(f"you reach {format_dollars(terms.stop_at)}{suffix}")
    if terms.rounds:
        subject = "the table has dealt" if terms.is_shared else "you have played"
        end_conditions.append(f"{subject} {format_count(terms.rounds, 'round')}")
    end_conditions.append("you quit (q)")
    introduction = f"You start with {format_dollars(bankroll)}"
    if saved:
        rounds = format_count(saved.round_count, "round")
        introduction = f"You resume after {rounds}"
    if terms.min_bet == terms.max_bet:
        introduction += f", and bet {format_dollars(terms.min_bet)} a round"
    elif terms.max_bet < MAX_MONEY:
        limits = map(format_dollars, (terms.min_bet, terms.max_bet))
        introduction += f", and bet {' to '.join(limits)}"
    elif terms.min_bet > DOLLAR:
        introduction += f", and bet at least {format_dollars(terms.min_bet)}"
    rules = f"Rules: {format_rules(terms.rules)}.{format_seed(seed)}"
    if isinstance(saved, SavedLog):
        rules += " A log does not record its rules, so these come from the options."
    return [
        (rules, "dim"),
        (f"{introduction}. Type ? for help.", ""),
        (f"The game ends when {join_alternatives(end_conditions)}.", ""),
    ]
