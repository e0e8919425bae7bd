"""Imports a checkout's directories as `upcard.actors` and so on. A wheel omits it."""

from os.path import dirname
from pkgutil import extend_path

# As for a namespace package, the order of `sys.path` decides between copies. The last
# entry is the checkout's root, for a checkout without symlinks.
__path__ = [*extend_path([], __name__), dirname(dirname(dirname(__file__)))]
