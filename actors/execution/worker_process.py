"""The code that runs inside a worker process.

Loky calls one function for each range, but a job stays open between ranges, so that a
bot keeps running. The job therefore runs in an event loop on its own thread.
"""

import os
import pickle
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Thread
from typing import Optional

import loky.process_executor
import trio

from upcard.actors.execution.job import ShoeRange
from upcard.actors.runtime.child_process import start_watchdog

_requests: "SimpleQueue[Optional[ShoeRange]]" = SimpleQueue()
_responses: "SimpleQueue[object]" = SimpleQueue()


def initialize(
    serialized_job: bytes, parent: Connection, directory: str, import_path: list[str]
) -> None:
    """Start the job in `directory`. When `parent` is closed, the process ends, and so
    does any process that user code has started.
    """
    if os.name == "posix":
        os.setsid()  # so that Ctrl-C reaches only the parent
        start_watchdog(os.getpid(), parent.fileno())
    else:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        Thread(target=_exit_with_parent, args=(parent,), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a Player's prints must not mix with the command's output
    # Loky would replace a process that grows by 300 MB, and lose the open job.
    loky.process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    os.chdir(directory)
    sys.path[:] = import_path
    Thread(target=_run_job, args=(serialized_job,), daemon=True).start()


def handle_request(shoe_range: Optional[ShoeRange]) -> object:
    """Return the result of `shoe_range`, or close the job if it is None."""
    _requests.put(shoe_range)
    response = _responses.get()
    sys.stdout.flush()
    if isinstance(response, BaseException):
        raise response
    return response


def _run_job(serialized_job: bytes) -> None:
    async def serve_requests() -> None:
        async with pickle.loads(serialized_job).open() as worker:
            while shoe_range := _requests.get():
                _responses.put(await worker(shoe_range))

    try:
        _responses.put(trio.run(serve_requests))
    except BaseException as error:
        _responses.put(error)


def _exit_with_parent(parent: Connection) -> None:
    with suppress(EOFError, OSError):
        parent.recv_bytes()
    os._exit(0)
