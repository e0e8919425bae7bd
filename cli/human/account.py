"""One person's bankroll and its history."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Optional

from upcard.cli.views.formatting import build_rule_notes, format_count
from upcard.protocol.messages import Ending
from upcard.protocol.money import format_dollars
from upcard.protocol.side_bets import SideScore
from upcard.protocol.terms import Terms


class Account:
    """Amounts are in cents. `history` has the initial bankroll, then one per round."""

    def __init__(self, terms: Terms) -> None:
        self.terms = terms
        self.history = [terms.bankroll or 0]
        self.side_scores: list[SideScore] = []
        #: Why a server ended the game.
        self.ending_reason: Optional[str] = None

    @property
    def bankroll(self) -> int:
        return self.history[-1]

    @property
    def round_count(self) -> int:
        return len(self.history) - 1

    def record_result(self, won: int, side_scores: Iterable[SideScore] = ()) -> None:
        """Add a round. `won` includes the `side_scores`."""
        self.history.append(self.bankroll + won)
        self.side_scores += side_scores

    def format_result_counts(self, round_count: int) -> str:
        """Return how many of the first `round_count` rounds were won, lost and even."""
        changes = [b - a for a, b in pairwise(self.history[: round_count + 1])]
        won_count, even_count = sum(change > 0 for change in changes), changes.count(0)
        lost_count = len(changes) - won_count - even_count
        # A win that only pays for a lost side bet is not a push.
        label = "even" if self.terms.side_bets else "pushed"
        return f"{won_count} won, {lost_count} lost, {even_count} {label}"

    def list_summary_lines(self, seed: Optional[int]) -> list[str]:
        """Return the final totals, and any notes on the rules."""
        net_cents = self.bankroll - self.history[0]
        net = format_dollars(net_cents, signed=True) if net_cents else "no change"
        rounds = format_count(self.round_count, "round")
        bankroll = format_dollars(self.bankroll)
        return [
            f"{rounds}: {self.format_result_counts(self.round_count)}.",
            f"You leave with {bankroll} ({net}).{format_seed(seed)}",
            *self._iterate_side_bet_totals(),
            *build_rule_notes(self.terms.rules, self.terms.min_bet).values(),
        ]

    def _iterate_side_bet_totals(self) -> Iterator[str]:
        for name in (each.name for each in self.terms.side_bets):
            if amounts := [each.won for each in self.side_scores if each.name == name]:
                bets = format_count(len(amounts), "bet")
                won_count = sum(amount > 0 for amount in amounts)
                net = format_dollars(sum(amounts), signed=True)
                yield f"Side bet {name}: {bets}, {won_count} won, {net}."

    def format_ending(self, ending: Optional[Ending]) -> str:
        """Return why the game ended. `ending` is None if it was interrupted."""
        if ending == "broke":
            if self.bankroll:
                return f"you cannot cover a bet of {format_dollars(self.terms.min_bet)}"
            return "your money is gone"
        if ending == "target":
            if self.bankroll < (self.terms.stop_at or 0):
                return "another seat has reached the target"
            if self.terms.stop_at == 2 * self.history[0]:
                return "you have doubled your money"
            return f"you have reached {format_dollars(self.terms.stop_at or 0)}"
        if self.ending_reason:
            return self.ending_reason
        if ending == "rounds":
            return f"you have played {format_count(self.round_count, 'round')}"
        return "you quit" if ending else "interrupted, so this result is partial"


def format_seed(seed: Optional[int]) -> str:
    return "" if seed is None else f" Seed {seed}."
