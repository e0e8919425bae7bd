"""Frees finished actors at once, so that new ones reuse memory in the CPU cache."""

from collections import deque
from collections.abc import Sequence

from upcard.actors.floor.multiplexing.multiplexer import Multiplexer
from upcard.actors.runtime.session import Session

#: The wakes of the Dealer's task within which `Close` has reached every Player. Each
#: task runs at least once between any three.
CLOSING_WAKE_COUNT = 5


def release_actors_early(table: Multiplexer, sessions: Sequence[Session]) -> None:
    """Make `table` free the actors of each of `sessions` after its last message."""
    closed_indices: deque[list[int]] = deque([] for _ in range(CLOSING_WAKE_COUNT))

    def release_oldest() -> None:
        closed_indices.append([])
        for index in closed_indices.popleft():
            table.stop_session(index)
            sessions[index].release_actors()

    table.close_hooks.append(lambda index: closed_indices[-1].append(index))
    table.wake_hooks.append(release_oldest)
