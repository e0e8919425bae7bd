"""Players in other processes, which read and write the messages as JSON lines."""

from upcard.actors.bot.command import Bot

__all__ = ["Bot"]
