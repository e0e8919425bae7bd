"""Generates a count's indices for any rules. See docs/reference/indices.md."""

from upcard.actors.strategy.counting.index import IndexPlay
from upcard.actors.strategy.indices.analysis import IndexAnalysis, generate_indices

__all__ = ["IndexAnalysis", "IndexPlay", "generate_indices"]
