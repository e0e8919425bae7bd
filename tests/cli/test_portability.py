"""Shell quoting, stream encodings, closed streams and non-UTF-8 file names."""
import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from upcard.cli.command_line import join_arguments
from upcard.cli.terminal import configure_standard_streams

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="requires Linux")
UPCARD = [sys.executable, "-m", "upcard.cli"]


def run_with_encoding(command_line, encoding, input_bytes=b""):
    process = subprocess.run(
        UPCARD + command_line.split(),
        input=input_bytes,
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": encoding},
    )
    assert process.returncode == 0, process.stderr
    return process.stdout.decode(encoding)


@pytest.mark.parametrize(
    "argument, expected",
    [
        ("0:1,1:2", "0:1,1:2"),
        ("75%", "75%"),
        (r"C:\charts\mine.csv", r"C:\charts\mine.csv"),
        ("T 6", '"T 6"'),
        ("", '""'),
        ("a&b.csv", '"a&b.csv"'),
        ('python "my bot.py"', '"python ""my bot.py"""'),
        ("my charts\\", '"my charts\\\\"'),
        ("%PATH%.csv", "^%PATH^%.csv"),
    ],
)
def test_argument_is_quoted_for_cmd(argument, expected):
    assert join_arguments(["upcard", argument], "win32") == f"upcard {expected}"


def test_argument_is_quoted_for_posix_shell():
    assert join_arguments(["upcard", "T 6"], "darwin") == "upcard 'T 6'"


def test_windows_console_is_set_to_accept_escape_sequences(monkeypatch):
    windll = Mock(**{"kernel32.GetStdHandle": {-11: "output"}.get})
    with monkeypatch.context() as patch:
        patch.setattr(ctypes, "windll", windll, raising=False)
        patch.setattr(sys, "platform", "win32")
        for name in ("stdin", "stdout", "stderr"):
            patch.setattr(sys, name, Mock())
        configure_standard_streams()
    windll.kernel32.SetConsoleMode.assert_called_once_with("output", 1 | 2 | 4)


def test_checkout_imports_without_symlinks():
    root = Path(__file__).parents[2]
    Path(".src/upcard").mkdir(parents=True)
    shutil.copy(root / ".src/upcard/__init__.py", ".src/upcard")
    shutil.copytree(root / "protocol", "protocol")
    Path(".src/upcard/protocol").write_text("../../protocol")  # as Git writes a link
    script = "import upcard.protocol; print(upcard.protocol.__file__)"
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": ".src"}
    )
    assert Path(output.decode().strip()).samefile("protocol/__init__.py")


def test_checkout_does_not_hide_copy_earlier_on_import_path(write):
    Path("installed/upcard").mkdir(parents=True)  # a namespace package, as in a wheel
    write("installed/upcard/protocol.py", "print('installed')")
    import_path = os.pathsep.join(["installed", os.environ["PYTHONPATH"]])
    output = subprocess.check_output(
        [sys.executable, "-c", "import upcard.protocol"],
        env=os.environ | {"PYTHONPATH": import_path},
    )
    assert output.split() == [b"installed"]


def test_cp1252_output_shows_suits_as_letters():
    command_line = "play blackjack --cards AS,9H,KD,8C --hands 1"
    output = run_with_encoding(command_line, "cp1252")
    assert "[AS] [KD]" in output and "-- Round 1 --" in output


@pytest.mark.parametrize(
    "option, expected", [("", "dealer -> deck"), ("--diagram", "|<-----+")]
)
def test_cp1252_output_shows_ascii_arrows(option, expected):
    command_line = f"replay blackjack --seed 1 --shoe 1 --round 1 {option}"
    output = run_with_encoding(command_line, "cp1252")
    assert expected in output and "\\u" not in output


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_piped_input_may_have_bom_and_crlf(encoding):
    command_line = "play blackjack --cards TS,9H,KD,8C --hands 1"
    assert "You win $1.00" in run_with_encoding(
        command_line, encoding, b"\xef\xbb\xbfs\r\n"
    )


@linux_only
@pytest.mark.parametrize(
    "redirection, expected", [(">&-", "is closed"), (">/dev/full", "No space left")]
)
def test_unwritable_standard_output_prints_one_line_error(redirection, expected):
    process = subprocess.run(
        f"{join_arguments(UPCARD)} rules --json {redirection}",
        shell=True,
        capture_output=True,
        text=True,
    )
    assert (process.returncode, process.stderr.count("\n")) == (1, 1)
    assert expected in process.stderr


@linux_only
@pytest.mark.parametrize(
    "command",
    [
        "simulate blackjack --hands 100 --trace run.jsonl",
        "compare blackjack --hands 2000 --strategy mimic",
        "sessions blackjack --sessions 5",
        "solve blackjack",
    ],
)
def test_chart_file_name_may_be_invalid_utf8(upcard, command):
    name = os.fsdecode(b"caf\xe9.csv")
    upcard("solve blackjack --save best.csv")
    Path("best.csv").rename(name)
    result = upcard(f"{command} --strategy {name} --json --report page.html")
    assert result.json["game"] == "blackjack"
    assert "caf" in Path("page.html").read_text("utf-8")
    if "--trace" in command:
        assert upcard("trace check run.jsonl").status == 0


def test_mermaid_diagram_over_size_limit_is_rejected(upcard):
    upcard("simulate blackjack --hands 200 --seed 1 --trace run.jsonl")
    result = upcard("trace diagram run.jsonl --shoe 1-20 --mermaid")
    assert (result.status, result.out) == (2, "")
    assert (
        "50,000 characters; select fewer rounds with --shoe and --round" in result.err
    )
