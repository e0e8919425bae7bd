"""The option that continues a saved game."""

from typing import Any, Optional

from upcard.actors.game.definition import Game
from upcard.actors.records.saved_game import SavedGame, SavedTrace, load_saved_game
from upcard.cli.options.declaration import declare_option, is_option_given
from upcard.protocol.errors import InputError
from upcard.protocol.parsing import parameter_context

RESUME_OPTION = declare_option(
    None, "--resume", "FILE", "Continue the game in this log or trace."
)

#: The options whose values a trace records, in addition to the bankroll and the rules.
TRACED_OPTIONS = ("hands", "bet", "stop_at", "seed", "rng", "cards")


def load_resumed_game(path: Optional[str], game: Game[Any]) -> Optional[SavedGame]:
    """Load `path`, and refuse any given option whose value the file records."""
    if path is None:
        return None
    with parameter_context("resume"):
        saved = load_saved_game(path, game)
    recorded = ["bankroll"] if saved.round_count else []
    if isinstance(saved, SavedTrace):
        recorded = ["bankroll", *TRACED_OPTIONS, "rules", *game.rulebook.settings]
    for name in filter(is_option_given, recorded):
        problem = f"cannot be used with `resume`, because {path} records it"
        raise InputError(problem, name)
    return saved
