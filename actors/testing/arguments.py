"""Validates the arguments that the test kit's entry points share."""

from collections.abc import Iterable
from typing import Optional

from upcard.actors.game.registry import get_game
from upcard.actors.player import PlayerFactory, validate_player_factory
from upcard.actors.runtime.session import get_role_names
from upcard.protocol.errors import InputError, join_alternatives, quote_value
from upcard.protocol.terms import Terms


def validate_roles(roles: Iterable[object], terms: Terms, parameter: str) -> None:
    valid_roles = get_role_names(terms.rules.seats)
    for role in roles:
        if role not in valid_roles:
            expected = join_alternatives(map(repr, valid_roles))
            raise InputError(f"must be {expected}, not {quote_value(role)}", parameter)


def resolve_player_factory(
    player: Optional[PlayerFactory], terms: Terms
) -> PlayerFactory:
    """Return `player` after validating it, or the game's default Player."""
    game = get_game(terms.rules.game)
    if player is None:
        return game.default_player
    validate_player_factory(player, game.player_class, game.name)
    return player
