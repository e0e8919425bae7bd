"""Pickles a job for other processes, together with the source of any user code."""

import io
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import cloudpickle

from upcard.actors import BUILT_IN_GAMES, find_plugins
from upcard.actors.floor.workers.job import Job
from upcard.actors.floor.workers.struct_pickling import (
    is_unimportable_struct,
    reduce_struct_class,
)
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game
from upcard.actors.user_code.loader import Origin, find_origin
from upcard.actors.user_code.submission import Submission
from upcard.protocol.errors import InputError
from upcard.protocol.rules import Rules


class _JobPickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """A reference by name alone would let a long-lived worker reuse an old import."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._submissions: dict[Path, Submission] = {}

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Game) and value.name in BUILT_IN_GAMES:
            return get_game, (value.name,)
        if isinstance(value, Rules) and value.game not in BUILT_IN_GAMES:
            fields = [getattr(value, name) for name in value.__struct_fields__]
            return _create_rules, (get_game(value.game), type(value), fields)
        origin = find_origin(value, self._submissions)
        # A plug-in outside site-packages, as in an editable install, has an origin too.
        # Sent as source, it would differ from the copy that a user's Player imports.
        if origin and origin.module_name.partition(".")[0] not in self._plugin_packages:
            return Origin.load, (origin,)
        if is_unimportable_struct(value):
            return reduce_struct_class(value)
        return super().reducer_override(value)

    @cached_property
    def _plugin_packages(self) -> set[str]:
        entry_points = chain(*find_plugins().values())
        return {each.value.partition(":")[0].partition(".")[0] for each in entry_points}


def _create_rules(game: Game[Any], rules_type: Any, fields: list[Any]) -> Any:
    """`game` is an argument because unpickling it defines it in the worker."""
    return rules_type(*fields)


def serialize_job(job: Job[Any]) -> bytes:
    """Return `job` as a pickle. Classes from a script or a notebook go by value."""
    file = io.BytesIO()
    try:
        _JobPickler(file).dump(job)
    except Exception as error:
        raise InputError(
            f"custom code cannot be sent to a worker process ({error}); use one worker"
        ) from None
    return file.getvalue()
