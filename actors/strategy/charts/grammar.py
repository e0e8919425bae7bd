"""Parses one field of a chart file: a rank, a heading, a row label or a move code."""

import re
import unicodedata
from functools import lru_cache
from typing import Optional

from upcard.actors.strategy.charts.chart import CARD_COUNT_ROWS, CELL_BY_CODE, Cell, Row
from upcard.protocol.errors import InputError, quote_value

RANK_WORDS = "ace two three four five six seven eight nine ten".split()
PIPS_BY_RANK = {
    **{str(pips): pips for pips in range(1, 11)},
    **{word: pips for pips, word in enumerate(RANK_WORDS, 1)},
    **dict.fromkeys(["a", "11"], 1),
    **dict.fromkeys("t j q k jack queen king".split(), 10),
}
RANK_PATTERN = "|".join(sorted(PIPS_BY_RANK, key=len, reverse=True))
PAIR_PREFIX_PATTERN = r"(?:p|pairs?|split)(?: of|[-:])? ?"
KIND_PATTERN = "(hard|soft|pair|split|surrender)(?:s|ting)?"

KIND_BY_INITIAL = {"h": "hard", "s": "soft", "p": "pair"}
MIN_TOTAL_BY_KIND = {"hard": 1, "soft": 12}
MAX_LABEL_LENGTH = 30


def normalize_text(text: str) -> str:
    """Return `text` in lower case, without typographic or numeric formatting."""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = " ".join(re.sub("[‐‑‒–—−]", "-", text).replace("_", " ").split())
    return re.sub(r"^\*\*(.+)\*\*$|^(\d+)[.,]0+$", r"\1\2", text)


def split_words(name: str) -> list[str]:
    """Return the lowercase words of a name such as `dealerUpcard` or `soft_totals`."""
    return re.findall(
        r"[^\W\d_]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    )


def parse_rank(text: str) -> Optional[int]:
    """Return the pips of a rank such as `A`, `11`, `ten` or `K`, or else None."""
    ranks = re.sub(r"^(dealer|upcard|vs\.?|#) ?", "", normalize_text(text))
    # 10/J/Q/K and 10-K are one column.
    pips = {PIPS_BY_RANK.get(rank) for rank in re.split("/|-(?=k$)", ranks)}
    return pips.pop() if len(pips) == 1 else None


def parse_heading(text: str) -> Optional[str]:
    """Return `hard`, `soft`, `pair` or `surrender` for a heading, or else None.

    Punctuation is ignored, as in `[soft]` and `=== SURRENDER ===`.
    """
    title = " ".join(re.sub(r"[^\w()/\\]", " ", normalize_text(text)).split())
    prefix = r"\W*(?:(?:player ?s?|your|late|early)\W*)?"
    suffix = r"(?:\W*(?:total|hand|splitting|table|chart|strategy)s?){0,2}"
    remark = r"\W*(\( ?\w.*\)[^\w)]*|(?:[/\\]|vs) ?dealer.*)?"
    match = re.fullmatch(prefix + KIND_PATTERN + suffix + remark, title)
    # "Split (P)" and "Surrender (late)" are a legend and a rule.
    if not match or (match[2] and match[1] in ("split", "surrender")):
        return None
    return match[1].replace("split", "pair")


def parse_kind(text: str) -> str:
    """Return the heading that `text`, a value in a column of kinds, denotes."""
    kind = parse_heading(text) or KIND_BY_INITIAL.get(normalize_text(text))
    if not kind:
        raise InputError(f"{quote_value(text)} is not hard, soft, pair or surrender")
    return kind


def find_heading_in_name(name: str) -> Optional[str]:
    """Return the only kind that a file or sheet name such as `bs_soft` mentions."""
    words = " ".join(split_words(name))
    words = re.sub(r"soft 17|(no|with|without|after) \w+", "", words)
    kinds = {parse_heading(word) for word in words.split()} - {None}
    return kinds.pop() if len(kinds) == 1 else None


def remove_surrender_prefix(text: str) -> tuple[str, bool]:
    """Return the hand in a label such as `surrender16`, and whether it had a prefix."""
    label, count = re.subn(r"^sur(?:render|r)?[-:]? ?(?=.)", "", normalize_text(text))
    return label, count > 0


def parse_pair_number(text: str, heading: Optional[str]) -> Optional[int]:
    """Return the number in `pair 16`, or in `16` under a pair heading, or else None."""
    prefix = f"(?:{PAIR_PREFIX_PATTERN})" + ("?" if heading == "pair" else "")
    match = re.fullmatch(prefix + r"(\d\d?)", normalize_text(text))
    return int(match[1]) if match and 1 <= int(match[1]) <= 22 else None


def is_rank_name(text: str) -> bool:
    """Return whether `text`, like `A` or `T`, is a hand only under a pair heading."""
    return bool(parse_rank(text)) and parse_label(text) in ([], [Row("hard", 1)])


def is_label(text: str) -> bool:
    """Return whether `text` denotes a hand under any heading."""
    label, _ = remove_surrender_prefix(text)
    return bool(
        parse_label(label)
        or parse_label(label, "pair")
        or parse_pair_number(label, None)
    )


def parse_label(text: str, heading: Optional[str] = None) -> list[Row]:
    """Return the rows that the label `text` denotes under `heading`, if any.

    A number up to 21 with no prefix is a hard total, unless `heading`, a result of
    `parse_heading`, gives another kind.
    """
    label = normalize_text(text)
    if len(label) > MAX_LABEL_LENGTH:
        return []
    if match := re.fullmatch(r"(\d)[- ]cards? (.+)", label):
        base_rows = parse_label(match[2], heading)
        rows = (row.with_card_count(int(match[1])) for row in base_rows)
        return [row for row in rows if row in CARD_COUNT_ROWS]
    card_rows = _parse_card_label(label) or _parse_pair_range(label)
    total_rows = _parse_total_label(label)
    if heading == "pair" and label in PIPS_BY_RANK:
        return [Row("pair", PIPS_BY_RANK[label])]
    if card_rows and not (total_rows and label.isdigit()):
        return card_rows  # 8-8 is a pair, but 11 is a total
    if heading in ("soft", "pair") and not re.match("[ahs]", _move_suffix(label)):
        return _parse_total_label(f"soft {label}") if heading == "soft" else []
    return total_rows


def _move_suffix(label: str) -> str:
    """Rewrite `18s` as `s18`, and `16 (hard)` as `hard16`."""
    match = re.fullmatch(r"(.*[\d+])(?:([hs])| ?\(?(hard|soft)\)?)", label)
    return (match[2] or match[3]) + match[1] if match else label


def _rewrite_comparison(match: "re.Match[str]") -> str:
    """Rewrite `<9` as `8-`, and `>=17` as `17+`."""
    is_upper_bound = match[1][0] in "<≤"
    total = int(match[2]) + {"<": -1, ">": 1}.get(match[1], 0)
    return f"{total}{'-' if is_upper_bound else '+'}"


def _parse_total_label(label: str) -> list[Row]:
    """Parse `16`, `H16`, `18S`, `17+`, `5-8`, `8 or less`, `<9`, `A8+` or `A2-A3`."""
    label = re.sub(r"([<>]=?|[≤≥]) ?(\d\d?)$", _rewrite_comparison, _move_suffix(label))
    total = r"(?:(hard|soft|h|s|a)[-,:]? ?)?(\d\d?)"
    or_more = r"\+|(?:or|and|&) (?:more|up|over|higher|above)"
    or_less = r"-|(?:or|and|&) (?:less|under|lower|below)"
    pattern = rf"{total} ?(?:({or_more})|({or_less})|(?:-|to) ?{total})?"
    match = re.fullmatch(pattern, label)
    if not match:
        return []
    prefix, first, is_or_more, is_or_less, second_prefix, second = match.groups()
    if second_prefix not in (None, prefix):
        return []
    has_ace = prefix == "a"
    kind = "soft" if has_ace else KIND_BY_INITIAL[(prefix or "hard")[0]]
    bounds = [int(bound) + 11 * has_ace for bound in (first, second or first)]
    low = MIN_TOTAL_BY_KIND[kind] if is_or_less else min(bounds)
    high = 21 if is_or_more else max(bounds)
    if has_ace and low == 12 and not is_or_less:  # A1 is a pair of aces
        return []
    in_range = MIN_TOTAL_BY_KIND[kind] <= low <= high <= 21
    return [Row(kind, number) for number in range(low, high + 1)] if in_range else []


def _parse_card_label(label: str) -> list[Row]:
    """Parse `A7`, `A:7`, `88`, `8,8`, `TT`, `p8`, `split8`, `pair of 8s` or `aces`."""
    pair, rank = PAIR_PREFIX_PATTERN, f"({RANK_PATTERN})"
    if match := re.fullmatch(rf"{pair}{rank}(?:'?e?s)?|{rank}(?:'?e?s|p)", label):
        return [Row("pair", PIPS_BY_RANK[match[1] or match[2]])]
    match = re.fullmatch(rf"(?:{pair})?\(?{rank} ?[-,:;/+& ]? ?{rank}\)?", label)
    if not match:
        return []
    ranks = match.groups()
    low, high = sorted(PIPS_BY_RANK[name] for name in ranks)
    if low == high:
        return [Row("pair", low)]
    has_ace = "a" in ranks or "ace" in ranks  # 17 is not an ace and a 7
    return [Row("soft", 11 + high)] if has_ace else []


def _parse_pair_range(label: str) -> list[Row]:
    """Parse `2,2-3,3` or `22 to 77`. Aces are excluded: they rank both high and low."""
    for separator in re.finditer(" ?(?:-|to) ?", label):
        bounds = label[: separator.start()], label[separator.end() :]
        rows = [row for bound in bounds for row in _parse_card_label(bound)]
        pips = sorted(row.number for row in rows if row.kind == "pair")
        if len(pips) == 2 and pips[0] > 1:
            return [Row("pair", number) for number in range(pips[0], pips[1] + 1)]
    return []


def join_unquoted_label(fields: list[str], start: int) -> None:
    """Rejoin a label at index `start` that CSV has split, as `A,7` or `2,2-3,3`."""
    for end in (start + 3, start + 2):
        if end <= len(fields) and parse_rank(fields[end - 1]):
            if is_label((label := ",".join(fields[start:end])).lstrip("#")):
                fields[start:end] = [label]
                return


MAX_CODE_LENGTH = 80

#: The code letters for each name or abbreviation of a move.
LETTERS_BY_WORD = {
    **dict.fromkeys(["surrender", "surr", "sur", "su", "sr"], "r"),
    **dict.fromkeys(["double", "doubledown", "dbl", "dd"], "d"),
    **dict.fromkeys(["stand", "stick", "stay"], "s"),
    **dict.fromkeys(["split", "sp"], "p"),
    **dict.fromkeys(["usp", "rsp"], "rp"),
    "uh": "rh",
    "us": "rs",
    "hit": "h",
    "yes": "y",
    "no": "n",
}
#: Codes that split only with double after split, mapped to their fallback codes.
CONDITIONAL_SPLITS = {"yn": "n", "ph": "h", "ps": "s", "pd": "dh"}
SEPARATOR_PATTERN = (
    r"^always\b|if ?(allowed|possible)|otherwise|\belse\b|\bor\b|[\s/,;.()-]"
)


@lru_cache(maxsize=1024)
def normalize_code(text: str) -> str:
    """Reduce a phrase such as `Double, else hit` to lowercase letters such as `dh`."""
    phrase = normalize_text(text).replace("double down", "d")
    phrase = re.sub("^(never|don'?t|do not|no) split$", "n", phrase)
    words = re.sub(SEPARATOR_PATTERN, " ", phrase).split()
    return "".join(LETTERS_BY_WORD.get(word, word) for word in words)


def is_code(text: str) -> bool:
    code = normalize_code(text) if len(text) <= MAX_CODE_LENGTH else ""
    return code in ("d", "r", "y", *CONDITIONAL_SPLITS) or code.title() in CELL_BY_CODE


def is_row_code(text: str) -> bool:
    """Return whether `text` applies to every upcard, as `Always split` does."""
    return normalize_text(text).startswith(("always ", "never ")) and is_code(text)


def parse_code(
    text: str, row: Row, double_after_split: bool, has_explicit_ds: bool = False
) -> Cell:
    """Return the cell that the code or phrase `text` denotes in `row`.

    `double_after_split` selects the meaning of conditional splits such as `Y/N`.
    `has_explicit_ds` is whether the chart uses `Ds`, in which case `D` is always `Dh`.
    """
    if not text:
        raise InputError("the cell is empty; write a code in every cell of the row")
    if not is_code(text):
        hint = "use H, S, Dh, Ds, P, Rh, Rs, Rp, Y, N or Y/N"
        raise InputError(format_invalid_text(text, f"is not a code; {hint}"))
    code, total_row = normalize_code(text), row.total_row
    if row.kind != "pair" and re.search("[pyn]", code):
        raise InputError(
            f"{quote_value(text)} is a split code, but {row} is not a pair"
        )
    if row.card_count and code not in ("h", "s"):
        raise InputError(f"{quote_value(text)} is illegal on {row}; use H or S")
    if code == "d":
        is_high_soft_total = total_row.kind == "soft" and total_row.number >= 18
        code = "ds" if is_high_soft_total and not has_explicit_ds else "dh"
    elif code == "r":
        code = "rs" if total_row.number >= 17 else "rh"
    elif code in CONDITIONAL_SPLITS:
        code = "p" if double_after_split else CONDITIONAL_SPLITS[code]
    return CELL_BY_CODE["P" if code == "y" else code.title()]


_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_RETYPE_HINT = "format the cells as text and type them again"
CAUSE_BY_PATTERN = {
    rf"\d+[-/.]\d+[-/.]\d+( [\d:]+)?|\d+[-. ]+{_MONTH}(-\d+)?|{_MONTH}[- ]\d+": (
        f"is a date, to which Excel converts a label such as 5-8; {_RETYPE_HINT}"
    ),
    r"\d+:\d\d(:\d\d)?( [ap]m)?": (
        f"is a time, to which Excel converts a label such as 9:9; {_RETYPE_HINT}"
    ),
    r"#([a-z/0]+[!?]|n/a)": f"is an Excel error value; {_RETYPE_HINT}",
    r"=.*\w.*": (
        "is a formula with no stored value; open the file in a spreadsheet "
        "application and save it again, or replace the formula with its value"
    ),
}


def find_spreadsheet_error(text: str) -> Optional[str]:
    """Return the cause and the remedy if `text` is a date, error value or formula."""
    for pattern, cause in CAUSE_BY_PATTERN.items():
        if re.fullmatch(pattern, text[:100], re.IGNORECASE):
            return cause
    return None


def format_invalid_text(text: str, default_cause: str) -> str:
    """Return an error message that quotes `text` and gives the most specific cause."""
    return f"{quote_value(text)} {find_spreadsheet_error(text) or default_cause}"
