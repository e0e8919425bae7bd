"""Blackjack strategy: charts, the solver, card counting and the coach."""
