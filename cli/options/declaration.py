"""Declares options, and groups of options that several commands can include."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, cast

import click
import typer
from click.core import ParameterSource

T = TypeVar("T")


def declare_option(default: object, flag: str, metavar: str, help: str) -> Any:
    """Declare an option that takes a value. A `default` of `...` makes it required."""
    return typer.Option(default, flag, metavar=metavar, help=help)


def declare_flag(flag: str, help: str) -> Any:
    """Declare a boolean option that is false by default."""
    return typer.Option(False, flag, help=help, show_default=False)


def is_option_given(name: str) -> bool:
    """Return whether the current command line contains the option for `name`."""
    source = click.get_current_context().get_parameter_source(name.replace("-", "_"))
    return source == ParameterSource.COMMANDLINE


def declare_group(function: Callable[..., T], heading: str) -> T:
    """Declare an `OptionGroup`, for use as the default of a parameter.

    The return type is that of the value which the parameter receives.
    """
    return cast(T, OptionGroup(function, heading))


@dataclass(frozen=True)
class OptionGroup(Generic[T]):
    """A function that converts the values of several options into one value.

    Each parameter of `function` defaults to an option or to a nested group. The help
    lists the options under `heading`. For example:

        def _parse_size(
            width: int = declare_option(80, "--width", "N", "Number of columns."),
            height: int = declare_option(24, "--height", "N", "Number of rows."),
        ) -> Size:
            return Size(width, height)

        SIZE_OPTIONS = declare_group(_parse_size, "Size")

        @register_command(app, "draw", example="upcard draw --width 40")
        def draw_table(size: Size = SIZE_OPTIONS) -> None:
            ...

    `draw` then accepts `--width` and `--height`, and receives a `Size`. Within one
    command, parameters with the same name are the same option.
    """

    function: Callable[..., T]
    heading: str

    def collect_parameters(self) -> list[inspect.Parameter]:
        """Return a keyword-only parameter for each option, including nested ones."""
        parameters = {
            parameter.name: parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter, _ in self._iterate_options()
        }
        return list(parameters.values())

    def collect_headings(self) -> dict[str, str]:
        """Return the help heading of each option, by parameter name."""
        return {
            parameter.name: heading for parameter, heading in self._iterate_options()
        }

    def invoke(self, values: Mapping[str, Any]) -> T:
        """Call `function` with its options' `values`, invoking nested groups first."""
        arguments = {}
        for name, parameter in inspect.signature(self.function).parameters.items():
            if isinstance(parameter.default, OptionGroup):
                arguments[name] = parameter.default.invoke(values)
            else:
                arguments[name] = values[name]
        return self.function(**arguments)

    def _iterate_options(self) -> Iterator[tuple[inspect.Parameter, str]]:
        """Yield each option's parameter and heading, in declaration order."""
        for parameter in inspect.signature(self.function).parameters.values():
            if isinstance(parameter.default, OptionGroup):
                yield from parameter.default._iterate_options()
            else:
                yield parameter, self.heading
