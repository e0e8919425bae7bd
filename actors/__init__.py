"""The actors, and the library that runs and analyses them. It never prints."""

#: The subpackages that define a `GAME`. The first is the default game.
BUILT_IN_GAMES = ("blackjack", "bac")

#: Other accepted names of the built-in games. Help and output never show them.
GAME_ALIASES = {"baccarat": "bac"}
