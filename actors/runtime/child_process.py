"""Child processes that never outlive this one."""

import os
import subprocess
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from subprocess import DEVNULL, PIPE

import trio

#: How long a child may take to exit after its input closes, when a run has failed.
ABORT_TIMEOUT_SECONDS = 0.3


@dataclass(frozen=True)
class ChildProcess:
    process: trio.Process
    stdin: trio.abc.SendStream
    stdout: trio.abc.ReceiveStream


def start_watchdog(process_group: int, stdin: int) -> "subprocess.Popen[bytes]":
    """Start a POSIX shell that kills `process_group` when its `stdin` pipe closes.

    The system closes a pipe however its owner dies, so this works even after SIGKILL.
    """
    return subprocess.Popen(
        ["/bin/sh", "-c", f"read line; kill -9 -{process_group}"],
        stdin=stdin,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )


@asynccontextmanager
async def open_child_process(arguments: Sequence[str]) -> AsyncIterator[ChildProcess]:
    """Run `arguments` without a shell. On exit, close the child's input and then kill
    it, with any processes that it started.

    The child starts a new process session, so that Ctrl-C reaches only this process.
    """
    process = await trio.lowlevel.open_process(  # type: ignore[attr-defined]
        arguments, stdin=PIPE, stdout=PIPE, start_new_session=True
    )
    with ExitStack() as stack:
        try:
            if os.name == "posix":
                stack.enter_context(start_watchdog(process.pid, PIPE))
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
