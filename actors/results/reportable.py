"""What every result has: a short `repr`, tables of rows, and an HTML report.

The report is the library's only reference to `cli`. It is resolved by name at call
time, so importing the library loads no view, and neither matplotlib nor Jinja.
"""

from importlib import import_module
from math import nan
from typing import Optional, Union

from upcard.actors.files.input import FilePath

RENDERER_MODULE = "upcard.cli.report.page"


class Reportable:
    """A mixin for the result types that `RENDERER_MODULE` can render."""

    def save_report(self, path: FilePath, overwrite: bool = False) -> None:
        """Write the HTML report to `path`.

        Raises `InputError` if `path` is not writable, or exists without `overwrite`.
        """
        # Imported lazily, because the solvers otherwise write no file.
        from upcard.actors.files.output import check_outputs, write_text

        check_outputs({"path": path}, overwrite)
        write_text(path, import_module(RENDERER_MODULE).render_page(self))

    def _repr_html_(self) -> str:
        """Return the report for IPython's rich display."""
        html: str = import_module(RENDERER_MODULE).render_iframe(self)
        return html


def format_repr(instance: object, *parts: str, is_complete: bool = True) -> str:
    """Return `<ClassName: part, part>`. Users' text in `parts` must be quoted."""
    prefix = [] if is_complete else ["partial"]
    return f"<{type(instance).__name__}: {', '.join([*prefix, *parts])}>"


def format_repr_estimate(
    name: str,
    value: Optional[float],
    interval: Optional[tuple[float, float]],
    format_spec: str = "+.3%",
) -> str:
    """Return `value` with its 95% `interval`, or withhold it if it has none."""
    if value is None or interval is None:
        return f"{name} withheld (too little data)"
    estimate, low, high = (format(each, format_spec) for each in (value, *interval))
    return f"{name} {estimate} (95%: {low} to {high})"


TableRow = dict[str, Union[int, float, str]]

#: The rows of each table, by table name.
Tables = dict[str, list[TableRow]]


def build_estimate_columns(
    name: str, value: Optional[float], interval: Optional[tuple[float, float]]
) -> TableRow:
    """Return the columns `name`, `name_low` and `name_high`.

    They are NaN without an `interval`. None would make the column non-numeric.
    """
    if value is None or interval is None:
        value, interval = nan, (nan, nan)
    return {name: value, f"{name}_low": interval[0], f"{name}_high": interval[1]}
