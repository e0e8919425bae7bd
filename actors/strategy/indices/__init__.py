"""Generates a counting system's indices for any rules. See docs/indices.md."""

from upcard.actors.strategy.indices.analysis import IndexAnalysis, generate_indices
from upcard.actors.strategy.indices.plays import IndexPlay

__all__ = ["IndexAnalysis", "IndexPlay", "generate_indices"]
