"""The Dealer's account of side bets: its offers, those placed, and their results."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, Optional

from upcard.protocol.cards import Card
from upcard.protocol.messages import Bet, Score
from upcard.protocol.side_bets import SideBet, SideScore
from upcard.protocol.structs import replace_fields
from upcard.protocol.terms import Terms


@lru_cache(maxsize=4096)  # a run stores one Score per hand, but has few distinct ones
def _add_side_scores(score: Score, *side_scores: SideScore) -> Score:
    return replace_fields(type(score), score, side_bets=side_scores)


class SideBetTracker:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._seats = terms, terms.seats
        self._scores = {each.name: each.list_scores() for each in terms.side_bets}
        #: By seat index, the side bets of the current round.
        self.placed: dict[int, list[SideBet]] = {}
        self.start_shoe()

    def start_shoe(self) -> None:
        self._half_counts = {e.name: 0 for e in self._terms.side_bets if e.half_tags}
        self._unseen_count = self._terms.rules.shoe_size

    def list_offers(self, seat_index: int) -> list[SideBet]:
        seat, counts = self._seats[seat_index], self._half_counts
        if not (seat.is_scored or seat.bankroll is not None):
            return []
        return [
            each
            for each in self._terms.side_bets
            if each.is_offered(counts.get(each.name, 0), self._unseen_count)
        ]

    def place_bets(self, bets: Mapping[int, Bet], funds: Any) -> None:
        """A bet that names no side bets takes each offer that its funds still cover.

        At a shared table, it takes none.
        """
        self.placed = {}
        for index, bet in bets.items():
            names: Optional[Collection[str]] = bet.side_bets
            if not bet.amount or (names is None and self._terms.is_shared):
                continue
            placed, cents = self.placed.setdefault(index, []), bet.amount
            for each in self.list_offers(index):
                is_covered = funds[index] is None or cents + each.stake <= funds[index]
                if is_covered and (names is None or each.name in names):
                    placed.append(each)
                    cents += each.stake

    def get_stakes(self, seat_index: int) -> int:
        """Return the cents that a seat has on side bets."""
        return sum(each.stake for each in self.placed.get(seat_index, ()))

    def reads_any_fact(self, facts: Collection[str]) -> bool:
        """Return whether any placed bet reads one of `facts`."""
        kinds = (each.kind for placed in self.placed.values() for each in placed)
        return any(fact in facts for kind in kinds for fact in kind.facts)

    def settle_bets(self, result: Any, seen: Sequence[Card] = ()) -> Any:
        """Return the `Settled` with side bets in its scores, and count its `cards`."""
        scores = [*result.scores]
        for index, placed in self.placed.items():
            facts = result.get_facts(index, seen)
            side_scores = [
                self._scores[e.name][e.kind.get_category(facts)] for e in placed
            ]
            scores[index] = _add_side_scores(scores[index], *side_scores)
        self._unseen_count -= len(cards := result.cards)
        for each in self._terms.side_bets:
            if each.half_tags:
                tags = [each.half_tags[card.pips - 1] for card in cards]
                self._half_counts[each.name] += sum(tags)
        return replace_fields(type(result), result, scores=tuple(scores))
