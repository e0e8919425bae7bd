"""The two table layouts of a chart file, and the header rows that identify them."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Optional

from upcard.actors.strategy.charts.chart import UPCARDS, Row
from upcard.actors.strategy.charts.grammar import (
    find_spreadsheet_error,
    format_invalid_text,
    is_code,
    is_label,
    is_rank_name,
    is_row_code,
    join_unquoted_label,
    normalize_text,
    parse_heading,
    parse_kind,
    parse_label,
    parse_rank,
    split_words,
)
from upcard.actors.strategy.charts.notes import (
    contains_plays,
    find_heading,
    find_title_heading,
    is_legend,
    join_fields,
    mentions_rules,
)
from upcard.protocol.errors import InputError, quote_value

#: The number of distinct ranks that identifies the header of a matrix table.
MIN_HEADER_RANKS = 6
#: A surrender table may list only the upcards from 7, 8 or 9 through the ace.
SURRENDER_UPCARDS = ({7, 8, 9, 10, 1}, {8, 9, 10, 1}, {9, 10, 1})

#: The words that identify each column of a list table, in order of precedence.
KEYWORDS_BY_COLUMN = {
    "upcard": "dealer dealers upcard up dealercard dealerupcard vs against",
    "code": "action play move decision strategy recommendation code choice advice",
    "kind": "type kind group category section table class handtype softness",
    "soft": "soft issoft usable useable",
    "pair": "pair ispair split splittable",
    "hard": "hard ishard",
    "label": "hand player players total sum value rank score cards playerhand",
}
NOTE_KEYWORDS = (
    "note notes comment comments remark remarks reason explanation description "
    "tip hint source ev id"
)
QUALIFIERS = (
    "s is has can ace card showing shows visible face best correct optimal "
    "recommended basic your my of or"
)
COLUMN_NAME_WORDS = {*" ".join([QUALIFIERS, *KEYWORDS_BY_COLUMN.values()]).split()}


class Role(Enum):
    PLAY = auto()
    SURRENDER = auto()  # modifies a play that another entry defines
    DEFAULT = auto()  # from a note; applies only to a hand that has no row
    COMMENTED_OUT = auto()  # valid only if the hand has another row


class Entry(NamedTuple):
    """The `code` for the hand `label` against `upcard`. The reader sets `rows`."""

    location: str
    heading: Optional[str]
    label: str
    upcard: int
    code: str
    role: Role = Role.PLAY
    rows: tuple[Row, ...] = ()


def find_matrix_headers(fields: list[str]) -> list[dict[int, int]]:
    """Return the upcard by column index, for each series of upcards in `fields`."""
    groups: list[dict[int, int]] = [{}]
    for column, text in enumerate(fields):
        if text and (pips := parse_rank(text)):
            groups[-1][column] = pips
        elif text or len(set(groups[-1].values())) == len(UPCARDS):
            groups.append({})
    if set(groups[-1].values()) in SURRENDER_UPCARDS:
        corner = [text for text in fields[: min(groups[-1])] if text]
        if len(corner) <= 1 and not any(map(is_label, corner)):
            return groups[-1:]
    return [group for group in groups if len(set(group.values())) >= MIN_HEADER_RANKS]


def classify_column(name: str) -> Optional[str]:
    """Return the content of the column `name`, such as `upcard`, or else None."""
    words = set(split_words(name))
    if words.intersection(NOTE_KEYWORDS.split()):
        return "note"
    if "pair" in words and words & {"rank", "card", "value"}:
        return "pair_label"
    if not words <= COLUMN_NAME_WORDS:
        return None
    if len(words & {"hard", "soft", "pair"}) > 1:
        return "kind"
    for content, keywords in KEYWORDS_BY_COLUMN.items():
        if words.intersection(keywords.split()):
            return content
    return None


def find_list_header(fields: list[str]) -> dict[str, int]:
    """Return the column index by content if `fields` heads a list table, or else {}."""
    contents = list(map(classify_column, fields))
    if "label" not in contents:  # a column such as soft_total contains the labels
        contents = [
            "label" if content in ("hard", "soft", "pair", "pair_label") else content
            for content in contents
        ]
    if any(contents.count(content) != 1 for content in ("label", "upcard", "code")):
        return {}
    return {content: column for column, content in enumerate(contents) if content}


@dataclass
class MatrixTable:
    """A table with one row per hand and one column per upcard.

    It spans the columns from `start` to `end`. Labels are left of the first upcard.
    """

    start: int
    upcard_by_column: dict[int, int]
    header: list[str]
    heading: Optional[str] = None
    #: The number of the last row read under `heading`, or 0.
    last_row_number: int = 0
    kind_columns: set[int] = field(default_factory=set)

    @property
    def first_code_column(self) -> int:
        return min(self.upcard_by_column)

    @property
    def end(self) -> int:
        return max(self.upcard_by_column) + 1

    def apply_title(self, fields: list[str]) -> None:
        """Update `heading` from the row `fields`, which has no plays for this table."""
        fields = fields[self.start : self.end]
        # Y means split outside a surrender table, so any title ends that table.
        ends_surrender = self.heading == "surrender" and self.last_row_number
        heading = find_title_heading(fields)
        if heading or (ends_surrender and any(fields)):
            self.heading, self.last_row_number = heading, 0

    def read_row(self, fields: list[str], location: str) -> list[Entry]:
        """Return the entries in `fields`, and clear the fields that they consume.

        A title or a note yields no entries and stays in `fields`.
        """
        first = self.first_code_column
        join_unquoted_label(fields, first - 1)
        fields += [""] * (self.end + 1 - len(fields))
        columns = [column for column in range(self.start, first) if fields[column]]
        label_column = columns.pop() if columns else first - 1
        label = fields[label_column]
        codes = [fields[column] for column in self.upcard_by_column]
        if not self._is_data_row(label, codes):
            return []
        if columns and self._is_first_card(columns[-1], fields[columns[-1]], label):
            column = columns.pop()
            label, fields[column] = f"{fields[column]},{label}", ""
        self._read_kind(fields, columns)
        if not self._get_column_name(self.end) and is_code(fields[self.end]):
            if not is_legend(fields[self.end :]):
                raise InputError(f"{quote_value(label)} has more cells than the header")
        if is_row_code(row_code := join_fields(codes)):
            codes = [row_code] * len(codes)
        for column in (label_column, *self.upcard_by_column):
            fields[column] = ""
        role = Role.PLAY
        if label.startswith("#") and not find_spreadsheet_error(label):
            label, role = label.lstrip("# "), Role.COMMENTED_OUT
        return [
            Entry(location, self.heading, label, upcard, code, role)
            for upcard, code in zip(self.upcard_by_column.values(), codes)
        ]

    def _get_column_name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def _is_data_row(self, label: str, codes: list[str]) -> bool:
        if find_heading([label, *codes]):
            return False
        has_codes = any(map(is_code, codes))
        if is_label(label) and (has_codes or not is_rank_name(label)):
            return has_codes or not mentions_rules(join_fields(codes))
        if find_spreadsheet_error(label) and has_codes:
            return True
        return contains_plays(codes) and not is_legend([label, *codes])

    def _is_first_card(self, column: int, text: str, label: str) -> bool:
        """Return whether `text` and `label` are two cards in separate columns."""
        is_card_column = re.search("card", self._get_column_name(column), re.IGNORECASE)
        is_card = parse_rank(text) and (is_card_column or not text.isdigit())
        return bool(is_card and parse_rank(label) and parse_label(f"{text},{label}"))

    def _read_kind(self, fields: list[str], columns: list[int]) -> None:
        """Update `heading` from the `columns` left of the label."""
        for column in columns:
            text = fields[column]
            is_named = classify_column(self._get_column_name(column)) == "kind"
            if is_named or column in self.kind_columns or parse_heading(text):
                self.heading, fields[column] = parse_kind(text), ""
                self.kind_columns.add(column)


TRUE_VALUES = ("true", "t", "yes", "y", "1")
NULL_VALUES = ("", "0", "-", "na", "n/a", "nan", "none", "null")
FALSE_VALUES = ("false", "f", "no", "n", "0", "")


@dataclass
class ListTable:
    """A table with one row per hand and upcard.

    `column_by_content` is a result of `find_list_header` for the row `header`.
    """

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
        has_label = is_label(label) and not mentions_rules(" ".join(fields))
        if not (has_label or upcard or is_code(code)) or is_legend(fields):
            return []
        if not upcard:
            cause = "is not an upcard; use 2 to 10 or A"
            raise InputError(format_invalid_text(texts["upcard"], cause))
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
