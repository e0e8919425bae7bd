"""The names that the author of a game needs. See docs/reference/games.md."""

from upcard.actors.dealer import BaseDealer
from upcard.actors.game.defaults import Bet, Player, Rules
from upcard.actors.game.definition import Game, HiddenCard, Scenario
from upcard.protocol.cards import Card
from upcard.protocol.conversation import build_conversations
from upcard.protocol.messages import (
    Answer,
    Deal,
    Draw,
    Leave,
    Left,
    Message,
    Question,
    Score,
    Settled,
)
from upcard.protocol.rules import SHOE_SETTINGS, Rulebook, Setting

__all__ = [
    "SHOE_SETTINGS",
    "Answer",
    "BaseDealer",
    "Bet",
    "Card",
    "Deal",
    "Draw",
    "Game",
    "HiddenCard",
    "Leave",
    "Left",
    "Message",
    "Player",
    "Question",
    "Rulebook",
    "Rules",
    "Scenario",
    "Score",
    "Setting",
    "Settled",
    "build_conversations",
]
