"""The first three exercises of the blackjack assignment."""

from upcard.actors.shuffling.ran2 import UniformDeviate
from upcard.cli.exercises.complex_number import Complex
from upcard.cli.exercises.deviates import measure_neighbours
from upcard.cli.exercises.statics import run_statics

__all__ = ["Complex", "UniformDeviate", "measure_neighbours", "run_statics"]
