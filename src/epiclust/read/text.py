"""Text files as rows of cells: delimited, separated by blanks, or of fixed width."""

import csv
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from epiclust.errors import InputError
from epiclust.parameters.reading import Reading
from epiclust.read.layout import HEADER_SEARCH_ROWS, Row, filled_rows, has_shape_of, header_row
from epiclust.read.sheets import check_shape

BLANKS = " "
_PIECE_BYTES = 2**20


@dataclass(frozen=True)
class TextFile:
    """A file in UTF-8, and the number of its line feeds."""

    path: Path
    line_feeds: int

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            yield from file


def count_line_feeds(content: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


@contextmanager
def as_utf8(path: Path, encoding: str | None) -> Iterator[TextFile]:
    from charset_normalizer import from_bytes

    line_feeds, telling = _survey(path)
    check_shape(line_feeds, 1)
    decoded = from_bytes(
        telling, cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"], threshold=100
    ).best()
    if decoded is None or "\0" in str(decoded):
        raise InputError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or give its `encoding`."
        )
    if decoded.encoding == "utf_8":
        yield TextFile(path, line_feeds)
        return
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, "text")
        with (
            path.open(encoding=decoded.encoding, newline="") as source,
            copy.open("w", encoding="utf-8", newline="") as target,
        ):
            shutil.copyfileobj(source, target)
        yield TextFile(copy, _survey(copy)[0])


def _survey(path: Path) -> tuple[int, bytes]:
    """The line feeds, and the first piece that is not plain ASCII, from which the encoding can be told."""
    line_feeds = 0
    telling = b""
    is_ascii = True
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            if not telling or (is_ascii and not piece.isascii()):
                # A line feed is half a character in UTF-16, and ends a whole one in the others.
                piece += b"" if b"\0" in piece else file.readline()
                telling = piece
                is_ascii = piece.isascii()
            line_feeds += count_line_feeds(piece)
    return line_feeds, telling


def fixed_width_rows(file: TextFile, how: Reading) -> Iterator[Row]:
    assert isinstance(how.columns, Mapping)
    longest = 0
    for number, line in enumerate(file.lines(), 1):
        longest = max(longest, len(line.rstrip("\r\n")))
        yield Row(number, [line[first - 1 : last] for first, last in how.columns.values()])
    for name, (first, _) in how.columns.items():
        if first > longest > 0:
            raise InputError(f"`columns` starts '{name}' at {first}, but no line is longer than {longest}.")


def delimited_rows(lines: Iterable[str], separator: str, first_number: int = 1) -> Iterator[Row]:
    record: list[str] = []

    def remembered() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line.replace("\t", " ").strip() + "\n" if separator == BLANKS else line

    number = first_number
    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=separator != "\t"):
            if len(record) > 1 and _swallows_rows(record, separator):
                raise _stray_quote(number)
            if cells and cells[-1].endswith(("\n", "\r")) and record[-1].count('"') == 1 and len(record) == 1:
                raise _stray_quote(number)
            yield Row(number, cells)
            number += len(record)
            record.clear()
    except csv.Error:
        # The only error without `strict`: a cell of over a hundred thousand characters.
        raise _stray_quote(number) from None


def _stray_quote(number: int) -> InputError:
    return InputError(
        f'Line {number:,} opens a quote (") that it does not close, so what follows would be read as one value. '
        "Remove the quote, or close it."
    )


def _swallows_rows(lines: list[str], separator: str) -> bool:
    """Whether the lines of one record are each a row like the first, and not a text with line breaks."""
    first, *rest = (line.split(separator) for line in lines if line.strip())
    alike = [
        len(cells) > 1
        and has_shape_of(cells[0], first[:1])
        and (len(cells) == len(first) or (len(cells) > 2 and abs(len(cells) - len(first)) <= len(first) // 3))
        for cells in rest
    ]
    as_wide = [len(cells) == len(first) > 2 for cells in rest]
    return 2 * sum(alike) > len(rest) or (len(rest) > 2 and 2 * sum(as_wide) > len(rest))


def find_separator(file: TextFile, how: Reading) -> str:
    """The one that shows the declared columns, or else gives the steadiest rows. Blanks are the last resort."""
    lines = list(islice(file.lines(), 2 * HEADER_SEARCH_ROWS))

    def fit(separator: str) -> tuple[int, int]:
        # Line by line, so that a stray quote spoils only its own line.
        rows = [row.cells for line in lines for row in filled_rows(_one_line(line, separator))]
        if how.columns:
            return 0, sum(len(cells) == len(how.columns) for cells in rows)
        at, named = header_row(rows, how.declared)
        steady = Counter(map(len, rows[at:]))[len(rows[at])] if rows and len(rows[at]) > 1 else 0
        return named, steady

    fits = {separator: fit(separator) for separator in "\t;,|"}
    best = max(fits, key=fits.__getitem__)
    by_blanks = fit(BLANKS)
    if how.columns:
        if not max(by_blanks, fits[best])[1]:
            raise InputError(
                f"`columns` names {len(how.columns)} columns, but no line has that many. Name them all, in order."
            )
        return BLANKS if by_blanks > fits[best] else best
    is_one_column = 2 * fits[best][1] <= len(lines) and by_blanks[1] > fits[best][1]
    shows_more = by_blanks[0] > fits[best][0] or (not how.declared and 10 * by_blanks[1] >= 9 * len(lines))
    return BLANKS if is_one_column and shows_more else best


def _one_line(line: str, separator: str) -> list[Row]:
    try:
        return list(delimited_rows([line.rstrip("\r\n")], separator))
    except InputError:
        return []


def of_even_width(rows: Iterable[Row], how: Reading) -> Iterator[Row]:
    """Where blanks separate the cells, a gap leaves no trace, and moves the rest of its row along."""
    width = len(how.columns or ())
    declared = {name.casefold() for name in how.declared}
    for row in filled_rows(rows):
        if not width and (not declared or declared.intersection(map(str.casefold, row.cells))):
            width = len(row.cells)
        if width and len(row.cells) != width:
            raise InputError(
                f"Line {row.number:,} has {len(row.cells)} values between blanks, for {width} columns. Mark a gap "
                "with a full stop and put quotes round a name with blanks. For a file of fixed width, give each "
                "column's positions, as in `columns: {id: [1, 6], cases: [7, 9]}`."
            )
        yield row
