"""Pickles a job for other processes, together with the source of any user code."""

import io
import sys
from functools import cached_property
from pathlib import Path
from types import MemberDescriptorType
from typing import Any, get_type_hints
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary, WeakValueDictionary

import cloudpickle
import msgspec

from upcard.actors import BUILT_IN_GAMES, find_plugin_packages
from upcard.actors.floor.workers.job import Job
from upcard.actors.game.definition import Game
from upcard.actors.game.registry import get_game
from upcard.actors.user_code.loader import Origin, find_origin
from upcard.actors.user_code.submission import Submission
from upcard.protocol.errors import InputError
from upcard.protocol.rules import Rules

STRUCT_METACLASS: Any = type(msgspec.Struct)  # it has no public name
STRUCT_OPTIONS = ("frozen", "eq", "order", "gc", "omit_defaults", "array_like")

# A process that unpickles a class twice gets one class, as it does from cloudpickle.
_class_ids: "WeakKeyDictionary[type, UUID]" = WeakKeyDictionary()
_classes: "WeakValueDictionary[UUID, type]" = WeakValueDictionary()


class _JobPickler(cloudpickle.CloudPickler):  # type: ignore[misc]
    """Pickles user code as source: a long-lived worker may hold an old import."""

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
        if _is_unimportable_struct(value):
            return _reduce_struct_class(value)
        return super().reducer_override(value)

    @cached_property
    def _plugin_packages(self) -> set[str]:
        return find_plugin_packages()


def _create_rules(game: Game[Any], rules_type: Any, fields: list[Any]) -> Any:
    """Rebuild a plug-in's rules. Unpickling `game` first defines it in the worker."""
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


def _is_unimportable_struct(value: Any) -> bool:
    """Return whether `value` is a Struct class from a script, notebook or function."""
    if not isinstance(value, STRUCT_METACLASS):
        return False
    module = sys.modules.get(value.__module__)
    is_top_level = getattr(module, value.__qualname__, None) is value
    return value.__module__ == "__main__" or not is_top_level


def _reduce_struct_class(cls: Any) -> tuple[Any, ...]:
    """Return the reduce value of `cls`, whose fields cloudpickle would lose.

    Its methods and field types may refer to the class, so they are state, which is
    unpickled after the class exists.
    """
    class_id = _class_ids.setdefault(cls, uuid4())
    _classes[class_id] = cls
    names = cls.__struct_fields__
    defaults = dict(zip(reversed(names), reversed(cls.__struct_defaults__)))
    fields = [(n, Any, defaults[n]) if n in defaults else (n, Any) for n in names]
    options = {name: getattr(cls, name) for name in STRUCT_OPTIONS} | {
        "bases": cls.__bases__,
        "module": cls.__module__,
        "tag": cls.__struct_tag__,
        "tag_field": cls.__struct_tag_field__,
        "rename": dict(zip(names, cls.__struct_encode_fields__)).get,
    }
    attributes = {
        name: value
        for name, value in vars(cls).items()
        if name != "__slots__" and not isinstance(value, MemberDescriptorType)
    }
    attributes["__annotations__"] = get_type_hints(cls)
    arguments = class_id, cls.__name__, fields, options
    return _create_class, arguments, attributes, None, None, _set_attributes


def _create_class(class_id: UUID, name: str, fields: Any, options: Any) -> type:
    return _classes.setdefault(class_id, msgspec.defstruct(name, fields, **options))


def _set_attributes(cls: type, attributes: dict[str, Any]) -> None:
    for name, value in attributes.items():
        setattr(cls, name, value)
