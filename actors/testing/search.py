"""Enumerates a table's schedules by replay, one from each class of equivalent ones.

Deliveries to different actors commute, because actors share no state. Two standard
reductions follow (Godefroid, "Partial-Order Methods for the Verification of Concurrent
Systems", 1996). Only the Dealer sends to a Player, so a delivery to a Player is a
persistent set, and goes first. Every other step has a sleep set.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from upcard.actors.testing.schedules import Execution, Step
from upcard.protocol.trace import Line

#: The schedule with no fault, in which the oldest message is always next.
FIRST_SCHEDULE = "0.0"


@dataclass(slots=True)
class Node:
    """A point in a schedule, after `line_count` messages."""

    steps: list[Step]
    #: The steps that only lead to schedules equivalent to explored ones.
    asleep: list[Step]
    index: int
    line_count: int


def enumerate_schedules(
    create_execution: Callable[[], Execution]
) -> Iterator[Execution]:
    """Yield every inequivalent schedule, depth first, up to one that diverges."""
    path: list[Node] = []
    execution = create_execution()
    while True:
        if _extend_path(execution, path):
            execution.choices = [node.index for node in path]
            yield execution
        execution.session.release_actors()
        while path and not _advance_node(path[-1]):
            path.pop()
        if not path or execution.has_diverged:
            return
        previous_lines, execution = execution.lines, create_execution()
        _replay_path(execution, path, previous_lines)


def _replay_path(
    execution: Execution, path: Sequence[Node], previous_lines: list[Line]
) -> None:
    """Only the last step of `path` differs from those that gave `previous_lines`."""
    take_step, last = execution.take_step, path[-1]
    try:
        for node in path[:-1]:
            take_step(node.steps[node.index])
        if execution.lines == previous_lines[: last.line_count]:
            return take_step(last.steps[last.index])
    except LookupError:
        pass
    execution.mark_diverged(previous_lines)


def _extend_path(execution: Execution, path: list[Node]) -> bool:
    """Run to the end by each first step. Returns False if all next steps are asleep."""
    asleep: list[Step] = []
    while steps := execution.list_steps():
        if path and (asleep := path[-1].asleep):
            receiver = path[-1].steps[path[-1].index][0][1]
            asleep = [step for step in asleep if step[0][1] != receiver]
        index = 0
        while steps[index] in asleep:
            index += 1
            if index == len(steps):
                return False
        path.append(Node(steps, asleep, index, len(execution.lines)))
        execution.take_step(steps[index])
    return True


def _advance_node(node: Node) -> bool:
    """Select the next step of `node` that is awake, and return whether it has one."""
    for index in range(node.index + 1, len(node.steps)):
        if node.steps[index] not in node.asleep:
            explored = node.steps[node.index]
            if explored[0] != node.steps[index][0]:  # not just another fault
                node.asleep = [*node.asleep, explored]
            node.index = index
            return True
    return False


def format_schedule(choices: Sequence[int]) -> str:
    """Return `DEPTH.INDEX` for each step that is not the first, joined by hyphens."""
    steps = (f"{depth}.{index}" for depth, index in enumerate(choices) if index)
    return "-".join(steps) or FIRST_SCHEDULE


def run_schedule(create_execution: Callable[[], Execution], schedule: str) -> Execution:
    """Run `schedule` twice, which detects a divergence.

    Raises `LookupError` unless the actors have the steps that `schedule` names.
    """
    if not re.fullmatch(r"(\d{1,6}\.\d{1,2}-)+", f"{schedule}-"):
        raise LookupError(schedule)
    first, second = create_execution(), create_execution()
    for execution in first, second:
        pairs = (each.split(".") for each in str(schedule).split("-"))
        indices = {int(depth): int(index) for depth, index in pairs}
        while steps := execution.list_steps():
            execution.choices.append(indices.pop(len(execution.choices), 0))
            execution.take_step(steps[execution.choices[-1]])
        if indices and not execution.error:
            raise LookupError(schedule)
    if second.lines != first.lines:
        second.mark_diverged(first.lines)
    return second
