"""Exact analysis of a round of blackjack. See docs/reference/solver.md."""

from upcard.actors.strategy.solver.analysis import Analysis, solve
from upcard.actors.strategy.solver.exact import Mistake, Solver, evaluate_shoe, solver

__all__ = ["Analysis", "Mistake", "Solver", "evaluate_shoe", "solve", "solver"]
