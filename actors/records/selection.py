"""Filters on the lines of a trace."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

from upcard.actors.records.reader import Trace
from upcard.actors.runtime.session import get_role_names
from upcard.protocol.conversation import list_message_types
from upcard.protocol.errors import InputError, quote_value, suggest_choice
from upcard.protocol.messages import PLAYER, get_role_kind
from upcard.protocol.trace import Line


@dataclass(frozen=True)
class Selection:
    """A line must match every field that is set.

    `actors` match senders and receivers, and `player` matches any seat.
    """

    tables: Optional[range] = None
    shoes: Optional[range] = None
    rounds: Optional[range] = None
    actors: Sequence[str] = ()
    types: Sequence[str] = ()
    line_numbers: Optional[range] = None

    def create_predicate(self, trace: Trace) -> Callable[[Line], bool]:
        """Return a function that tests the current line of `trace`."""
        roles = [*get_role_names(trace.header.terms.rules.seats), PLAYER]
        message_types = list_message_types(trace.game.conversations)
        actors = _resolve_names(self.actors, roles, "actors")
        actors |= {role for role in roles if get_role_kind(role) in actors}
        types = _resolve_names(self.types, [t.__name__ for t in message_types], "types")
        return lambda line: (
            (not self.line_numbers or trace.line_number in self.line_numbers)
            and (not self.shoes or line.shoe in self.shoes)
            and (not self.rounds or line.round in self.rounds)
            and (not self.tables or line.table in self.tables)
            and (not actors or line.sender in actors or line.receiver in actors)
            and (not types or type(line.message).__name__ in types)
        )

    def iterate_candidates(self, trace: Trace) -> Iterator[Line]:
        """Yield all lines of `trace`, up to the last of `shoes` or `line_numbers`."""
        # Shared tables interleave their shoes.
        shoes = None if trace.header.terms.is_shared else self.shoes
        line_numbers = self.line_numbers
        for line in trace:
            if shoes and line.shoe >= shoes.stop:
                return
            if line_numbers and trace.line_number >= line_numbers.stop:
                return
            yield line

    def iterate_matches(self, trace: Trace) -> Iterator[Line]:
        return filter(self.create_predicate(trace), self.iterate_candidates(trace))


def _resolve_names(
    names: Sequence[str], valid_names: list[str], parameter: str
) -> set[str]:
    """Match `names` to `valid_names`, ignoring case."""
    by_lowercase = {name.lower(): name for name in valid_names}
    for name in names:
        if name.lower() not in by_lowercase:
            hint = suggest_choice(name, valid_names)
            raise InputError(
                f"this trace has no {quote_value(name)}; {hint}", parameter
            )
    return {by_lowercase[name.lower()] for name in names}
