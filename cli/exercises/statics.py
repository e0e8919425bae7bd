"""Exercise 3: do two instances share a member function's static variable?"""

from dataclasses import dataclass


@dataclass(frozen=True)
class CounterTrial:
    """A counter's values from two calls on one instance, then one call on another."""

    variable: str
    counts: tuple[int, ...]

    @property
    def shared(self) -> bool:
        """Whether the second instance continued the first instance's count."""
        return self.counts[2] == self.counts[1] + 1


@dataclass(frozen=True)
class StaticsResult:
    trials: list[CounterTrial]
    same_code: bool


def run_statics() -> StaticsResult:
    """Test function and class attributes, Python's equivalents of static locals.

    An instance attribute is the control.
    """

    class Counter:  # local, so that every call of run_statics counts from zero
        class_count = 0

        def __init__(self) -> None:
            self.instance_count = 0

        def increment_function_count(self) -> int:
            attributes = vars(Counter.increment_function_count)
            attributes["call_count"] = attributes.get("call_count", 0) + 1
            return int(attributes["call_count"])

        def increment_class_count(self) -> int:
            type(self).class_count += 1
            return self.class_count

        def increment_instance_count(self) -> int:
            self.instance_count += 1
            return self.instance_count

    first, second = Counter(), Counter()
    trials = [
        CounterTrial(variable, tuple(map(method, (first, first, second))))
        for variable, method in [
            ("function attribute", Counter.increment_function_count),
            ("class attribute", Counter.increment_class_count),
            ("instance attribute", Counter.increment_instance_count),
        ]
    ]
    same_code = (
        first.increment_function_count.__code__
        is second.increment_function_count.__code__
    )
    return StaticsResult(trials, same_code)
