"""Options that replace the Dealer and the Deck."""

import operator
from functools import partial
from typing import Any

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.user_code.loader import load_class
from upcard.cli.options.declaration import declare_keywords, declare_option
from upcard.cli.terminal import redirect_user_output

HEADING = "Dealer and Deck"


def load_actor_class(reference: str, base_class: type, parameter: str) -> Any:
    """Load a user's class. What its module prints goes to standard error."""
    with redirect_user_output():
        return load_class(reference, base_class, parameter)


def _declare_class(role: str, base_class: type) -> Any:
    parse = partial(load_actor_class, base_class=base_class, parameter=role)
    help = f"Use your own {role.title()} class."
    return declare_option(None, f"--{role}", "FILE.py:Class", help, parse)


ACTOR_CLASS_OPTIONS = declare_keywords(
    HEADING,
    dealer=_declare_class("dealer", BaseDealer),
    deck=_declare_class("deck", BaseDeck),
)

AUDIT_HELP = "Allow a Dealer that deviates from the rules on purpose."
AUDIT_OPTIONS = declare_keywords(
    HEADING, audit=declare_option(False, "--no-audit", None, AUDIT_HELP, operator.not_)
)
