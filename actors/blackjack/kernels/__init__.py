"""The compiled blackjack kernels.

The kernels duplicate the order of play but contain no rules: those are lookup tables,
built with the functions that the actors call. The actors are the reference
implementation.
"""
