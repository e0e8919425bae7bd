"""Enumerates a table's schedules by replay, one from each class of equivalent ones.

Deliveries to different actors commute, because actors share no state. Two standard
reductions follow (Godefroid, "Partial-Order Methods for the Verification of Concurrent
Systems", 1996). Only the Dealer sends to a Player, so a delivery to a Player is a
persistent set, and goes first. Every other step has a sleep set.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Optional

from upcard.actors.testing.schedules import Execution, Step
from upcard.protocol.errors import ProtocolError, RunError
from upcard.protocol.trace import Line


class DivergenceError(ProtocolError):
    """The same steps gave different messages."""


@dataclass(slots=True)
class Node:
    """A point in a schedule, after `line_count` messages."""

    steps: list[Step]
    #: The steps that only lead to schedules equivalent to explored ones.
    asleep: list[Step]
    index: int
    line_count: int


@dataclass
class Outcome:
    """A finished execution. `choices` has the index of its step at each depth."""

    execution: Execution
    choices: list[int]
    error: Optional[RunError]


def list_persistent_steps(execution: Execution) -> list[Step]:
    steps = execution.list_steps()
    if len(steps) > 1:
        for route, _ in steps:
            if route[1] in execution.player_roles:
                return [step for step in steps if step[0] == route]
    return steps


def enumerate_schedules(create_execution: Callable[[], Execution]) -> Iterator[Outcome]:
    """Yield every inequivalent schedule, depth first."""
    path: list[Node] = []
    previous_lines: list[Line] = []
    while True:
        execution, error, is_redundant = create_execution(), None, False
        try:
            _replay_path(execution, path, previous_lines)
            is_redundant = not _extend_path(execution, path)
        except RunError as caught:
            error = caught
        if not is_redundant:
            yield Outcome(execution, [node.index for node in path], error)
        previous_lines = execution.lines
        execution.session.release_actors()
        while path and not _advance_node(path[-1]):
            path.pop()
        if not path:
            return


def _replay_path(
    execution: Execution, path: Sequence[Node], previous_lines: Sequence[Line]
) -> None:
    if not path:
        return
    take_step, count = execution.take_step, path[-1].line_count
    try:
        for node in path[:-1]:
            take_step(node.steps[node.index])
        if execution.lines == previous_lines[:count]:
            return take_step(path[-1].steps[path[-1].index])
    except LookupError:
        pass
    raise create_divergence_error(execution.lines, previous_lines)


def create_divergence_error(
    lines: list[Line], previous_lines: Sequence[Line]
) -> DivergenceError:
    """Also removes the `lines` after the first that differs."""
    culprit = "an actor"
    for count, (line, previous) in enumerate(zip(lines, previous_lines), 1):
        if line != previous:
            culprit = line.sender
            del lines[count:]
            break
    return DivergenceError(
        f"{culprit} acted differently when the same steps were replayed. An actor "
        "must share no state, such as a global or a class attribute, and must use no "
        "clock, and no random generator but self.random"
    )


def _extend_path(execution: Execution, path: list[Node]) -> bool:
    """Run to the end by each first step. Returns False if all next steps are asleep."""
    asleep: list[Step] = []
    while steps := list_persistent_steps(execution):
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
    return "-".join(f"{d}.{index}" for d, index in enumerate(choices) if index) or "0.0"


def run_schedule(execution: Execution, schedule: str = "0.0") -> Outcome:
    """Raises `LookupError` unless `execution` has the steps that `schedule` names."""
    if not re.fullmatch(r"(\d{1,6}\.\d{1,2}-)+", f"{schedule}-"):
        raise LookupError(schedule)
    pairs = (each.split(".") for each in str(schedule).split("-"))
    indices = {int(depth): int(index) for depth, index in pairs}
    choices: list[int] = []
    try:
        while steps := list_persistent_steps(execution):
            choices.append(indices.pop(len(choices), 0))
            execution.take_step(steps[choices[-1]])
    except RunError as error:
        return Outcome(execution, choices, error)
    if indices:
        raise LookupError(schedule)
    return Outcome(execution, choices, None)
