"""Lets the actors of a finished shoe play another, which saves creating them."""

from collections.abc import Iterable

from upcard.actors.table import Table
from upcard.protocol.messages import Score


class ShoeQueue:
    """The `shoes` that have no session of their own, and their scores.

    The actors that play them must keep no state between shoes, and never crash.
    """

    def __init__(self, shoes: Iterable[int]) -> None:
        self._shoes = iter(shoes)
        #: The scores of each shoe that a Table has moved on from.
        self.scores_by_shoe: dict[int, list[Score]] = {}

    def restart_table(self, table: Table) -> bool:
        """Start the next shoe at a `table` that has closed. Returns false if none."""
        shoe = next(self._shoes, None)
        if shoe is None:
            return False
        self.scores_by_shoe[table.shoe] = table.scores
        table.shoe, table.round, table.ending, table.scores = shoe, 1, None, []
        table.start()
        return True
