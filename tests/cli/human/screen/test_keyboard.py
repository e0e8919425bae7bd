"""Keys and escape sequences, however the terminal's reads divide them."""
import os
import pty
import sys

import pytest
import trio
import trio.testing

from upcard.cli.human.screen import keyboard

TIMEOUT = None


@pytest.mark.parametrize(
    "chunks, expected",
    [
        (["H1\x7f\r"], ["h", "1", "Backspace", "Enter"]),
        (["\x1b[A\x1bOB"], ["Up", "Down"]),
        (["\x1b", "[D"], ["left"]),
        (["\x1b[", "A"], ["Up"]),
        (["\x1b[", TIMEOUT, "D"], []),
        (["\x1b", TIMEOUT, "[D"], ["Esc"]),
        (["\x1b", TIMEOUT, "O", TIMEOUT, "D"], ["Esc"]),
        (["\x1b", TIMEOUT, "d"], ["Esc", "d"]),
        (["\x1b", TIMEOUT, "\x1b", TIMEOUT], ["Esc", "Esc"]),
        (["\x1bd"], []),  # Alt-D
        (["\x1b", "d"], []),
        (["\x1b\x1b[D"], []),  # Alt-Left in rxvt
        (["\x1b[1;10D"], []),  # unknown to prompt_toolkit
        (["\x1b[200~10\r\x1b[201~"], ["1", "0", "Enter"]),
    ],
)
async def test_keyboard_never_takes_sequence_for_letters(monkeypatch, chunks, expected):
    # Without a TIMEOUT in `chunks`, a slow test must not cause one.
    timeout = 0.02 if TIMEOUT in chunks else 60
    monkeypatch.setattr(keyboard, "ESCAPE_TIMEOUT_SECONDS", timeout)
    master_fd, slave_fd = pty.openpty()
    keys = []

    async def read_keys():
        reader = keyboard.Keyboard()
        while key := await reader.read_key():
            keys.append(key)

    with open(master_fd, "wb", 0), open(slave_fd) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        with keyboard.disable_line_input():
            async with trio.open_nursery() as nursery:
                nursery.start_soon(read_keys)
                for chunk in [*chunks, "s\x04"]:
                    os.write(master_fd, (chunk or "").encode())
                    await trio.testing.wait_all_tasks_blocked(0.01 if chunk else 0.03)
    assert keys == [*expected, "s"]
