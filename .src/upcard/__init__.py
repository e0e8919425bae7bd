"""Imports a checkout's directories as `upcard.actors` and so on. A wheel omits it."""

from os.path import dirname
from pkgutil import extend_path

# As for a namespace package, the order of `sys.path` decides between copies. The
# checkout's root replaces this directory, whose symlinks may be missing.
__path__ = [
    dirname(dirname(path)) if path == dirname(__file__) else path
    for path in extend_path(list[str](), __name__)
]
