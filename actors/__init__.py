"""The actors, and the library that runs and analyses them. It never prints."""

#: The subpackages that define a `GAME`. The first is the default game.
BUILT_IN_GAMES = ("blackjack", "bac")

#: Other names of the built-in games: the game, and its default preset under that name.
GAME_ALIASES = {"baccarat": ("bac", "punto-banco")}
