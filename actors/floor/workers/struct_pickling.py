"""Pickles a msgspec Struct class by value. cloudpickle would lose its fields."""

import sys
from types import MemberDescriptorType
from typing import Any, get_type_hints
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary, WeakValueDictionary

import msgspec

STRUCT_METACLASS: Any = type(msgspec.Struct)  # it has no public name
STRUCT_OPTIONS = ("frozen", "eq", "order", "gc", "omit_defaults", "array_like")

# A process that unpickles a class twice gets one class, as it does from cloudpickle.
_class_ids: "WeakKeyDictionary[type, UUID]" = WeakKeyDictionary()
_classes: "WeakValueDictionary[UUID, type]" = WeakValueDictionary()


def is_unimportable_struct(value: Any) -> bool:
    """Return whether `value` is a Struct class from a script, notebook or function."""
    if not isinstance(value, STRUCT_METACLASS):
        return False
    module = sys.modules.get(value.__module__)
    is_top_level = getattr(module, value.__qualname__, None) is value
    return value.__module__ == "__main__" or not is_top_level


def reduce_struct_class(cls: Any) -> tuple[Any, ...]:
    """Return the reduce value of `cls`. Its methods and field types may refer to the
    class, so they are state, which is unpickled after the class exists.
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
