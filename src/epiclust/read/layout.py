"""Finding the table in a sheet of text: titles above it, a row of labels under its header, notes below it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import pandas as pd

from epiclust.errors import InputError
from epiclust.names import fold
from epiclust.read.numbers import GAPS, LOOKS_NUMERIC
from epiclust.table import Table

HEADER_SEARCH_ROWS = 50
_SAMPLE_ROWS = 200
_FOOTER_ROWS = 20
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)


def header_row(rows: Sequence[Sequence[str]], declared: Collection[str]) -> tuple[int, int]:
    """Which of the first rows is the header, and how many of the declared columns it names.

    When none is named, as after a typing mistake, it is the first row about as wide as the table.
    """
    wanted = {fold(name) for name in declared}
    cells = [[fold(cell) for cell in row if cell.strip()] for row in rows[:HEADER_SEARCH_ROWS]]
    if not any(cells):
        return 0, 0
    named = [len(wanted.intersection(row)) for row in cells]
    usual = Counter(len(row) for row in cells if row).most_common(1)[0][0]
    wide = [2 * len(row) > usual for row in cells]
    best = max(range(len(cells)), key=lambda row: (named[row], wide[row], -row))
    return best, named[best]


def table_from_grid(grid: pd.DataFrame, keys: Sequence[str], expected: Sequence[str], codes: Collection[str]) -> Table:
    """`grid` holds text, with "" for an empty cell. `codes` are declared values, and so never labels."""
    if grid.empty:
        raise InputError("It is empty.")
    at, _ = header_row(grid.head(HEADER_SEARCH_ROWS).to_numpy().tolist(), [*keys, *expected])
    names = [" ".join(cell.split()) for cell in grid.iloc[at]]
    body = grid.iloc[at + 1 :].apply(lambda column: column.str.strip())
    body = body[(body != "").any(axis=1)]
    wanted = {fold(key) for key in keys}
    key = next((position for position, name in enumerate(names) if fold(name) in wanted), None)
    notes = []
    if at and (grid.iloc[:at] != "").any(axis=None):
        notes.append(f"The header is row {at + 1}; the rows above it were skipped.")
    if len(body) > 1 and _is_label_row(body.head(_SAMPLE_ROWS), key, codes):
        body = body.iloc[1:]
        notes.append("A row of labels under the header was skipped.")
    if footers := _footer_rows(body, key):
        body = body.iloc[:-footers]
        notes.append("Notes or totals below the table were skipped.")
    named = [position for position, name in enumerate(names) if name]
    beyond = (body.iloc[:, max(named, default=0) + 1 :] != "").any(axis=1)
    if beyond.any():
        raise InputError(
            f"Row {beyond.idxmax() + 1} has more cells than the header has names. "
            "Name the last column, or put quotes round values that hold the separator."
        )
    frame = body.iloc[:, named].set_axis([names[position] for position in named], axis=1)
    return Table(frame.reset_index(drop=True), notes=notes)


def _shape(text: str) -> str:
    return re.sub(r"[^\W\d]+", "a", re.sub(r"\d+", "9", text))


def _unlike(cell: str, others: pd.Series) -> bool:
    return _shape(cell) not in {_shape(other) for other in others}


def _is_label_row(sample: pd.DataFrame, key: int | None, codes: Collection[str]) -> bool:
    """Words above every column of numbers, and nothing like an id. Anything less may be a real row."""
    first, rest = sample.iloc[0], sample.iloc[1:]
    if first.str.fullmatch(LOOKS_NUMERIC).any():
        return False
    words = [
        fold(cell)
        for (_, column), cell in zip(rest.items(), first, strict=True)
        if 2 * column.str.fullmatch(LOOKS_NUMERIC).sum() > (column != "").sum()
        and re.search(r"[^\W\d]|%", cell)
        and not cell.startswith(("<", ">"))
        and fold(cell) not in {*GAPS, *codes}
        and cell not in set(column)
    ]
    if key is not None and rest.iloc[:, key].str.contains(r"\d").all():
        return bool(words) and _unlike(first.iloc[key], rest.iloc[:, key])
    return len(set(words)) > 1


def _footer_rows(body: pd.DataFrame, key: int | None) -> int:
    """Rows at the end that hold a total, or only words in the first cells, unlike what stands above them."""
    count = 0
    while count < min(_FOOTER_ROWS, len(body) - 1):
        row = body.iloc[-1 - count]
        filled = [position for position, cell in enumerate(row) if cell]
        lead = row.iloc[filled[0]]
        above = body.iloc[: -1 - count].head(_SAMPLE_ROWS)
        is_total = (
            _TOTAL.fullmatch(lead) and not above.iloc[:, filled[0]].str.fullmatch(_TOTAL.pattern, case=False).any()
        )
        complete = above[(above != "").sum(axis=1) > len(filled)]
        is_note = (
            filled == list(range(len(filled)))
            and not complete.empty
            and (len(filled) == 1 or not row.str.fullmatch(LOOKS_NUMERIC).any())
            and re.search(r"[^\W\d]{3}", lead)
            and re.search("[ :]", lead)
            and _unlike(lead, complete.iloc[:, 0])
            and (key in (None, 0) or not row.iloc[key] or _unlike(row.iloc[key], complete.iloc[:, key]))
        )
        if not (is_total or is_note):
            break
        count += 1
    return count
