"""Imports a checkout's directories as `upcard.actors` and so on. A wheel omits it."""

import os

__path__ = [os.path.dirname(os.path.dirname(os.path.dirname(__file__)))]
