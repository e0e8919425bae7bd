"""Tallies, intervals and risk, and the interface that every result has."""
