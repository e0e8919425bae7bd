"""Run every example in the docs, page by page, in a copy of docs/examples.

- `console`: the output must match. A `...` line matches any number of lines.
- `sh`: each `upcard` command must succeed, with a reduced hand count.
- `python`: the block is executed, and so is each test function that it defines.
- A block with a file name after its language is written to that file.

`console` examples that need Node.js are separate tests, skipped if it is missing.
"""
import inspect
import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
import trio
import trio.testing
from manual import PAGES, ROOT, regenerate_sections

README = ROOT / "README.md"

#: The hand count of an `sh` example that has no `--hands`.
HAND_COUNT_BY_COMMAND = {"simulate": "500", "compare": "500", "ramp": "2M"}

parametrize_pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class ConsoleExample(NamedTuple):
    command_line: str
    expected_output: str

    @property
    def requires_node(self):
        return "node " in self.command_line


def read_prose(page):
    return re.sub("```.*?```", "", page.read_text("utf-8"), flags=re.S)


def read_anchors(page):
    """Return the anchor that GitHub generates for each heading of `page`."""
    headings = re.findall(r"^#+ (.+)$", read_prose(page), re.M)
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def read_code_blocks(page):
    """Return the language, file name and content of each fenced block of `page`."""
    pattern = r"^```(\w+) ?(\S*)\n(.*?)^```$"
    return re.findall(pattern, page.read_text("utf-8"), re.M | re.S)


def parse_console_block(block):
    examples = re.split(r"^\$ upcard ", block, flags=re.M)[1:]
    return [ConsoleExample(*example.split("\n", 1)) for example in examples]


def collect_node_examples():
    return [
        pytest.param(example, id=page.name)
        for page in PAGES
        for language, _, block in read_code_blocks(page)
        if language == "console"
        for example in parse_console_block(block)
        if example.requires_node
    ]


def run_console_example(upcard, example):
    command_line, expected_output = example
    input_lines = re.findall(r"(?:\?|:) (\w+)$", expected_output, re.M)
    result = upcard(command_line, *input_lines)
    output = re.sub(" +\n", "\n", result.out + result.err)
    pattern = re.escape(expected_output).replace("\\.\\.\\.\\\n", "(?:.*\n)*?")
    assert re.fullmatch(pattern, output), f"{command_line}\n{output}"


def reduce_hand_count(line):
    """Return the command `line` with few hands, if it has many or has the default."""
    line = re.sub(r"--(hands (\d+[kMB]|100,000)|precision \S+)", "--hands 500", line)
    hand_count = HAND_COUNT_BY_COMMAND.get(line.split()[0])
    if hand_count and "--hands " not in line:
        line += f" --hands {hand_count}"
    return line


def run_shell_block(upcard, block):
    for line in re.findall(r"^upcard ([^#|\n]*)", block.replace("\\\n", ""), re.M):
        result = upcard(reduce_hand_count(re.sub(r"--cluster \S+", "", line)))
        assert result.status == 0, f"{line}\n{result.err}"


def run_python_block(block, namespace):
    existing_names = set(namespace)
    exec(block, namespace)
    for name in set(namespace) - existing_names:
        if name.startswith("test_") and inspect.iscoroutinefunction(namespace[name]):
            trio.run(namespace[name], None, clock=trio.testing.MockClock(0, 0))
        elif name.startswith("test_"):
            namespace[name]()


@pytest.fixture
def example_files(monkeypatch):
    shutil.copytree(ROOT / "docs/examples", ".", dirs_exist_ok=True)
    monkeypatch.syspath_prepend(Path.cwd())


@parametrize_pages
def test_generated_sections_are_up_to_date(page):
    text = page.read_text("utf-8")
    assert text == regenerate_sections(text), "run python tests/manual.py"


@parametrize_pages
def test_links_resolve_to_files_and_headings(page):
    for link in re.findall(r"\]\((?!http)([^)]+)", read_prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            assert anchor in read_anchors(target), link


def test_readme_links_to_every_page():
    text = README.read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES if page != README]
    assert [path for path in paths if f"({path})" not in text] == []


@parametrize_pages
def test_page_examples_succeed(upcard, page, example_files):
    namespace = {"__name__": "__main__"}
    for language, file_name, block in read_code_blocks(page):
        if file_name:
            Path(file_name).write_text(block, "utf-8")
        elif language == "console":
            for example in parse_console_block(block):
                if not example.requires_node:  # see test_node_example_succeeds
                    run_console_example(upcard, example)
        elif language == "sh":
            run_shell_block(upcard, block)
        elif language == "python":
            run_python_block(block, namespace)


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
@pytest.mark.parametrize("example", collect_node_examples())
def test_node_example_succeeds(upcard, example, example_files):
    run_console_example(upcard, example)
