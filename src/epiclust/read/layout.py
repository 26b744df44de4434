"""Finding the table among rows of text: titles above it, rows of labels under its header, notes below it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile, zip_longest
from typing import NamedTuple

from epiclust.errors import InputError
from epiclust.names import GAPS, find, fold
from epiclust.parameters.reading import Reading
from epiclust.read.numbers import LOOKS_NUMERIC

HEADER_SEARCH_ROWS = 50
TOP_ROWS = 250
_MOST_LABEL_ROWS = 5
_MOST_SHORT_ROWS = 0.05
_YEARS = range(1900, 2100)
_NUMBER = re.compile(LOOKS_NUMERIC)
_RULE = re.compile(r"[-=_*—–+|` ]{3,}")
_CAPTION = re.compile(r"[^\W\d][\w ]+:( .*)?")
_QUALTRICS_ID = '{"ImportId"'


class Row(NamedTuple):
    """`number` is the line of a text file, or the row of a sheet."""

    number: int
    cells: list[str]


@dataclass(frozen=True)
class Heading:
    """`sample` is the first rows of data, each cell stripped, and `key` the position of the id."""

    names: list[str]
    labels: dict[str, str]
    key: int | None
    sample: list[Row]
    notes: list[str]

    @property
    def positions(self) -> list[int]:
        return [position for position, name in enumerate(self.names) if name]


def filled_rows(rows: Iterable[Row]) -> Iterable[Row]:
    return (row for row in rows if "".join(row.cells).strip())


def is_rule(row: Row) -> bool:
    """A line of dashes. A dash in one cell of a real row stands beside its name."""
    return bool(_RULE.fullmatch("".join(row.cells)) and re.search("---|===|___|```", " ".join(row.cells)))


def header_row(rows: Sequence[Sequence[str]], declared: Collection[str]) -> tuple[int, int]:
    """Which of the first rows is the header, and how many of the declared columns it names.

    When none is named, as after a typing mistake, it is the first row about as wide as the table.
    """
    wanted = {fold(name) for name in declared}
    cells = [[fold(cell) for cell in row if cell.strip()] for row in rows[:HEADER_SEARCH_ROWS]]
    if not any(cells):
        return 0, 0
    named = [len(wanted.intersection(row)) for row in cells]
    # A long footer outnumbers a short table, but its lines have one cell each.
    widths = [len(row) for row in cells if len(row) > 1] or [1]
    usual = Counter(widths).most_common(1)[0][0] if len(widths) > 2 else 1
    wide = [2 * len(row) > max(usual, min(2, max(widths))) for row in cells]
    best = max(range(len(cells)), key=lambda row: (named[row], wide[row], -row))
    return best, named[best]


def find_heading(top: Sequence[Row], how: Reading) -> Heading:
    """`top` is the first rows that hold anything."""
    rows = [_stripped(row) for row in top if not is_rule(row)]
    if not rows:
        raise InputError("It is empty.")
    at, named = header_row([row.cells for row in rows], how.columns or how.declared)
    notes = []
    if how.columns:
        names = list(how.columns)
        body = rows[at + 1 :] if named == len(names) else rows
    else:
        names = [" ".join(cell.split()) for cell in rows[at].cells]
        body = rows[at + 1 :]
        if not named and _is_data(names, body):
            raise InputError(
                f"It has no header: its first row is '{' '.join(names)[:60]}'. Name its columns beside its `path` "
                "under `tables`, as in `columns: [id, cases]`. For a file of fixed width, give their positions, as "
                "in `columns: {id: [1, 6], cases: [7, 9]}`."
            )
        if at:
            notes.append(f"The header is row {rows[at].number}; the rows above it were skipped.")
    key = next((names.index(found) for name in how.keys if (found := find(name, names))), None)
    label_rows = _count_label_rows(body, key, how.missing)
    labels = {}
    if label_rows:
        notes.append("Labels under the header were not read as data.")
        pairs = zip(names, body[0].cells, strict=False)
        labels = {
            name: " ".join(label.split()) for name, label in pairs if name and label and _QUALTRICS_ID not in label
        }
    return Heading(names, labels, key, body[label_rows:], notes)


def _stripped(row: Row) -> Row:
    return Row(row.number, [cell.strip() for cell in row.cells])


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))


def has_shape_of(cell: str, others: Iterable[str]) -> bool:
    shape = _shape(cell)
    return any(_shape(other) == shape for other in others)


def _column(rows: Iterable[Row], position: int) -> list[str]:
    return [row.cells[position] if position < len(row.cells) else "" for row in rows]


def _has_number(cells: Iterable[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))


def _is_data(names: list[str], body: list[Row]) -> bool:
    """Whether the supposed header is mostly numbers, or has some and is in every cell like the rows below it."""
    words = " ".join(names).split()
    numbers = [int(word) for word in words if word.isdecimal()]
    # Years or numbered items across the top are a header all the same.
    are_years = all(number in _YEARS for number in numbers) and numbers == sorted(set(numbers))
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    are_items = len(numbers) > 2 and len(steps) == 1 and min(steps) > 0
    if len(numbers) > 1 and (are_years or are_items) and not names[0].isdecimal():
        return False
    is_alike = all(has_shape_of(name, _column(body, position)) for position, name in enumerate(names))
    count = sum(bool(_NUMBER.fullmatch(word)) for word in words)
    return 2 * count > len(words) or (count > 0 and is_alike)


def _count_label_rows(body: list[Row], key: int | None, codes: Collection[str]) -> int:
    wordy = list(takewhile(lambda row: not _has_number(row.cells), body[:_MOST_LABEL_ROWS]))
    for position, row in enumerate(body[:_MOST_LABEL_ROWS]):
        if all(cell.startswith(_QUALTRICS_ID) for cell in row.cells if cell):
            return position + 1
    data = body[len(wordy) :]
    return len(list(takewhile(lambda row: data and _is_label_row(row, data, key, codes), wordy)))


def _is_label_row(row: Row, data: list[Row], key: int | None, codes: Collection[str]) -> bool:
    """Words above columns of numbers, and nothing like an id. Anything less may be a real row."""
    columns = list(zip_longest(*(below.cells for below in data), fillvalue=""))
    words = [
        fold(cell)
        for cell, column in zip(row.cells, columns, strict=False)
        if re.search(r"[^\W\d]|%", cell)
        and not cell.startswith(("<", ">"))
        and fold(cell) not in {*GAPS, *codes}
        and cell not in column
        and 2 * sum(bool(_NUMBER.fullmatch(other)) for other in column) > sum(map(bool, column))
    ]
    if key is not None and not _column([row], key)[0] and all(_column(data, key)):
        return True
    if key is not None and all(re.search(r"\d", cell) for cell in _column(data, key) if cell):
        return bool(words) and not has_shape_of(_column([row], key)[0], filter(None, _column(data, key)))
    return len(set(words)) > 1


def without_footer(last: list[Row], heading: Heading) -> list[Row]:
    """`last` are the last rows of a table. Its footer starts at a note, and has nothing like a row of data."""
    sample = [row for row in heading.sample if not _CAPTION.fullmatch(row.cells[0])] or heading.sample
    sample = [row for row in sample if _has_number(row.cells[1:])] or sample
    filled = [sum(map(bool, row.cells)) for row in sample]
    usual = Counter([count for count in filled if count > 1] or [1]).most_common(1)[0][0]
    data = [row for row, count in zip(sample, filled, strict=True) if count >= usual]
    leads = {_shape(cell) for cell in _column(data, 0)}
    keys = {_shape(cell) for cell in _column(data, heading.key)} - {""} if heading.key else set()
    leads_are_names = any("a" in shape and "9" not in shape for shape in leads)
    end = len(last)
    for position in reversed(range(1, len(last))):
        cells = _stripped(last[position]).cells
        count = sum(map(bool, cells))
        is_wordy = count < usual and all(cells[:count]) and (count == 1 or not _has_number(cells))
        is_caption = bool(_CAPTION.fullmatch(cells[0])) and not cells[0].lower().startswith(("total", "grand total"))
        has_id = heading.key and heading.key < len(cells) and _shape(cells[heading.key]) in keys
        if is_rule(last[position]):
            end = position
        elif has_id or not (is_wordy or is_caption):
            break
        elif _shape(cells[0]) not in leads and re.search(r"[^\W\d]{3}", cells[0]):
            # "St. Clair", with gaps for all its values, may be a real row where the others have such names.
            stands_apart = last[position].number > last[position - 1].number + 1 or not leads_are_names
            if is_caption or stands_apart or len(cells[0].split()) > 3:
                end = position
    return last[:end]


def _refuse_short_rows(rows: Sequence[Row], width: int) -> None:
    """Where short lines are common, their program leaves off the empty cells at the end."""
    short = [row for row in rows if len(row.cells) < width]
    if len(short) > _MOST_SHORT_ROWS * len(rows):
        return
    for row in short:
        if 2 * len(row.cells) > width and "total" not in row.cells[0].lower():
            raise InputError(
                f"Line {row.number:,} has fewer cells than the others, so its values may be in the wrong columns. "
                "Put a separator where a value is missing."
            )


def check_widths(rows: Sequence[Row], heading: Heading) -> None:
    """Refuse a row whose cells have moved along, as they do after a separator too many or too few."""
    named = max(heading.positions, default=0) + 1
    _refuse_short_rows(rows, named)
    long_rows = [row for row in rows if len(row.cells) > named]
    if not long_rows:
        return
    widths = Counter(len(row.cells) for row in heading.sample if len(row.cells) >= named)
    usual = max([len(heading.names), *(width for width, _ in widths.most_common(1))])
    regular = [row for row in heading.sample if named <= len(row.cells) <= usual]
    # A spare separator at a line's end is harmless if the last column is never empty: no value can have moved there.
    ends_filled = all(_column(regular, named - 1))
    for row in long_rows:
        if "".join(row.cells[named:]).strip() or (len(row.cells) > usual and not ends_filled):
            raise InputError(
                f"Line {row.number:,} has more cells than the header has names. "
                "Name the last column, or put quotes round values that hold the separator."
            )
