"""Delimited text and workbooks, read as grids of text."""

import csv
import io
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from epiclust.errors import InputError, listing, nearest
from epiclust.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from epiclust.names import find
from epiclust.read.layout import HEADER_SEARCH_ROWS, header_row

_SAMPLE_CHARACTERS = 4_000_000
_CELLS_PER_CHUNK = 1_000_000


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {unit}; the limit is {limit:,}. Keep only the part that you need.")


def _count_lines(path: Path) -> int:
    """A piece at a time, so that too long a file is refused before it is in memory."""
    with path.open("rb") as file:
        return sum(max(piece.count(b"\n"), piece.count(b"\r")) for piece in iter(lambda: file.read(2**22), b""))


def read_delimited(path: Path, encoding: str | None, declared: Collection[str]) -> tuple[pd.DataFrame, str]:
    """The grid, and the separator: the one that shows the declared columns, or else gives the steadiest rows."""
    from charset_normalizer import from_bytes

    lines = _count_lines(path)
    check_shape(lines, 1)
    content = path.read_bytes()
    decoded = from_bytes(
        content, cp_isolation=[encoding] if encoding else ["utf_8", "utf_16", "cp1252"], threshold=100
    ).best()
    if decoded is None or "\0" in (sample := str(decoded)[:_SAMPLE_CHARACTERS]):
        raise InputError(
            "It is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8, or give its `encoding`."
        )

    def fit(separator: str) -> tuple[int, int, int, str]:
        try:
            rows = list(
                islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), 2 * HEADER_SEARCH_ROWS)
            )
        except csv.Error:
            return -1, 0, MAX_COLUMNS + 1, separator
        at, named = header_row(rows, declared)
        widths = Counter(map(len, rows[at:]))
        steady = widths[len(rows[at])] if rows and len(rows[at]) > 1 else 0
        return named, steady, max(map(len, rows), default=1), separator

    *_, width, separator = max(map(fit, "\t;,|"), key=lambda score: score[:2])
    check_shape(lines, width)
    chunks = pd.read_csv(
        io.BytesIO(decoded.output()),
        sep=separator,
        header=None,
        names=range(max(width, 1)),
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=separator != "\t",
        chunksize=_CELLS_PER_CHUNK // max(width, 1) + 1,
    )
    return pd.concat(chunks).fillna(""), separator


def read_workbook(path: Path, sheet: str | None, declared: Collection[str]) -> pd.DataFrame:
    """The grid of the named sheet, or of the only one that has the declared columns."""
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file:
        workbook = CalamineWorkbook.from_filelike(file)
    names = workbook.sheet_names

    def cells(name: str, rows: int | None = None) -> list[list[str]]:
        page = workbook.get_sheet_by_name(name, load_merged_cells=False)
        check_shape(page.height, page.width)
        return [[_cell_text(cell) for cell in row] for row in page.to_python(nrows=rows)]

    if sheet is None and len(names) > 1:
        tops = {name: top for name in names if (top := cells(name, HEADER_SEARCH_ROWS))}
        # A data dictionary names the columns too, but down a column: it has few numbers.
        scores = {name: (header_row(top, declared)[1], _holds_numbers(top)) for name, top in tops.items()}
        names = [name for name, score in scores.items() if score == max(scores.values())] or names[:1]
        if len(names) > 1:
            raise InputError(f"The sheets {listing(names)} could each be the table. Name one with `sheet`.")
    chosen = find(sheet, names) if sheet else names[0]
    if chosen is None:
        raise InputError(f"It has no sheet '{sheet}'. {nearest(sheet or '', names)}")
    return pd.DataFrame(cells(chosen), dtype=str)


def _holds_numbers(rows: list[list[str]]) -> bool:
    return 2 * sum(any(cell.lstrip("-").replace(".", "", 1).isdigit() for cell in row) for row in rows) > len(rows)


def _cell_text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer():
        return f"{cell:.0f}"
    # A fourth decimal keeps a cell that is a number from looking like the doubtful text 1.234.
    text = repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
