import click
import pytest

from upcard.cli.errors import format_input_error
from upcard.cli.main import build_root_command
from upcard.protocol.errors import InputError


def create_context(command_path):
    context = click.Context(build_root_command(), info_name="upcard")
    for name in command_path.split():
        context = click.Context(context.command.commands[name], context, name)
    return context


@pytest.mark.parametrize(
    "command_path, parameter, expected_subject",
    [
        ("simulate blackjack", "max_bet", "--max-bet"),
        ("simulate blackjack", "max-bet", "--max-bet"),
        ("simulate blackjack", "min_bet", "--bet"),
        ("simulate blackjack", "chart", "--strategy"),
        ("simulate blackjack", "timeout", "--bot-timeout"),
        ("simulate blackjack", "command", "--bot"),
        ("simulate blackjack", "count", "--count"),
        ("simulate bac", "side", "--bet-on"),
        ("compare blackjack", "players", "--strategy"),
        ("sessions blackjack", "count", "--count"),
        ("sessions bac", "rounds", "--hands"),
        ("solve bac", "max_bet", "max_bet"),
    ],
)
def test_parameter_becomes_flag_of_current_command(
    command_path, parameter, expected_subject
):
    error = InputError("must be positive", parameter)
    message = format_input_error(error, create_context(command_path))
    assert message == f"{expected_subject}: must be positive"


@pytest.mark.parametrize(
    "problem, expected",
    [
        ("cannot be used with `hands`", "--precision cannot be used with --hands"),
        ("requires `max_bet`", "--precision requires --max-bet"),
        ("cannot read `notes`", "--precision: cannot read `notes`"),
        ("cannot read `side`", "--precision: cannot read `side`"),
    ],
)
def test_backticked_name_is_translated_only_if_it_is_an_option(problem, expected):
    context = create_context("simulate blackjack")
    assert format_input_error(InputError(problem, "precision"), context) == expected
