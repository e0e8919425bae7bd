"""One module for each `upcard` command. Only the one that runs is imported.

A command parses its options, calls one library function and renders the result with
`cli/views`. It imports slow modules inside the function that needs them, so that its
`--help` starts quickly.

To add a command, add it to `COMMAND_SUMMARIES`, and create a module of that name with
`app = create_command_group(...)` and a `@register_command` function for each
subcommand. One `@register_game_command` function serves every game: `compare.py` is a
short example. Options that several commands share go in `cli/options`, and those in
which the games differ in `cli/options/games.py`. `cli/help.py` lists the options that
`--help` shows.
"""

#: In the order that `upcard --help` lists them.
COMMAND_SUMMARIES = {
    "play": "Play at the terminal.",
    "serve": "Run shared tables, or a class tournament.",
    "join": "Take a seat at a shared table.",
    "simulate": "Estimate the return of a bet.",
    "solve": "Compute exact returns without simulation.",
    "indices": "Generate a card counter's indices for any rules.",
    "ramp": "Find a card counter's best bets for a bankroll.",
    "compare": "Compare strategies, counts, ramps and rules.",
    "sessions": "Simulate many sessions with a bankroll.",
    "replay": "Replay any round of a simulation.",
    "trace": "Inspect and audit trace files.",
    "check": "Grade a Dealer, Deck, Player or bot.",
    "explore": "Run a shared table in every order, to find races.",
    "exercise": "Run the first assignment's exercises.",
    "rules": "List the presets that --rules accepts, and their settings.",
}
