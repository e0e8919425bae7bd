"""Lists the workers and bots that a process has started, and waits for them."""
import time

import psutil


def list_children(process=None):
    """Return the live children of `process`, which defaults to the current one.

    Dask's resource tracker is omitted, since it lasts until its parent exits.
    """
    return [
        child
        for child in (process or psutil.Process()).children()
        if "resource_tracker" not in " ".join(child.cmdline())
    ]


def list_workers(process=None):
    """Return the children that are workers, without their watchdogs."""
    children = list_children(process)
    return [child for child in children if "serve_job" in " ".join(child.cmdline())]


def wait_until(condition, timeout=60):
    """Poll `condition`, and fail if it is still false after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
