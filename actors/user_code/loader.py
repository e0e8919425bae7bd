"""Loads a user's class by name, and finds its source again for worker processes."""

import os
import sys
from importlib import import_module
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, Optional
from weakref import WeakKeyDictionary

from upcard.actors.user_code.submission import (
    Submission,
    is_library_name,
    is_library_path,
)
from upcard.protocol.errors import InputError, format_exception, quote_value


class Origin(NamedTuple):
    """Where a class or function is defined; or a module, if `attribute` is empty."""

    submission: Submission
    module_name: str
    attribute: str

    def list_paths(self) -> list[str]:
        return [str(source.path) for source in self.submission.sources.values()]

    def load(self) -> Any:
        module = self.submission.import_module(self.module_name)
        return getattr(module, self.attribute) if self.attribute else module


_origins: "WeakKeyDictionary[type, Origin]" = WeakKeyDictionary()
_labels: "WeakKeyDictionary[type, str]" = WeakKeyDictionary()


def resolve_reference(reference: str) -> Optional[Origin]:
    """Find `module:Class` in the working directory, or `path/file.py:Class`.

    No code is run. Returns None if there is no such file.
    """
    source, _, class_name = reference.rpartition(":")
    path = Path(source if source.endswith(".py") else f"{source}.py").absolute()
    submission, module_name = Submission(path.parent), source
    if path.is_file():
        module_name = path.stem.replace(".", "_")
        if is_library_name(module_name):  # such as a student's random.py
            module_name = f"user_{module_name}"
        submission.add_source(module_name, path)
    elif not all(part.isidentifier() for part in source.split(".")):
        return None
    is_found = submission.find_source(module_name)
    return Origin(submission, module_name, class_name) if is_found else None


def load_class(reference: str, base_class: type, parameter: str) -> Any:
    """Load the subclass of `base_class` at `reference`, which may also name an
    installed module. Errors are attributed to `parameter`.
    """
    source, _, class_name = reference.rpartition(":")
    if not (source and class_name):
        problem = f"must be module:Class or file.py:Class, not {quote_value(reference)}"
        raise InputError(problem, parameter)
    if source.endswith(".py") and not os.path.isfile(source):
        raise InputError(f"cannot load {reference}: no such file", parameter)
    try:
        origin = resolve_reference(reference)
        loaded = origin.load() if origin else getattr(import_module(source), class_name)
    except (Exception, SystemExit) as error:
        problem = f"cannot load {reference}: {format_exception(error)}"
        raise InputError(problem, parameter) from None
    if not (isinstance(loaded, type) and issubclass(loaded, base_class)):
        package = ".".join(base_class.__module__.split(".")[:3])
        problem = f"{reference} must be a subclass of {package}.{base_class.__name__}"
        raise InputError(problem, parameter)
    if origin and not loaded.__module__.startswith("upcard."):
        _origins[loaded] = origin
        _labels[loaded] = reference if len(Path(source).parts) > 1 else class_name
    return loaded


def get_label(factory: Any) -> str:
    """Return the class's name, with its path if it came from another directory."""
    if isinstance(factory, type) and factory in _labels:
        return _labels[factory]
    return str(getattr(factory, "__name__", "your player"))


def find_origin(value: object, submissions: dict[Path, Submission]) -> Optional[Origin]:
    """Return the origin of a module, or a top-level class or function, in user code.

    For an ordinary import, a `Submission` is created and cached in `submissions`.
    Returns None for anything else, including what a script or a notebook defines.
    """
    if isinstance(value, type) and value in _origins:
        return _origins[value]
    module, attribute = value, ""
    if isinstance(value, (type, FunctionType)):
        module, attribute = sys.modules.get(value.__module__), value.__qualname__
        if getattr(module, attribute, None) is not value:
            return None
    if not isinstance(module, ModuleType):
        return None
    name, file = module.__name__, getattr(module, "__file__", None) or ""
    top_level_name = name.partition(".")[0]
    if not file.endswith(".py") or is_library_path(file):
        return None
    if top_level_name in ("upcard", "__main__"):
        return None
    depth = name.count(".") + file.endswith("__init__.py")
    directory = Path(file).absolute().parents[depth]
    submission = submissions.setdefault(directory, Submission(directory))
    return Origin(submission, name, attribute) if submission.find_source(name) else None


def list_source_paths(factory: object) -> list[str]:
    """Return the user's files that define `factory`, and those that they import."""
    if origin := find_origin(factory, {}):
        return origin.list_paths()
    module = sys.modules.get(getattr(factory, "__module__", ""))
    return [file] if (file := getattr(module, "__file__", None)) else []
