"""Exercise 1: a complex number class with private fields."""

import math
from collections.abc import Callable
from typing import Any


def _create_operators(method: Callable[["Complex", "Complex"], Any]) -> tuple[Any, Any]:
    """Return `method` as an operator and its reflection, which accept real operands."""

    def apply_operator(left: object, right: object) -> Any:
        a, b = (
            Complex(x, 0) if isinstance(x, (int, float)) else x for x in (left, right)
        )
        if isinstance(a, Complex) and isinstance(b, Complex):
            return method(a, b)
        return NotImplemented

    return apply_operator, lambda self, other: apply_operator(other, self)


class Complex:
    """An immutable complex number: arithmetic returns a new instance."""

    __slots__ = ("__real", "__imag")

    def __init__(self, real: float, imag: float) -> None:
        self.__real, self.__imag = float(real), float(imag)

    def real(self) -> float:
        return self.__real

    def imag(self) -> float:
        return self.__imag

    def add(self, other: "Complex") -> "Complex":
        return Complex(self.__real + other.__real, self.__imag + other.__imag)

    def subtract(self, other: "Complex") -> "Complex":
        return Complex(self.__real - other.__real, self.__imag - other.__imag)

    def multiply(self, other: "Complex") -> "Complex":
        a, b, c, d = self.__real, self.__imag, other.__real, other.__imag
        return Complex(a * c - b * d, a * d + b * c)

    def divide(self, other: "Complex") -> "Complex":
        """Divide by Smith's method: c² + d² overflows before the quotient does."""
        a, b, c, d = self.__real, self.__imag, other.__real, other.__imag
        if c == d == 0:
            raise ZeroDivisionError("complex division by zero")
        if abs(c) < abs(d):  # multiply the numerator and denominator by -i
            a, b, c, d = b, -a, d, -c
        ratio = d / c if c else math.nan
        denominator = c + d * ratio
        return Complex((a + b * ratio) / denominator, (b - a * ratio) / denominator)

    def conjugate(self) -> "Complex":
        return Complex(self.__real, -self.__imag)

    def modulus(self) -> float:
        return math.hypot(self.__real, self.__imag)

    def argument(self) -> float:
        """Return the phase angle in radians, from -π to π."""
        return math.atan2(self.__imag, self.__real)

    def equals(self, other: "Complex") -> bool:
        return self.__real == other.__real and self.__imag == other.__imag

    __add__, __radd__ = _create_operators(add)
    __sub__, __rsub__ = _create_operators(subtract)
    __mul__, __rmul__ = _create_operators(multiply)
    __truediv__, __rtruediv__ = _create_operators(divide)
    __eq__ = _create_operators(equals)[0]
    __abs__ = modulus

    def __neg__(self) -> "Complex":
        return Complex(-self.__real, -self.__imag)

    def __hash__(self) -> int:
        return hash((self.__real, self.__imag) if self.__imag else self.__real)

    def __repr__(self) -> str:
        return f"Complex({self.__real!r}, {self.__imag!r})"

    def __str__(self) -> str:
        sign = "-" if self.__imag < 0 else "+"
        return f"{self.__real:.12g} {sign} {abs(self.__imag):.12g}i"
