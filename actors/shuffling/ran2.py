"""Uniform deviates by the algorithm that Numerical Recipes calls ran2."""

import time
from typing import Optional


class _LehmerGenerator:
    """A multiplicative congruential generator."""

    def __init__(self, multiplier: int, modulus: int, state: int) -> None:
        self.multiplier, self.modulus, self.state = multiplier, modulus, state

    def advance_state(self) -> int:
        """Advance the generator by one step, and return its new state."""
        self.state = self.state * self.multiplier % self.modulus
        return self.state


class UniformDeviate:
    """Random numbers strictly between 0 and 1. Each instance has its own state.

    L'Ecuyer's two generators are combined, with the first passed through a
    Bays-Durham table to break up serial correlations.
    """

    _MODULUS_1, _MODULUS_2 = 2147483563, 2147483399
    _TABLE_SIZE, _WARM_UP_STEPS = 32, 8
    _MAX_DEVIATE = 1 - 1.2e-7

    def __init__(self, seed: Optional[int] = None) -> None:
        """`seed` is any integer, and defaults to the current time in milliseconds."""
        self._seed = time.time_ns() // 10**6 if seed is None else seed
        # Reduce the seed to a valid state: a multiple of a modulus would make its
        # generator output only zeros.
        state = 1 + (max(abs(self._seed), 1) - 1) % (self._MODULUS_2 - 1)
        self._generator_1 = _LehmerGenerator(40014, self._MODULUS_1, state)
        self._generator_2 = _LehmerGenerator(40692, self._MODULUS_2, state)
        outputs = [
            self._generator_1.advance_state()
            for _ in range(self._WARM_UP_STEPS + self._TABLE_SIZE)
        ]
        self._table = outputs[self._WARM_UP_STEPS :][::-1]
        self._last_output = self._table[0]

    @property
    def seed(self) -> int:
        """The seed that reproduces this sequence."""
        return self._seed

    def draw(self) -> float:
        """Return the next deviate."""
        period = self._MODULUS_1 - 1
        index = self._last_output // (1 + period // self._TABLE_SIZE)
        self._last_output = (
            self._table[index] - self._generator_2.advance_state() - 1
        ) % period + 1
        self._table[index] = self._generator_1.advance_state()
        return min(self._last_output / self._MODULUS_1, self._MAX_DEVIATE)
