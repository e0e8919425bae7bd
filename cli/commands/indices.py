"""`upcard indices`: generates a counting system's indices for the rules."""

from typing import Any, Optional

from upcard.actors.strategy.indices import generate_indices
from upcard.cli.options.counting import COUNT_HELP, COUNT_METHOD_OPTIONS
from upcard.cli.options.declaration import Keywords, declare_option
from upcard.cli.options.output import OUTPUT_OPTIONS, OutputOptions
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.results import save_text, write_result

app = create_command_group("indices", "upcard indices blackjack --rules casino")


@register_game_command(app, blackjack="--rules european --count zen --save zen.toml")
def generate_blackjack_indices(
    count: str = declare_option("hi-lo", "--count", "NAME|FILE", COUNT_HELP),
    indices: str = declare_option(
        "all", "--indices", "N|all|none", "Keep the N most valuable indices."
    ),
    save: Optional[str] = declare_option(
        None, "--save", "FILE.toml", "Write a count file with these indices."
    ),
    method: Keywords = COUNT_METHOD_OPTIONS,
    output: OutputOptions = OUTPUT_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """List each play's index and gain, best first, and the system's correlations."""
    from upcard.cli.views.indices import render_indices

    analysis = generate_indices(rules, count, indices, **method)
    if save is not None:
        save_text(save, analysis.format_toml())
    write_result(output, analysis, render_indices(analysis), analysis.as_dict())
