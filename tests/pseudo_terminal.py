"""Runs a command in a pseudo-terminal, whose output a terminal emulator reads."""
import fcntl
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

import psutil
import pyte

TIMEOUT_SECONDS = 60
ENTER_SCREEN, LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"


def prepare_child_process():
    os.setpgrp()  # the kernel discards SIGTSTP in an orphaned process group
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    def __init__(self, command_line, size=(80, 24), **environment):
        self.master_fd, self.slave_fd = pty.openpty()
        self.initial_attributes = termios.tcgetattr(self.slave_fd)
        self.screen, self.raw_output = pyte.Screen(*size), b""
        self.stream = pyte.ByteStream(self.screen)
        self.resize(*size)
        self.process = psutil.Popen(
            [sys.executable, "-m", "upcard.cli", *command_line.split()],
            env=os.environ | {"TERM": "xterm-256color"} | environment,
            preexec_fn=prepare_child_process,
            **dict.fromkeys(["stdin", "stdout", "stderr"], self.slave_fd),
        )

    @property
    def output(self):
        return self.raw_output.decode(errors="replace")

    def resize(self, width, height):
        self.screen.resize(height, width)
        size = struct.pack("4H", height, width, 0, 0)
        fcntl.ioctl(self.master_fd, termios.TIOCSWINSZ, size)

    def send_keys(self, keys):
        os.write(self.master_fd, keys.encode())

    def read_output(self):
        while select.select([self.master_fd], [], [], 0.05)[0]:
            chunk = os.read(self.master_fd, 65536)
            self.raw_output += chunk
            self.stream.feed(chunk)

    def get_text(self):
        return "\n".join(self.screen.display)

    def wait_until(self, predicate):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not predicate():
            assert time.monotonic() < deadline, self.get_text()
            self.read_output()
        self.read_output()

    def wait_for_text(self, expected):
        def is_shown():
            if expected not in self.get_text() and self.process.poll() is not None:
                self.read_output()
                assert expected in self.get_text(), f"exited with: {self.output}"
            return expected in self.get_text()

        self.wait_until(is_shown)
        return self.get_text()

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def assert_restored(self):
        """Check the terminal's modes, and return the output in the normal screen."""
        assert termios.tcgetattr(self.slave_fd) == self.initial_attributes
        assert self.output.count(ENTER_SCREEN) == self.output.count(LEAVE_SCREEN) > 0
        assert not self.screen.cursor.hidden
        return self.output.rpartition(LEAVE_SCREEN)[2]
