"""Options that replace the Dealer and the Deck."""

from dataclasses import dataclass
from typing import Optional

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck
from upcard.actors.user_code.loader import load_class
from upcard.cli.options.declaration import declare_flag, declare_group, declare_option
from upcard.cli.terminal import redirect_user_output


@dataclass(frozen=True)
class ActorClassOptions:
    """None selects the reference class."""

    dealer: Optional[type] = None
    deck: Optional[type] = None


def _load_actor_classes(
    dealer: Optional[str] = declare_option(
        None, "--dealer", "FILE.py:Class", "Use a custom Dealer class."
    ),
    deck: Optional[str] = declare_option(
        None, "--deck", "FILE.py:Class", "Use a custom Deck class."
    ),
) -> ActorClassOptions:
    with redirect_user_output():
        return ActorClassOptions(
            None if dealer is None else load_class(dealer, BaseDealer, "dealer"),
            None if deck is None else load_class(deck, BaseDeck, "deck"),
        )


ACTOR_CLASS_OPTIONS = declare_group(_load_actor_classes, "Dealer and Deck")


def _get_audit_flag(
    no_audit: bool = declare_flag(
        "--no-audit", "Allow a Dealer that deviates from the rules on purpose."
    )
) -> bool:
    return not no_audit


AUDIT_OPTION = declare_group(_get_audit_flag, "Dealer and Deck")
