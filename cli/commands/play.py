"""`upcard play`: runs an interactive game at the terminal."""

import itertools
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Optional

import click

from upcard.actors import bac, blackjack
from upcard.actors.game.definition import Game
from upcard.actors.game.player_specs import Person
from upcard.actors.play import SeatResult, play
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace
from upcard.actors.runtime.config import resolve_seat_count
from upcard.cli.human.bac import prompt_for_name, validate_name
from upcard.cli.human.game import get_interface, list_introduction, run_game
from upcard.cli.human.training import Training
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_option,
    get_option_values,
)
from upcard.cli.options.output import RECORDING_OPTIONS
from upcard.cli.options.play import (
    PLAY_OPTIONS,
    SEAT_OPTIONS,
    PlayOptions,
    SeatOptions,
    load_resumed_game,
)
from upcard.cli.options.players import HUMAN, load_seat
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.cli.options.training import TRAINING_OPTIONS, TrainingOptions
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.terminal import supports_full_screen
from upcard.cli.views.document import TextTable
from upcard.cli.views.printing import print_table
from upcard.protocol.errors import InputError
from upcard.protocol.messages import Ending
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.parsing import parameter_context
from upcard.protocol.rules import Rules
from upcard.protocol.trace import Line

app = create_command_group("play", "upcard play blackjack")


@register_game_command(app, blackjack="--rules casino --coach")
def play_blackjack(
    options: PlayOptions = PLAY_OPTIONS,
    training_options: TrainingOptions = TRAINING_OPTIONS,
    seat_options: SeatOptions = SEAT_OPTIONS,
    recording: Keywords = RECORDING_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play blackjack against the dealer.

    Enter h(it), s(tand), d(ouble), (s)p(lit), (su)r(render), y or n, q(uit), or ? for
    the value of each move. The classroom rules bet $1 per round; with other rules you
    choose each bet.
    """
    is_classroom = all(p.lower() == "classroom" for p in get_option_values("rules"))
    ramp_unit = training_options.ramp.implied_unit if training_options.ramp else None
    _play_game(
        blackjack.GAME,
        rules,
        options,
        recording,
        default_bet=ramp_unit or (DOLLAR if is_classroom else None),
        training_options=training_options,
        seat_options=seat_options,
    )


@register_game_command(app, bac="--rules punto-banco")
def play_bac(
    name: Optional[str] = declare_option(
        None, "--name", "NAME", "Your name.  [default: prompt for it]"
    ),
    options: PlayOptions = PLAY_OPTIONS,
    seat_options: SeatOptions = SEAT_OPTIONS,
    recording: Keywords = RECORDING_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play Bac: bet on the Player's hand, the Banker's, or a tie.

    Every round is logged to the --log file, or else to a new timestamped CSV file.
    """
    _play_game(
        bac.GAME, rules, options, recording, name=name, seat_options=seat_options
    )


@register_game_command(app, plugin="--bet 5")
def play_plugin(
    game: Game[Any] = GAME,
    options: PlayOptions = PLAY_OPTIONS,
    recording: Keywords = RECORDING_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play {game} in plain lines. Enter ? for help, or q to quit."""
    _play_game(game, rules, options, recording)


def _play_game(
    game: Game[Any],
    rules: Rules,
    options: PlayOptions,
    recording: Keywords,
    *,
    name: Optional[str] = None,
    default_bet: Optional[int] = None,
    training_options: Optional[TrainingOptions] = None,
    seat_options: SeatOptions = SeatOptions(),
) -> None:
    """Run any game. The keywords are for the options that only some games have."""
    interface, seat_values = get_interface(game.name), seat_options.values
    saved = load_resumed_game(options.resume_path, game)
    if isinstance(saved, SavedTrace):
        terms = saved.terms
    else:
        rules = resolve_seat_count(rules, None, seat_values or None)
        terms = options.build_terms(rules, saved, default_bet)
    training = Training()
    if training_options:
        terms = training_options.adjust_terms(terms)
        training = training_options.build_training(terms)

    title = game.name.replace("-", " ").title()
    introduction, last_lines = [(title, "bold")], []
    if interface.keeps_named_log:
        name = saved.name if saved and name is None else name
        with parameter_context("name"):
            name = prompt_for_name() if name is None else validate_name(name)
        recording = _add_default_log(recording, saved)
        introduction = [
            (f"Welcome to {title}, {name}.", "bold"),
            (f"Rounds are saved in {recording['log']}", "dim"),
        ]
        last_lines = [f"Thank you, {name}. Your rounds are in {recording['log']}"]
    introduction += training.list_introduction(terms)
    introduction += list_introduction(terms, terms.seed, saved)

    values = dict(enumerate(seat_values or [HUMAN], 1))
    players = {
        seat: load_seat(value, game, terms.rules, seat_options.bot_timeout)
        for seat, value in values.items()
        if value.lower() != HUMAN
    }
    if not (human_seats := [seat for seat in values if seat not in players]):
        raise InputError("needs at least one human; or use upcard simulate", "seat")
    view_class = interface.load_view_class(
        not options.is_plain and supports_full_screen()
    )
    names = {human_seats[0]: name} if name else {}
    view = view_class(terms, human_seats, names, training)
    if isinstance(saved, SavedLog):
        view.restore_log(saved)
    players |= {seat: Person(interface.player_class(view)) for seat in human_seats}
    line_numbers = itertools.count(1)
    final_seats: list[SeatResult] = []

    def pass_line_to_view(line: Line) -> None:
        if isinstance(saved, SavedTrace) and next(line_numbers) <= saved.message_count:
            view.restore_line(line)
        else:
            view.observe_line(line)

    def play_session() -> Ending:
        result = play(
            terms,
            None if seat_values else players[1],
            seats=[players[seat] for seat in values] if seat_values else None,
            name=name,
            on_line=pass_line_to_view,
            resume=saved,
            turn_timeout=seat_options.turn_timeout,
            **options.classes,
            **recording,
        )
        final_seats.extend(result.seats)
        return result.ending

    def list_extra_lines(seat: int) -> list[str]:
        return [*players[seat].player.list_scores(), *last_lines]

    run_game(play_session, view, introduction, list_extra_lines, terms.seed)
    if seat_values:
        print_table(_build_closing_table(final_seats))


def _build_closing_table(seats: Sequence[SeatResult]) -> TextTable:
    rows = [
        (f"{number} {seat.player}", format_dollars(seat.money))
        for number, seat in enumerate(seats, 1)
    ]
    problems = [
        f"Seat {number} is out of the game: {seat.problem.rstrip('.')}."
        for number, seat in enumerate(seats, 1)
        if seat.problem
    ]
    return TextTable(("Seat", "Bankroll"), rows, note=" ".join(problems))


def _add_default_log(recording: Keywords, saved: Optional[SavedGame]) -> Keywords:
    """Without `--log`, continue the `saved` log, or else create a new one."""
    if "log" in recording:
        return recording
    if isinstance(saved, SavedLog):
        return recording | {"log": str(saved.path)}
    # The trace path is already validated, so this overwrites only the empty log.
    return recording | {"log": _create_log_file(), "overwrite": True}


def _create_log_file() -> str:
    """Create an empty file with a unique, timestamped name, and return its path."""
    stem = time.strftime("bac-%Y-%m-%d-%H%M%S")
    for attempt in itertools.count(1):
        path = f"{stem}-{attempt}.csv" if attempt > 1 else f"{stem}.csv"
        try:
            open(path, "x").close()
            break
        except FileExistsError:
            continue
        except OSError as error:
            problem = f"cannot write {path}: {error.strerror}; specify another path"
            raise InputError(problem, "log") from None
    click.get_current_context().call_on_close(partial(_remove_if_empty, path))
    return path


def _remove_if_empty(path: str) -> None:
    with suppress(OSError):
        if not os.path.getsize(path):
            os.remove(path)
