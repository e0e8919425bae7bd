import cmath
import math
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from upcard.cli.exercises import Complex, measure_neighbours, run_statics

finite_complex_numbers = st.complex_numbers(allow_nan=False, allow_infinity=False)


def convert_builtin(z):
    return Complex(z.real, z.imag)


def is_close(actual, expected):
    components = zip((actual.real(), actual.imag()), (expected.real, expected.imag))
    return all(
        math.isclose(a, b, rel_tol=1e-15) or (math.isnan(a) and math.isnan(b))
        for a, b in components
    )


@pytest.mark.parametrize(
    "method, operation",
    [
        (Complex.add, operator.add),
        (Complex.subtract, operator.sub),
        (Complex.multiply, operator.mul),
    ],
)
@given(finite_complex_numbers, finite_complex_numbers)
def test_complex_arithmetic_matches_builtin(method, operation, a, b):
    # CPython may use fused multiply-add, so the tolerance scales with the operands.
    magnitude = (abs(a.real) + abs(a.imag)) * (abs(b.real) + abs(b.imag))
    tolerance = 1e-15 * magnitude + 1e-320
    operands, expected = (convert_builtin(a), convert_builtin(b)), operation(a, b)
    for actual in method(*operands), operation(*operands):
        error = complex(actual.real(), actual.imag()) - expected
        within_tolerance = max(abs(error.real), abs(error.imag)) <= tolerance
        assert is_close(actual, expected) or within_tolerance or magnitude == math.inf


@given(*[st.floats(-300, 300), st.floats(-math.pi, math.pi)] * 2)
def test_complex_division_matches_builtin_at_any_magnitude(
    exponent_a, angle_a, exponent_b, angle_b
):
    exponent_b = max(exponent_a - 300, min(exponent_a + 300, exponent_b))
    a, b = cmath.rect(10**exponent_a, angle_a), cmath.rect(10**exponent_b, angle_b)
    actual = convert_builtin(a) / convert_builtin(b)
    assert actual == convert_builtin(a).divide(convert_builtin(b))
    assert cmath.isclose(complex(actual.real(), actual.imag()), a / b, rel_tol=1e-14)


@given(finite_complex_numbers)
def test_complex_unary_operations_match_builtin(z):
    value = convert_builtin(z)
    assert is_close(value.conjugate(), z.conjugate()) and is_close(-value, -z)
    assert value.argument() == math.atan2(z.imag, z.real)
    expected_modulus = pytest.approx(abs(z / 2), rel=1e-15, abs=1e-320)
    assert abs(convert_builtin(z / 2)) == expected_modulus
    assert eval(repr(value)) == value


def test_complex_is_immutable_and_accepts_real_operands():
    z = Complex(3.0, -4.0)
    assert (str(z), z.modulus()) == ("3 - 4i", 5)
    assert (1 - z, 25 / z) == (Complex(-2, 4), Complex(3, 4))
    assert z != Complex(3, 4) and {Complex(2, 0), 2} == {2}
    with pytest.raises(AttributeError):
        z.real = 1
    with pytest.raises(ZeroDivisionError):
        z / 0


def test_measure_neighbours_observes_mean_of_one_quarter():
    result = measure_neighbours(1)
    assert (result.count, result.predicted) == (100_000, 0.25)
    assert result.std_error == pytest.approx((13 / 144 / 100_000) ** 0.5, rel=1e-4)
    assert result.abs_z_score < 4
    assert result.first[0] == 612850790 / 2147483563


def test_measure_neighbours_std_error_matches_std_dev_across_seeds():
    z_scores = [measure_neighbours(seed, 200).abs_z_score for seed in range(1, 801)]
    mean_square = sum(z * z for z in z_scores) / 800
    assert mean_square == pytest.approx(1, abs=4 * (2 / 800) ** 0.5)


def test_run_statics_reports_function_and_class_attributes_as_shared():
    for result in run_statics(), run_statics():
        counts = [trial.counts for trial in result.trials]
        assert counts == [(1, 2, 3), (1, 2, 3), (1, 2, 1)]
        assert [trial.shared for trial in result.trials] == [True, True, False]
        assert result.same_code
