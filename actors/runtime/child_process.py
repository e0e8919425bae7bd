"""Child processes that never outlive this one."""

import os
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import (
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    nullcontext,
)
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE
from typing import Any

import trio

#: How long a child may take to exit after its input closes, when a run has failed.
ABORT_TIMEOUT_SECONDS = 0.3

#: `Popen` options for a child on pipes. It has its own process group, so that Ctrl-C
#: reaches only this process.
POPEN_OPTIONS: dict[str, Any] = {"stdin": PIPE, "stdout": PIPE}
if sys.platform == "win32":
    POPEN_OPTIONS["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
else:
    POPEN_OPTIONS["start_new_session"] = True


@dataclass(frozen=True)
class ChildProcess:
    process: trio.Process
    stdin: trio.abc.SendStream
    stdout: trio.abc.ReceiveStream


def start_watchdog(process_group: int) -> AbstractContextManager[object]:
    """Return a context whose exit kills `process_group`, on POSIX.

    A shell waits for its input pipe to close. The system closes a pipe however its
    owner dies, so this works even after SIGKILL.
    """
    if os.name != "posix":
        return nullcontext()
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -9 -{process_group}"],
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )


@asynccontextmanager
async def open_child_process(arguments: Sequence[str]) -> AsyncIterator[ChildProcess]:
    """Run `arguments` without a shell. On exit, close the child's input and then kill
    it, with any processes that it started.
    """
    process = await trio.lowlevel.open_process(  # type: ignore[attr-defined]
        arguments, **POPEN_OPTIONS
    )
    with ExitStack() as stack:
        try:
            stack.enter_context(start_watchdog(process.pid))
            yield ChildProcess(process, process.stdin, process.stdout)
        finally:
            with trio.CancelScope(shield=True):
                try:
                    await process.stdin.aclose()
                    with trio.move_on_after(ABORT_TIMEOUT_SECONDS):
                        await process.wait()
                finally:
                    process.kill()
                    await process.wait()
                    await process.stdout.aclose()
