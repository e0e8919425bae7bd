"""Generates the documentation sections that derive from the source code.

Each section lies between `<!-- made: NAME ARGUMENTS -->` and `<!-- end -->`, where
NAME is a key of `SECTION_RENDERERS`. Run this file to regenerate all of them.
"""
import inspect
import re
from pathlib import Path

from upcard.actors import bac, blackjack
from upcard.actors.floor import replay
from upcard.actors.game.registry import get_game, list_game_names
from upcard.cli.views.formatting import format_setting
from upcard.cli.views.transcript import render_mermaid
from upcard.protocol.conversation import INITIAL_STATE, list_message_types

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES += sorted(ROOT.glob("docs/reference/*.md"))


def format_code_block(language, text):
    return f"```{language}\n{text.strip()}\n```"


def format_table(header, rows):
    rows = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def render_example_file(file_name):
    language = {".py": "python", ".js": "js", ".toml": "toml"}[Path(file_name).suffix]
    source = (ROOT / "docs/examples" / file_name).read_text()
    return format_code_block(f"{language} {file_name}", source)


def render_round_diagram():
    lines = render_mermaid(replay(seed=1, shoe=1, round=1), seat_count=1)
    return format_code_block("mermaid", "\n".join(lines))


def render_settings_table(game_name):
    rulebook = get_game(game_name).rulebook
    preset_names = list(rulebook.presets)[:2]
    second_preset = preset_names[1]
    columns = [
        rulebook.presets["classroom"],
        rulebook.get_settings(rulebook.build_rules(second_preset))
        | rulebook.presets[second_preset],
    ]
    rows = [
        [f"`{name}`", setting.values.replace("|", ", ").lower(), setting.description]
        + [format_setting(column.get(name, "")) for column in columns]
        for name, setting in rulebook.settings.items()
    ]
    header = ["Rule", "Values", "Meaning", *(f"`{name}`" for name in preset_names)]
    return format_table(header, rows)


def render_message_table():
    conversations = blackjack.GAME.conversations + bac.GAME.conversations
    steps = [
        step for conversation in conversations for step in conversation.transitions
    ]
    rows = []
    for message_type in list_message_types(conversations):
        package = message_type.__module__.split(".")[2]
        suffix = f" ({package})" if package in list_game_names() else ""
        senders = dict.fromkeys(
            sender for _, sender, step_type, _ in steps if step_type is message_type
        )
        rows.append(
            [
                f"`{message_type.__name__}`{suffix}",
                ", ".join(senders),
                ", ".join(f"`{field}`" for field in message_type.__struct_fields__),
                " ".join(inspect.getdoc(message_type).split()),
            ]
        )
    return format_table(["`type`", "From", "Fields", "Meaning"], rows)


def render_state_diagram(game_name, *roles):
    [conversation] = [c for c in get_game(game_name).conversations if c.roles == roles]
    transitions = {}
    for source, sender, message_type, target in conversation.transitions:
        type_names = transitions.setdefault((source, target, sender), [])
        type_names.append(message_type.__name__)
    lines = ["stateDiagram-v2", f"[*] --> {INITIAL_STATE}"]
    for (source, target, sender), type_names in transitions.items():
        label = f"{sender} sends<br/>{', '.join(type_names)}"
        lines.append(f"{source} --> {target}: {label}")
    lines += [f"{state} --> [*]" for state in conversation.final_states]
    return format_code_block("mermaid", "\n    ".join(lines))


SECTION_RENDERERS = {
    "conversation": render_state_diagram,
    "example": render_example_file,
    "messages": render_message_table,
    "one_round": render_round_diagram,
    "settings": render_settings_table,
}


def regenerate_sections(text):
    """Return the Markdown `text` with every generated section brought up to date."""

    def render_section(match):
        name, *arguments = match[2].split()
        return f"{match[1]}\n{SECTION_RENDERERS[name](*arguments)}\n<!-- end -->"

    pattern = r"(<!-- made: (.*?) -->).*?<!-- end -->"
    return re.sub(pattern, render_section, text, flags=re.S)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(regenerate_sections(page.read_text("utf-8")), "utf-8")
