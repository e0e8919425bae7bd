"""Selects the options that `--help` shows, and formats it and `--help-all`."""

import re
from collections.abc import Mapping, Sequence

import click

HELP_ALL_FLAG = "--help-all"
HELP_FLAGS = ["-h", "--help", HELP_ALL_FLAG]

#: The options that `--help` shows, most useful first. Each game shows those that it
#: has. A command that is not listed shows all of its options.
COMMON_OPTIONS = {
    "play": "rules coach drill count name bankroll bet other-players seat resume plain",
    "serve": "rules host port min-bet max-bet bankroll min-players turn-timeout hands",
    "join": "name coach plain strategy player bot",
    "simulate": "rules hands bet-on strategy count ramp bet player seed report json",
    "solve": "rules strategy hand upcard side-bet removed save report json",
    "indices": "rules count indices save report json",
    "ramp": "rules bankroll count min-bet max-bet spread risk other-players report",
    "compare": "rules bet-on strategy count vary player hands seed report json",
    "sessions": "rules bankroll bet stakes player hands hours stop-at bet-on count "
    "sessions report",
    "replay": "seed shoe round rules bet-on strategy player diagram report",
    "check": "player dealer deck bot rules all-rules csv junit json",
    "explore": "dealer player seats rounds max-faults rules schedule report json",
}

MAX_FLAG_COLUMN_WIDTH = 26

#: click breaks a line at any hyphen, even in a flag or a name that users will copy.
NON_BREAKING_HYPHEN, NON_BREAKING_SPACE = "\u2011", "\u00a0"


class HelpFormatter(click.HelpFormatter):
    """Keeps each hyphenated word, quotation and start of a default on one line."""

    def write_rows(self, heading: str, rows: Sequence[tuple[str, str]]) -> None:
        """Write a section in which each row has a name and its description."""
        joined_rows = [(name, _prevent_line_breaks(text)) for name, text in rows]
        with self.section(heading):
            self.write_dl(joined_rows, col_max=MAX_FLAG_COLUMN_WIDTH)

    def write_examples(self, examples: str) -> None:
        """Write each line of `examples` unwrapped, so that it can be copied."""
        lines = examples.splitlines()
        with self.section("Examples" if len(lines) > 1 else "Example"):
            self.write("".join(f"  {line.rstrip()}\n" for line in lines))

    def getvalue(self) -> str:
        text = super().getvalue()
        return text.replace(NON_BREAKING_HYPHEN, "-").replace(NON_BREAKING_SPACE, " ")


def _prevent_line_breaks(text: str) -> str:
    text = re.sub(
        r'"[^"]*"|\[default: ', lambda m: m[0].replace(" ", NON_BREAKING_SPACE), text
    )
    return text.replace("-", NON_BREAKING_HYPHEN)


def build_option_sections(
    context: click.Context, command_name: str, headings: Mapping[str, str]
) -> dict[str, list[tuple[str, str]]]:
    """Return the rows of a command's help, by heading.

    `headings` has each parameter's heading in `--help-all`. Its sections are in the
    order of their most useful options.
    """
    parameters = {str(each.name): each for each in context.command.params}
    arguments = [
        n for n, each in parameters.items() if isinstance(each, click.Argument)
    ]
    listed = COMMON_OPTIONS.get(command_name, "").replace("-", "_").split()
    common = arguments + [name for name in listed if name in parameters]
    is_short = listed and HELP_ALL_FLAG not in context.meta.get("arguments", ())
    if is_short:
        headings = dict.fromkeys(common, "Options")
    headings = {**headings, **dict.fromkeys(arguments, "Arguments")}
    sections: dict[str, list[tuple[str, str]]] = {headings[n]: [] for n in common}
    for name, heading in headings.items():
        if row := parameters[name].get_help_record(context):
            sections.setdefault(heading, []).append(row)
    if is_short:
        option_count = len(parameters) - len(arguments)
        sections["Options"].append((HELP_ALL_FLAG, f"Show all {option_count} options."))
    return sections
