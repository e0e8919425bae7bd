"""The entry points for runs of many tables: simulate, compare, sessions and others."""

from upcard.actors.floor.bankroll_sessions import sessions, sessions_async
from upcard.actors.floor.comparison import compare, compare_async
from upcard.actors.floor.comparison_result import Comparison
from upcard.actors.floor.contenders import Contender
from upcard.actors.floor.crew import Crew
from upcard.actors.floor.ramp_advice import RampAdvice
from upcard.actors.floor.ramp_search import find_ramp, find_ramp_async
from upcard.actors.floor.result import Result
from upcard.actors.floor.sessions_result import Sessions
from upcard.actors.floor.shoe_replay import replay, replay_async
from upcard.actors.floor.simulation import simulate, simulate_async

__all__ = [
    "Comparison",
    "Contender",
    "Crew",
    "RampAdvice",
    "Result",
    "Sessions",
    "compare",
    "compare_async",
    "find_ramp",
    "find_ramp_async",
    "replay",
    "replay_async",
    "sessions",
    "sessions_async",
    "simulate",
    "simulate_async",
]
