"""Deterministic test inputs: a stacked shoe, and scripted Players."""

from collections import deque
from functools import partial
from typing import Optional

from upcard.actors.game.registry import get_game, list_games
from upcard.actors.player import PlayerFactory, validate_player_factory
from upcard.protocol.errors import ProtocolError
from upcard.protocol.messages import Question
from upcard.protocol.money import DOLLAR
from upcard.protocol.rules import Rules
from upcard.protocol.terms import Terms, parse_stacked_cards


def stacked(
    rules: Rules,
    cards: Optional[str] = None,
    *,
    bet: int = DOLLAR,
    bankroll: Optional[int] = None,
    rounds: Optional[int] = 1,
    seed: int = 0,
) -> Terms:
    """Return terms with `cards` on top of the shoe, for one round by default."""
    top_cards = parse_stacked_cards(cards, rules)
    terms = Terms(rules, seed, "splitmix", top_cards, bet, bet, bankroll, None, rounds)
    terms.validate()
    return terms


def scripted(*answers: str) -> PlayerFactory:
    """Return a factory of Players that give `answers` in order, whichever is asked.

    The answers are moves, `yes` or `no`, or the sides of a bet, and select the game.
    """
    remaining_answers = deque(answers)

    def get_answer(question: Question) -> str:
        if not remaining_answers:
            raise ProtocolError(f"has no answer left for {question}")
        return remaining_answers.popleft()

    candidates = [game.script_support for game in list_games() if game.script_support]
    support = max(candidates, key=lambda each: len(set(each.answers) & set(answers)))
    return partial(support.create_player, get_answer)


def resolve_player_factory(
    player: Optional[PlayerFactory], terms: Terms
) -> PlayerFactory:
    """Return `player` after validating it, or the game's default Player."""
    game = get_game(terms.rules.game)
    if player is None:
        return game.default_player
    validate_player_factory(player, game.player_class, game.name)
    return player
