"""`upcard play`: runs an interactive game at the terminal."""

import itertools
import os
import time
from collections.abc import Mapping, Sequence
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
from upcard.cli.human.bac import prompt_for_name
from upcard.cli.human.game import list_introduction, run_game
from upcard.cli.human.training import Training
from upcard.cli.options.declaration import (
    GAME,
    Keywords,
    declare_argument,
    declare_flag,
    declare_option,
    get_option_values,
    is_option_given,
    reject_options,
    require_option,
)
from upcard.cli.options.output import RECORDING_OPTIONS
from upcard.cli.options.play import (
    PLAY_OPTIONS,
    SEAT_OPTIONS,
    PlayOptions,
    SeatOptions,
    get_command_interface,
    load_resumed_game,
)
from upcard.cli.options.players import HUMAN, load_seat
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.cli.options.training import TRAINING_OPTIONS, TrainingOptions
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.views.document import TextTable
from upcard.cli.views.printing import print_table
from upcard.protocol.errors import InputError, quote_value
from upcard.protocol.messages import Ending
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.parsing import parameter_context
from upcard.protocol.rules import Rules
from upcard.protocol.trace import Line
from upcard.protocol.wire import validate_name

#: The options of a game that a drill lacks, because it has no bets, shoe or seats.
GAME_ONLY_OPTIONS = """bankroll bet min_bet max_bet stop_at rng cards side_bet dealer deck
    pace resume ramp hide_count side_count seat seats other_players log trace
    overwrite""".split()

app = create_command_group("play", "upcard play blackjack")


@register_game_command(app, blackjack="--rules casino --coach\n--rules casino --drill")
def play_blackjack(
    earlier_trace: Optional[str] = declare_argument(
        None, "earlier_trace", "With --drill, a game whose mistakes come first."
    ),
    options: PlayOptions = PLAY_OPTIONS,
    training_options: TrainingOptions = TRAINING_OPTIONS,
    seat_options: SeatOptions = SEAT_OPTIONS,
    recording: Keywords = RECORDING_OPTIONS,
    json: bool = declare_flag(
        "--json", "Print a drill's result as one JSON object.", "Output"
    ),
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play blackjack against the dealer.

    Enter h(it), s(tand), d(ouble), (s)p(lit), (su)r(render), y or n, c(hart), q(uit),
    or ? for the value of each move. The classroom rules bet $1 per round; with other
    rules you choose each bet.
    """
    if training_options.drill:
        return _play_drill(rules, earlier_trace, options, training_options, json)
    require_option("drill", "json")
    if earlier_trace is not None:
        problem = f"unexpected argument {quote_value(earlier_trace)}"
        raise InputError(f"{problem}; a trace goes with `drill` or `resume`")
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
    """Play Bac or baccarat: bet on the Player's hand, the Banker's, or a tie.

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


def _play_drill(
    rules: Any,
    earlier_trace: Optional[str],
    options: PlayOptions,
    training: TrainingOptions,
    is_json: bool,
) -> None:
    from upcard.actors.blackjack.drill import DEFAULT_HANDS, Drill  # imports the solver
    from upcard.cli.human.drill import play_drill

    if options.resume_path:
        problem = "cannot be used with `drill`; give the trace alone, as an argument"
        raise InputError(problem, "resume")
    reject_options("drill", *GAME_ONLY_OPTIONS)
    if earlier_trace is not None:
        rules = None
        for name in filter(
            is_option_given, ["rules", *blackjack.GAME.rulebook.settings]
        ):
            raise InputError(
                f"cannot be used with {earlier_trace}, which records it", name
            )
    drill = Drill(
        rules,
        hands=options.hands or DEFAULT_HANDS,
        seed=options.shuffle["seed"],
        earlier_trace=earlier_trace,
        count=training.count,
        indices=training.indices,
        **training.method,
    )
    play_drill(drill, options.is_plain, is_json)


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
    interface, seat_values = get_command_interface(), [*seat_options.values]
    if other_count := seat_options.other_player_count:
        default_name = game.create_strategy(rules).name
        seat_values = [default_name] * other_count + (seat_values or [HUMAN])
    values = dict(enumerate(seat_values or [HUMAN], 1))
    names = _parse_human_seats(values)
    saved = load_resumed_game(options.resume_path, game)
    if isinstance(saved, SavedTrace):
        terms = saved.terms
    else:
        rules = resolve_seat_count(rules, None, seat_values or None)
        has_ramp = bool(training_options and training_options.ramp)
        terms = options.build_terms(rules, saved, default_bet, has_ramp)
    training = (
        training_options.build_training(terms) if training_options else Training()
    )

    title = str(click.get_current_context().info_name).replace("-", " ").title()
    introduction, last_lines = [(title, "bold")], []
    if interface.keeps_named_log:
        if seat_name := names[min(names)]:
            if name is not None:
                raise InputError(f"cannot be used with `seat` {HUMAN}:NAME", "name")
            name = seat_name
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

    players = {
        seat: load_seat(value, game, terms.rules, seat_options.bot_timeout)
        for seat, value in values.items()
        if seat not in names
    }
    labels = {seat: each for seat, each in names.items() if each}
    labels |= {min(names): name} if name else {}
    view_class = interface.load_view_class(options.is_plain)
    view = view_class(terms, [*names], labels, training, options.pace)
    if isinstance(saved, SavedLog):
        view.restore_log(saved)
    for seat, seat_name in names.items():
        players[seat] = Person(interface.player_class(view), seat_name or HUMAN)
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
    if seat_options.values:
        print_table(_build_closing_table(final_seats))


def _parse_human_seats(values: Mapping[int, str]) -> dict[int, str]:
    """Return the name of each person by seat, or "" for one who has none."""
    names: dict[int, str] = {}
    for seat, value in values.items():
        kind, separator, name = value.partition(":")
        if kind.lower() == HUMAN:
            try:
                name = validate_name(name) if separator else ""
            except InputError as error:
                raise InputError(f"a name {error.problem}", "seat") from None
            if name and name in names.values():
                raise InputError(f"two people are named {quote_value(name)}", "seat")
            names[seat] = name
    if not names:
        raise InputError("needs at least one human; or use upcard simulate", "seat")
    return names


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
