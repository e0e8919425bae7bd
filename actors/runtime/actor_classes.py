"""The classes that a run uses as its Dealer and its Deck."""

from dataclasses import dataclass
from typing import Any, Optional

from upcard.actors.dealer import BaseDealer
from upcard.actors.deck import BaseDeck, Deck
from upcard.actors.game.definition import Game
from upcard.actors.user_code.loader import get_label, list_source_paths
from upcard.protocol.errors import InputError, quote_value


@dataclass(frozen=True)
class ActorClasses:
    """The Dealer and Deck classes of a run, and whether to audit its first rounds."""

    game: Game[Any]
    dealer_class: Any
    deck_class: Any
    is_audited: bool = False

    def get_custom_classes(self) -> dict[str, type]:
        """Return the classes that are not the reference ones, by role."""
        classes = {"dealer": self.dealer_class, "deck": self.deck_class}
        reference = (self.game.dealer_class, Deck)
        return {role: cls for role, cls in classes.items() if cls not in reference}

    def get_labels(self) -> dict[str, str]:
        """Return the name of each custom class, by role."""
        return {role: get_label(cls) for role, cls in self.get_custom_classes().items()}

    def list_input_paths(self) -> list[str]:
        classes = self.get_custom_classes().values()
        return [path for cls in classes for path in list_source_paths(cls)]


def create_actor_classes(
    game: Game[Any],
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    audit: bool = True,
) -> ActorClasses:
    """Validate `dealer` and `deck`. None selects the reference class."""
    for role, cls, base_class in [
        ("dealer", dealer, BaseDealer),
        ("deck", deck, BaseDeck),
    ]:
        if cls is not None and not (
            isinstance(cls, type) and issubclass(cls, base_class)
        ):
            problem = (
                f"must be a subclass of {base_class.__name__}, not {quote_value(cls)}"
            )
            raise InputError(problem, role)
    dealer_game = getattr(dealer, "game_name", None)
    if dealer and dealer_game not in (None, game.dealer_class.game_name):
        problem = f"{get_label(dealer)} is a Dealer of {dealer_game}, not {game.name}"
        raise InputError(problem, "dealer")
    if not (audit or dealer):
        raise InputError("requires `dealer`", "audit")
    is_audited = audit and dealer not in (None, game.dealer_class)
    return ActorClasses(game, dealer or game.dealer_class, deck or Deck, is_audited)
