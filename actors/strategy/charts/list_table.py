"""A table with one row per hand and upcard."""

from dataclasses import dataclass
from typing import Optional

from upcard.actors.strategy.charts.codes import is_code
from upcard.actors.strategy.charts.entries import Entry
from upcard.actors.strategy.charts.grammar import (
    is_label,
    join_unquoted_label,
    normalize_text,
    parse_heading,
    parse_kind,
    parse_rank,
)
from upcard.actors.strategy.charts.headers import classify_column
from upcard.actors.strategy.charts.notes import describes_rules, find_heading, is_legend
from upcard.actors.strategy.charts.spreadsheet_errors import describe_invalid_text
from upcard.protocol.errors import InputError, quote_value

TRUE_VALUES = ("true", "t", "yes", "y", "1")
NULL_VALUES = ("", "0", "-", "na", "n/a", "nan", "none", "null")
FALSE_VALUES = ("false", "f", "no", "n", "0", "")


@dataclass
class ListTable:
    """`column_by_content` is a result of `find_list_header` for the row `header`."""

    column_by_content: dict[str, int]
    header: list[str]
    heading: Optional[str] = None

    def read_row(self, fields: list[str], location: str) -> list[Entry]:
        """Return the entries in `fields`, and clear the fields that they consume.

        A title or a note yields no entries and stays in `fields`.
        """
        if any(fields[len(self.header) :]):
            join_unquoted_label(fields, self.column_by_content["label"])
        fields += [""] * (len(self.header) - len(fields))
        if heading := find_heading(fields):
            self.heading = heading
            return []
        texts = {name: fields[index] for name, index in self.column_by_content.items()}
        label, code, upcard = texts["label"], texts["code"], parse_rank(texts["upcard"])
        has_label = is_label(label) and not describes_rules(" ".join(fields))
        if not (has_label or upcard or is_code(code)) or is_legend(fields):
            return []
        if not upcard:
            cause = "is not an upcard; use 2 to 10 or A"
            raise InputError(describe_invalid_text(texts["upcard"], cause))
        self._check_other_columns(fields)
        heading = self._get_heading(texts)
        if heading == "pair" and "pair_label" in texts:
            label = texts["pair_label"]
        elif texts.get("pair_label", "").lower() not in NULL_VALUES:
            raise InputError("has a pair's rank, but its kind is not pair")
        elif heading == "pair" and label == "12":
            if _parse_flag(texts.get("soft", ""), "soft"):
                label = "A,A"  # 6,6 has the same total, but is hard
        fields.clear()
        return [Entry(location, heading, label, upcard, code)]

    def _check_other_columns(self, fields: list[str]) -> None:
        for column, text in enumerate(fields):
            if not text or column in self.column_by_content.values():
                continue
            name = self.header[column] if column < len(self.header) else ""
            is_row_index = column == 0 and not name and text.isdigit()
            if not is_row_index and classify_column(name) != "note":
                raise InputError(
                    f"{quote_value(text)} is in the unknown column "
                    f"{quote_value(name)}; remove the column, or name it notes"
                )

    def _get_heading(self, texts: dict[str, str]) -> Optional[str]:
        if "kind" in texts:
            if texts["kind"] or not self.heading:
                self.heading = parse_kind(texts["kind"])
            return self.heading
        flags = {
            kind: _parse_flag(texts[kind], kind)
            for kind in ("pair", "soft", "hard")
            if kind in texts
        }
        if not flags:
            name = self.header[self.column_by_content["label"]]
            return parse_heading(name) or self.heading
        default_kind = "soft" if "hard" in flags else "hard"
        return next((kind for kind in flags if flags[kind]), default_kind)


def _parse_flag(text: str, kind: str) -> bool:
    """Return whether `text`, in a Boolean column such as `is_soft`, selects `kind`."""
    value = normalize_text(text)
    if value in (*TRUE_VALUES, kind):
        return True
    if value in FALSE_VALUES or {value, kind} == {"hard", "soft"}:
        return False
    raise InputError(f"{quote_value(text)} in the {kind} column is not true or false")
