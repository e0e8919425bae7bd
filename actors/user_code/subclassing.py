"""Lets a user's Dealer or Deck have a constructor that takes no arguments."""

import inspect
from typing import Any


def adapt_constructor(cls: Any) -> None:
    """If `cls` defines `__init__(self)`, run the inherited constructor before it."""
    constructor: Any = vars(cls).get("__init__")
    if constructor is None or len(inspect.signature(constructor).parameters) != 1:
        return

    def initialize(self: Any, *arguments: Any) -> None:
        if arguments:
            super(cls, self).__init__(*arguments)
        constructor(self)

    cls.__init__ = initialize
