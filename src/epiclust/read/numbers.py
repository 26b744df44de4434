"""Text cells to numbers, however the file writes them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from epiclust.names import code_key

GAPS = frozenset({"", ".", "na", "n/a", "n.a.", "nan", "null", "#n/a"})
_SPACING = "[ '’\u00a0\u202f]"
LOOKS_NUMERIC = rf"[-+−]?[$£€]?[.,]?\d(?:[\d.,]|{_SPACING})*(?:[eE][-+]?\d+)?[%€]?"
_PLAIN = r"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[iI]nf(?:inity)?)"
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_WRITTEN_WITH = {
    ".": rf"{_PLAIN}|[-+]?[1-9]\d{{0,2}}(?:(?:,\d{{2}})*(?:,\d{{3}})+|(?:{_SPACING}\d{{3}})+)(?:\.\d*)?",
    ",": rf"[-+]?(?:\d+,?\d*|,\d+)(?:[eE][-+]?\d+)?|"
    rf"[-+]?[1-9]\d{{0,2}}(?:(?:\.\d{{3}})+|(?:{_SPACING}\d{{3}})+)(?:,\d*)?",
}


@dataclass
class _Cells:
    """A column's text, without gaps, and the same without units."""

    text: pd.Series
    bare: pd.Series
    marks: set[str]
    doubtful: str | None
    is_plain: bool


def _inspect(text: pd.Series) -> _Cells:
    """Find the decimal marks that the column proves, and a cell (1,234) that could be read with either."""
    is_plain = bool(text.str.fullmatch(_PLAIN).all())
    bare = text
    if not is_plain:
        bare = text.str.replace("−", "-").str.replace(r"^([-+]?)[$£€] ?|\s?€$", r"\1", regex=True)
        percent = bare.str.endswith("%")
        # Beside bare numbers, 12% could be 12 or 0.12, and is left as text to be asked about.
        if (bare[~percent].str.fullmatch(LOOKS_NUMERIC) & bare[~percent].str.contains("[1-9]")).sum() == 0:
            bare = bare.str.replace(f"{_SPACING}?%$", "", regex=True)
    marked = bare[bare.str.contains(".", regex=False) if is_plain else bare.str.contains("[.,]")]
    either = marked.str.fullmatch(_EITHER)
    telling = marked[~either]
    if is_plain:
        marks = {"."} if len(telling) else set()
    else:
        marks = {mark for mark, pattern in _WRITTEN_WITH.items() if telling.str.fullmatch(pattern).any()}
    return _Cells(text, bare, marks, marked[either].iloc[0] if either.any() else None, is_plain)


def type_columns(
    frame: pd.DataFrame,
    keys: Collection[str],
    decimal: str | None,
    missing: Collection[str],
    semicolons: bool,
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Floats where a column holds only numbers and gaps; otherwise text, with its numbers in plain form.

    A column's decimal mark is the declared one, or the one that its cells prove, or else the other columns'.
    Also returns, for each column where that fails, the question to ask.
    """
    columns = {}
    for name, column in frame.items():
        if name not in keys and isinstance(column.dtype, pd.StringDtype):
            text = column.str.strip().dropna()
            columns[name] = _inspect(text[~text.str.lower().isin([*GAPS, *missing])])
    proven = {mark for cells in columns.values() for mark in cells.marks}
    typed, problems = {}, {}
    for name, cells in columns.items():
        marks = {decimal} if decimal else cells.marks or proven
        unsettled = cells.doubtful and len(marks) != 1 and ("," in cells.doubtful or semicolons)
        if unsettled or len(cells.marks if not decimal else marks) > 1:
            example = cells.doubtful or cells.bare[cells.bare.str.contains(",")].iloc[0]
            problems[str(name)] = (
                f"'{example}' could have a decimal point or a decimal comma. "
                'Say which the file uses, with `decimal: "."` or `decimal: ","` beside its `path` under `tables`.'
            )
        typed[name] = _convert(cells, "," if marks == {","} else ".").reindex(frame.index)
    result = pd.DataFrame({name: typed.get(name, frame[name]) for name in frame}, index=frame.index)
    codes = [float(code) for code in missing if pd.notna(pd.to_numeric(code_key(code), errors="coerce"))]
    for name in result.select_dtypes(np.float64) if codes else ():
        result[name] = result[name].mask(result[name].isin(codes))
    return result, problems


def _convert(cells: _Cells, mark: str) -> pd.Series:
    if cells.is_plain and mark == ".":
        return _floats(cells.bare)
    numeric = cells.bare.str.fullmatch(_WRITTEN_WITH[mark])
    grouping = "," if mark == "." else r"\."
    plain = cells.bare.str.replace(f"{grouping}|{_SPACING}", "", regex=True).str.replace(",", ".")
    return _floats(plain) if numeric.all() else plain.where(numeric, cells.text)


def _floats(text: pd.Series) -> pd.Series:
    return text.astype("float64[pyarrow]").astype(np.float64)
