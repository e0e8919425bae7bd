"""Imports the modules in a user's directory, isolated from other directories."""

import ast
import builtins
import site
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from threading import RLock
from types import ModuleType
from typing import Any, ClassVar, Optional

from upcard.actors import find_plugin_packages

LIBRARY_DIRECTORIES = [
    *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
    *site.getsitepackages(),
    site.getusersitepackages(),
]


def is_library_path(path: str) -> bool:
    """Return whether `path` is in the standard library or an installed package."""
    return any(Path(path).is_relative_to(each) for each in LIBRARY_DIRECTORIES)


def is_library_name(name: str) -> bool:
    """Return whether a user's file must not shadow the top-level module `name`."""
    if name in sys.stdlib_module_names or name in {"upcard", *find_plugin_packages()}:
        return True
    search_path = [entry for entry in sys.path if is_library_path(entry)]
    return PathFinder.find_spec(name, search_path) is not None


@dataclass(frozen=True)
class SourceFile:
    """A module's file and content. A directory with no `__init__.py` has no content."""

    path: Path
    content: bytes
    is_package: bool


class Submission(MetaPathFinder, Loader):
    """The importer of one directory, as it was when each file was first read.

    Its modules keep their ordinary names, so only one submission is in `sys.modules`
    at a time. An import statement in any of its modules activates it first. It is
    pickled with its sources, so a worker runs the same code as this process.
    """

    _active: ClassVar[Optional["Submission"]] = None
    _lock = RLock()

    def __init__(
        self, directory: Path, sources: Optional[dict[str, SourceFile]] = None
    ) -> None:
        self.directory = directory
        self.sources = sources or {}
        self.modules: dict[str, ModuleType] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Submission, (self.directory, self.sources)

    def add_source(self, name: str, path: Path, is_package: bool = False) -> None:
        """Read the module `name`, and every module of the directory that it imports."""
        content = path.read_bytes() if path.is_file() else b""
        self.sources[name] = SourceFile(path, content, is_package)
        package = name if is_package else name.rpartition(".")[0]
        with suppress(SyntaxError, ValueError, ImportError):  # importing reports these
            for imported_name in _list_imported_names(content, package):
                self.find_source(imported_name)

    def find_source(self, name: str) -> Optional[SourceFile]:
        """Return the source of the module `name`, if it belongs to the directory."""
        parent_name = name.rpartition(".")[0]
        parent = self.find_source(parent_name) if parent_name else None
        if name in self.sources:
            return self.sources[name]
        if not (parent and parent.is_package) and (
            parent_name or is_library_name(name)
        ):
            return None
        base_path = self.directory.joinpath(*name.split("."))
        if (base_path / "__init__.py").is_file():
            self.add_source(name, base_path / "__init__.py", is_package=True)
        elif base_path.with_suffix(".py").is_file():
            self.add_source(name, base_path.with_suffix(".py"))
        elif base_path.is_dir() and (parent or not PathFinder.find_spec(name)):
            self.add_source(name, base_path / "__init__.py", is_package=True)
        return self.sources.get(name)

    def import_module(self, name: str) -> ModuleType:
        return self._import(name, fromlist=["__name__"])

    def _import(self, name: str, *args: Any, **kwargs: Any) -> ModuleType:
        with self._lock:
            if Submission._active is not self:
                if Submission._active:
                    Submission._active.deactivate()
                for stale_name in self.sources:
                    sys.modules.pop(stale_name, None)
                sys.modules.update(self.modules)
                sys.meta_path.insert(0, self)
                Submission._active = self
            return builtins.__import__(name, *args, **kwargs)

    def deactivate(self) -> None:
        """Remove this submission's modules from the import system."""
        self.modules = {
            name: sys.modules.pop(name) for name in self.sources if name in sys.modules
        }
        sys.meta_path.remove(self)
        Submission._active = None

    def find_spec(self, name: str, *_: Any) -> Optional[ModuleSpec]:
        if source := self.find_source(name):
            locations = [str(source.path.parent)] if source.is_package else None
            return spec_from_file_location(
                name, source.path, loader=self, submodule_search_locations=locations
            )
        return None

    def exec_module(self, module: ModuleType) -> None:
        source = self.sources[module.__name__]
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        code = compile(source.content, source.path, "exec", dont_inherit=True)
        exec(code, vars(module))


def _list_imported_names(content: bytes, package: str) -> list[str]:
    """Return the absolute name of each possible module in an import statement."""
    names = []
    for node in ast.walk(ast.parse(content)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [f"{base}.{alias.name}" for alias in node.names]
    return names
