"""Renders the JSON rows of `upcard check` as JUnit XML and as CSV."""

import csv
import io
from collections.abc import Sequence
from typing import Any
from xml.etree import ElementTree

from upcard.actors.records.log import escape_formula
from upcard.cli.terminal import escape_text
from upcard.cli.views.grades import list_check_names, list_detail_lines

#: The characters that XML forbids, and that `escape_text` keeps.
XML_ESCAPES = {0xFFFE: "\\ufffe", 0xFFFF: "\\uffff"}


def render_junit(rows: Sequence[dict[str, Any]]) -> str:
    """Return a test suite for each submission, with a test case for each check."""

    def escape(text: str) -> str:
        return escape_text(text).translate(XML_ESCAPES)

    checks = [check for row in rows for check in row["checks"]]
    root = ElementTree.Element("testsuites", _count_results(checks))
    for row in rows:
        submission = escape(row["submission"])
        attributes = {"name": submission, **_count_results(row["checks"])}
        suite = ElementTree.SubElement(root, "testsuite", attributes)
        for check in row["checks"]:
            attributes = {"classname": submission, "name": escape(check["name"])}
            case = ElementTree.SubElement(suite, "testcase", attributes)
            if problem := check["problem"]:
                failure = ElementTree.SubElement(
                    case, "failure", message=escape(problem)
                )
                lines = [problem, *list_detail_lines(check)]
                failure.text = "\n".join(map(escape, lines))
            elif not check["passed"]:
                ElementTree.SubElement(case, "skipped", message="another check failed")
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'


def _count_results(checks: Sequence[dict[str, Any]]) -> dict[str, str]:
    failure_count = sum(bool(check["problem"]) for check in checks)
    skipped_count = sum(not check["passed"] for check in checks) - failure_count
    counts = {"tests": len(checks), "failures": failure_count, "skipped": skipped_count}
    return {"errors": "0", **{name: str(count) for name, count in counts.items()}}


def render_csv(rows: Sequence[dict[str, Any]]) -> str:
    """Return a row for each submission. A check is 1, 0, or empty if it did not run."""
    names = list_check_names(rows)
    header = ["submission", "role", "passed", "score", *names, "problem"]
    table: list[Sequence[object]] = [header]
    for row in rows:
        checks = [each for each in row["checks"] if each["passed"] or each["problem"]]
        results = {check["name"]: int(check["passed"]) for check in checks}
        problem = next((check["problem"] for check in checks if check["problem"]), "")
        totals = row["submission"], row["role"], int(row["passed"]), row["score"]
        table.append([*totals, *(results.get(name, "") for name in names), problem])
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(
        [escape_formula(escape_text(c)) if isinstance(c, str) else c for c in cells]
        for cells in table
    )
    return text.getvalue()
