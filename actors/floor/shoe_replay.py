"""Deals any shoe of a simulation again, from its seed."""

from collections.abc import Callable, Sequence
from typing import Optional

from upcard.actors.records.recorder import record_messages
from upcard.actors.runtime.config import AnyPlayer, RunConfig, create_run_config
from upcard.actors.runtime.session import Session
from upcard.actors.runtime.session_tasks import run_sessions
from upcard.actors.runtime.tasks import make_blocking, require_trio
from upcard.actors.strategy.side_bets import AnySideBet, add_side_bets
from upcard.protocol.errors import InputError, RunError
from upcard.protocol.parsing import parameter_context, parse_integer
from upcard.protocol.rules import Rules
from upcard.protocol.terms import MAX_HANDS, Rng, resolve_seed
from upcard.protocol.trace import Line


async def replay_async(
    rules: Optional[Rules] = None,
    player: AnyPlayer = None,
    *,
    seed: int,
    shoe: int,
    round: Optional[int] = None,
    bet: Optional[int] = None,
    max_bet: Optional[int] = None,
    rng: Rng = "splitmix",
    cards: Optional[str] = None,
    seats: Optional[Sequence[AnyPlayer]] = None,
    side_bets: Sequence[AnySideBet] = (),
    dealer: Optional[type] = None,
    deck: Optional[type] = None,
    on_line: Optional[Callable[[Line], None]] = None,
) -> list[Line]:
    """Return the messages of `shoe`, or only of its `round`. Both count from 1.

    `on_line` receives each message as it is sent, including those before a crash.
    """
    require_trio()
    with parameter_context("shoe"):
        shoe = parse_integer(shoe, 1, MAX_HANDS)
    with parameter_context("round"):
        round = None if round is None else parse_integer(round, 1, MAX_HANDS)
    config = create_run_config(
        rules,
        player,
        resolve_seed(seed),
        bet,
        max_bet,
        rng,
        cards,
        seats=seats,
        dealer=dealer,
        deck=deck,
    )
    config = add_side_bets(config, side_bets)
    lines = []

    def collect_line(line: Line) -> None:
        if round in (None, line.round):
            lines.append(line)
            if on_line:
                on_line(line)

    await stream_shoe_async(config, shoe, round, collect_line)
    return lines


async def stream_shoe_async(
    config: RunConfig,
    shoe: int,
    last_round: Optional[int],
    on_line: Callable[[Line], None],
) -> None:
    """Pass `on_line` each message of `shoe`, up to the end of `last_round`.

    A failure after `last_round` is ignored. Raises `InputError` if the shoe ends
    before it.
    """
    terms = config.terms

    def forward_line(line: Line) -> None:
        if last_round is None or line.round <= last_round:
            on_line(line)

    async with config.open_factories() as players:
        recorder = record_messages(forward_line)
        session = Session(
            terms, shoe, players, interceptor=recorder, classes=config.classes
        )
        try:
            await run_sessions([session])
        except RunError as error:
            failed_round = error.location.round if error.location else 0
            if last_round is None or failed_round <= last_round:
                raise
    if last_round is not None and session.table.round < last_round:
        raise InputError(f"shoe {shoe} has only {session.table.round} rounds", "round")


replay = make_blocking(replay_async)
stream_shoe = make_blocking(stream_shoe_async)
