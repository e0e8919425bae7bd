"""The clock that timestamps a trace's messages."""

import time


class WakeClock:
    """Measures microseconds since `origin_ns`, a reading of `time.time_ns`.

    A reading for each message would slow tracing, so a task sets `wake_time` while it
    drains its inbox. At other times it is 0, and a sender calls `read_time`.
    """

    __slots__ = ("wake_time", "_offset_ns")

    def __init__(self, origin_ns: int) -> None:
        self.wake_time = 0
        # Only the system clock is common to all workers, but it may be coarse or jump.
        self._offset_ns = time.time_ns() - origin_ns - time.perf_counter_ns()

    def read_time(self) -> int:
        return (time.perf_counter_ns() + self._offset_ns) // 1000
