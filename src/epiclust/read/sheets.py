"""Workbooks, read as rows of text."""

from collections.abc import Collection
from pathlib import Path

from epiclust.errors import InputError, listing, nearest
from epiclust.limits import MAX_CELLS, MAX_COLUMNS, MAX_ROWS
from epiclust.names import find
from epiclust.read.layout import HEADER_SEARCH_ROWS, Row, header_row


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {unit}; the limit is {limit:,}. Keep only the part that you need.")


def read_workbook(path: Path, sheet: str | None, declared: Collection[str]) -> list[Row]:
    """The named sheet, or the one that has most of the declared columns."""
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
    return [Row(number, row) for number, row in enumerate(cells(chosen), 1)]


def _holds_numbers(rows: list[list[str]]) -> bool:
    return 2 * sum(any(cell.lstrip("-").replace(".", "", 1).isdigit() for cell in row) for row in rows) > len(rows)


def _cell_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    if cell.is_integer():
        return f"{cell:.0f}"
    # A fourth decimal keeps a cell that is a number from looking like the doubtful text 1.234.
    text = repr(cell)
    return text + "0" if text[-4:-3] == "." and "e" not in text else text
