"""Exact analysis of the first round of a blackjack shoe. See docs/solver.md."""

from upcard.actors.strategy.solver.analysis import Analysis, solve
from upcard.actors.strategy.solver.exact import Mistake, Solver, evaluate_shoe, solver

__all__ = ["Analysis", "Mistake", "Solver", "evaluate_shoe", "solve", "solver"]
