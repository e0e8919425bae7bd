"""Copies frozen structs, which msgspec 0.7 cannot do."""

from typing import TypeVar

from msgspec import Struct

S = TypeVar("S", bound=Struct)


def replace_fields(struct_type: type[S], struct: S, **changes: object) -> S:
    """Return a `struct_type` with the fields of `struct`, except for `changes`."""
    fields = {name: getattr(struct, name) for name in struct.__struct_fields__}
    return struct_type(**fields | changes)
