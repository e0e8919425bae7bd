"""The built-in counting systems. They have tags only: indices depend on the rules."""

import re
from dataclasses import replace
from typing import Optional

from upcard.actors.files.input import FilePath
from upcard.actors.strategy.counting.system import CountingSystem


def _create_system(name: str, *tags: float) -> CountingSystem:
    """Return a system with `tags` for A, 2 to 9 and T."""
    return CountingSystem(name, dict(enumerate(tags, 1)), {})


BUILT_IN_SYSTEMS = {
    "hi-lo": _create_system("Hi-Lo", -1, 1, 1, 1, 1, 1, 0, 0, 0, -1),
    "ko": replace(
        _create_system("KO", -1, 1, 1, 1, 1, 1, 1, 0, 0, -1), default_pivot=4
    ),
    "red-7": replace(
        _create_system("Red 7", -1, 1, 1, 1, 1, 1, 0, 0, 0, -1), red_seven_tag=1
    ),
    "hi-opt-1": _create_system("Hi-Opt I", 0, 0, 1, 1, 1, 1, 0, 0, 0, -1),
    "hi-opt-2": _create_system("Hi-Opt II", 0, 1, 1, 2, 2, 1, 1, 0, 0, -2),
    "omega-2": _create_system("Omega II", 0, 1, 1, 2, 2, 2, 1, 0, -1, -2),
    "zen": _create_system("Zen", -1, 1, 1, 2, 2, 2, 1, 0, 0, -2),
    "halves": _create_system("Wong Halves", -1, 0.5, 1, 1, 1.5, 1, 0.5, 0, -0.5, -1),
}


def find_built_in_system(source: FilePath) -> Optional[CountingSystem]:
    """Return the system that `source` names. Case is ignored, and hyphens optional."""
    for name, system in BUILT_IN_SYSTEMS.items():
        if re.fullmatch(name.replace("-", "-?"), str(source).lower()):
            return system
    return None
