"""Lets a user's Dealer or Deck have a constructor that takes no arguments."""

import inspect
from collections.abc import Callable
from typing import Any, Optional


def adapt_constructor(cls: Any, check: Optional[Callable[[Any], None]] = None) -> None:
    """If `cls` defines `__init__(self)`, run the inherited constructor before it.

    `check` is called with the instance after both.
    """
    constructor: Any = vars(cls).get("__init__")
    if constructor is None or len(inspect.signature(constructor).parameters) != 1:
        return

    def initialize(self: Any, *arguments: Any) -> None:
        if arguments:
            super(cls, self).__init__(*arguments)
        constructor(self)
        if check and arguments:
            check(self)

    cls.__init__ = initialize
