"""`upcard play`: runs an interactive game at the terminal."""

import itertools
import os
import time
from contextlib import suppress
from functools import partial
from typing import Any, Optional

import click

from upcard.actors import bac, blackjack
from upcard.actors.game.player_specs import Person
from upcard.actors.play import play
from upcard.actors.records.log import SavedLog
from upcard.actors.records.saved_game import SavedGame, SavedTrace
from upcard.actors.runtime.config import resolve_seat_count
from upcard.cli.human.bac import HumanBacPlayer, prompt_for_name, validate_name
from upcard.cli.human.blackjack import HumanBlackjackPlayer
from upcard.cli.human.game import run_game
from upcard.cli.human.introduction import (
    build_coach_hint,
    describe_terms,
    describe_training,
)
from upcard.cli.human.plain import PlainBacView, PlainBlackjackView
from upcard.cli.human.view import BacView, BlackjackView
from upcard.cli.options.declaration import (
    Keywords,
    declare_integer,
    declare_money,
    declare_option,
    get_option_values,
)
from upcard.cli.options.output import RECORDING_OPTIONS
from upcard.cli.options.play import PLAY_OPTIONS, PlayOptions
from upcard.cli.options.players import BOT_TIMEOUT_OPTION, SEAT_OPTION, load_seat
from upcard.cli.options.resume import load_resumed_game
from upcard.cli.options.rules import RULE_OPTIONS
from upcard.cli.options.training import TRAINING_OPTIONS, TrainingOptions
from upcard.cli.registration import create_command_group, register_game_command
from upcard.cli.views.document import TextTable
from upcard.cli.views.printing import print_table
from upcard.protocol.errors import InputError
from upcard.protocol.money import DOLLAR, format_dollars
from upcard.protocol.parsing import parameter_context

app = create_command_group("play", "upcard play blackjack")


@register_game_command(app, blackjack="--rules casino --coach")
def play_blackjack(
    bankroll: int = declare_money("100", "--bankroll", "Initial bankroll."),
    hands: Optional[int] = declare_integer(
        None, "--hands", "Maximum number of rounds."
    ),
    options: PlayOptions = PLAY_OPTIONS,
    training_options: TrainingOptions = TRAINING_OPTIONS,
    seat_values: list[str] = SEAT_OPTION,
    bot_timeout: float = BOT_TIMEOUT_OPTION,
    recording: Keywords = RECORDING_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play blackjack against the dealer.

    Enter h(it), s(tand), d(ouble), (s)p(lit), (su)r(render), y or n, q(uit), or ? for
    the value of each move. The classroom rules bet $1 per round; with other rules you
    choose each bet.
    """
    is_classroom = all(p.lower() == "classroom" for p in get_option_values("rules"))
    saved = load_resumed_game(options.resume_path, blackjack.GAME)
    if isinstance(saved, SavedTrace):
        terms = saved.terms
    else:
        ramp_unit = (
            training_options.ramp.implied_unit if training_options.ramp else None
        )
        terms = options.build_terms(
            resolve_seat_count(rules, None, seat_values or None),
            _get_initial_bankroll(bankroll, saved),
            hands,
            default_bet=ramp_unit or (DOLLAR if is_classroom else None),
        )
    terms, rules = training_options.adjust_terms(terms), terms.rules
    training = training_options.build_training(terms, rules)
    view: BlackjackView = PlainBlackjackView(terms, rules)
    if options.uses_full_screen:
        from upcard.cli.human.screen.blackjack import BlackjackScreen  # imports rich

        view = BlackjackScreen(terms, rules, build_coach_hint(training))
    people: list[HumanBlackjackPlayer] = []

    def create_human() -> Person:
        people.append(HumanBlackjackPlayer(terms, view, training, people))
        return Person(people[-1])

    def list_training_scores(seat: int) -> list[str]:
        return people[sorted(view.accounts).index(seat)].coach.list_scores()

    seats = [
        load_seat(value, blackjack.GAME, rules, bot_timeout, create_human)
        for value in seat_values
    ]
    if seats and not people:
        raise InputError("needs at least one human; or use upcard simulate", "seat")
    players = seats or [create_human()]
    for index, each in enumerate(players):
        if isinstance(saved, SavedLog) and isinstance(each, Person):
            each.player.account.record_results(saved.get_seat_results(index))
    play_game = partial(
        play,
        terms,
        None if seats else players[0],
        seats=seats or None,
        resume=saved,
        **options.classes,
        **recording,
    )
    introduction = [
        ("Blackjack", "bold"),
        *describe_training(training, terms, rules.decks),
        *describe_terms(terms, saved),
    ]
    finish = run_game(play_game, view, introduction, list_training_scores)
    if seats:
        rows = [
            (f"{number} {seat.player}", format_dollars(seat.money))
            for number, seat in enumerate(finish.seats, 1)
        ]
        print_table(TextTable(("Seat", "Bankroll"), rows))


@register_game_command(app, bac="--rules punto-banco")
def play_bac(
    name: Optional[str] = declare_option(
        None, "--name", "NAME", "Your name.  [default: prompt for it]"
    ),
    bankroll: int = declare_money("1000", "--bankroll", "Initial bankroll."),
    hands: int = declare_integer("50", "--hands", "Maximum number of rounds."),
    options: PlayOptions = PLAY_OPTIONS,
    recording: Keywords = RECORDING_OPTIONS,
    rules: Any = RULE_OPTIONS,
) -> None:
    """Play Bac: bet on the Player's hand, the Banker's, or a tie.

    Every round is logged to the --log file, or else to a new timestamped CSV file.
    """
    saved = load_resumed_game(options.resume_path, bac.GAME)
    if isinstance(saved, SavedTrace):
        terms, rules = saved.terms, saved.terms.rules
    else:
        cents = _get_initial_bankroll(bankroll, saved)
        terms = options.build_terms(rules, cents, hands, default_stop_at=2 * cents)
    if saved and name is None:
        name = saved.name
    with parameter_context("name"):
        name = prompt_for_name() if name is None else validate_name(name)
    recording = _add_default_log(recording, saved)
    view: BacView = PlainBacView()
    if options.uses_full_screen:
        from upcard.cli.human.screen.bac import BacScreen  # imports rich

        view = BacScreen(rules, name)
    player = HumanBacPlayer(terms, view)
    if isinstance(saved, SavedLog):
        player.restore_log(saved)
    keywords = options.classes | recording | {"resume": saved}
    play_game = partial(play, terms, Person(player), name=name, **keywords)
    introduction = [
        (f"Welcome to Bac, {name}.", "bold"),
        (f"Rounds are saved in {recording['log']}", "dim"),
        *describe_terms(terms, saved),
    ]
    last_line = f"Thank you, {name}. Your rounds are in {recording['log']}"
    run_game(play_game, view, introduction, lambda seat: [last_line])


def _get_initial_bankroll(bankroll: int, saved: Optional[SavedLog]) -> int:
    if saved and saved.won:
        return saved.initial_bankroll
    return bankroll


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
