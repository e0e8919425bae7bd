"""Lists the workers and bots that a process has started."""
import psutil


def list_children(process=None):
    """Return the live children of `process`, which defaults to the current one.

    Resource trackers are omitted, since they last until their parent exits.
    """
    return [
        child
        for child in (process or psutil.Process()).children()
        if "resource_tracker" not in " ".join(child.cmdline())
    ]
