"""Makes the cyclic garbage collector run less often while sessions are played."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

#: Net allocations between collections. Python's default of 700 rescans live sessions.
ALLOCATION_THRESHOLD = 200_000


@contextmanager
def defer_garbage_collection() -> Iterator[None]:
    """Raise the collector's threshold. It stays enabled, for cycles in user code."""
    thresholds = gc.get_threshold()
    if not 0 < thresholds[0] < ALLOCATION_THRESHOLD:  # as in an overlapping run
        yield
        return
    gc.set_threshold(ALLOCATION_THRESHOLD, *thresholds[1:])
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
