"""An option that would have no effect is an error."""
import click
import pytest

from upcard.cli.main import build_root_command


def iterate_commands(command):
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from iterate_commands(subcommand)
    else:
        yield command


def test_every_single_valued_option_is_rejected_when_repeated():
    options = [
        (command, option)
        for command in iterate_commands(build_root_command())
        for option in command.params
        if isinstance(option, click.Option) and not option.multiple
    ]
    assert len(options) > 200
    for command, option in options:
        flag = option.opts[0]
        arguments = [flag] if option.is_flag else [flag, "1"]
        with pytest.raises(click.UsageError, match=f"{flag} .*only once"):
            command.make_context(command.name, arguments * 2)


@pytest.mark.parametrize(
    "command_line, expected",
    [
        ("simulate bac --bot A --bot=B", "--bot can be given only once"),
        ("solve blackjack --insurance --no-insurance", "--insurance or --no-insurance"),
        ("simulate bac --bot-timeout 5", "--bot-timeout requires --bot"),
        ("check bac --bot-timeout 5", "--bot-timeout requires --bot"),
        ("replay bac --seed 1 --shoe 1 --diagram --mermaid", "--diagram cannot be"),
        ("solve bac --penetration 50%", "--penetration: has no effect"),
        ("solve blackjack --rules casino --penetration 5/6", "has no effect"),
        ("solve blackjack --reshuffle-below 20", "--reshuffle-below: has no effect"),
        ("solve blackjack --hand T,6 --upcard 9 --strategy mimic", "--strategy cannot"),
        ("solve blackjack --json --hands-per-hour 80", "--hands-per-hour cannot"),
    ],
)
def test_ignored_option_is_rejected(upcard, command_line, expected):
    result = upcard(command_line)
    assert (result.status, result.out) == (2, "")
    assert expected in result.err


@pytest.mark.parametrize(
    "flags, requirement",
    [
        ("--double-after-split", "doubling and splitting"),
        ("--double-after-split --double any --rules classroom", "splitting"),
        ("--double-after-split --split-hands 2 --rules classroom", "doubling"),
        ("--resplit-aces --rules european", "--split-hands 3"),
        ("--hit-split-aces", "--split-hands 2"),
    ],
)
def test_ineffective_rule_flag_is_rejected(upcard, flags, requirement):
    result = upcard(f"solve blackjack {flags}")
    assert result.status == 2
    assert f"{flags.split()[0]} requires {requirement}" in result.err
    assert "--rules casino" in result.err


@pytest.mark.parametrize(
    "flags",
    [
        "--rules casino --split-hands 1",
        "--no-double-after-split",
        "--rules classroom --split-hands 3 --resplit-aces --hit-split-aces",
        "--rules stored.toml",
    ],
)
def test_effective_inherited_or_disabled_rule_is_accepted(upcard, write, flags):
    write("stored.toml", "double-after-split = true\nresplit-aces = true")
    result = upcard(f"simulate blackjack --strategy mimic --hands 10 --json {flags}")
    assert result.json["hands"] == 10
