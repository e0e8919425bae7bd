"""The code that runs inside a worker process.

Standard input carries pickles: the parent's `sys.path`, `sys.argv` and job, then each
range, and None to close the job. Standard output carries a response to each request.
"""

import os
import pickle
import sys
import traceback
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, BinaryIO, NoReturn, Optional

import cloudpickle
import trio


def serve_job() -> NoReturn:
    """Run the job until it is closed or fails, or until standard input ends."""
    null_device = os.open(os.devnull, os.O_RDWR)
    request_pipe, response_pipe = open(os.dup(0), "rb"), open(os.dup(1), "wb")
    os.dup2(null_device, 0)
    os.dup2(2, 1)  # a Player's prints must not mix with the responses
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[attr-defined]
    requests: "SimpleQueue[Any]" = SimpleQueue()
    Thread(target=_read_requests, args=(request_pipe, requests)).start()

    def send_response(value: object, traceback_text: Optional[str] = None) -> None:
        # Pickled twice, so that the parent can tell a truncated from an invalid value.
        response = cloudpickle.dumps(value), traceback_text
        sys.stdout.flush()
        pickle.dump(response, response_pipe)
        response_pipe.flush()

    async def serve_requests() -> None:
        sys.path[:], sys.argv[:], serialized_job = requests.get()
        async with pickle.loads(serialized_job).open() as worker:
            while shoe_range := requests.get():
                send_response(await worker(shoe_range))

    try:
        send_response(trio.run(serve_requests))
    except BaseException as error:
        send_response(error, traceback.format_exc())
    finally:
        os._exit(0)


def _read_requests(pipe: BinaryIO, requests: "SimpleQueue[Any]") -> NoReturn:
    """Exit as soon as `pipe` closes, even while a range is running."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            requests.put(pickle.load(pipe))
    os._exit(0)
